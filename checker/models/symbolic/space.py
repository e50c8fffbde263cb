"""A model's reachable states, and what its agents see, as BDDs."""

from __future__ import annotations

import contextlib
import copy
from collections.abc import Iterator, Sequence

from ....logic.formulas.nodes import Event, Formula, Op, disjunction
from ....models.explicit import ExplicitModel
from ....models.model import Link, State
from ....models.program import Program, choice_of, primed, takes
from ...bdd import Bdd, and_exists
from ...budget import report_progress
from ..graph import Node, Space
from .encoding import Encoding
from .fixpoints import closing
from .graph import BddGraph
from .relation import Transitions

_LARGE_NODES, _COSTLY_NODES = 2000, 100_000
_LONG_NODES = 1_500_000
_GROWTH = 3
"""Each part of the states takes this many times the work of the one before."""
_EARLIER_PARTS = 3
"""A search in a part costs more than finding it did, so some are kept from before the first look."""


class Onlooker:
    """Is told when the states of a model take long to find."""

    def takes_long(self) -> None:
        """Called once, perhaps while the model is still being encoded."""

    def has_found(self, parts: Sequence[BddSpace]) -> None:
        """Called now and then, with ever larger parts, of which the last is the states found so far."""


class BddSpace(Space[Bdd]):
    """The state space of a model, held in BDDs."""

    def __init__(
        self,
        model: Program | ExplicitModel,
        max_nodes: int | None = None,
        encoding: Encoding | None = None,
        onlooker: Onlooker | None = None,
    ) -> None:
        self.model, self._onlooker = model, onlooker or Onlooker()
        self.program = program = model if isinstance(model, Program) else model.as_program()
        self.encoding = encoding = encoding or Encoding(program, max_nodes)
        self.manager = manager = encoding.manager
        with manager.alarm(_LONG_NODES, onlooker.takes_long) if onlooker else contextlib.nullcontext():
            valid = encoding.in_domain(program.variables)
            self.initial = encoding.condition(program.initial) & valid
            origins = self.initial if program.origins is None else encoding.condition(program.origins) & valid
            transitions = Transitions(encoding)
            report_progress("exploring the states")
            self._whole = whole = BddGraph(model, transitions, origins)
            reached = self._reachable(whole)
        del self._onlooker
        self.graph = whole.restricted(reached)
        transitions.confine(reached)
        self.dead_ends = self._stuck()
        if not program.stops_at_dead_ends:
            transitions.repeat_in(self.dead_ends)
        self._now = manager.cube(encoding.state_bits)
        self._next = manager.cube(bit + 1 for bit in encoding.state_bits)
        self._hidden: dict[tuple[str, ...], Bdd] = {}

    def _reachable(self, whole: BddGraph) -> Bdd:
        manager, reached, parts = self.manager, whole.starts, list[BddSpace]()
        next_part, next_look = _LONG_NODES // _GROWTH**_EARLIER_PARTS, _LONG_NODES
        for reached, _ in closing(whole, whole.starts, manager.true, forwards=True):
            if manager.work >= min(next_part, next_look):
                parts.append(self.part(reached, is_open=True))
                if manager.work >= next_look:
                    self._onlooker.has_found(parts)
                    next_look = _GROWTH * manager.work
                next_part = _GROWTH * manager.work
        return reached

    def part(self, states: Bdd, *, is_open: bool) -> BddSpace:
        """Some states that an origin reaches by way of one another, with none taken for a dead end."""
        part = copy.copy(self)
        part.graph, part.dead_ends, part.is_open = self._whole.restricted(states), self.manager.false, is_open
        return part

    def _stuck(self) -> Bdd:
        nodes = self.graph.nodes
        if guards := self.program.guards:
            return nodes & ~self.encoding.condition(disjunction(guards.values()))
        return nodes & ~self.manager.any_of(
            piece.enabled_among(nodes) for piece in self._whole.steps().pieces
        )

    @property
    def is_costly(self) -> bool:
        return self.manager.work > _COSTLY_NODES

    def condition(self, formula: Formula) -> Bdd:
        return self.encoding.condition(formula)

    def trimmed(self, states: Bdd) -> Bdd:
        """What holds of many cells at once, such as a won game, is far simpler among the reachable states."""
        if (size := states.node_count()) < _LARGE_NODES:
            return states
        reached = states & self.graph.nodes
        return reached if reached.node_count() < size else states

    def node(self, state: State) -> Node:
        return self._whole.node(state if isinstance(state, tuple) else (state,))

    def seeing(self, link: Link, targets: Bdd) -> Bdd:
        if link not in self.program.relations:
            return self.seeing_together(link[:1], targets)
        return and_exists(self._relation(link), targets.substitute(self.encoding.swap), self._next)

    def seen_from(self, link: Link, sources: Bdd) -> Bdd:
        if link not in self.program.relations:
            return self.seeing_together(link[:1], sources)
        return and_exists(self._relation(link), sources, self._now).substitute(self.encoding.swap)

    def _relation(self, link: Link) -> Bdd:
        in_domain = self.encoding.in_domain(map(primed, self.program.variables))
        return self.encoding.condition(self.program.relations[link]) & in_domain

    def seeing_together(self, agents: Sequence[str], targets: Bdd) -> Bdd:
        links = [(agent, Op.KNOW) for agent in agents]
        if agents and all(link in self.program.relations for link in links):
            alike = self.manager.all_of(map(self._relation, links))
            return and_exists(alike, targets.substitute(self.encoding.swap), self._next)
        if not all(agent in self.program.observes for agent in agents):
            return targets
        if (key := tuple(agents)) not in self._hidden:
            unseen = set(self.program.variables).difference(
                *[self.program.observes[agent] for agent in agents]
            )
            self._hidden[key] = self.manager.cube(self.encoding.bits_of(unseen))
        if glimpsed := [function for agent in agents for function, _ in self.glimpsed(agent)]:
            return self._glimpsing(targets, glimpsed, self._hidden[key])
        return targets.exists(self._hidden[key])

    def _glimpsing(self, targets: Bdd, glimpsed: Sequence[Bdd], hidden: Bdd) -> Bdd:
        """The targets' hidden bits move to their next copies, where they must give the same glimpses."""
        bits = [
            bit for bit in self.encoding.state_bits if not (hidden & ~self.manager.var(bit)).satisfiable()
        ]
        across = self.manager.renaming((bit, bit + 1) for bit in bits)
        alike = self.manager.all_of(function.equiv(function.substitute(across)) for function in glimpsed)
        return and_exists(targets.substitute(across), alike, hidden.substitute(across))

    def glimpsed(self, agent: str) -> list[tuple[Bdd, int]]:
        """What its `observes … when` show it, as functions of the state, each with a bit that it reads."""
        found, encoding = [], self.encoding
        for variables, condition in self.program.glimpses.get(agent, ()):
            when = encoding.condition(condition)
            found += [(when & self.manager.var(bit), bit) for bit in encoding.bits_of(variables)]
            found += [] if (top := when.node_var()) is None else [(when, top)]
        return found

    def enabled_events(self) -> set[Event]:
        """The actions that some reachable state allows."""
        encoding, guards = self.encoding, {}
        for agent, protocol in self.program.protocols.items():
            choice = self.manager.cube(encoding.bits[choice_of(agent)])
            for name in self.program.vocabulary.events[agent]:
                taken = encoding.condition(takes(agent, name))
                guards[Event(agent, name)] = and_exists(encoding.condition(protocol), taken, choice)
        guards = guards or {event: self.condition(guard) for event, guard in self.program.guards.items()}
        # The initial states are a far smaller BDD, and often enough.
        sets = (self.initial, self.graph.nodes)
        return {event for event, guard in guards.items() if any(self._meet(guard, s) for s in sets)}

    def _meet(self, one: Bdd, other: Bdd) -> bool:
        """Quantifying stops at the first common state, where `&` would build them all."""
        return and_exists(one, other, self._now).satisfiable()

    def count(self, states: Bdd) -> int:
        return self.manager.count(states, len(self.encoding.state_bits))

    def states(self, states: Bdd) -> Iterator[State]:
        while states.satisfiable():
            node = self.graph.pick(states)
            yield self.graph.state(node)
            states &= ~node
