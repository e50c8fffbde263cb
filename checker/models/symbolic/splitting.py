"""A move that picks one of many small changes, as moves that each make one of them."""

from __future__ import annotations

from ....logic.formulas.nodes import Formula, Op, conjunction, disjunction
from ....models.program import Move, primed
from .dependencies import conjuncts, kept_by
from .encoding import Encoding

_LEAST_WRITES = 12
_SPARSE = 6
"""Splitting pays if the average case changes at most one in this many of the variables."""


def split(move: Move, encoding: Encoding) -> list[Move]:
    """Moves with the same steps together, whose relations are small and can be saturated one by one.

    That is how an asynchronous system looks when it is written as one agent, such as a Boolean network.
    """
    if len(move.writes) < _LEAST_WRITES or not (constraints := conjuncts(move.constraints)):
        return [move]
    supports, written = encoding.supports, frozenset(map(primed, move.writes))
    # An atom that stands for a BDD may read any next value.
    if not all(supports[constraint] <= encoding.domains.keys() for constraint in constraints):
        return [move]
    choice = max(constraints, key=lambda constraint: len(supports[constraint] & written))
    others = [constraint for constraint in constraints if constraint is not choice]
    elsewhere = written.intersection([name for other in others for name in supports[other]])
    if choice.op is not Op.OR or len(elsewhere) * _SPARSE > len(written):
        return [move]
    keeps = {part: kept_by(part) for part in {*conjuncts(choice.args)}}
    cases: dict[tuple[str, ...], list[Formula]] = {}
    for option in choice.args:
        parts = conjuncts([option])
        rest = conjunction([part for part in parts if not keeps[part]])
        # A variable that is not written has no next value, so nothing else may speak of that.
        kept = {name for part in parts if (name := keeps[part]) and primed(name) not in elsewhere}
        kept.difference_update([name.rstrip("'") for name in supports[rest] & written])
        rest = conjunction([part for part in parts if keeps[part] not in kept])
        cases.setdefault(tuple([name for name in move.writes if name not in kept]), []).append(rest)
    if sum(map(len, cases)) * _SPARSE > len(cases) * len(written):
        return [move]
    return [Move((*others, disjunction(options)), writes, move.events) for writes, options in cases.items()]
