"""Old lines that an `O` with no bounds may yet ask about, kept out of the way until it does."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

import numpy as np

from .....logic.formulas.nodes import Formula, walk
from .....logic.formulas.normal_form import conjuncts, is_event
from .....logic.formulas.operators import BINDERS
from .....logic.formulas.variables import free_variables
from .....logic.terms.values import Variable
from .....models.traces.grouping import Column, ranges
from .....models.traces.log_file import CHUNK_BYTES
from .carrying import lasting_in
from .screen import Screen


class Lookup(NamedTuple):
    """An offence needs a `trigger`, and then asks about the past `event` only with the trigger's values."""

    trigger: Formula
    event: Formula
    variables: list[Variable]

    def keys(self, screen: Screen, of: Formula) -> Column:
        values = screen.matching(of).values
        return screen.columns.fingerprints([values[variable] for variable in self.variables])


def lookups_in(offences: Iterable[Formula]) -> list[Lookup]:
    """One for each lasting event, or none at all if some must always be carried along."""
    lookups = []
    for offence in offences:
        rebound = {each for part in walk(offence) if part.op in BINDERS for each in part.variables}
        for event, breakings in lasting_in(offence):
            own = [each for each in free_variables(event) if each not in rebound]
            options = [
                Lookup(trigger, event, [each for each in own if each in free_variables(trigger)])
                for trigger in filter(is_event, conjuncts(offence))
            ]
            best = max(options, key=lambda lookup: len(lookup.variables), default=None)
            if breakings or not (best and best.variables):
                return []
            lookups.append(best)
    return lookups


class Archive:
    """Lines in the order of the log, and an index by hashes. A chance match only recalls a line too many."""

    def __init__(self) -> None:
        self.text = bytearray()
        self._keys: Column = np.zeros(0, np.int64)
        """In order, and beside each the place where its line starts."""
        self._starts: Column = np.zeros(0, np.int64)

    def add(self, screen: Screen, lines: Column, lookups: Sequence[Lookup]) -> None:
        """They are later than all that it has."""
        columns, starts = screen.columns, np.full(screen.columns.size, -1)
        if 2 * len(lines) > lines[-1] - lines[0]:
            # The lines between them do no harm, and one cut is quicker than many.
            lines = np.arange(lines[0], lines[-1] + 1)
        sizes = columns.starts.take(lines + 1) - columns.starts.take(lines)
        starts[lines] = len(self.text) + sizes.cumsum() - sizes
        self.text += columns.text_of(lines)
        for lookup in lookups:
            own = starts.take(screen.matching(lookup.event).source)
            own, keys = own.compress(own >= 0), lookup.keys(screen, lookup.event).compress(own >= 0)
            keys = keys.take(order := keys.argsort())
            places = self._keys.searchsorted(keys)
            self._keys = np.insert(self._keys, places, keys)
            self._starts = np.insert(self._starts, places, own.take(order))

    def recalled(self, screen: Screen, lookups: Sequence[Lookup]) -> bytes:
        """Those that the stretch asks about, and those that it repeats, so that none is added twice."""
        if not self.text or not lookups:
            return b""
        asked = [each.keys(screen, of) for each in lookups for of in (each.trigger, each.event)]
        keys = np.sort(np.concatenate(asked))
        keys = keys.compress(np.diff(keys, prepend=~keys[:1]) != 0)
        begins = self._keys.searchsorted(keys)
        is_met = self._keys.take(begins, mode="clip") == keys
        places = ranges(begins.compress(is_met), self._keys.searchsorted(keys.compress(is_met), "right"))
        text, starts = self.text, np.sort(self._starts.take(places)).tolist()
        return b"".join([text[at : text.index(b"\n", at) + 1] for at in dict.fromkeys(starts)])

    def chunks(self) -> Iterator[bytes]:
        return (bytes(self.text[at : at + CHUNK_BYTES]) for at in range(0, len(self.text), CHUNK_BYTES))
