"""A division by zero or an index out of range is an error exactly where a check would read it."""

import pytest
from support import program

import intently

MODEL = "var n: 0..3 = 0 var r[3]: bool = false agent a { action go when n < 3 { r[n] := true; n := n + 1 } }"


@pytest.mark.parametrize(
    "formula",
    [
        "G(n < 3 -> !r[n] & X n > 0)",
        "G(r[count x in agents: Bel(x, n > 1)] | n < 2)",
        "G(Bel(a, n > 0) -> 6 / n > 1)",
        "G(X n == 1 -> !r[n])",
        "G 6 / (1 + (count x in agents: Bel(x, n == 0))) >= 3",
    ],
)
def test_what_is_guarded_has_a_verdict(formula):
    assert intently.check(program(MODEL), formula).verdict == "holds"


@pytest.mark.parametrize(
    ("formula", "cause"),
    [
        ("G(n < 3 -> X r[n])", "out of range"),
        ("n < 3 -> Bel(a, r[n])", "out of range"),
        ("G 6 / (count x in agents: Bel(x, n == 0)) >= 0", "divides by zero"),
        ("G 6 / (if F n == 1 then 1 else 0) >= 0", "divides by zero"),
    ],
)
def test_what_is_not_is_refused(formula, cause):
    with pytest.raises(intently.InputError, match=cause):
        intently.check(program(MODEL), formula)


def test_a_set_less_a_variable_is_refused():
    with pytest.raises(intently.InputError, match="cannot depend on the state"):
        program("var b: bool agent a { action go { b := {true, false} - {b} } }")


def test_an_undefined_start_is_an_error_unless_another_start_rules_it_out():
    text = "var a[2]: bool var i: 0..2 init a[i] "
    with pytest.raises(intently.InputError, match="out of range"):
        intently.check(program(text), "true")
    assert intently.check(program(text + "init i < 2"), "a[0] | a[1]")


def test_the_size_of_a_set_may_depend_on_the_state():
    model = program("""const Adj = [{1, 2}, {0}, {0}] var at: 0..2 = 0
    agent g { action step when Size(Adj[at]) > 0 { at := Adj[at] } }""")
    assert intently.check(model, "Size(Adj[at]) == 2 & X Size(Adj[at]) == 1")
