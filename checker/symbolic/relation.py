"""The transition relation, in parts: a union of pieces, each a conjunction that is never built whole."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from typing import NamedTuple

from ...logic.nodes import FALSE, Formula, disjunction, names_in
from ...models.program import Move, primed
from ..bdd import Bdd, and_exists
from ..graph import Events
from .encoding import Encoding
from .order import conjuncts

_CLUSTER_NODES = 2500


class Factor(NamedTuple):
    relation: Bdd
    support: frozenset[int]


class Piece:
    """Steps that change only the written bits, as the factors allow."""

    def __init__(
        self, encoding: Encoding, factors: Sequence[Factor], written: Iterable[int], kept: Iterable[str] = ()
    ) -> None:
        self.factors = factors
        self.written = frozenset(written)
        self._manager = manager = encoding.manager
        self._to_next = manager.renaming((bit, bit + 1) for bit in self.written)
        self._to_now = manager.renaming((bit + 1, bit) for bit in self.written)
        inputs = frozenset(encoding.bits_of(encoding.program.inputs.keys() - set(kept)))
        self._forwards = self._schedule(self.written | inputs)
        self._backwards = self._schedule({bit + 1 for bit in self.written} | inputs)

    def _schedule(self, quantified: Iterable[int]) -> list[tuple[Bdd, Bdd]]:
        """Each bit is quantified with the last factor that mentions it."""
        left, schedule = set(quantified), []
        for factor in reversed(self.factors):
            last_here = left if factor is self.factors[0] else left & factor.support
            schedule.append((factor.relation, self._manager.cube(last_here)))
            left = left - last_here
        return schedule[::-1]

    def _through(self, states: Bdd, schedule: list[tuple[Bdd, Bdd]]) -> Bdd:
        for relation, cube in schedule:
            self._manager.tick()
            states = and_exists(states, relation, cube)
        return states

    def post(self, sources: Bdd) -> Bdd:
        return self._through(sources, self._forwards).substitute(self._to_now)

    def pre(self, targets: Bdd) -> Bdd:
        return self._through(targets.substitute(self._to_next), self._backwards)


def carrying(move: Move, events: Events) -> Formula:
    """The condition on the inputs under which the move carries one of the events."""
    return disjunction([move.events[event] for event in events if event in move.events])


class Transitions:
    def __init__(self, encoding: Encoding) -> None:
        self.encoding = encoding
        self.moves = [(move, self._factors(move)) for move in encoding.program.moves]
        self._pieces: dict[tuple[tuple[Formula, ...], Events | None], list[Piece]] = {}

    def repeat_in(self, dead_ends: Bdd) -> None:
        """Give these states a step to themselves, with no event."""
        if dead_ends.satisfiable():
            self.moves.append((Move((), (), {}), [Factor(dead_ends, frozenset(self.encoding.state_bits))]))
            self._pieces.clear()

    def _factor(self, condition: Formula) -> Factor:
        return Factor(
            self.encoding.condition(condition), frozenset(self.encoding.bits_of(names_in(condition)))
        )

    def _factors(self, move: Move) -> list[Factor]:
        """The move's constraints, from the top of the order down, joined while the result stays small."""
        encoding = self.encoding
        singles = [self._factor(constraint) for constraint in conjuncts(move.constraints)]
        for name in (*map(primed, move.writes), *encoding.program.inputs):
            singles.append(Factor(encoding.in_domain([name]), frozenset(encoding.bits[name])))
        singles.sort(key=lambda factor: max(factor.support, default=0))
        clusters = [Factor(encoding.manager.true, frozenset())]
        for factor in singles:
            joined = clusters[-1].relation & factor.relation
            if joined.node_count() <= _CLUSTER_NODES or not clusters[-1].support:
                clusters[-1] = Factor(joined, clusters[-1].support | factor.support)
            else:
                clusters.append(factor)
        return clusters

    def pieces(self, tracked: tuple[Formula, ...] = (), events: Events | None = None) -> list[Piece]:
        """The steps that carry one of the events, if any are given. They also set the tracked DID bits."""
        if (tracked, events) not in self._pieces:
            self._pieces[tracked, events] = self._build(tracked, events)
        return self._pieces[tracked, events]

    def piece(self, move: Move, factors: list[Factor], events: Events | None, kept: Iterable[str]) -> Piece:
        """One move alone. Its images still depend on the kept inputs."""
        extra = [] if events is None else [self._factor(carrying(move, events))]
        return Piece(self.encoding, [*extra, *factors], self.encoding.bits_of(move.writes), kept)

    def _build(self, tracked: tuple[Formula, ...], events: Events | None) -> list[Piece]:
        encoding = self.encoding
        flags = [encoding.tester_bit(did) for did in tracked]
        pieces: list[Piece] = []
        mergeable: dict[str, list[tuple[Bdd, frozenset[str]]]] = {}
        for move, factors in self.moves:
            if events is not None and carrying(move, events) is FALSE:
                continue
            extra = [] if events is None else [self._factor(carrying(move, events))]
            for did, flag in zip(tracked, flags, strict=True):
                condition, support = self._factor(carrying(move, did.data))
                extra.append(Factor(encoding.manager.var(flag + 1).equiv(condition), support | {flag + 1}))
            if len(factors) == 1 and move.events:
                whole = encoding.manager.all_of(factor.relation for factor in (*extra, *factors))
                mergeable.setdefault(next(iter(move.events)).agent, []).append(
                    (whole, frozenset(move.writes))
                )
            else:
                pieces.append(Piece(encoding, [*extra, *factors], [*encoding.bits_of(move.writes), *flags]))
        for moves in mergeable.values():
            for relation, writes in self._merged(moves):
                pieces.append(
                    Piece(encoding, [Factor(relation, frozenset())], [*encoding.bits_of(writes), *flags])
                )
        # What changes the bottom of the order goes first, as in saturation.
        return sorted(pieces, key=lambda piece: -min(piece.written.difference(flags), default=0))

    def _merged(self, moves: list[tuple[Bdd, frozenset[str]]]) -> list[tuple[Bdd, frozenset[str]]]:
        """One agent's actions as few relations, since each image costs a pass over the whole set."""
        unchanged = self.encoding.unchanged
        merged = moves[:1]
        for relation, writes in moves[1:]:
            so_far, written = merged[-1]
            union = (so_far & unchanged(writes - written)) | (relation & unchanged(written - writes))
            if union.node_count() <= _CLUSTER_NODES:
                merged[-1] = union, written | writes
            else:
                merged.append((relation, writes))
        return merged
