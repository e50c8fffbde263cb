"""Inputs that only the engine's shortcuts can finish. A step at a time, each would take hours."""

import growth
import pytest
from growth import BANK, CASES, CLOCK
from support import program

import intently


def results(text, *formulas):
    model = program(text)
    return [intently.check(model, formula, timeout=60) for formula in formulas]


@pytest.mark.parametrize("name", CASES)
def test_each_growth_benchmark_has_its_verdicts(name):
    for result in intently.check_all(program(growth.program(name, CASES[name][0])), timeout=60).results:
        assert result.verdict == (result.expected or "holds")


def test_a_counter_to_a_billion():
    claims = {
        "G F time == N": "holds",
        "A G E F time == 0": "holds",
        "F[0,1000000000] time == N": "holds",
        "F[0,999999999] time == N": "fails",
        "F[1000000000,1000000000] time == N": "holds",
        "G[0,999999999] time < N": "holds",
        "E G[0,1000000000] time < N": "fails",
    }
    found = results("const N = 1000000000" + CLOCK, *claims)
    assert [result.verdict for result in found] == list(claims.values())
    assert "more than 250,000 steps" in found[3].notes[0]


def test_two_wide_numbers_that_move_together():
    report = intently.check_all(program("const N = 1000000000" + BANK + "check c: G left + right == N"))
    assert (report.details["states"], report.results[0].verdict) == (1_000_000_001, "holds")


@pytest.mark.parametrize(("fair", "verdict"), [("", "fails"), ("fair done(a:up) | x == 10000000", "holds")])
def test_a_long_climb_needs_fairness(fair, verdict):
    text = "var x: 0..10000000 = 0 agent a { action up when x < 10000000 { x := x + 1 } action wait { } }"
    assert results(text + fair, "F x == 10000000")[0].verdict == verdict


def test_an_early_failure_is_shown_though_the_run_takes_long_to_loop():
    (result,) = results("const N = 1000000000" + CLOCK, "G time < 3")
    assert [moment.state["time"] for moment in result.evidence.moments] == [0, 1, 2, 3]


def test_a_distant_overflow_is_an_error_that_names_the_state():
    with pytest.raises(intently.InputError, match="x") as error:
        results("var x: 0..1000000000 = 0 agent a { action up { x := x + 1 } }", "true")
    assert "after more than 250,000 steps  x = 1000000000" in str(error.value)


@pytest.mark.parametrize(
    ("formula", "verdict"),
    [
        ("G(O[100,200] time == 0 <-> time >= 100 & time <= 200)", "holds"),
        ("G(O[100,200] time == 0 -> time > 100)", "fails"),
        ("G(F[100,140] time == 300 <-> time >= 160 & time <= 200) & G F F[100,140] time == 300", "holds"),
        ("G F(F[100,140] time == 300 & time == 159)", "fails"),
    ],
)
def test_wide_windows_with_a_delay(formula, verdict):
    assert results("const N = 400" + CLOCK, formula)[0].verdict == verdict
