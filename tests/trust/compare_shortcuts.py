"""What makes large models fast never starts on a small one, so it is forced, and compared with none of it."""

import contextlib
import functools
import json
from unittest import mock

import random_models as generate
from support import DATA, json_model, program
from trust.compare_games import games, random_aims, random_game, true_in
from trust.compare_models import bdds, few_runs, outcome

import intently
from intently.checker.model_judge import early
from intently.checker.models import semantics, shapes, testers, witness
from intently.checker.models.explicit import ArraySpace
from intently.checker.models.games import lookahead
from intently.checker.models.symbolic import (
    arena,
    clusters,
    fixpoints,
    images,
    iterative_squaring,
    order,
    paths,
    pieces,
    relation,
    sifting,
    space,
    splitting,
    tester_bits,
)
from intently.logic.errors import Source
from intently.models.ispl import evolution
from intently.models.ispl.reader import read_ispl

NEVER = 10**9
PAIRS = ["(G F {} -> G F {})", "(G F {} -> G F {})", "(F G {} -> G F {})", "!(G F {} & F G {})"]
NONE = [
    (fixpoints, "_PATIENCE", NEVER),
    (fixpoints, "_MISSES", NEVER),
    (fixpoints, "_NEAR", NEVER),
    (images, "_CROWD", NEVER),
    (semantics, "_FEW_EVENTUALITIES", NEVER),
    (testers, "_LONG_DELAY", NEVER),
    (shapes, "_FEW_PASTS", NEVER),
    (shapes, "_recurring", lambda _: None),
]


def _eager(rng):
    settings = [
        (fixpoints, "_PATIENCE", rng.choice([1, 1, 2, 3])),
        (fixpoints, "_MISSES", 0),
        (fixpoints, "_NEAR", 1),
        (fixpoints, "_HEAD_START", rng.choice([-50, -NEVER])),
        (space, "_LARGE_NODES", 0),
        (sifting, "_GLARING_IN_RELATION", 0),
        (images, "_CROWD", 0),
        (semantics, "_FEW_EVENTUALITIES", rng.choice([-1, 0])),
        (testers, "_LONG_DELAY", 1),
        (fixpoints, "_JOINT_NODES", rng.choice([0, 4])),
        (relation, "SMALL_NODES", rng.choice([0, 20])),
        (clusters, "_WASTE", rng.choice([-1, 0])),
        (clusters, "_FEW_FACTORS", 2),
        (arena, "_PROTOCOL_NODES", 0),
        (pieces, "_FIRST_REVIEW", 0),
        (pieces, "_REGROUPED_NODES", rng.choice([0, 20])),
        (sifting, "_WIDE", 0),
        (pieces, "_CONFINING_SHARE", rng.choice([0, NEVER])),
        (order, "_RAISED_PAST", 0.5),
        (order, "_MANY_ACTIONS", 0),
        (pieces, "SMALL_NODES", 0),
        (sifting, "LEAST_TROUBLE", rng.choice([8, NEVER])),
        (iterative_squaring, "_ROOM", rng.choice([0, 1000])),
        (paths, "_SEARCH_NODES", -1),
        (paths, "_LONG", 3),
        (shapes, "_FEW_PASTS", 0),
        (tester_bits, "SPARE_VARIABLES", 2),
        (witness, "_NEAR_LOOP", 0),
        (evolution, "_LONG_TABLE", 0),
        (evolution, "_MAX_FACTORED", rng.choice([1, NEVER])),
    ]
    return [
        (fixpoints, "_COUNTER_BITS", 0),
        (sifting, "_LEVELS_PER_NODE", 50),
        (sifting, "_WORTHWHILE", 0),
        (sifting, "_GLARING", 0),
        (sifting, "_SWAP_NODES", 0),
        (pieces, "_ORDERING_COST", 0),
        (lookahead, "_SPARSE", 1),
        (lookahead, "_IMAGE_NODES", 5),
        *[(splitting, "_LEAST_WRITES", 0), (splitting, "_SPARSE", 0)] * (rng.random() < 0.7),
        *[setting for setting in settings if rng.random() < 0.7],
    ]


def _hasty(rng, long_nodes):
    """Each way to an early verdict is left out at times, so that the later ones get a turn."""
    return [
        (space, "_LONG_NODES", long_nodes),
        (early, "_LARGEST_CONE", rng.choice([0, 1])),
        (early, "_SEARCH_SHARE", rng.choice([0.001, 0.001, 1, NEVER])),
        (early, "_BACKWARD_SHARE", rng.choice([0.001, 0.001, 1])),
    ]


@contextlib.contextmanager
def _using(settings):
    with contextlib.ExitStack() as stack:
        for setting in settings:
            stack.enter_context(mock.patch.object(*setting))
        stack.callback(testers.tester_for.cache_clear)
        testers.tester_for.cache_clear()
        yield


def _outcome(settings, model, engine, formulas):
    with _using(settings):
        return outcome(model, engine, formulas)


def _under_promises(rng, atoms):
    promises = [
        rng.choice(["G F ({})", "G F ({})", "G({} -> F {})", "F G ({})", "({})", *PAIRS]).format(
            *[f"({generate.formula(rng, rng.randint(0, 2), atoms)})" for _ in range(2)]
        )
        for _ in range(rng.randint(0, 4))
    ]
    claim = generate.formula(rng, rng.randint(1, 3), atoms)
    return rng.choice(["{}", "{}", "G({})", "X({})"]).format(f"{' & '.join(promises) or 'true'} -> ({claim})")


def shortcuts(rng):
    if rng.random() < 0.4:
        model, atoms, engine = program(source := generate.program_text(rng)), generate.PROGRAM_ATOMS, bdds
    else:
        document = rng.choice([generate.json_document, generate.few_runs_document])(rng, rng.randint(2, 9))
        model, atoms, source = json_model(document), generate.ATOMS, json.dumps(document)
        engine = rng.choice([bdds, bdds, ArraySpace])
    formulas = [_under_promises(rng, atoms) for _ in range(3)]
    formulas += [generate.stretched(rng, 1, atoms, reach=5), generate.crowded(rng, atoms)]
    (size, plain), (other_size, forced) = [_outcome(s, model, engine, formulas) for s in (NONE, _eager(rng))]
    assert size == other_size or None in (size, other_size), source
    for text, one, other in zip(formulas, plain, forced, strict=True):
        assert one == other or None in (one, other), (text, one, other, source)
        yield one and other


def shortcuts_on_few_runs(rng):
    with _using(_eager(rng)):
        return list(few_runs(rng))


def shortcuts_in_games(rng):
    """`Can` against trying every strategy: everywhere, and then where it is asked of one state at a time."""
    with _using(_eager(rng)):
        verdicts = list(games(rng))
        text, game = random_game(rng)
        for aim in list(random_aims(rng, game))[:5]:
            can = f"Can({{{', '.join(game.coalition)}}}, {aim})"
            everywhere = true_in(game, can)
            asked = intently.check(program(text), can).verdict
            assert (asked == "fails") != everywhere.issuperset(game.model.initial) or asked == "unknown", (
                can,
                text,
            )
    return verdicts


@functools.cache
def _ispl_cases():
    return list(map(json.loads, (DATA / "ispl/random.jsonl").read_text(encoding="utf-8").splitlines()))


def shortcuts_in_ispl(rng):
    """Against the verdicts of MCMAS."""
    case = rng.choice(_ispl_cases())
    hasty = _hasty(rng, 0) * (rng.random() < 0.3)
    with _using([*_eager(rng), *hasty]):
        report = intently.check_all(read_ispl(Source("m.ispl", case["ispl"])))
    for result, holds in zip(report.results, case["verdicts"], strict=True):
        assert result.verdict in ("holds" if holds else "fails", "unknown"), (case["id"], result.name)
        yield None if result.verdict == "unknown" else result.verdict
    assert bool(report.details.get("dead_ends", case["deadlock"])) == case["deadlock"], case["id"]


def early_verdicts(rng):
    """Verdicts that come before all the states are found, against waiting for them."""
    text = generate.program_text(rng)
    text += rng.choice(
        [
            "",
            "\nvar log: 0..3 = 0 var odd: bool agent c { action note { log := (n + 2) % 4; odd := p } }",
        ]
    )
    atoms = [*generate.PROGRAM_ATOMS, *["odd", "log == 1"] * ("log" in text)]
    formulas = [generate.formula(rng, rng.randint(1, 3), atoms, modal=rng.random() < 0.2) for _ in range(2)]
    for formula in [*formulas, f"G({rng.choice(atoms)} | {rng.choice(atoms)})"]:
        try:
            patient = intently.check(program(text), formula)
        except intently.InputError:
            return
        with _using(_hasty(rng, rng.choice([0, 60, 200]))):
            hasty = intently.check(program(text), formula)
        is_decided = "unknown" not in (patient.verdict, hasty.verdict)
        assert (hasty.verdict, hasty.vacuous) == (patient.verdict, patient.vacuous) or not is_decided, (
            formula,
            text,
        )
        assert hasty.verdict == "unknown" or patient.verdict != "unknown" or "time limit" in str(patient), (
            formula,
            text,
        )
        yield hasty.verdict if is_decided else None
