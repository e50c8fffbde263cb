import pytest
from support import program

import intently
from intently import InputError

MIXED = "var o: {none, 0, 1} var n: 0..1"


def verdict(text, formula, **constants):
    return str(intently.check(program(text, **constants), formula).verdict)


@pytest.mark.parametrize(
    ("text", "formula", "expected"),
    [
        ("const ALL = agents var p: bool = false agent a {}", "forall x in ALL: Bel(x, p)", "fails"),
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
