"""The transition relation, in parts: a union of pieces, each a conjunction that is never built whole."""

from __future__ import annotations

from collections.abc import Iterable, Mapping

from ....logic.formulas.nodes import FALSE, TRUE, Formula, disjunction
from ....models.program import Move, primed
from ...bdd import Bdd
from ..fairness import Events, with_dids
from .clusters import Factor, clustered
from .dependencies import conjuncts
from .encoding import Encoding
from .pieces import SMALL_NODES, Piece, Unions
from .splitting import split

_SPLIT_NODES = 150

_Factored = tuple[Move, list[Factor]]


def carrying(move: Move, events: Events) -> Formula:
    """The condition on the inputs under which the move carries such events."""
    return with_dids(
        events, lambda did: disjunction([move.events[e] for e in did.events if e in move.events])
    )


class Transitions:
    """A program's transition relation, partitioned into pieces."""

    def __init__(self, encoding: Encoding) -> None:
        self.encoding = encoding
        moves = [part for move in encoding.program.moves for part in split(move, encoding)]
        self.is_split = len(moves) > len(encoding.program.moves)
        self.is_joint = len(moves) == 1 and bool(encoding.program.inputs)
        """There is one move, in which all agents act."""
        self.moves = [(move, self.factors(move)) for move in moves]
        self._reachable: Bdd | None = None
        self._solos: dict[Piece, list[Piece]] = {}
        self._agents: dict[Events, list[tuple[list[_Factored], Unions]]] = {}
        self._steps: dict[tuple[tuple[Formula, ...], Events], Unions] = {}
        encoding.reordering.relations = self._relations

    def _relations(self) -> list[Bdd]:
        pieces = self._steps[(), TRUE].pieces if ((), TRUE) in self._steps else ()
        return [factor.relation for piece in pieces for factor in piece.factors]

    def repeat_in(self, dead_ends: Bdd) -> None:
        """Give these states a step to themselves, with no event."""
        if dead_ends.satisfiable():
            factors = [Factor(dead_ends, frozenset(self.encoding.state_bits))]
            self.moves.append((Move((), (), {}), factors))
            self._agents.clear()
            self._steps = {
                ((), TRUE): self._united([*self.steps().pieces, Piece(self.encoding, factors, ())])
            }

    def confine(self, reachable: Bdd) -> None:
        """From now on, steps from other states do not matter."""
        self._reachable = reachable
        for steps in self._steps.values():
            for piece in steps.pieces:
                self._confined(piece)

    def _confined(self, piece: Piece) -> Piece:
        if self._reachable is not None:
            piece.confine(self._reachable)
        return piece

    def _factor(self, condition: Formula) -> Factor:
        encoding = self.encoding
        return Factor(
            encoding.condition(condition), frozenset(encoding.bits_of(encoding.supports[condition]))
        )

    def factors(self, move: Move) -> list[Factor]:
        encoding = self.encoding
        singles = [self._factor(constraint) for constraint in conjuncts(move.constraints)]
        readers = {bit: at for at, factor in enumerate(singles) for bit in factor.support}
        limited: dict[int, list[str]] = {}
        for name in (*map(primed, move.writes), *encoding.program.inputs):
            if not (limit := encoding.in_domain([name])).valid():
                if (at := readers.get(encoding.bits[name][0])) is None:
                    singles.append(Factor(limit, frozenset(encoding.bits[name])))
                else:
                    limited.setdefault(at, []).append(name)
        for at, names in limited.items():
            relation, support, _ = singles[at]
            singles[at] = Factor(relation & encoding.in_domain(names), support.union(encoding.bits_of(names)))
        return clustered(encoding.manager, singles, SMALL_NODES, frozenset())

    def steps(self, tracked: tuple[Formula, ...] = (), events: Events = TRUE) -> Unions:
        """Those that carry such events. They also set the tracked DID bits."""
        if (tracked, events) not in self._steps:
            self._steps[tracked, events] = self._united(
                list(map(self._confined, self._build(tracked, events)))
            )
        return self._steps[tracked, events]

    def _united(self, pieces: list[Piece]) -> Unions:
        """The parts of a split move read so much of one another that large unions of them do not pay."""
        return Unions(pieces, SMALL_NODES) if self.is_split else Unions(pieces)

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
                    alone = encoding.unchanged(encoding.bits_of(others))
                    for factor in joint.factors:
                        encoding.manager.tick()
                        alone &= factor.relation
                    alone = alone.exists(their_next & choices)
                    piece = Piece(encoding, [Factor(alone, frozenset())], [*encoding.bits_of(own), *flags])
                    self._solos[joint].append(piece)
            self._solos[joint].sort(key=lambda piece: -min(piece.written - flags, default=0))
        return self._solos[joint]

    def piece(self, move: Move, factors: list[Factor], events: Events, kept: Iterable[str]) -> Piece:
        """One move alone. Its images still depend on the kept inputs."""
        extra = [] if events is TRUE else [self._factor(carrying(move, events))]
        hidden = self.encoding.bits_of(self.encoding.program.inputs.keys() - set(kept))
        return self._confined(
            Piece(self.encoding, [*extra, *factors], self.encoding.bits_of(move.writes), hidden)
        )

    def _build(self, tracked: tuple[Formula, ...], events: Events) -> list[Piece]:
        encoding = self.encoding
        flags = {encoding.tester_bits.of(did): did for did in tracked}
        watched = {event for did in tracked for event in did.events}
        unset = {flag + 1: False for flag in reversed(flags)}
        cleared = Factor(encoding.cube(unset, unset), frozenset(unset))
        pieces: list[Piece] = []
        for moves, unions in self._by_agent(events):
            marked = [at for at, (move, _) in enumerate(moves) if not watched.isdisjoint(move.events)]
            own = unions.fewest_without(marked)
            own = [self._adding([cleared], p.factors, [*p.written, *flags]) for p in own] if flags else own
            own += [self._flagged(*moves[at], events, flags) for at in marked]
            pieces += Unions(own, SMALL_NODES).fewest if marked else own
        # What changes the bottom of the order goes first, as in saturation.
        return sorted(pieces, key=lambda piece: -min(piece.written.difference(flags), default=0))

    def _by_agent(self, events: Events) -> list[tuple[list[_Factored], Unions]]:
        """Each agent's moves that can carry such events, and their pieces."""
        if events not in self._agents:
            groups: dict[str | None, list[_Factored]] = {}
            for move, factors in self.moves:
                if carrying(move, events) is not FALSE:
                    groups.setdefault(next((e.agent for e in move.events), None), []).append((move, factors))
            room = _SPLIT_NODES if self.is_split else SMALL_NODES
            self._agents[events] = [
                (moves, Unions([self._flagged(*move, events, {}) for move in moves], room))
                for moves in groups.values()
            ]
        return self._agents[events]

    def _flagged(
        self, move: Move, factors: list[Factor], events: Events, flags: Mapping[int, Formula]
    ) -> Piece:
        """The move's steps that carry such events, setting each flag to whether they carry its DID."""
        encoding = self.encoding
        extra = [] if events is TRUE else [self._factor(carrying(move, events))]
        for flag, did in flags.items():
            unmet = move.events.keys().isdisjoint(did.events)
            condition, support, *_ = (
                (encoding.manager.false, frozenset()) if unmet else self._factor(carrying(move, did))
            )
            extra.append(Factor(encoding.manager.var(flag + 1).equiv(condition), support | {flag + 1}))
        return self._adding(extra, factors, [*encoding.bits_of(move.writes), *flags])

    def _adding(self, extra: list[Factor], factors: list[Factor], written: list[int]) -> Piece:
        """A piece that is one factor stays so, as only those can be united."""
        encoding, parts = self.encoding, [*extra, *factors]
        if len(factors) == 1 and not encoding.program.inputs:
            parts = [Factor(encoding.manager.all_of(part.relation for part in parts), frozenset())]
        return Piece(encoding, parts, written)
