"""A program times some testers, with sets of nodes as BDDs."""

from __future__ import annotations

import copy
from collections.abc import Callable, Iterable, Mapping
from typing import NamedTuple, Self

from ...logic.nodes import Formula, Op
from ...logic.terms import evaluate
from ...models.explicit import ExplicitModel
from ...models.model import Model, State, Step
from ...models.program import primed
from ..bdd import Bdd, and_exists
from ..graph import Events, Graph, Node, combine
from ..testers import Tester
from .relation import Piece, Transitions, carrying


class _Link(NamedTuple):
    """A tester's step, and the cubes of its bits at the end where it is read and at the other end."""

    step: Bdd
    own: Bdd
    across: Bdd


class BddGraph(Graph[Bdd]):
    """A node is a cube that gives a value to every bit."""

    def __init__(self, model: Model, transitions: Transitions, starts: Bdd) -> None:
        self._is_listed = isinstance(model, ExplicitModel)
        self.transitions = transitions
        self.encoding = transitions.encoding
        self.manager = self.encoding.manager
        self.everything = self.nodes = self.manager.true
        self.starts = starts
        self._bits: frozenset[int] = frozenset()
        self._tracked: tuple[Formula, ...] = ()
        self._ahead: tuple[_Link, ...] = ()
        self._behind: tuple[_Link, ...] = ()
        self._swapped: tuple[int, ...] = ()
        self._swap = self.manager.renaming([])

    def is_empty(self, nodes: Bdd) -> bool:
        return not nodes.satisfiable()

    def _image(self, nodes: Bdd, images: Iterable[Callable[[Bdd], Bdd]], forwards: bool) -> Bdd:
        """Testers that are read at this end act first, then the program, then those read at the far end."""
        near, far = (self._behind, self._ahead) if forwards else (self._ahead, self._behind)
        for link in reversed(near):
            nodes = and_exists(nodes, link.step, link.own)
        if self._swapped:
            nodes = nodes.substitute(self._swap)
        nodes = self.manager.any_of([image(nodes) for image in images])
        for link in far:
            nodes = and_exists(nodes, link.step, link.across)
        return nodes

    def _pieces(self, events: Events | None = None) -> list[Piece]:
        return self.transitions.pieces(self._tracked, events)

    def pre(self, targets: Bdd, events: Events | None = None) -> Bdd:
        return (
            self._image(targets & self.nodes, [piece.pre for piece in self._pieces(events)], False)
            & self.nodes
        )

    def post(self, sources: Bdd, events: Events | None = None) -> Bdd:
        return (
            self._image(sources & self.nodes, [piece.post for piece in self._pieces(events)], True)
            & self.nodes
        )

    def _closure(self, nodes: Bdd, within: Bdd, forwards: bool) -> Bdd:
        """Each piece is applied until it adds nothing, which keeps the sets far smaller than BFS does."""
        images = [piece.post if forwards else piece.pre for piece in self._pieces()]
        idle = at = 0
        while idle < len(images):
            idle += 1
            frontier = nodes
            while (frontier := self._image(frontier, [images[at]], forwards) & within & ~nodes).satisfiable():
                nodes, idle = nodes | frontier, 1
            at = (at + 1) % len(images)
        return nodes

    def reach(self, sources: Bdd) -> Bdd:
        return self._closure(sources & self.nodes, self.nodes, True)

    def until(self, hold: Bdd, targets: Bdd, within: int | None = None) -> Bdd:
        found, hold = targets & self.nodes, hold & self.nodes
        if self.is_empty(found) or self.is_empty(hold & ~found):
            return found
        if within is None:
            return self._closure(found, hold, False)
        for _ in range(within):
            before, found = found, found | (hold & self.pre(found))
            if found == before:
                break
        return found

    def forever(self, hold: Bdd) -> Bdd:
        """Emerson and Lei's fixpoint."""
        kept, before = hold & self.nodes, None
        while kept != before:
            before, kept = kept, kept & self.pre(kept)
            for fair in self.fair:
                kept = self.until(kept, kept & fair)
            for events in self.fair_events:
                kept = self.until(kept, kept & self.pre(kept, events))
        return kept

    def times(self, tester: Tester, inputs: Mapping[Formula, Bdd]) -> Self:
        def leaf(part: Formula) -> Bdd:
            if part.op is Op.ACROSS:
                return self.manager.var(self.encoding.tester_bit(part.args[0]) + 1)
            return self.bit(part) if part.op is Op.BIT else inputs[part]

        bits = [self.encoding.tester_bit(bit) for bit in tester.bits]
        step = combine(tester.step, leaf, self.everything, {})
        link = _Link(step, self.manager.cube(bits), self.manager.cube(bit + 1 for bit in bits))
        graph = copy.copy(self)
        if tester.looks_back:
            graph._behind += (link,)
        else:
            graph._ahead += (link,)
        graph._bits = self._bits.union(bits)
        graph._swapped += tuple(bits)
        graph._swap = self.manager.renaming(pair for b in graph._swapped for pair in ((b, b + 1), (b + 1, b)))
        return graph

    def tracking(self, did: Formula) -> Self:
        graph = copy.copy(self)
        graph._tracked += (did,)
        graph._bits = self._bits | {self.encoding.tester_bit(did)}
        return graph

    def restricted(self, nodes: Bdd) -> Self:
        graph = copy.copy(self)
        graph.nodes = nodes
        return graph

    def bit(self, bit: Formula) -> Bdd:
        return self.manager.var(self.encoding.tester_bit(bit))

    def adopt(self, other: Self, nodes: Bdd) -> Bdd:
        return nodes.exists(self.manager.cube(other._bits - self._bits))

    def pick(self, nodes: Bdd) -> Node:
        solution = _solution(nodes)
        return self.encoding.cube(
            {bit: bool(solution[bit]) for bit in (*self.encoding.state_bits, *self._bits)}
        )

    def only(self, nodes: Iterable[Node]) -> Bdd:
        return self.manager.any_of(nodes)

    def contains(self, nodes: Bdd, node: Node) -> bool:
        return not self.is_empty(nodes & node)

    def successor(self, node: Node, within: Bdd, events: Events | None = None) -> Node:
        options = self.post(node, events) & within
        return node if self.contains(options, node) else self.pick(options)

    def path(self, sources: Bdd, hold: Bdd, targets: Bdd) -> list[Node] | None:
        """Search from both ends, always on the side whose last ring is the smaller BDD."""
        out, back = [sources & self.nodes], [targets & self.nodes]
        seen_out, seen_back = out[0], back[0]
        while self.is_empty(out[-1] & back[-1]):
            if out[-1].node_count() <= back[-1].node_count():
                out.append(self.post(out[-1] & hold) & ~seen_out)
                seen_out |= out[-1]
            else:
                back.append(self.pre(back[-1]) & hold & ~seen_back)
                seen_back |= back[-1]
            if self.is_empty(out[-1]) or self.is_empty(back[-1]):
                return None
        path = [self.pick(out.pop() & back.pop())]
        while out:
            path.append(self.pick(self.pre(path[-1]) & hold & out.pop()))
        path.reverse()
        while back:
            path.append(self.pick(self.post(path[-1]) & back.pop()))
        return path

    def _values(self, node: Node) -> dict[str, bool | int | str]:
        return self.encoding.decode(self.encoding.program.variables, _solution(node))

    def state(self, node: Node) -> State:
        values = tuple(self._values(node).values())
        return values[0] if self._is_listed else values

    def step(self, source: Node, target: Node, events: Events | None = None) -> Step:
        encoding = self.encoding
        before, after = self._values(source), self._values(target)
        changed = {name for name, value in after.items() if value != before[name]}
        both = encoding.cube(
            encoding.pattern(before | {primed(name): value for name, value in after.items()})
        )
        demands = [(did.data, self.contains(self.bit(did), target)) for did in self._tracked]
        demands += [(events, True)] if events else []
        for move, factors in self.transitions.moves:
            if not changed.issubset(move.writes):
                continue
            choices = both
            for factor in factors:
                choices &= factor.relation
            for wanted, carried in demands:
                condition = encoding.condition(carrying(move, wanted))
                choices &= condition if carried else ~condition
            if choices.satisfiable():
                inputs = encoding.decode(encoding.program.inputs, _solution(choices))
                carried_events = tuple(event for event, when in move.events.items() if evaluate(when, inputs))
                return Step(carried_events, self.state(target), inputs)
        raise AssertionError("the image promised a step")


def _solution(nodes: Bdd) -> list[bool | None]:
    solution = nodes.pick_cube()
    assert solution is not None, "the set is empty"
    return solution
