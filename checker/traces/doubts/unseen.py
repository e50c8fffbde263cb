"""What a formula asks about that its log cannot show, so that no verdict may rest on it."""

import functools
from collections.abc import Container, Iterator, Sequence
from typing import NamedTuple

from ....logic.formulas.nodes import Formula, Op, walk
from ....logic.formulas.normal_form import ATOMS, observations
from ....logic.formulas.operators import ATTITUDES
from ....logic.formulas.variables import atom_pattern, event_pattern
from ....logic.notes import Note
from ....logic.terms.matching import functor_of
from ....logic.terms.names import name_of
from ....logic.terms.predicates import Predicate
from ....logic.terms.values import Term
from ....models.traces.header import Aspect
from ....models.traces.trace import Trace
from ...names import believed_atoms, uses_of

_ASPECTS: dict[Op, Aspect] = {
    **{Op.BEL: "beliefs", Op.MB: "beliefs", Op.GOAL: "goals", Op.INT: "intentions"},
    **{Op.DES: "desires", Op.DONE: "actions", Op.ATOM: "facts", Op.ATOM_PATTERN: "facts"},
}


class _Needs(NamedTuple):
    """What some formulas ask of any log."""

    predicates: list[Predicate]
    aspects: list[Aspect]
    agents: list[str]
    held_atoms: list[Formula]
    """Those within attitudes."""


@functools.lru_cache(maxsize=1 << 10)
def _needs_of(*formulas: Formula) -> _Needs:
    leaves = list(observations(*formulas))
    aspects = [_ASPECTS[leaf.op] for leaf in leaves]
    aspects += [aspect for leaf in leaves if leaf.op is Op.DONE for aspect in _asked_of(leaf)]
    return _Needs(
        [*dict.fromkeys(predicates_in(*formulas))],
        [*dict.fromkeys(aspects)],
        [used.text for used in uses_of(*formulas).names if used.kind == "agent"],
        [part for part in walk(*[leaf for leaf in leaves if leaf.op in ATTITUDES]) if part.op in ATOMS],
    )


def unseen(formulas: Sequence[Formula], trace: Trace, goals: Container[str]) -> Iterator[Note]:
    predicates, aspects, agents, held_atoms = _needs_of(*formulas)
    for predicate in predicates:
        if predicate.function is None:
            yield Note("no-predicate", predicate.how_to_supply)
    for aspect in aspects:
        if aspect in trace.cannot_show:
            yield Note("cannot-show", f"this log cannot show {aspect}: {trace.cannot_show[aspect]}")
    for agent in agents if trace.renamed else ():
        if agent in trace.renamed:
            yield Note("cannot-show", f"this log has no agent {agent}: {trace.renamed[agent]}")
    for part in held_atoms if trace.only_predicate else ():
        if functor_of(atom_pattern(part)) not in (None, trace.only_predicate):
            yield Note(
                "cannot-show", f"this log shows attitudes only to {trace.only_predicate}(…), not to {part}"
            )
    for atom in believed_atoms(formulas) if trace.rules else ():
        if (name := name_of(atom)) not in goals and not trace.shows_belief(atom):
            yield Note(
                "cannot-show",
                f"this log cannot show whether {name} is believed: a rule may conclude it,"
                " and its conclusions could not be worked out",
            )


def predicates_in(*formulas: Formula) -> list[Predicate]:
    parts = walk(*[each for each in formulas if each.has_predicate], enter=lambda part: part.has_predicate)
    return [part.predicate for part in parts if part.op is Op.PREDICATE]


def _asked_of(event: Formula) -> list[Aspect]:
    agent, action = event_pattern(event.args[0])
    if functor_of(action) == "say":
        return ["texts"]
    # A call may have arguments with these names too.
    of_results: dict[str, Aspect] = {} if agent == "assistant" else {"error": "errors", "result": "results"}
    return [of_results.get(key, "arguments") for key, _ in action.keyed] if isinstance(action, Term) else []
