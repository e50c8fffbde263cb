"""A program whose states take long to find can still have verdicts."""

import pytest
from support import program

import intently
from intently.checker.model_judge import early
from intently.checker.models.symbolic import space

# The products have no small BDD, so waiting for all the states would not end.
HOPELESS = """
var on: bool = false
var x: 0..1048575 = 3
var y: 0..1048575 = 5
agent a { action flip { on := !on } }
agent b { action mix { x := (x * y) % 1048576; y := (x + y) % 1048576 } }
"""
LONG = """
var n: 0..60 = 0
var slot[2]: bool = false
agent a {
  action count when n < 60 { n := n + 1 }
  action rest { }
  action mark when n == 50 { slot[{index}] := true }
}
"""


@pytest.fixture(autouse=True)
def _soon(monkeypatch):
    monkeypatch.setattr(space, "_LONG_NODES", 100)
    monkeypatch.setattr(early, "_SEARCH_SHARE", 0.01)
    monkeypatch.setattr(early, "_BACKWARD_SHARE", 0.01)


def test_a_check_is_decided_on_the_variables_that_bear_on_it():
    report = intently.check_all(program(HOPELESS + "check a: G(done(a:flip) & on -> Y !on) check b: G !on"))
    assert [result.verdict for result in report.results] == ["holds", "fails"]
    assert "decided on the 1 of the 3 variables that bear on it" in report.results[0].notes
    assert [note.code for note in report.notes] == ["unexplored"]


@pytest.mark.parametrize("claim", ["G n < 2", "F n == 9"])
def test_a_short_run_refutes_a_check_before_the_states_are_counted(claim):
    report = intently.check_all(program(LONG.replace("{index}", "0") + f"check c: {claim}"))
    assert report.results[0].verdict == "fails" and report.results[0].evidence
    assert "states" not in report.details


def test_a_check_that_holds_waits_for_all_states_and_their_errors():
    with pytest.raises(intently.InputError, match="slot"):
        intently.check(program(LONG.replace("{index}", "n - 40")), "G(n < 61 | slot[0] | slot[1])")


@pytest.mark.parametrize(
    ("claim", "verdict"),
    [("G(n != 60 | !slot[1])", "holds"), ("A G E F n == 60", "holds"), ("E F slot[1]", "fails")],
)
def test_a_check_is_decided_backwards_among_all_valuations(claim, verdict, monkeypatch):
    monkeypatch.setattr(early, "_LARGEST_CONE", 0)
    report = intently.check_all(program(LONG.replace("{index}", "0") + f"check c: {claim}"))
    assert report.results[0].verdict == verdict and not report.results[0].notes
    assert "states" not in report.details


def test_knowledge_waits_for_the_reachable_states():
    blind = "agent b { observes n }\ncheck c: G Know(b, !slot[1])"
    report = intently.check_all(program(LONG.replace("{index}", "0") + blind))
    assert report.results[0].verdict == "holds" and "states" in report.details


def test_a_division_by_zero_that_no_run_reaches_is_no_error(monkeypatch):
    monkeypatch.setattr(early, "_LARGEST_CONE", 0)
    text = LONG.replace("{index}", "0") + "var d: 0..1 = 1"
    assert intently.check(program(text), "G n / d <= 60").verdict == "holds"


@pytest.mark.parametrize(("goal", "verdict"), [("n == 3", "holds"), ("n == 3 & x == 2", "fails")])
def test_a_promise_is_decided_on_the_states_before_it_is_kept(goal, verdict, monkeypatch):
    monkeypatch.setattr(early, "_LARGEST_CONE", 0)
    monkeypatch.setattr(early, "_SEARCH_SHARE", 10**9)
    text = """
        var n: 0..63 = 0
        var x: 0..63 = 1
        agent a { action go { n := (n + 1) % 64; x := (3 * x) % 64 } }
    """
    report = intently.check_all(program(text + f"check c: F({goal})"))
    assert report.results[0].verdict == verdict and "states" not in report.details
