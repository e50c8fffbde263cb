"""One step of a game: the coalition picks its actions first, and all else is up to the others."""

from __future__ import annotations

from collections.abc import Collection

from ...logic.nodes import FALSE, Event
from ...models.program import choice_of
from ..bdd import Bdd, and_exists
from ..graph import Events
from .graph import BddGraph
from .relation import Piece, carrying


class Arena:
    """With interleaving, each member picks an enabled action, and the others pick who takes the step."""

    def __init__(self, graph: BddGraph, coalition: Collection[str]) -> None:
        self.graph = graph
        self.coalition = coalition
        self.encoding = encoding = graph.encoding
        program = encoding.program
        self.inputs = [choice_of(agent) for agent in coalition if choice_of(agent) in program.inputs]
        self._chosen = encoding.manager.cube(encoding.bits_of(self.inputs))
        self._pieces: dict[Events | None, list[tuple[Event | None, Piece]]] = {}
        self.available = self._available()
        """For each action of an interleaved member, where it can be taken; else the joint choices, under None."""

    def _available(self) -> dict[Event | None, Bdd]:
        encoding, nodes = self.encoding, self.graph.nodes
        program = encoding.program
        if not program.reads_as_mcmas:
            return self.reaching(nodes)
        allowed = {
            a: encoding.condition(p) & encoding.in_domain([choice_of(a)])
            for a, p in program.protocols.items()
        }
        for agent in allowed.keys() - set(self.coalition):
            allowed[agent] = allowed[agent].exists(encoding.manager.cube(encoding.bits[choice_of(agent)]))
        return {None: encoding.manager.all_of([nodes, *allowed.values()])}

    def reaching(self, targets: Bdd, events: Events | None = None) -> dict[Event | None, Bdd]:
        """From where, and with which of the coalition's choices, a step may lead to a target."""
        transitions, nodes = self.graph.transitions, self.graph.nodes
        if events not in self._pieces:
            self._pieces[events] = [
                (
                    next(
                        (event for event in move.events if event.agent in self.coalition and not self.inputs),
                        None,
                    ),
                    transitions.piece(move, factors, events, self.inputs),
                )
                for move, factors in transitions.moves
                if events is None or carrying(move, events) is not FALSE
            ]
        found: dict[Event | None, Bdd] = {None: self.encoding.manager.false}
        for action, piece in self._pieces[events]:
            found[action] = found.get(action, self.encoding.manager.false) | (
                piece.pre(targets & nodes) & nodes
            )
        return found

    def avoiding(
        self, targets: Bdd, rewarded: Bdd | None = None, events: Events | None = None
    ) -> dict[Event | None, Bdd]:
        """The choices after which no step leads to a target, nor carries one of the events into `rewarded`."""
        risks = [self.reaching(targets), *([self.reaching(rewarded, events)] if rewarded is not None else [])]
        manager = self.encoding.manager
        return {
            choice: ~manager.any_of([risk[choice] for risk in risks if choice in risk])
            for choice in self.available
        }

    def avoids(self, targets: Bdd, rewarded: Bdd | None = None, events: Events | None = None) -> Bdd:
        """Where the coalition has such a choice."""
        safe, manager = self.avoiding(targets, rewarded, events), self.encoding.manager
        if self.encoding.program.inputs or self.encoding.program.reads_as_mcmas:
            return and_exists(self.available[None], safe[None], self._chosen)
        result = safe[None] & self.graph.nodes
        for agent in self.coalition:
            own = [action for action in safe if action and action.agent == agent]
            idle = ~manager.any_of([self.available[action] for action in own])
            result &= idle | manager.any_of([self.available[action] & safe[action] for action in own])
        return result
