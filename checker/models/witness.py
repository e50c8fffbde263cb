"""Short runs that satisfy a formula, found by following the shapes that decided it."""

from __future__ import annotations

import functools
from collections.abc import Callable, Container
from typing import Generic

from ...logic.formulas.nodes import TRUE, Formula
from ...models.model import State, Step
from ..budget import tick
from ..reference.lasso import Lasso
from .fairness import Events
from .graph import MAX_RUN, Graph, Node, S, TooLong, Ways
from .product import Product
from .semantics import Semantics
from .shapes import ShapeKind, shape_of

_NEAR_LOOP = 500


class RunBuilder(Generic[S]):
    """Builds a run piece by piece. Each piece begins in the state where the one before it ended."""

    def __init__(self) -> None:
        self.first: State | None = None
        self.steps: list[Step] = []
        self._loop = 0
        self.complete: Callable[[], None] | None = None
        """Set if the run was made to stand still, as any way of going on will do and loops are far."""

    def follow(self, graph: Graph[S], nodes: list[Node] | None, events: dict[int, Events] | None = None) -> S:
        """Append a path, and return its last node as a set. `events` says what some steps must carry."""
        assert nodes, "the fixpoints promised a path"
        if self.first is None:
            self.first = graph.state(nodes[0])
        for at in range(1, len(nodes)):
            tick()
            self.steps.append(graph.step(nodes[at - 1], nodes[at], (events or {}).get(at, TRUE)))
        return graph.only(nodes[-1:])

    def satisfy(self, semantics: Semantics[S], product: Product[S], formula: Formula, here: S) -> None:
        while True:
            graph = product.graph
            kind, condition, parts, bound = shape = shape_of(product, formula)
            if kind in (ShapeKind.EXTEND, ShapeKind.ASSUME):
                extended = semantics.prepared_for(product, shape)
                product, here = extended, extended.adopt(product, here) & extended.graph.nodes
                formula = parts[0]
                continue
            local = semantics.possible(product, condition)
            if kind is ShapeKind.EITHER:
                parts = (next(part for part in parts if semantics.is_possible(product, part, here)),)
            elif kind is ShapeKind.BOTH:
                here = here & local
            elif kind is ShapeKind.NEXT:
                here = self._count(graph, here, local, semantics.possible(product, parts[0]), bound or 1)
            elif kind is ShapeKind.UNTIL:
                targets = semantics.possible(product, parts[0])
                here = self.follow(graph, _path_within(graph, here, local, targets, bound))
            elif kind is ShapeKind.LOCAL:
                return self._finish(semantics, graph, graph.pick(here & local))
            else:
                return self._stay(semantics, graph, here, local, bound)
            formula = parts[0]

    def _stay(self, semantics: Semantics[S], graph: Graph[S], here: S, hold: S, steps: int | None) -> None:
        endless = graph.forever(hold)
        if steps is None or not graph.is_empty(here & endless):
            return self._close(graph, graph.pick(here & endless), endless)
        return self._finish(semantics, graph, graph.pick(self._count(graph, here, hold, hold, steps)))

    def _count(self, graph: Graph[S], here: S, hold: S, targets: S, steps: int) -> S:
        """Take exactly so many steps through `hold` to a target."""
        if steps > MAX_RUN:
            raise TooLong
        rings = graph.rings_before(hold, targets)
        nodes = [graph.pick(here & rings[steps])]
        for left in reversed(range(steps)):
            tick()
            nodes.append(graph.successor(nodes[-1], rings[left]))
        return self.follow(graph, nodes)

    def _finish(self, semantics: Semantics[S], graph: Graph[S], start: Node) -> None:
        """Any way of going on will do. A path that can only stop is made to stand still at its end."""
        endless = graph.forever(graph.nodes) if semantics.may_stop else graph.nodes
        path: list[Node] | None = [start]
        if semantics.space.is_open:
            self.complete = _give_up
        elif graph.contains(endless, start):
            try:
                return self._close(graph, start, endless, _NEAR_LOOP)
            except TooLong:
                self.complete = functools.partial(self._resume, graph, start, endless)
        else:
            path = graph.path(graph.only([start]), graph.nodes, graph.nodes & ~graph.pre(graph.nodes))
        last = graph.pick(self.follow(graph, path))
        self._loop = len(self.steps)
        self.steps.append(Step((), graph.state(last)))
        return None

    def _resume(self, graph: Graph[S], start: Node, within: S) -> None:
        self.complete = None
        self.steps.pop()
        self._close(graph, start, within)

    def _close(self, graph: Graph[S], start: Node, within: S, longest: int = MAX_RUN) -> None:
        """End in a fair loop. If a tour of the fairness conditions cannot return, try again further on."""
        approach = [start]
        if graph.fair_pairs:
            hull = graph.fair_hull(within)
            approach, within = graph.path(graph.only(approach), within, hull, longest) or [], hull
        nodes, events, stride = approach[-1:], dict[int, Events](), 1
        # Only the requests that a loop has been seen to make are answered, which keeps it short.
        owed: dict[int, Ways[S]] = {}
        while True:
            anchor = len(nodes)
            _tour(graph, within, nodes, events, [*graph.fair_steps, *owed.values()], longest)
            earlier, last = graph.only(nodes[:anchor]), graph.only(nodes[-1:])
            toured = len(nodes) > anchor
            back = graph.path(last if toured else graph.post(last) & within, within, earlier, longest)
            if back is not None:
                nodes += back[toured:]
                loop = anchor - 1 - nodes[anchor - 1 :: -1].index(nodes[-1])
                if made := _requests(graph, nodes[loop:], owed):
                    owed |= made
                    del nodes[anchor:]
                    events = {at: wanted for at, wanted in events.items() if at < anchor}
                    continue
                self.follow(graph, approach)
                self._loop = len(self.steps) + loop
                self.follow(graph, nodes, events)
                return
            if len(nodes) > longest:
                raise TooLong
            _wander(graph, within, nodes, stride)
            stride *= 2

    def standing_still(self) -> Lasso | None:
        """The run so far, if it has been left incomplete."""
        return self.complete and Lasso(self.first, tuple(self.steps), self._loop)

    def lasso(self) -> Lasso:
        """The same run, with its loop as short and as early as can be."""
        if self.complete:
            self.complete()
        steps, loop = list(self.steps), self._loop
        cycle = [step[:2] for step in steps[loop:]]
        period = next(n for n in range(1, len(cycle) + 1) if not len(cycle) % n and cycle[n:] == cycle[:-n])
        del steps[loop + period :]
        states = [self.first, *[step.target for step in steps]]
        while loop and steps[loop - 1][:2] == steps[-1][:2] and states[loop - 1] == states[len(steps) - 1]:
            steps.pop()
            loop -= 1
        return Lasso(self.first, tuple(steps), loop)


def _path_within(graph: Graph[S], sources: S, hold: S, targets: S, steps: int | None) -> list[Node] | None:
    """Where sets are large, the path that a graph finds need not be the shortest."""
    path = graph.path(sources, hold, targets)
    if path is None or steps is None or len(path) <= steps + 1:
        return path
    rings = [targets & graph.nodes]
    while graph.is_empty(sources & rings[-1]):
        tick()
        rings.append(graph.until(hold, rings[-1], 1))
    path = [graph.pick(sources & rings.pop())]
    while rings:
        path.append(graph.successor(path[-1], rings.pop()))
    return path


def _give_up() -> None:
    raise TooLong


def _requests(graph: Graph[S], loop: list[Node], known: Container[int]) -> dict[int, Ways[S]]:
    """The answers to the other Streett pairs whose request the loop makes, by their places."""
    return {
        at: ways
        for at, (request, ways) in enumerate(graph.fair_pairs)
        if at not in known and any(graph.contains(request, node) for node in loop)
    }


def _tour(
    graph: Graph[S],
    within: S,
    nodes: list[Node],
    events: dict[int, Events],
    steps: list[Ways[S]],
    longest: int,
) -> None:
    """Extend the path so that, from its present end on, it meets each fair set and takes each kind of step.

    Only a Streett pair's answer can be out of reach, and then its request is too.
    """
    first = len(nodes) - 1

    def go_to(targets: S) -> bool:
        path = graph.path(graph.only(nodes[-1:]), within, within & targets, longest)
        nodes.extend((path or ())[1:])
        return path is not None

    for fair in graph.fair:
        if not any(graph.contains(fair, node) for node in nodes[first:]):
            go_to(fair)
    for ways in steps:
        by_any_step = [entered for wanted, entered in ways if wanted is TRUE]
        if any(graph.contains(entered, node) for entered in by_any_step for node in nodes[first:]):
            continue
        if not go_to(graph.pre_fairly(within, ways)):
            continue
        wanted, entered = next(
            way for way in ways if graph.contains(graph.pre_fairly(within, (way,)), nodes[-1])
        )
        events[len(nodes)] = wanted
        nodes.append(graph.successor(nodes[-1], within & entered, wanted))


def _wander(graph: Graph[S], within: S, nodes: list[Node], steps: int) -> None:
    """Walk on, but stop at the start of the first cycle that the walk itself makes."""
    visited = {nodes[-1]: len(nodes)}
    for _ in range(steps):
        tick()
        following = graph.successor(nodes[-1], within)
        if following in visited:
            del nodes[visited[following] :]
            return
        nodes.append(following)
        visited[following] = len(nodes)
