"""A history to which one more event can be added for a moment."""

from __future__ import annotations

import contextlib
from collections.abc import Iterator

from .....logic.formulas.nodes import Formula
from .....logic.formulas.variables import filled_event
from .....logic.terms.matching import match_event
from .....logic.terms.names import agent_value
from .....logic.terms.values import Assignment, Pattern
from .....models.traces.clock import Clock
from .....models.traces.records import Entry
from ....bases.state import ClosedWorld
from .log import History, Occurrences


class TentativeHistory(History):
    """The supposed event enters no index. It is added to the matches of each pattern that is asked about."""

    def __init__(self, clock: Clock, closed_world: ClosedWorld) -> None:
        super().__init__(clock, closed_world)
        # The supposed step may be the first to share its time.
        self.steps, self.times = [], []
        self._event: Entry | None = None
        self._extended: set[Occurrences] = set()

    @contextlib.contextmanager
    def supposing(self, event: Entry) -> Iterator[None]:
        """The event joins the last step if it has that step's ticks."""
        count = len(self.steps)
        if not count or self.steps[-1] != event[0].t:
            self._add_steps([event[0].t])
        self._event = event
        try:
            yield
        finally:
            self._withdraw()
            del self.steps[count:], self.times[count:]

    @contextlib.contextmanager
    def without_event(self) -> Iterator[None]:
        """The supposed step stays."""
        event = self._event
        self._withdraw()
        try:
            yield
        finally:
            self._event = event

    def _withdraw(self) -> None:
        self._event = None
        while self._extended:
            found = self._extended.pop()
            del found.steps[-1], found.values[-1], found.entries[-1]

    def occurrences(self, agent: Pattern, action: Pattern) -> Occurrences:
        found = super().occurrences(agent, action)
        if (event := self._event) and found not in self._extended:
            values = match_event(agent, action, agent_value(event[0].agent or ""), event[0].action)
            if values is not None:
                self._extended.add(found)
                found.steps.append(len(self.steps) - 1)
                found.values.append(values)
                found.entries.append(event)
        return found

    def is_supposed(self, leaf: Formula, given: Assignment) -> bool:
        """The supposed event is one that this `done` asks about."""
        return self.occurrences(*filled_event(leaf, given)) in self._extended
