"""Telling by their texts which records cannot bear on a failure, so that they need not be read as terms."""

from __future__ import annotations

import itertools
import re
from collections.abc import Iterable
from operator import attrgetter

from ....logic.errors import InputError
from ....logic.terms.matching import functor_of, match
from ....logic.terms.names import agent_name, term_of
from ....logic.terms.values import Pattern, Term, subvalues
from ....models.traces.records import Batch
from ...bases.claims import EVENTS, MOMENT, is_mock, read_claim
from ..monitor.spec_monitor import SpecMonitor

_WHAT = attrgetter("what")


class TextFilter(dict[str | None, bool]):
    """Whether a record with this text may bear on some events and atoms."""

    def __init__(
        self,
        monitor: SpecMonitor,
        events: list[tuple[Pattern, Pattern]],
        names: set[str],
        patterns: set[Pattern],
    ) -> None:
        self._linked, self._patterns = monitor.state.rules.linked, patterns
        self._needles = [(functor_of(action), _surely_written(action)) for _, action in events]
        self._agents = {agent_name(agent) for agent, _ in events}
        """With None among them, any agent's event may matter."""
        self._names = self._closure(names)
        self._asks_bases = bool(names or patterns)

    def places_in(self, batch: Batch) -> Iterable[int]:
        """Of the records that may bear on them."""
        records = batch.records
        if not batch.is_plain_actions:
            return itertools.compress(itertools.count(), map(self.__getitem__, map(_WHAT, records)))
        places: Iterable[int] = range(len(records))
        if all(words for _, words in self._needles):
            # One search of all the texts is ten times as quick as a test of each.
            whole = "\n".join(map(_WHAT, records))
            places = _lines_with(whole, {max(words, key=len) for _, words in self._needles})
        if None not in self._agents:
            places = [at for at in places if records[at].agent in self._agents]
        return [at for at in places if self[records[at].what]]

    def _closure(self, names: Iterable[str]) -> set[str]:
        found = set(pending := list(names))
        for name in pending:
            new = self._linked.get(name, set()) | ({MOMENT, EVENTS} if is_mock(name) else set())
            pending += new - found
            found |= new
        return found

    def __missing__(self, text: str | None) -> bool:
        if len(self) > 100_000:
            self.clear()
        self[text] = is_wanted = bool(text) and (self._is_action(text or "") or self._is_claim(text or ""))
        return is_wanted

    def _is_action(self, text: str) -> bool:
        head, bracket, _ = text.partition("(")
        for functor, words in self._needles:
            if functor is None or (
                functor == head.strip() and (not bracket or "\\" in text or all(w in text for w in words))
            ):
                return True
        return False

    def _is_claim(self, text: str) -> bool:
        if not self._asks_bases:
            return False
        try:
            atoms = read_claim(text).atoms
        except InputError:
            # It is an action's text.
            return False
        if not self._names.isdisjoint(atoms):
            return True
        linked = self._closure(atoms) if self._patterns else ()
        return any(
            match(pattern, term_of(name), {}) is not None for name in linked for pattern in self._patterns
        )


def _surely_written(action: Pattern) -> list[str]:
    """Words that stand in the text of any record that matches it."""
    parts = subvalues(action) if isinstance(action, Term) else ()
    return [part for part in parts if isinstance(part, str) and part.isidentifier()]


def _lines_with(text: str, words: Iterable[str]) -> list[int]:
    """The numbers of those in which one of the words is not merely the start of a longer one."""
    found = sorted([each.start() for word in words for each in re.finditer(rf"{word}\b", text)])
    counts = [text.count("\n", start, end) for start, end in itertools.pairwise([0, *found])]
    return [*dict.fromkeys(itertools.accumulate(counts))]
