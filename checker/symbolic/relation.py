"""The transition relation, in parts: a union of pieces, each a conjunction that is never built whole."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from ...logic.nodes import FALSE, Formula, disjunction
from ...models.program import Move, primed
from ..bdd import Bdd, and_exists
from ..graph import Events
from .dependencies import conjuncts
from .encoding import Encoding

_SMALL_NODES = 5000
_CLUSTER_NODES = 300_000
_CONFINED_GROWTH = 16
_GROWTH = 4
"""Past `_SMALL_NODES`, two factors are joined only if that makes them at most this much larger."""


class Factor(NamedTuple):
    relation: Bdd
    support: frozenset[int]


class Piece:
    """Steps that change only the written bits, as the factors allow."""

    def __init__(
        self, encoding: Encoding, factors: Sequence[Factor], written: Iterable[int], kept: Iterable[str] = ()
    ) -> None:
        self.written = frozenset(written)
        self._manager = manager = encoding.manager
        self._to_next = manager.renaming((bit, bit + 1) for bit in self.written)
        self._to_now = manager.renaming((bit + 1, bit) for bit in self.written)
        inputs = frozenset(encoding.bits_of(encoding.program.inputs.keys() - set(kept)))
        # An input that only one factor mentions need not wait for an image to be quantified.
        uses = Counter([bit for factor in factors for bit in factor.support & inputs])
        self.factors = [
            Factor(relation.exists(manager.cube(bit for bit in support if uses[bit] == 1)), support)
            for relation, support in factors
        ]
        inputs = frozenset(bit for bit in uses if uses[bit] > 1)
        self._forwards = self.schedule(self.written | inputs)
        self._backwards = self.schedule({bit + 1 for bit in self.written} | inputs)

    def schedule(self, quantified: Iterable[int]) -> list[tuple[Bdd, Bdd]]:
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
        self._reachable: Bdd | None = None
        self._solos: dict[Piece, list[Piece]] = {}
        self._pieces: dict[tuple[tuple[Formula, ...], Events | None], list[Piece]] = {}

    def repeat_in(self, dead_ends: Bdd) -> None:
        """Give these states a step to themselves, with no event."""
        if dead_ends.satisfiable():
            self.moves.append((Move((), (), {}), [Factor(dead_ends, frozenset(self.encoding.state_bits))]))
            self._pieces.clear()

    def confine(self, reachable: Bdd) -> None:
        """From now on, steps from other states do not matter."""
        self._reachable = reachable
        self._pieces = {key: list(map(self._confined, pieces)) for key, pieces in self._pieces.items()}

    def _confined(self, piece: Piece) -> Piece:
        """A relation too large to build whole is often small where it starts from reachable states."""
        if self._reachable is None or len(piece.factors) == 1:
            return piece
        encoding, whole = self.encoding, self._reachable
        allowed = _CONFINED_GROWTH * sum(factor.relation.node_count() for factor in piece.factors)
        for relation, cube in piece.schedule(encoding.bits_of(encoding.program.inputs)):
            encoding.manager.tick()
            if whole.node_count() > allowed:
                return piece
            whole = and_exists(whole, relation, cube)
        return Piece(encoding, [Factor(whole, frozenset())], piece.written)

    def _factor(self, condition: Formula) -> Factor:
        encoding = self.encoding
        return Factor(
            encoding.condition(condition), frozenset(encoding.bits_of(encoding.supports[condition]))
        )

    def _factors(self, move: Move) -> list[Factor]:
        encoding = self.encoding
        singles = [self._factor(constraint) for constraint in conjuncts(move.constraints)]
        for name in (*map(primed, move.writes), *encoding.program.inputs):
            singles.append(Factor(encoding.in_domain([name]), frozenset(encoding.bits[name])))
        return self._clustered([factor for factor in singles if not factor.relation.valid()])

    def _clustered(self, factors: list[Factor]) -> list[Factor]:
        """Join neighbours in the order, pair by pair, for as long as the results stay small."""
        manager = self.encoding.manager
        # Hubs lie at the top and occur everywhere, so a factor's place is where it ends.
        level = sorted(factors, key=lambda factor: max(factor.support, default=0))
        sizes = {factor: factor.relation.node_count() for factor in level}
        refused: set[tuple[Factor, Factor]] = set()
        while True:
            joined: list[Factor] = []
            fresh = False
            for factor in level:
                pair = (joined[-1], factor) if joined and not fresh else None
                fresh = False
                if pair and pair not in refused and max(sizes[pair[0]], sizes[factor]) <= _CLUSTER_NODES:
                    manager.tick()
                    both = Factor(pair[0].relation & factor.relation, pair[0].support | factor.support)
                    sizes[both] = both.relation.node_count()
                    if sizes[both] <= max(_SMALL_NODES, _GROWTH * (sizes[pair[0]] + sizes[factor])):
                        joined[-1], fresh = both, True
                        continue
                    refused.add(pair)
                joined.append(factor)
            if len(joined) == len(level):
                return joined or [Factor(manager.true, frozenset())]
            level = joined

    def pieces(self, tracked: tuple[Formula, ...] = (), events: Events | None = None) -> list[Piece]:
        """The steps that carry one of the events, if any are given. They also set the tracked DID bits."""
        if (tracked, events) not in self._pieces:
            self._pieces[tracked, events] = list(map(self._confined, self._build(tracked, events)))
        return self._pieces[tracked, events]

    def solos(self, joint: Piece) -> list[Piece]:
        """Parts of a joint move in which all that changes is what one agent's action bears on.

        Where agents may idle, taking these in turn finds what is reachable through far smaller sets.
        """
        if joint not in self._solos:
            encoding, self._solos[joint] = self.encoding, []
            move, variables = self.moves[0][0], encoding.program.variables
            flags = joint.written.difference(encoding.state_bits)
            choices = encoding.manager.cube(encoding.bits_of(encoding.program.inputs))
            supports = [encoding.supports[constraint] for constraint in conjuncts(move.constraints)]
            for choice in encoding.program.inputs:
                touched = {name for names in supports if choice in names for name in names}
                own = [name for name in variables if primed(name) in touched]
                others = set(move.writes).difference(own)
                if own and others:
                    their_next = encoding.manager.cube(encoding.bits_of(map(primed, others)))
                    alone = encoding.unchanged(others)
                    for factor in joint.factors:
                        encoding.manager.tick()
                        alone &= factor.relation
                    alone = alone.exists(their_next & choices)
                    piece = Piece(encoding, [Factor(alone, frozenset())], [*encoding.bits_of(own), *flags])
                    self._solos[joint].append(piece)
            self._solos[joint].sort(key=lambda piece: -min(piece.written - flags, default=0))
        return self._solos[joint]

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
            if len(factors) == 1 and move.events and not encoding.program.inputs:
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
            if union.node_count() <= _SMALL_NODES:
                merged[-1] = union, written | writes
            else:
                merged.append((relation, writes))
        return merged
