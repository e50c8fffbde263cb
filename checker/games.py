"""`Can`: what a coalition can enforce against everyone else. Its strategies see the whole state."""

from __future__ import annotations

from collections.abc import Callable, Collection
from typing import Any, cast

from ..logic.nodes import TRUE, Formula, Op, negation
from .bdd import Bdd
from .graph import Events, Graph, S
from .semantics import Semantics
from .symbolic.arena import Arena
from .symbolic.graph import BddGraph

Assumption = tuple[Bdd, Events | None]
"""A fairness condition: states to be visited, or else events to happen, infinitely often."""


def fixpoint(update: Callable[[Bdd], Bdd], nodes: Bdd) -> Bdd:
    """From the empty set this gives the least fixpoint, and from the full one the greatest."""
    while (following := update(nodes)) != nodes:
        nodes = following
    return nodes


class Game:
    """The native reading: the coalition has a strategy under which every fair run satisfies the aim."""

    def __init__(self, arena: Arena) -> None:
        self.arena = arena
        self.all = arena.graph.nodes
        self.none = ~arena.graph.everything
        self.assumptions = self._assumptions()

    def _declared(self) -> list[Assumption]:
        graph = self.arena.graph
        return [*((fair, None) for fair in graph.fair), *((self.all, events) for events in graph.fair_events)]

    def _assumptions(self) -> list[Assumption]:
        """Fairness that the coalition could break by itself would let it win anything, so it is left out."""
        kept: list[Assumption] = []
        for assumption in self._declared():
            if self.held_for_ever(self.all, self.none, [assumption]) == self.all:
                kept.append(assumption)
        return kept

    def resisted(self, targets: Bdd, rewarded: Bdd | None = None, events: Events | None = None) -> Bdd:
        """Whatever the coalition does, a step may lead to a target, or carry an event into `rewarded`."""
        return self.all & ~self.arena.avoids(targets, rewarded, events)

    def resisted_until(self, hold: Bdd, targets: Bdd) -> Bdd:
        return fixpoint(lambda found: self.all & (targets | (hold & self.resisted(found))), self.none)

    def held_for_ever(self, hold: Bdd, escape: Bdd, assumptions: list[Assumption]) -> Bdd:
        """The others can keep the run fair and in `hold`, unless they bring it to `escape`."""

        def meets(kept: Bdd, fair: Bdd, events: Events | None) -> Bdd:
            def step(found: Bdd) -> Bdd:
                onwards = (
                    self.resisted(found, kept, events) if events else self.resisted(found | (kept & fair))
                )
                return self.all & (escape | (hold & onwards))

            return fixpoint(step, self.none)

        def narrowed(kept: Bdd) -> Bdd:
            kept &= escape | (hold & self.resisted(kept))
            for fair, events in assumptions:
                kept &= meets(kept, fair, events)
            return kept

        return fixpoint(narrowed, self.all)

    def winning(self, aim: Formula, value: Callable[[Formula], Bdd]) -> Bdd:
        """The aim is a core formula: one temporal operator, perhaps negated, on state formulas."""
        positive = aim.op is not Op.NOT
        inner = aim if positive else aim.args[0]
        if aim.is_state_formula:
            return value(aim)
        last = (
            value(inner.args[-1] if positive or inner.op is Op.UNTIL else negation(inner.args[-1])) & self.all
        )
        if inner.op is Op.NEXT:
            return self.next(last)
        if inner.op is Op.EVENTUALLY:
            return self._bounded(last, positive, int(inner.data.low), int(inner.data.high))
        hold = value(inner.args[0]) & self.all
        return self.until(hold, last, inner.args[0] is TRUE) if positive else self.prevents(hold, last)

    def next(self, targets: Bdd) -> Bdd:
        return ~self.resisted(self.all & ~targets)

    def until(self, hold: Bdd, targets: Bdd, anyhow: bool) -> Bdd:
        return ~self.held_for_ever(~targets, ~hold & ~targets, self.assumptions)

    def prevents(self, hold: Bdd, targets: Bdd) -> Bdd:
        return ~self.resisted_until(hold, targets)

    def _bounded(self, aim: Bdd, once: bool, low: int, high: int) -> Bdd:
        """`F[low,high] aim` if once is enough, else `G[low,high] aim`."""
        found = aim
        for _ in range(high - low):
            before, found = found, aim | self.next(found) if once else aim & self.next(found)
            if found == before:
                break
        for _ in range(low):
            found = self.next(found)
        return found


class PlainMcmasGame(Game):
    """MCMAS's reading without fairness: a move that leads nowhere wins."""

    def next(self, targets: Bdd) -> Bdd:
        return self.arena.avoids(self.all & ~targets)

    def until(self, hold: Bdd, targets: Bdd, anyhow: bool) -> Bdd:
        if not targets.satisfiable():
            return targets
        return fixpoint(lambda found: targets | (hold & self.next(found)), targets)

    def prevents(self, hold: Bdd, targets: Bdd) -> Bdd:
        return fixpoint(lambda kept: kept & ~targets & (~hold | self.next(kept)), self.all)


class FairMcmasGame(Game):
    """MCMAS's reading with fairness: the coalition also wins by forcing an unfair run."""

    def __init__(self, arena: Arena) -> None:
        super().__init__(arena)
        self.fair = self.held_for_ever(self.all, self.none, self.assumptions)

    def _assumptions(self) -> list[Assumption]:
        return self._declared()

    def resisted(self, targets: Bdd, rewarded: Bdd | None = None, events: Events | None = None) -> Bdd:
        return super().resisted(targets, rewarded, events) & self.arena.graph.pre(
            targets | (self.none if rewarded is None else rewarded)
        )

    def next(self, targets: Bdd) -> Bdd:
        return ~self.resisted(self.fair & ~targets)

    def until(self, hold: Bdd, targets: Bdd, anyhow: bool) -> Bdd:
        if anyhow:
            return ~self.held_for_ever(self.fair & ~targets, self.none, self.assumptions)
        broken = self.resisted_until(~targets, self.fair & ~hold & ~targets)
        return ~(broken | self.held_for_ever(~targets, self.none, self.assumptions))


def game_of(graph: Graph[Any], coalition: Collection[str]) -> Game:
    assert isinstance(graph, BddGraph), "only programs have games"
    arena, model = Arena(graph, coalition), graph.encoding.program
    if not model.reads_as_mcmas:
        return Game(arena)
    return FairMcmasGame(arena) if model.fair else PlainMcmasGame(arena)


def winning_states(semantics: Semantics[S], formula: Formula) -> S:
    """Where a core `Can` formula is true."""
    game = game_of(semantics.base.graph, formula.data)
    return cast(
        S, game.winning(formula.args[0], lambda part: cast(Bdd, semantics.value(semantics.base, part)))
    )
