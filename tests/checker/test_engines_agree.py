"""Each failing check also replays its counterexample, and raises if the plain semantics disagrees."""

import itertools

import random_models as generate
from hypothesis import given, settings
from hypothesis import strategies as st
from support import json_model, program

import intently
from intently.checker.engine import validated
from intently.checker.explicit import ArraySpace
from intently.checker.frame_check import breaches
from intently.checker.plain.unfold import unfold
from intently.checker.plain.worlds import Worlds
from intently.checker.symbolic.space import BddSpace
from intently.logic.frames import SWITCHES
from intently.logic.resolve import read_formula
from intently.logic.terms import evaluate
from intently.models.spec import Spec

randoms = st.randoms(use_true_random=True)


def bdds(model):
    return BddSpace(model, 1 << 21)


def outcome(model, engine, formulas):
    try:
        model.engine = validated(engine(model))
    except intently.InputError as error:
        assert "no fair run" in error.message or "no origin reaches" in error.message
        return error.message[:8]
    report = intently.check_all(model, Spec.of_formulas(formulas))
    return report.details["states"], [(result.verdict, result.vacuous) for result in report.results]


@settings(max_examples=120)
@given(randoms)
def test_bdds_and_arrays_agree_on_listed_models(rng):
    model = json_model(generate.json_document(rng, rng.randint(1, 7)))
    formulas = [generate.formula(rng, rng.randint(1, 4)) for _ in range(5)]
    assert outcome(model, bdds, formulas) == outcome(model, ArraySpace, formulas)


@settings(max_examples=40)
@given(randoms)
def test_a_program_agrees_with_its_unfolding(rng):
    model = program(generate.program_text(rng))
    formulas = [generate.formula(rng, rng.randint(1, 3), generate.PROGRAM_ATOMS) for _ in range(5)]
    assert outcome(model, bdds, formulas) == outcome(unfold(model), ArraySpace, formulas)


@settings(max_examples=150)
@given(randoms)
def test_the_engine_agrees_with_the_plain_semantics(rng):
    model = json_model(generate.json_document(rng, rng.randint(1, 3), past=False))
    text = generate.formula(rng, rng.randint(1, 3), past=rng.random() < 0.5)
    found = outcome(model, bdds, [text])
    if not isinstance(found, str):
        # The plain semantics tries runs up to a length, so it may need longer ones to come round.
        formula, holds = read_formula(text, model.vocabulary), found[1][0][0] == "holds"
        assert any(Worlds(model, bound).holds(formula) == holds for bound in range(3, 9)), text


@settings(max_examples=100)
@given(randoms)
def test_arithmetic_agrees_with_python(rng):
    model = program("var x: -3..4 var y: 0..5 var z: {-2, 1, 7}")
    formula = read_formula(generate.comparison(rng, rng.randint(1, 3), "xyz"), model.vocabulary)
    space = BddSpace(model, 1 << 18)
    states = itertools.product(*model.variables.values())
    expected = {state for state in states if evaluate(formula, model.valuation(state))}
    assert set(space.states(space.condition(formula) & space.graph.nodes)) == expected


@settings(max_examples=60)
@given(randoms)
def test_frame_conditions_agree_whether_or_not_belief_is_listed(rng):
    """Listing Know again as `bel` changes nothing, but takes the other road through the frame check."""
    document = generate.json_document(rng, rng.randint(1, 4)) | {"fair": []}
    document["origins"] = list(document["states"])
    for mind in document["agents"].values():
        for key in ("bel", "goal", "int"):
            mind.pop(key, None)
    observed = {name for name, _ in breaches(validated(BddSpace(json_model(document), 1 << 20)), SWITCHES)}
    for mind in document["agents"].values():
        blocks = mind.get("know", [[state] for state in document["states"]])
        mind["bel"] = {state: block for block in blocks for state in block}
    assert observed == {name for name, _ in breaches(validated(ArraySpace(json_model(document))), SWITCHES)}
