"""Corners of the prover that random cases seldom reach."""

import pytest

import intently
from intently.checker.budget import OutOfBudget
from intently.checker.prover.decide import satisfiable, surely_valid
from intently.checker.prover.tableau import Question, Tableau
from intently.logic.frames import BDI
from intently.logic.resolve import read_formula


def test_a_glance_sees_that_one_wide_window_lies_within_another():
    assert surely_valid(read_formula("F[0,100000] p -> F[0,200000] p"))
    assert not surely_valid(read_formula("F[0,200000] p -> F[0,100000] p"))


def test_a_question_with_too_many_variables_is_refused():
    question = Question(read_formula("p & q & r & s"), BDI)
    assert len(Tableau(question, 4).variables) == 4
    with pytest.raises(OutOfBudget):
        Tableau(question, 3)


def test_a_global_premise_binds_every_branch_of_the_model_that_is_built():
    """p can always be put off one more step, so only fairness makes it come on every run."""
    result = intently.sat("A G (E X p & E X !p)", assume_globally="F p", max_states=0)
    assert result.verdict == "holds"
    assert result.details["model"]["fair"]


@pytest.mark.parametrize(
    "formula",
    [
        "E X q & E X !q & Bel(a, !Y true & G q)",
        "E X Y p & E X q & E X !q & Y Y !p",
        "!MB({a, b}, p) & Bel(a, p) & Bel(b, p) & Bel(a, Bel(b, p)) & Bel(b, Bel(a, p))",
    ],
)
def test_the_model_that_is_built_from_types_is_confirmed(formula):
    assert intently.sat(formula, max_states=0).verdict == "holds"


@pytest.mark.parametrize(
    ("formula", "expected"),
    [
        # What lasts from some time on need not have begun.
        ("F G p & F G q & !p", True),
        # A successor with p and q is harmless as long as it lacks r.
        ("!E ((X p <-> X q) & X r) & E X (p & q)", True),
        ("!E ((X p <-> X q) & X r) & E X (p & q & r)", False),
        # Only the last step of this until looks ahead, so it is decided.
        ("!E (p U X q) & p & E X r", True),
        ("!E (p U X q) & p & E X E X q", False),
    ],
)
def test_rewriting_keeps_satisfiability(formula, expected):
    assert satisfiable(read_formula(formula)) is expected
