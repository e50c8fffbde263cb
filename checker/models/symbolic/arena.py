"""One step of a game: the coalition picks its actions first, and all else is up to the others."""

from __future__ import annotations

import itertools
import math
from collections.abc import Callable, Collection, Iterable, Mapping
from functools import cached_property

from ....logic.formulas.nodes import FALSE, TRUE, Event, disjunction
from ....models.program import choice_of, takes
from ...bdd import Bdd, and_exists
from ..fairness import Events
from .clusters import Schedule
from .dependencies import conjuncts
from .graph import BddGraph
from .pieces import Piece
from .relation import carrying

_PROTOCOL_NODES = 10**7

Choices = Mapping[Event | None, Bdd]
"""Some of the coalition's choices in each state.

Where all act at once, `None` has a relation between states and the members' inputs. With interleaving,
each member's action has the states in which it is a choice, and `None` those in which the others may move.
"""
Options = Mapping[str, Bdd]
"""For each of one member's actions, the states in which it is a choice."""


class Arena:
    """A program's steps as the moves of a game between a coalition and everyone else.

    With interleaving, each member picks an enabled action, and the others pick who takes the step.
    """

    def __init__(self, graph: BddGraph, coalition: Collection[str]) -> None:
        self.graph = graph
        self.coalition = coalition
        self.encoding = encoding = graph.encoding
        self.manager = manager = encoding.manager
        program = encoding.program
        self.is_joint = bool(program.inputs) or program.reads_as_mcmas
        self._inputs = [choice_of(agent) for agent in coalition if choice_of(agent) in program.inputs]
        self._chosen = manager.cube(encoding.bits_of(self._inputs))
        self._pieces: dict[Events, list[tuple[Event | None, Piece]]] = {}
        self._acting: dict[str, Bdd] = {}
        self.last_safe = manager.true
        """The states and inputs that the latest `ensuring` found safe: the largest BDD of a round."""

    @cached_property
    def available(self) -> Choices:
        """In ISPL, all that the protocols allow, whether or not it leads anywhere."""
        if not self.encoding.program.reads_as_mcmas:
            return self._continuing()
        return {None: self.manager.all_of([self.graph.nodes, *[allowed for allowed, _ in self._protocols]])}

    @cached_property
    def _protocols(self) -> Schedule:
        """What each member may do, with the bits of its action; and that each other agent can act."""
        encoding, found = self.encoding, []
        for agent, protocol in encoding.program.protocols.items():
            allowed = encoding.condition(protocol) & encoding.in_domain([choice_of(agent)])
            action = self.manager.cube(encoding.bits[choice_of(agent)])
            found.append(
                (allowed, action) if agent in self.coalition else (allowed.exists(action), self.manager.true)
            )
        return found

    @cached_property
    def _keeps_protocols_apart(self) -> bool:
        """The members' protocols may multiply out to a BDD that is too large to build."""
        if not self.encoding.program.reads_as_mcmas:
            return False
        sizes = [allowed.node_count() for allowed, action in self._protocols if not action.valid()]
        return math.prod(sizes) > _PROTOCOL_NODES

    @cached_property
    def _unbound_steps(self) -> list[Piece]:
        """The steps, whether or not the members' protocols allow them."""
        transitions, protocols = self.graph.transitions, self.encoding.program.protocols
        own = set(conjuncts([protocols[agent] for agent in self.coalition if agent in protocols]))
        pieces = []
        for move, factors in transitions.moves:
            if not own.isdisjoint(parts := conjuncts(move.constraints)):
                factors = transitions.factors(
                    move._replace(constraints=tuple(p for p in parts if p not in own))
                )
            pieces.append(transitions.piece(move, factors, TRUE, self._inputs))
        return pieces

    def _continuing(self) -> Choices:
        """A choice after which no run can go on is none."""
        found = self.reaching(self.graph.nodes)
        return found if self.is_joint else {**found, None: self.graph.nodes}

    def _steps(self, events: Events) -> list[tuple[Event | None, Piece]]:
        if events not in self._pieces:
            transitions = self.graph.transitions
            self._pieces[events] = [
                (self._own(move.events), transitions.piece(move, factors, events, self._inputs))
                for move, factors in transitions.moves
                if carrying(move, events) is not FALSE
            ]
        return self._pieces[events]

    def _own(self, events: Iterable[Event]) -> Event | None:
        return None if self.is_joint else next((e for e in events if e.agent in self.coalition), None)

    def reaching(self, targets: Bdd, events: Events = TRUE) -> Choices:
        """The choices after which a step that carries such events may lead to a target."""
        nodes = self.graph.nodes
        targets &= nodes
        images: dict[Event | None, list[Bdd]] = {None: []}
        for action, piece in self._steps(events):
            images.setdefault(action, []).append(piece.pre(targets))
        return {action: self.manager.any_of(parts) & nodes for action, parts in images.items()}

    def avoiding(self, choices: Choices, targets: Bdd, events: Events = TRUE) -> Choices:
        """Those of the choices after which no such step does."""
        risky = self.reaching(targets, events)
        return {key: states & ~risky[key] if key in risky else states for key, states in choices.items()}

    def where(self, choices: Choices) -> Bdd:
        """The states in which the choices leave the coalition a whole move."""
        if self.is_joint:
            return choices[None].exists(self._chosen)
        able = [
            ~self.acting(agent) | self.manager.any_of(self.options(choices, agent).values())
            for agent in self.coalition
        ]
        return self.manager.all_of([choices[None], *able])

    def ensuring(self, targets: Bdd, choices: Choices | None = None) -> Bdd:
        """The states in which the choices, or else all, leave a move whose steps all lead to a target."""
        if not self.is_joint:
            return self.where(self.avoiding(choices or self.available, ~targets))
        if choices or not self._keeps_protocols_apart:
            pieces = [piece for _, piece in self._steps(TRUE)]
            allowed = [((choices or self.available)[None], self._chosen)]
        else:
            pieces, allowed = self._unbound_steps, [*self._protocols, (self.graph.nodes, self.manager.true)]
        outside = self.graph.nodes & ~targets
        self.last_safe = safe = ~self.manager.any_of([piece.pre(outside) for piece in pieces])
        for moves, actions in allowed:
            safe = and_exists(safe, moves, actions)
        return safe

    def invariant(self, choices: Choices, kept: Bdd, exempt: Bdd) -> Bdd:
        """The largest part of `kept` that the choices can keep a run in, until it meets an exempt state.

        With interleaving, all that one side's steps lose goes before the next side's turn, as in chaining.
        """
        sides: dict[str | None, dict[Event | None, list[Piece]]] = {}
        for key, piece in self._steps(TRUE):
            sides.setdefault(key.agent if key else None, {}).setdefault(key, []).append(piece)
        kept &= exempt | self.where(choices)
        turns, settled = itertools.cycle(sides.items()), 0
        while settled < len(sides):
            agent, steps = next(turns)
            before, settled = None, settled + 1
            while kept != before:
                before, outside = kept, self.graph.nodes & ~kept
                risks = {key: self.manager.any_of([p.pre(outside) for p in steps[key]]) for key in steps}
                able = self.manager.any_of([and_exists(choices[k], ~risks[k], self._chosen) for k in steps])
                kept &= exempt | (able | ~self.acting(agent) if agent else able)
                self.encoding.reordering.look_at(kept)
                settled = settled if kept == before else 1
        return kept

    def before(self, choices: Choices, targets: Bdd, events: Events = TRUE) -> Bdd:
        """From where one of the choices may lead to a target."""
        found = self.reaching(targets, events)
        return self.manager.any_of([and_exists(choices[key], found[key], self._chosen) for key in found])

    def after(self, choices: Choices, sources: Bdd) -> Bdd:
        images = [piece.post(sources & choices[key]) for key, piece in self._steps(TRUE)]
        return self.manager.any_of(images).exists(self._chosen) & self.graph.nodes

    def reach(self, choices: Choices, sources: Bdd) -> Bdd:
        return self._closure(
            sources, self.graph.nodes, lambda key, piece, new: piece.post(new & choices[key])
        )

    def leading_to(self, choices: Choices, hold: Bdd, targets: Bdd) -> Bdd:
        """From where the choices allow a path through `hold` to a target."""
        return self._closure(targets, hold, lambda key, piece, new: piece.pre(new) & choices[key])

    def _closure(self, found: Bdd, within: Bdd, image: Callable[[Event | None, Piece, Bdd], Bdd]) -> Bdd:
        """Each step is repeated until it adds nothing, which keeps the sets smaller than rings would be."""
        before = None
        while found != before:
            before = found
            for key, piece in self._steps(TRUE):
                new = found
                while new.satisfiable() and (left := within & ~found).satisfiable():
                    new = and_exists(image(key, piece, new), left, self._chosen)
                    found |= new
        return found

    def heading(self, choices: Choices, targets: Bdd) -> Choices:
        """Those that may lead to a target. A member who cannot help with that keeps all its choices."""
        found = self.reaching(targets)
        if self.is_joint:
            return {None: choices[None] & found[None]}
        helpful = {key: states & found[key] for key, states in choices.items()}
        helps = {a: self.manager.any_of(self.options(helpful, a).values()) for a in self.coalition}
        return {
            key: helpful[key] | (states & ~helps[key.agent]) if key else states
            for key, states in choices.items()
        }

    def acting(self, agent: str) -> Bdd:
        """Where a member has an action to take. Elsewhere it idles."""
        program = self.encoding.program
        if program.reads_as_mcmas:
            # An agent of an ISPL model that has actions never idles.
            return self.manager.true if agent in program.protocols else self.manager.false
        if agent not in self._acting:
            guards = [guard for event, guard in program.guards.items() if event.agent == agent]
            self._acting[agent] = (
                self.encoding.condition(disjunction(guards))
                if self.is_joint
                else self.manager.any_of(self.options(self.available, agent).values())
            )
        return self._acting[agent]

    def options(self, choices: Choices, agent: str) -> Options:
        names = self.encoding.program.vocabulary.events[agent]
        if not self.is_joint:
            return {name: choices[Event(agent, name)] for name in names}
        condition, possible = self.encoding.condition, choices[None] & self.acting(agent)
        return {name: and_exists(possible, condition(takes(agent, name)), self._chosen) for name in names}

    def several(self, options: Options) -> Bdd:
        """Where more than one action is a choice."""
        once = twice = self.manager.false
        for states in options.values():
            once, twice = once | states, twice | (once & states)
        return twice

    def narrowed(self, choices: Choices, agent: str, options: Options) -> Choices:
        """The choices in which the member keeps to these options, which name each of its actions."""
        if not self.is_joint:
            own = {Event(agent, name): states for name, states in options.items()}
            return {key: states & own[key] if key in own else states for key, states in choices.items()}
        taken = [states & self.encoding.condition(takes(agent, name)) for name, states in options.items()]
        return {None: choices[None] & self.manager.any_of([~self.acting(agent), *taken])}


def only_in(choices: Choices, states: Bdd) -> Choices:
    return {key: chosen & states for key, chosen in choices.items()}


def either(one: Choices, other: Choices) -> Choices:
    return {key: chosen | other[key] for key, chosen in one.items()}
