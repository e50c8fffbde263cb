"""Parts of a transition relation, and their unions."""

from __future__ import annotations

import bisect
import math
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import cached_property
from typing import NamedTuple

from ...bdd import Bdd, Renaming, and_exists
from .clusters import (
    Factor,
    Schedule,
    by_early_quantification,
    clustered,
    neighbours_joined,
    raced,
    scheduled,
)
from .encoding import Encoding

SMALL_NODES = 5000
_UNION_NODES = 100_000
_FIRST_REVIEW = 20_000
"""Once a piece's images have made this many nodes, it looks for a better way to compute them."""
_CALL_NODES = 10
"""What an operation costs even if it makes no node."""
_JOINING_COST, _CONFINING_SHARE = 8, 2
_LONG_USE, _RISK = 64, 8
_ORDERING_COST = 4
"""What ordering the conjuncts costs for each pair of them."""
_REGROUPED_NODES = 1000
_CONFINED_GROWTH = 16


class Piece:
    """Steps that change only the written bits, as the factors allow.

    The factors are joined and rearranged as images are taken, with an effort in proportion to their cost.
    """

    def __init__(
        self,
        encoding: Encoding,
        factors: Sequence[Factor],
        written: Iterable[int],
        hidden: Iterable[int] | None = None,
    ) -> None:
        """Its images do not depend on the hidden bits, which are all the inputs unless they are given."""
        self.written = frozenset(written)
        self.encoding = encoding
        self._manager = manager = encoding.manager
        self._hidden = hidden = frozenset(
            encoding.bits_of(encoding.program.inputs) if hidden is None else hidden
        )
        self._schedules: dict[bool, Schedule] = {}
        self._spared: dict[bool, list[Factor]] = {}
        """What a direction goes on using once the factors have been regrouped to suit the other."""
        self._sources: Bdd | None = None
        self._spent = 0
        self._review_at: float = _FIRST_REVIEW
        self._conjuncts = [part for factor in factors for part in factor.conjuncts]
        self.factors = clustered(manager, factors, SMALL_NODES, hidden) if hidden else list(factors)

    @cached_property
    def size(self) -> int:
        return sum(factor.relation.node_count() for factor in self.factors)

    def _use(self, factors: list[Factor]) -> None:
        if len(factors) < len(self.factors):
            self.factors = factors
            self._schedules.clear()
            vars(self).pop("size", None)

    def confine(self, sources: Bdd) -> None:
        """From now on, steps from other states do not matter."""
        self._sources = sources
        self._spent, self._review_at = 0, _FIRST_REVIEW

    def _build_whole(self, sources: Bdd, effort: int) -> None:
        """A relation too large to build whole is often small where it starts from the states that matter."""
        limit = self._manager.work + effort
        for relation, cube in scheduled(self._manager, self.factors, self._hidden):
            self._manager.tick()
            if sources.node_count() * min(relation.node_count(), _RISK) > limit - self._manager.work:
                return
            sources = and_exists(sources, relation, cube)
        if sources.node_count() <= _CONFINED_GROWTH * self.size:
            self._use([Factor(sources, frozenset())])
        self._sources = None

    @cached_property
    def _to_now(self) -> Renaming:
        return self._manager.renaming((bit + 1, bit) for bit in self.written)

    @cached_property
    def _to_next(self) -> Renaming:
        return self._manager.renaming((bit, bit + 1) for bit in self.written)

    def _quantified(self, forwards: bool) -> frozenset[int]:
        shared = [factor.support & self._hidden for factor in self._conjuncts]
        return frozenset([bit + (not forwards) for bit in self.written]).union(*shared)

    def _through(self, states: Bdd, forwards: bool) -> Bdd:
        manager, image = self._manager, states
        if forwards not in self._schedules:
            factors = self._spared.get(forwards, self.factors) if self.factors[1:] else self.factors
            self._schedules[forwards] = scheduled(manager, factors, self._quantified(forwards))
        for relation, cube in self._schedules[forwards]:
            if self._spent > self._review_at:
                return self._reviewed(states, forwards)
            manager.tick()
            if len(self.factors) == 1:
                return and_exists(image, relation, cube)
            before, image = manager.work, and_exists(image, relation, cube)
            self._spent += manager.work - before + _CALL_NODES
        return image

    def _reviewed(self, states: Bdd, forwards: bool) -> Bdd:
        """The image, by the best way that the effort spent so far can pay for."""
        if self.factors[1:]:
            self.encoding.reordering.probe_relation([states, *[each.relation for each in self.factors]])
        manager, before = self._manager, self._manager.work
        self._review_at = math.inf
        # Once the states are known, the piece is in for long use, so it may spend ahead.
        effort = self._spent if self._sources is None else min(_LONG_USE * self._spent, manager.work)
        present = self._spared.pop(forwards, self.factors)
        self._use(clustered(manager, self.factors, effort // _JOINING_COST, self._hidden))
        if self._sources is not None and self.factors[1:]:
            self._build_whole(self._sources, _CONFINING_SHARE * effort)
        if self.factors[1:]:
            widest_first = sorted(self.factors, key=lambda factor: -len(factor.support))
            joined, regrouped = self.factors, self._regrouped(forwards, effort)
            rivals = joined, present, widest_first, regrouped
            distinct = list(dict.fromkeys(map(tuple, filter(None, rivals))))
            self.factors, image = raced(manager, distinct, self._quantified(forwards), states)
            if self.factors == regrouped:
                self._spared.setdefault(not forwards, joined)
            self._schedules.clear()
        else:
            image = self._through(states, forwards)
        self._review_at = 2 * (self._spent + manager.work - before)
        return image

    def _regrouped(self, forwards: bool, effort: int) -> list[Factor]:
        """The conjuncts, joined anew along an order that suits the image, if the effort pays for that."""
        if len(self._conjuncts) ** 2 * _ORDERING_COST > effort:
            return []
        written = [bit + (not forwards) for bit in self.written]
        order = by_early_quantification(self._conjuncts, self._quantified(forwards), written)
        room = min(_REGROUPED_NODES, effort // _JOINING_COST)
        return clustered(self._manager, order, room, self._hidden, in_order=True)

    def post(self, sources: Bdd) -> Bdd:
        return self._through(sources, True).substitute(self._to_now)

    def pre(self, targets: Bdd) -> Bdd:
        return self._through(targets.substitute(self._to_next), False)

    def enabled_among(self, states: Bdd) -> Bdd:
        """Those from which it has a step. Without next values, most factors say little or nothing."""
        hidden = self._hidden.union([bit + 1 for bit in self.written])
        if not self.factors[1:]:
            return states & self.factors[0].relation.exists(self._manager.cube(hidden))
        return Piece(self.encoding, self.factors, (), hidden).post(states)

    def union(self, other: Piece, limit: int) -> Piece | None:
        """None if it would have more nodes than the limit, or far more than the two have apart."""
        if self.factors[1:] or other.factors[1:] or max(self.size, other.size) > limit:
            return None
        self._manager.tick()
        one, another = [
            piece.factors[0].relation & self.encoding.unchanged(rest.written - piece.written)
            for piece, rest in ((self, other), (other, self))
        ]
        both = Piece(self.encoding, [Factor(one | another, frozenset())], self.written | other.written)
        return both if both.size <= min(limit, max(SMALL_NODES, 2 * (self.size + other.size))) else None


class _Tree(NamedTuple):
    """A piece, and if it is a union, the two halves that it was made from."""

    piece: Piece
    first: int
    halves: tuple[_Tree, _Tree] | None = None


class Unions:
    """Pieces, with neighbours united pair by pair for as long as the results stay small.

    Each image costs a pass over the whole set, so one image of a union saves many of its pieces.
    """

    def __init__(self, pieces: Sequence[Piece], limit: int = _UNION_NODES) -> None:
        self.pieces = pieces
        self._limit = limit
        self._sharing: dict[int, list[int]] = {}

    def sharing_below(self, at: int) -> list[int]:
        """The places of the earlier pieces that write some of the same variables."""
        if at not in self._sharing:
            written = self.pieces[at].written.intersection(self.pieces[at].encoding.state_bits)
            self._sharing[at] = [i for i in range(at) if not written.isdisjoint(self.pieces[i].written)]
        return self._sharing[at]

    @cached_property
    def _trees(self) -> list[_Tree]:
        def united(one: _Tree, other: _Tree) -> _Tree | None:
            union = one.piece.union(other.piece, self._limit)
            return _Tree(union, one.first, (one, other)) if union else None

        return neighbours_joined(united, [_Tree(piece, at) for at, piece in enumerate(self.pieces)])

    @cached_property
    def fewest(self) -> list[Piece]:
        return [tree.piece for tree in self._trees]

    def fewest_without(self, places: Sequence[int]) -> list[Piece]:
        """Unions of all the pieces but those at these places, which are in order."""

        def kept(trees: Sequence[_Tree], end: int) -> Iterator[Piece]:
            for tree, stop in zip(trees, [*[tree.first for tree in trees[1:]], end], strict=False):
                if bisect.bisect_left(places, tree.first) == bisect.bisect_left(places, stop):
                    yield tree.piece
                else:
                    yield from kept(tree.halves or (), stop)

        return list(kept(self._trees, len(self.pieces)))

    def first(self, helps: Callable[[Piece], bool]) -> int:
        """The place of the first piece that helps, or the end. A union must help if one of its parts does."""
        for tree in self._trees:
            if helps(tree.piece):
                while tree.halves:
                    tree = tree.halves[not helps(tree.halves[0].piece)]
                return tree.first
        return len(self.pieces)
