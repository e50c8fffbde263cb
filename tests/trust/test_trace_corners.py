"""Corners of the trace engine and the monitor that random cases seldom reach."""

import pytest
from trace_tools import records, verdict_of

import intently

EACH = "forall x in agents: forall g in goals: "


@pytest.mark.parametrize(
    ("log", "formula", "verdict"),
    [
        # An event counts for the pairs that are first named after it.
        ("0 a do rest; 7 b adopt r", EACH + "!Int(x, F g) S done(a:rest)", "holds"),
        # One of the two does not believe p, and then none.
        ("0 a believe p; 0 b believe q", "(count x in agents: !Bel(x, p)) == 1", "holds"),
        ("0 a believe p; 0 b believe p", "(count x in agents: !Bel(x, p)) == 0", "holds"),
        # A rule serves only the base that it is in.
        ("0 a believe p; 0 a adopt G(p -> q)", "Bel(a, q)", "fails"),
        ("0 a adopt G p; 0 a adopt G(p -> q)", "Goal(a, G q)", "holds"),
        # A conclusion goes with its last support, and stays while it has another.
        ("0 a believe p -> q; 0 a believe p; 1 a forget p", "X Bel(a, q)", "fails"),
        (
            "0 a believe p -> q; 0 a believe r -> q; 0 a believe p; 0 a believe r; 1 a forget p",
            "G Bel(a, q)",
            "holds",
        ),
        # Denying the end of a chain denies its start.
        ("0 a believe p -> q; 0 a believe q -> r; 1 a believe !r", "!Bel(a, !p) & X Bel(a, !p)", "holds"),
        # A base that is inconsistent fails the check, whichever record comes last.
        (
            "0 a believe p | q; 1 a believe !p; 2 a believe !q; 3 a intend p",
            EACH + "G(Bel(x, g) | true)",
            "fails",
        ),
        (
            "0 a believe p -> q; 1 a believe !q; 2 a believe p; 3 a intend p",
            EACH + "G(Bel(x, g) | true)",
            "fails",
        ),
        # The window of the step at 0 ends at 4, and that step is part of it.
        ("0 fact p; 1 fact !p; 4 fact r", "G(p -> F[2,4] q)", "fails"),
        ("0 fact p; 1 fact !p; 3 fact r", "G(p -> F[2,4] q)", "pending"),
        ("0 fact p; 1 fact !p; 4 fact q", "G(p -> F[2,4] q)", "holds"),
        # A q that comes too early pays no debt.
        ("0 fact p; 1 fact !p; 1 fact q", "G(p -> F[2,4] q)", "pending"),
    ],
)
def test_verdicts(log, formula, verdict):
    assert verdict_of(log, formula) == verdict


def test_a_bad_record_leaves_the_monitor_as_it_was():
    monitor = intently.Monitor("G !Bel(a, q)")
    monitor.feed(t=0, agent="a", op="believe", what="p")
    with pytest.raises(intently.InputError):
        monitor.feed(t=1, agent="a", op="believe", what="p &")
    monitor.feed(t=1, agent="a", op="believe", what="r")
    monitor.close()
    assert monitor.report().results[0].verdict == "holds"


def test_a_goal_that_is_named_late_is_blamed_at_once_for_what_came_before():
    monitor = intently.Monitor(EACH + "G !Bel(x, g)")
    told = [monitor.feed(record) for record in records("0 a believe p; 1 a do go; 2 a intend p; 3 a do go")]
    assert [[violation.binding for violation in each] for each in told] == [
        [],
        [],
        [],
        [{"x": "a", "g": "p"}],
    ]
