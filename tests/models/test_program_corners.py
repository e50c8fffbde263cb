import itertools
import random

import pytest
from support import program

import intently
from intently import InputError
from intently.logic.errors import Source
from intently.models.spec import Spec

MIXED = "var o: {none, 0, 1} var n: 0..1"
STEPS = "var p: bool = false agent a { action go(i in 1..2) when !p { p := true } } agent b {}"


def verdict(text, formula, **constants):
    return str(intently.check(program(text, **constants), formula).verdict)


@pytest.mark.parametrize(
    ("text", "formula", "expected"),
    [
        ("const ALL = agents var p: bool = false agent a {}", "forall x in ALL: Bel(x, p)", "fails"),
        (f"const ANYTHING = a:_ {STEPS}", "G !done(ANYTHING)", "fails"),
        (f"const ACTS = [a:go, a:_] {STEPS}", "forall e in ACTS: happens(e)", "holds"),
        (f"const ACTS = {{a:go(1), a:go(2)}} {STEPS}", "exists e in ACTS: happens(e)", "holds"),
        (STEPS, "G(enabled(a:go) <-> !p) & G(enabled(a:_ | b:_) <-> E happens(a:_))", "holds"),
        (f"{STEPS} agent c {{ action wait {{}} }} fair done(a:_) | !enabled(a:_)", "F p", "holds"),
        ("const EVEN = count i in 1..5: i % 2 == 0 var x: 0..EVEN", "x <= 2", "holds"),
        ("var a[2]: bool = true", "forall i in 0..2: !(i == 0) & i < 3 -> a[i - 1]", "holds"),
        (
            "var goal: bool var group[1]: bool var since: bool\n"
            "agent a { action g { since := goal\n goal := true\n group[0] := goal\n since := goal } }",
            "X goal",
            "holds",
        ),
        (f"{MIXED} agent a {{ action g {{ o := 0..1 }} }}", "E X o == 0 & E X o == 1 & X o != none", "holds"),
        (
            f"{MIXED} agent a {{ action g {{ o := if n == 1 then any else 0 }} }}",
            "E X o == 1 <-> n == 1",
            "holds",
        ),
        ("var a[{9, 1, 8, 2, 7, 3}]: bool var i: {1, 9}", "i == 9 -> (a[i] <-> a[9])", "holds"),
        ("var a[i in -4..4]: -4..4 = i var k: -4..4", "a[k] == k", "holds"),
        ("const K = one def one = 1 var x: 0..K", "x < 2", "holds"),
        ("agent r[N] {} const N = 2 var p: bool", "Size(r) == 2", "holds"),
        ("const SOME = {K} const K = 3 var p: bool", "forall v in SOME: v == 3", "holds"),
        ("group g = {a} const MORE = g + {b} agent a {} agent b {} var p: bool", "Size(MORE) == 2", "holds"),
        ("agent s[N] {} const N = Size(r) + 1 agent r[2] {} var p: bool", "Size(agents) == 5", "holds"),
        ("const TOP = 7001.0 var x: 0..7001 = TOP", "x == 7001", "holds"),
        ("var a[2]: bool agent a { observes }", "a[0] -> Know(a, a[0])", "fails"),
        ("var a: bool agent a { var own: bool observes }", "a.own -> Know(a, a.own)", "holds"),
        ("var y: 0..3 var x: 0..1 = y init y < 2", "x == y", "holds"),
        ("var x: 0..1 = 0 var y: 0..1 = 1", "forall v in {x, y} - {x}: v == 1", "holds"),
        ("var p: bool def d(v) = if p then v else v", "d(" * 40 + "p" + ")" * 40 + " <-> p", "holds"),
        ("var p: bool", "((if p then " * 40 + "p" + " else p) | !p)" * 40, "holds"),
        ("var p: bool agent a { action g { for i in 1..3000 { p := true } } }", "X p", "holds"),
        ("var seen[{a, b, c, d, e}]: bool var at: {d, e}", "at == e -> (seen[at] <-> seen[e])", "holds"),
        (f"{MIXED} agent a {{ action g {{ o := n + n - n }} }}", "X o == n", "holds"),
        ("const NEXT = [{1, 2}, {0}, 0..1] var at: 0..2", "1 in NEXT[at] <-> at != 1", "holds"),
        (f"{MIXED} agent a {{ action g when o != none {{ n := o }} }}", "o == 1 -> X n == 1", "holds"),
        (
            f"{MIXED} agent a {{ action g {{ n := if o == none then 0 else o }} }}",
            "o == 1 <-> X n == 1",
            "holds",
        ),
    ],
    ids=lambda value: value[:40],
)
def test_meaning(text, formula, expected):
    assert verdict(text, formula) == expected


def test_a_list_can_be_overridden():
    assert verdict("const L = [1, 2] var x: 0..3 = L[0]", "x == 3", L="[3, 2]") == "holds"


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (f"const ACTS = [a:og] {STEPS} check c: forall e in ACTS: G !done(e)", "a has no action og"),
        (f"const AIMS = [done(a:_)] {STEPS}", "use def"),
        (f"const WAYS = sequences(a, 2) {STEPS}", "use def"),
        ("var p: bool agent a { action g {} action h when enabled(a:g) {} }", "can use enabled"),
        (f"{STEPS} check c: enabled(a:go ; a:go)", "an event or a choice"),
        ("const H = 3 var x: 0..3 check c: H - 1 == x", "H is an operator"),
        ("def once(p) = !p var q: bool", "once is an operator"),
        ("def d(G) = G(q) var q: bool", "G is an operator"),
        ("var q: bool check c: forall True in {q}: True", "True is an operator"),
        ("def Goal(a, p) = p var q: bool", "cannot be defined again"),
        ("var p: bool; var q: bool", "stands only between assignments"),
        ("var x: 0..9 check c: forall i in 0..20: x != i + 1 -> 6 / (x - i) < 7", "divides by zero"),
        ("var y: 0..3 var x: 0..1 = y", "x starts with a value outside 0..1"),
        ("var y: {u, v, w} var x: {u, v} = y", "x starts with a value outside {u, v}"),
        (f"{MIXED} agent a {{ action g {{ n := o }} }}", "gives n a value outside 0..1"),
        (f"{MIXED} agent a {{ action g {{ n := if n == 0 then none else 0 }} }}", "outside 0..1"),
        ("const NEXT = [{1}, {0}] var at: 0..2 check c: 1 in NEXT[at]", "out of range"),
        ("var x: 0..2 agent a { action g { x := {0, 1, 2} - {x} } }", "cannot depend on the state"),
        ("var t: {a, b} agent a {} agent b {} check c: forall j in agents - {t}: j != t", "test t with !="),
        ("var p: bool agent a { for i in 0..1 { def d = p } }", "inside a for loop"),
        ("var p: bool agent a { def d = p def d = !p }", "already declared"),
        ("agent a { var d: bool def d = false }", "already declared"),
        ("var p: bool for x in agents { agent w[{x}] {} } agent a {}", "cannot depend on `agents`"),
        ('var p: bool agent a { action "" {} }', "needs a name"),
        ("var x: 0..1 agent a { action g { x := 0; x := 0; if x == 1 { x := 1 } } }", "two different"),
        ("var x: 0..1 agent a { action g { x := any; x := any } }", "two different"),
        (f'var p: bool import "{"x" * 5000}"', "there is no file"),
    ],
    ids=lambda value: value[:40],
)
def test_mistakes(text, message):
    with pytest.raises(InputError) as raised:
        intently.check_all(program(text))
    assert message in raised.value.message


def test_a_users_file_may_have_the_librarys_name(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "library.bdi").write_text(
        "const lent = 1 def later(p) = p var x: 0..1 = lent check c: later(x == 1)"
    )
    assert intently.check_all("library.bdi")["c"].verdict == "holds"


@pytest.mark.parametrize("synchronous", [False, True])
@pytest.mark.parametrize("seed", range(25))
def test_many_writes_conflict_just_when_two_of_them_do(seed, synchronous):
    rng = random.Random(seed)
    values = {"0": [0], "1": [1], "k % 2": [None], "1..1": [1], "{0, 1}": [0, 1]}
    rows = [(rng.randrange(6), rng.randrange(30), rng.choice([*values])) for _ in range(rng.randint(2, 16))]
    if synchronous:
        actions = [(who, f"action g{n} when k == {k} {{ x := {v} }}") for n, (who, k, v) in enumerate(rows)]
        agents = [f"agent r{i} {{ {' '.join(text for who, text in actions if who == i)} }}" for i in range(6)]
        text = f"composition synchronous {' '.join(agents)}"
    else:
        text = "agent a { action g { " + " ".join(f"if k == {k} {{ x := {v} }}" for _, k, v in rows) + " } }"
    clashes = any(
        one[1] == other[1]
        and not (synchronous and one[0] == other[0])
        and len({one[1] % 2 if v is None else v for v in values[one[2]] + values[other[2]]}) > 1
        for one, other in itertools.combinations(rows, 2)
    )
    model = program(f"var k: 0..29 var x: 0..1 {text} check c: G x < 2")
    if clashes:
        with pytest.raises(InputError, match="different values"):
            intently.check_all(model)
    else:
        assert intently.check_all(model)["c"].verdict == "holds"


def test_a_specs_clause_sees_the_agents_own_definitions():
    model = program("var p: bool = false def ok = false agent a { def ok = p action go { p := any } }")
    spec = Spec.read(Source("spec.bdi", "agent a { wants F ok } check c: Goal(a, F p)"))
    assert intently.check_all(model, spec)["c"]
