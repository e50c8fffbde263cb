"""Type elimination, the search by z3 and the model checker, on random formulas in random frames."""

import random

from hypothesis import given, settings
from hypothesis import strategies as st
from random_models import EVENTS, formula, json_document
from support import json_model

import intently
from intently.checker.budget import OutOfBudget
from intently.checker.engine import with_engine
from intently.checker.frame_check import breaches
from intently.checker.prover.confirm import confirmed
from intently.checker.prover.decide import valid
from intently.checker.prover.effort import Effort
from intently.checker.prover.elimination import Elimination
from intently.checker.prover.extraction import extracted
from intently.checker.prover.problem import Problem
from intently.checker.prover.search import Claims, ModelSearch
from intently.checker.prover.space import Room
from intently.checker.prover.structure import Structure
from intently.checker.prover.tableau import Tableau
from intently.checker.prover.unrolling import short_lasso
from intently.logic.frames import NO_INFINITE_DEFERRAL, SWITCHES, Frame
from intently.logic.resolve import read_formula
from intently.models.spec import Spec

seeds = given(st.integers(0, 2**32))


def finished(search):
    while True:
        try:
            next(search)
        except StopIteration as stop:
            return stop.value


def random_problem(rng, **options):
    density = rng.choice([0.1, 0.3])
    switches = [name for name in SWITCHES if rng.random() < density]
    frame = rng.choice([["free", *switches], ["bdi", *switches], ["bdi"], ["cohen-levesque"]])
    parts = [
        rng.choice(["", "!"]) + formula(rng, rng.randint(1, 3), **options) for _ in range(rng.randint(1, 4))
    ]
    everywhere = [formula(rng, 2, **options)] * (rng.random() < 0.2)
    return Problem.read(" & ".join(parts), False, frame, (), everywhere, Spec())


def eliminated(problem):
    """The tableau, and the model that is made of its surviving types, if any survive."""
    tableau = Tableau(problem.question)
    types = Elimination(tableau, Room(1 << 21))
    alive = types.survivors()
    return tableau, extracted(types, alive) if alive.satisfiable() else None


def true_on_one_run(rng, model, count):
    """Random formulas, each negated if need be, that one run of the model makes true together."""
    truths = []
    for text in [formula(rng, rng.randint(1, 3)) for _ in range(count)]:
        possible = intently.check(model, f"!({' & '.join([*truths, text])})").verdict == "fails"
        truths.append(text if possible else f"!{text}")
    return " & ".join(truths)


@settings(max_examples=150)
@seeds
def test_surviving_types_make_a_model(seed):
    problem = random_problem(random.Random(seed))
    tableau, model = eliminated(problem)
    assert model is None or tableau.gap or confirmed(problem, model), problem


@settings(max_examples=80)
@seeds
def test_the_search_finds_only_real_models(seed):
    problem = random_problem(random.Random(seed))
    _, model = eliminated(problem)
    claims = Claims(problem.question)
    for size in (1, 2):
        if small := finished(ModelSearch(claims, size, Effort(10**9)).model()):
            assert model is not None, problem
            assert confirmed(problem, small) or claims.histories, problem


@settings(max_examples=80)
@seeds
def test_lassos_and_elimination_agree(seed):
    problem = random_problem(random.Random(seed), modal=False)
    tableau, model = eliminated(problem)
    if model is not None:
        lasso = finished(short_lasso(tableau, Effort(10**9)))
        assert confirmed(problem, Structure.of_lasso(lasso)), problem


@settings(max_examples=60)
@seeds
def test_what_a_model_refutes_is_not_valid_in_its_frame(seed):
    rng = random.Random(seed)
    model = json_model(json_document(rng, rng.randint(1, 3)))
    try:
        broken = with_engine(model, lambda semantics: dict(breaches(semantics, SWITCHES)))
    except intently.InputError:
        return
    frame = Frame.of(SWITCHES.keys() - broken.keys() - {NO_INFINITE_DEFERRAL})
    truths = true_on_one_run(rng, model, 6)
    try:
        assert not valid(read_formula(f"!({truths})"), frame), (truths, frame.name)
    except OutOfBudget as stop:
        assert "outside the fragment" in str(stop)


@settings(max_examples=40)
@seeds
def test_the_search_misses_no_small_model(seed):
    rng = random.Random(seed)
    names = ["s0", "s1", "s2"][: rng.randint(1, 3)]

    def some(items, least=0):
        return rng.sample(items, rng.randint(least, len(items)))

    steps = [{"from": a, "to": b, "events": some(EVENTS)} for a in names for b in some(names, 1)]
    minds = {a: {key: {name: some(names) for name in names} for key in ("bel", "goal", "int")} for a in "ab"}
    model = json_model(
        json_document(rng, len(names))
        | {"transitions": steps, "agents": minds, "fair": [], "initial": "s0", "origins": names}
    )
    problem = Problem.read(true_on_one_run(rng, model, 3), False, "free", (), (), Spec())
    claims = Claims(problem.question)
    sizes = range(1, len(names) + 1)
    assert claims.histories or any(finished(ModelSearch(claims, n, Effort(10**9)).model()) for n in sizes), (
        problem
    )
