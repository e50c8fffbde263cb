"""The atoms, events and agents that a subject has, and so the values that a variable can tell apart."""

from __future__ import annotations

import contextlib
import functools
import itertools
from collections.abc import Callable, Container, Iterable, Iterator, Sequence

from ..formulas.nodes import Event, Formula, Op, walk
from ..formulas.operators import ATTITUDES, BINDERS
from ..formulas.variables import (
    Other,
    atom_pattern,
    event_pattern,
    filled,
    free_variables,
    other,
    own_variables,
)
from ..terms.index import TermIndex
from ..terms.names import agent_value, term_of
from ..terms.operations import Mismatch, elements
from ..terms.values import WILDCARD, Assignment, Pattern, Value, Variable

_NAMING = ATTITUDES | {Op.ATOM, Op.EVENT}

Outcomes = Callable[[Formula, Assignment], Iterable[Value]]
"""All the values that a term may have."""


@functools.lru_cache(maxsize=256)
def _naming_parts(formulas: tuple[Formula, ...]) -> list[Formula]:
    """Each of many logs has a universe for the same formulas."""
    return [part for part in walk(*formulas) if part.op in _NAMING]


class Universe:
    """The ground atoms and events of a model, a log or a problem for the prover."""

    def __init__(self, atoms: Iterable[str] = (), events: Iterable[Event] = ()) -> None:
        self.atoms: TermIndex[str] = TermIndex(of_actions=False)
        self.events: TermIndex[Event] = TermIndex(of_actions=True)
        self.messages: Container[Event] = ()
        """The events that are no actions, so that `a:_` does not cover them."""
        self.agents: dict[Value, None] = {}
        self.goals: Sequence[Value] = ()
        self._known: set[str | Event] = set()
        for name in atoms:
            self.add_atom(name)
        for event in events:
            self.add_event(event)

    @classmethod
    def named_in(cls, *formulas: Formula) -> Universe:
        universe = cls()
        universe.add_names_in(*formulas)
        return universe

    def add_atom(self, name: str) -> None:
        if name not in self._known:
            self._known.add(name)
            self.atoms.add(None, term_of(name), name)

    def add_event(self, event: Event) -> None:
        if event not in self._known:
            self._known.add(event)
            self.agents[agent := agent_value(event.agent)] = None
            self.events.add(agent, term_of(event.name), event)

    def add_names_in(self, *formulas: Formula) -> None:
        for part in _naming_parts(formulas):
            if part.op is Op.ATOM:
                self.add_atom(part.name)
            elif part.op is Op.EVENT and part.event.name != WILDCARD.name:
                self.add_event(part.event)
            elif part.op in ATTITUDES:
                self.agents |= {agent_value(each): None for each in part.holders if isinstance(each, str)}

    def atoms_like(self, pattern: Pattern) -> list[str]:
        return [name for _, name in self.atoms.matching(None, pattern)]

    def events_like(self, agent: Pattern, action: Pattern) -> list[Event]:
        return [event for _, event in self._events_matching(agent, action)]

    def _events_matching(self, agent: Pattern, action: Pattern) -> Iterator[tuple[Assignment, Event]]:
        hidden = self.messages if isinstance(action, Variable) else ()
        return (each for each in self.events.matching(agent, action) if each[1] not in hidden)

    def values_at(self, leaf: Formula, variable: Variable, given: Assignment) -> Iterator[Value]:
        """Those that the variable has where the atom, event or attitude is one of the subject's."""
        if leaf.op in ATTITUDES:
            yield from self.agents
        elif leaf.op is Op.EVENT_PATTERN:
            agent, action = [filled(part, given) for part in event_pattern(leaf)]
            yield from (found[variable] for found, _ in self._events_matching(agent, action))
        else:
            pattern = filled(atom_pattern(leaf), given)
            yield from (found[variable] for found, _ in self.atoms.matching(None, pattern))

    def values_for(
        self, variable: Variable, body: Formula, given: Assignment, outcomes: Outcomes
    ) -> list[Value]:
        """Enough to stand for every value: any that is not among them fares like the last."""
        parts = list(walk(body, enter=lambda part: not part.is_ground))
        domains = {
            v: part.args[1] for part in parts if part.op in BINDERS and part.args[1:] for v in part.variables
        }
        equations = [part.args for part in parts if part.op in (Op.EQUAL, Op.UNEQUAL)]

        def values(wanted: Variable, asking: frozenset[Variable]) -> Iterator[Value]:
            if wanted in given:
                yield given[wanted]
            elif wanted in domains and domains[wanted].op is Op.DOMAIN:
                yield from self.agents if domains[wanted].name == "agents" else self.goals
            elif wanted in domains:
                for whole in results(domains[wanted], asking):
                    yield from elements(whole)
            else:
                for part in parts:
                    if part.op is not Op.TERM and wanted in own_variables(part):
                        yield from self.values_at(part, wanted, given)
                for sides in () if wanted in asking else equations:
                    for side, partner in (sides, sides[::-1]):
                        if side.op is Op.TERM and side.pattern is wanted:
                            yield from results(partner, asking | {wanted})
                yield from [other()] if asking else []

        def results(term: Formula, asking: frozenset[Variable]) -> Iterator[Value]:
            free = free_variables(term)
            for row in itertools.product(*[dict.fromkeys(values(each, asking)) for each in free]):
                # What has no value is equal to nothing.
                with contextlib.suppress(Mismatch):
                    yield from outcomes(term, dict(zip(free, row, strict=True)))

        # Inside an attitude, two atoms may be one or two without any equation saying so.
        inside = [part for part in parts if part.op in ATTITUDES and variable in free_variables(part)]
        alike = [given[each] for part in inside for each in free_variables(part) if each in given]
        numbers = [each.number + 1 for each in map(_as_object, given.values()) if isinstance(each, Other)]
        return [*dict.fromkeys([*values(variable, frozenset()), *alike, other(max(numbers, default=0))])]


def _as_object(value: Value) -> object:
    return value
