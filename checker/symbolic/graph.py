"""A program times some testers, with sets of nodes as BDDs."""

from __future__ import annotations

import bisect
import contextlib
import copy
from collections.abc import Iterable, Iterator, Mapping
from typing import NamedTuple, Self

from ...logic.nodes import Formula, Op
from ...logic.vocabulary import Value
from ...models.explicit import ExplicitModel
from ...models.model import Model, State, Step
from ..bdd import Bdd, and_exists
from ..graph import Events, Graph, Node, combine
from ..testers import Tester
from .relation import Piece, Transitions, carrying

_SEARCH_NODES = 60_000
"""How many BDD nodes a breadth-first search may go through before a cheaper search takes over."""
_JOINT_NODES = 1500
"""When a ring of a joint move grows past this, look for shortcuts."""


class _TooWide(Exception):
    """The rings grew too large, as they do when many agents move independently."""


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
        # Shared by all the products of a model.
        self._cubes: dict[tuple[Value, ...], Bdd] = {}
        self._decoded: dict[Bdd, tuple[Value, ...]] = {}

    def is_empty(self, nodes: Bdd) -> bool:
        return not nodes.satisfiable()

    def _image(self, nodes: Bdd, pieces: Iterable[Piece], forwards: bool) -> Bdd:
        """Testers that are read at this end act first, then the program, then those read at the far end."""
        near, far = (self._behind, self._ahead) if forwards else (self._ahead, self._behind)
        for link in reversed(near):
            nodes = and_exists(nodes, link.step, link.own)
        if self._swapped:
            nodes = nodes.substitute(self._swap)
        nodes = self.manager.any_of([piece.post(nodes) if forwards else piece.pre(nodes) for piece in pieces])
        for link in far:
            nodes = and_exists(nodes, link.step, link.across)
        return nodes

    def _pieces(self, events: Events | None = None) -> list[Piece]:
        return self.transitions.pieces(self._tracked, events)

    def _across(self, nodes: Bdd, pieces: Iterable[Piece], forwards: bool) -> Bdd:
        return self._image(nodes, pieces, forwards) & self.nodes

    def pre(self, targets: Bdd, events: Events | None = None) -> Bdd:
        return self._across(targets & self.nodes, self._pieces(events), False)

    def post(self, sources: Bdd, events: Events | None = None) -> Bdd:
        return self._across(sources & self.nodes, self._pieces(events), True)

    def growth(self, nodes: Bdd, within: Bdd, forwards: bool) -> Iterator[tuple[Bdd, Piece]]:
        """The set after each image that adds to it, and the piece that did.

        As in saturation, a piece is applied until it adds nothing, and then the lower pieces that it may
        have enabled are, before any higher one. That keeps the sets far smaller than BFS does.
        """
        pieces, joint = self._pieces(), None
        due, settled = set(range(len(pieces))), set[int]()
        while due := due or set(range(len(pieces))) - settled:
            due.remove(at := min(due))
            piece, frontier, size = pieces[at], nodes, 0
            while (new := self._image(frontier, [piece], forwards) & within & ~nodes).satisfiable():
                if frontier is nodes and not size:
                    due.update(i for i in range(at) if not piece.written.isdisjoint(pieces[i].written))
                nodes, frontier, settled = nodes | new, new, set()
                yield nodes, piece
                if not (within & ~nodes).satisfiable():
                    return
                if not joint and new.node_count() > _JOINT_NODES and (solos := self._solos(new)):
                    pieces, joint = [*solos, *pieces], piece
                if piece is joint:
                    due = set(range(len(pieces)))
                    break
                # Any set between the new nodes and all of them will do, so take the smaller BDD.
                if (small := new.node_count()) > size and small > (size := nodes.node_count()):
                    frontier = nodes
            else:
                settled.add(at)

    def _solos(self, nodes: Bdd) -> list[Piece]:
        """Shortcuts through a joint move, if all the agents can stand still in one of the nodes."""
        if not self.encoding.program.inputs:
            return []
        joint, node = self._pieces()[0], self.pick(nodes).exists(self.manager.cube(self._bits))
        return self.transitions.solos(joint) if self.contains(joint.post(node), node) else []

    def _closure(self, nodes: Bdd, within: Bdd, forwards: bool) -> Bdd:
        for grown, _ in self.growth(nodes, within, forwards):
            nodes = grown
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
        # What one condition rules out often lets its neighbour rule out more, so sweep to and fro.
        conditions = sorted(self.fair, key=lambda fair: fair.node_level() or 0)
        while kept != before:
            before, kept = kept, kept & self.pre(kept)
            conditions.reverse()
            for fair in conditions:
                kept &= self.pre(self.until(kept, kept & fair))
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
        values = self.encoding.decode(self.encoding.program.variables, solution)
        if values not in self._cubes:
            self._cubes[values] = self.encoding.cube(self.encoding.state_bits, solution)
        return self._cubes[values] & self.encoding.cube(sorted(self._bits, reverse=True), solution)

    def only(self, nodes: Iterable[Node]) -> Bdd:
        return self.manager.any_of(nodes)

    def contains(self, nodes: Bdd, node: Node) -> bool:
        return not self.is_empty(nodes & node)

    def successor(self, node: Node, within: Bdd, events: Events | None = None) -> Node:
        """Keeping to the first piece that can move makes a walk come round soon."""
        options = [self._across(node, [piece], True) & within for piece in self._pieces(events)]
        if any(self.contains(option, node) for option in options):
            return node
        return self.pick(next(filter(Bdd.satisfiable, options)))

    def path(self, sources: Bdd, hold: Bdd, targets: Bdd) -> list[Node] | None:
        sources, hold, targets = sources & self.nodes, hold & self.nodes, targets & self.nodes
        with contextlib.suppress(_TooWide):
            return self._shortest(sources, hold, targets, self._pieces())
        # Find some path, and then look for the shortest with only the pieces that it needed.
        rings, pieces = [targets], [self._pieces()[0]]
        growth = self.growth(targets, hold, False)
        while self.is_empty(rings[-1] & sources):
            if (grown := next(growth, None)) is None:
                return None
            rings.append(grown[0])
            pieces.append(grown[1])
        path, used, rank = [self.pick(rings[-1] & sources)], {}, len(rings) - 1
        while rank:
            used[pieces[rank]] = True
            options = self._across(path[-1], [pieces[rank]], True)
            rank = bisect.bisect(range(rank), False, key=lambda at: (options & rings[at]).satisfiable())
            path.append(self.pick(options & rings[rank]))
        with contextlib.suppress(_TooWide):
            return self._shortest(path[0], hold, targets, list(used))
        return path

    def _shortest(self, sources: Bdd, hold: Bdd, targets: Bdd, pieces: list[Piece]) -> list[Node] | None:
        """Search from both ends, always on the side whose last ring is the smaller BDD."""
        out, back = [sources], [targets]
        seen_out, seen_back, work = sources, targets, 0
        while self.is_empty(out[-1] & back[-1]):
            ahead, behind = out[-1].node_count(), back[-1].node_count()
            work += min(ahead, behind) * (len(pieces) - 1)
            if min(ahead, behind) > _JOINT_NODES and len(pieces) == 1 and self._solos(out[-1]):
                raise _TooWide
            if work > _SEARCH_NODES:
                raise _TooWide
            if ahead <= behind:
                out.append(self._across(out[-1] & hold, pieces, True) & ~seen_out)
                seen_out |= out[-1]
            else:
                back.append(self._across(back[-1], pieces, False) & hold & ~seen_back)
                seen_back |= back[-1]
            if self.is_empty(out[-1]) or self.is_empty(back[-1]):
                return None
        path = [self.pick(out.pop() & back.pop())]
        while out:
            path.append(self.pick(self._across(path[-1], pieces, False) & hold & out.pop()))
        path.reverse()
        while back:
            path.append(self.pick(self._across(path[-1], pieces, True) & back.pop()))
        return path

    def _values(self, node: Node) -> tuple[Value, ...]:
        if node not in self._decoded:
            self._decoded[node] = self.encoding.decode(self.encoding.program.variables, _solution(node))
        return self._decoded[node]

    def node(self, values: tuple[Value, ...]) -> Bdd:
        if values not in self._cubes:
            self._cubes[values] = self.encoding.state_cube(values)
        return self._cubes[values]

    def state(self, node: Node) -> State:
        return self._values(node)[0] if self._is_listed else self._values(node)

    def step(self, source: Node, target: Node, events: Events | None = None) -> Step:
        encoding, program = self.encoding, self.encoding.program
        before, after = self._values(source), self._values(target)
        changed = {
            name for name, old, new in zip(program.variables, before, after, strict=True) if old != new
        }
        both = self.node(before) & self.node(after).substitute(encoding.swap)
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
                inputs = dict(
                    zip(program.inputs, encoding.decode(program.inputs, _solution(choices)), strict=True)
                )
                return Step(program.events_of(move, inputs), self.state(target), tuple(inputs.items()))
        raise AssertionError("the image promised a step")


def _solution(nodes: Bdd) -> list[bool | None]:
    solution = nodes.pick_cube()
    assert solution is not None, "the set is empty"
    return solution
