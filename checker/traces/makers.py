"""Leaves for each agent and goal, from one with stand-ins. Building each one's formula takes far longer."""

from __future__ import annotations

import functools
from collections.abc import Callable
from typing import Any

from ...logic.nodes import ATTITUDES, Formula, Op, atom, walk
from .claims import Claim, claim_of
from .observer import Leaf, Observer, combined
from .skeleton import MANY_OPERANDS
from .templates import AGENT, GOAL, agents_in, instantiated

Maker = Callable[[str, str], Leaf]

_JUNCTIONS = {Op.AND: False, Op.FORALL: False, Op.OR: True, Op.EXISTS: True}
"""The value by which one part decides the whole."""


def maker(observer: Observer, formula: Formula) -> Maker:
    by_agent, by_goal = AGENT in agents_in(formula), atom(GOAL) in walk(formula)
    make = _maker(observer, formula)
    if by_agent and by_goal:
        return make
    shared = functools.cache(make)
    return lambda agent, goal: shared(agent if by_agent else AGENT, goal if by_goal else GOAL)


def _maker(observer: Observer, formula: Formula) -> Maker:
    op, holder = formula.op, formula.data
    if op in ATTITUDES and op is not Op.MB and AGENT not in agents_in(formula.args[0]):
        shape, atoms = claim_of(formula.args[0])
        return lambda agent, goal: observer.question(
            op,
            agent if holder == AGENT else holder,
            Claim(shape, tuple([goal if name == GOAL else name for name in atoms])),
        )
    if op in ATTITUDES or op in (Op.DONE, Op.ATOM):
        return lambda agent, goal: observer.leaf(instantiated(formula, agent, atom(goal)))
    parts = [maker(observer, arg) for arg in formula.args]
    if op in _JUNCTIONS and len(parts) > MANY_OPERANDS:
        observer.has_probes = True
        return lambda agent, goal: _Junction([make(agent, goal) for make in parts], _JUNCTIONS[op]).read
    return lambda agent, goal: combined(formula, [make(agent, goal) for make in parts])


class _Junction:
    """A wide one, as over all agents. It reads again only the parts that may have changed."""

    def __init__(self, parts: list[Leaf], decisive: bool) -> None:
        self.decisive = decisive
        self.unread = [_Probe(self, part) for part in parts]
        self.decider: _Probe | None = None
        self.readers: set[object] = set()

    def read(self, reader: object) -> bool:
        self.readers.add(reader)
        while self.unread and not self.decider:
            probe = self.unread.pop()
            probe.is_unread = False
            if bool(probe.leaf(probe)) is self.decisive:
                self.decider = probe
        return bool(self.decider) is self.decisive


class _Probe:
    """The reader of one part."""

    __slots__ = ("is_unread", "junction", "leaf")

    def __init__(self, junction: _Junction, leaf: Leaf) -> None:
        self.junction = junction
        self.leaf = leaf
        self.is_unread = True


def pass_on(awake: set[Any]) -> None:
    """Put the readers of each junction that may have changed in the place of its parts' probes."""
    while probes := [reader for reader in awake if type(reader) is _Probe]:
        awake.difference_update(probes)
        for probe in probes:
            junction = probe.junction
            if not probe.is_unread:
                probe.is_unread = True
                junction.unread.append(probe)
                if junction.decider in (None, probe):
                    awake |= junction.readers
                    junction.decider, junction.readers = None, set()
