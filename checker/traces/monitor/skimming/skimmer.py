"""The reader that spares a monitor the stretches of a log in which its loop would find nothing."""

from __future__ import annotations

import itertools
from collections import deque
from collections.abc import Callable, Iterable, Iterator

import numpy as np

from .....models.traces.formats.action_columns import ActionColumns, NotPlain, is_lasting
from .....models.traces.grouping import Column, firsts, slots
from .....models.traces.records import Batch
from ..outcomes import Unsupported
from .audience import Audience
from .carrying import carried
from .screen import Screen

STRETCH_BYTES = 1 << 21
MIN_NEW_PER_CARRIED = 3
"""What is carried is read again, so a stretch grows with it."""
MAX_CARRIED_BYTES = 1 << 22
"""The loop keeps values and not lines, so it takes over where more would be carried along."""
MAX_BROKEN_IN_A_ROW = 3
"""After so many stretches that the loop had to read as well, skimming is taken not to pay."""
_AGENT_BITS = 17

Decode = Callable[[Iterable[bytes], int], Iterator[Batch]]
"""From chunks of text, and the number of their first line."""


class Skimmer:
    """One pass's worth of it. Every violation is found by the loop, which is woken where one may be."""

    def __init__(self, audience: Audience, decode: Decode) -> None:
        self._audience, self._deciders, self._decode = audience, audience.deciders, decode
        self._carried = b""
        """Lines that the monitor has had or been spared, and that still matter."""
        self._first_open = 0
        """At steps before this time, every rule has been settled."""
        self._met_agents = np.full(1 << _AGENT_BITS, -1)
        """Most of their codes, each in the slot of its hash."""

    def batches(self, read: bytes, chunks: Iterator[bytes]) -> Iterator[Batch]:
        """Those after the lines that have been `read`."""
        self._carried, line, broken = read, read.count(b"\n") + 1, 0
        ahead = deque(itertools.islice(chunks, self._audience.recent_batches))
        while stretch := _stretch(
            ahead, chunks, max(STRETCH_BYTES, MIN_NEW_PER_CARRIED * len(self._carried))
        ):
            try:
                screen, is_clean, kept = self._screened(stretch)
            except (NotPlain, Unsupported):
                break
            first = int(screen.columns.starts.searchsorted(len(self._carried)))
            yield from self._skip(screen.columns, first) if is_clean else self._read(stretch, line)
            self._carried, self._first_open = kept, int(screen.times[screen.undecided])
            line, broken = line + screen.columns.size - first, 0 if is_clean else broken + 1
            stretch = []
            if broken == MAX_BROKEN_IN_A_ROW or len(kept) > MAX_CARRIED_BYTES:
                break
        yield from self._read(itertools.chain(stretch, ahead, chunks), line)

    def _screened(self, stretch: list[bytes]) -> tuple[Screen, bool, bytes]:
        screen = Screen(ActionColumns(b"".join([self._carried, *stretch])))
        first, offences = int(screen.times.searchsorted(self._first_open)), self._deciders.open_offences()
        steps = [screen.satisfying(screen.between(first, screen.end), each).step for each in offences]
        screen.undecided = max(first, screen.undecided)
        return screen, not any((each < screen.undecided).any() for each in steps), carried(screen, offences)

    def _read(self, chunks: Iterable[bytes], line: int) -> Iterator[Batch]:
        self._deciders.wake(self._first_open, self._decode([self._carried], 1))
        return self._decode(chunks, line)

    def _skip(self, columns: ActionColumns, first: int) -> Iterator[Batch]:
        """The monitor gets only the records from which it learns a name, and the last."""
        census, size = self._audience.census, columns.size - first
        functors, arities = columns.functors[first:], columns.arities[first:]
        telling = [self._new_agents(columns, first), np.array([size - 1])]
        if census.is_looking:
            telling.append(firsts([functors, arities], size))
        if wanted := census.wanted_of(columns.text):
            telling.append(firsts([functors, *[each[first:] for each in columns.arguments]], size)[:wanted])
        lines = first + np.flatnonzero(np.bincount(np.concatenate(telling)))
        self._deciders.sleep()
        yield from self._decode([columns.text_of(lines)], 1)
        self._audience.pass_over(size - len(lines))

    def _new_agents(self, columns: ActionColumns, first: int) -> Column:
        """The first line of each, counted from this one."""
        agents = columns.agents[first:]
        places = slots([agents], len(agents), _AGENT_BITS)
        unsure = np.flatnonzero(self._met_agents.take(places) != agents)
        lines = unsure.take(firsts([agents.take(unsure)], len(unsure)))
        lasting = lines.compress(is_lasting(agents.take(lines)))
        self._met_agents[places.take(lasting)] = agents.take(lasting)
        known = self._deciders.state.agents
        return lines.compress([name not in known for name in columns.agent_names(first + lines)])


def _stretch(ahead: deque[bytes], chunks: Iterator[bytes], size: int) -> list[bytes]:
    """The next chunks, up to the end of a line. As many are left `ahead` as were there."""
    stretch: list[bytes] = []
    while size > 0 and (chunk := next(chunks, None)) is not None:
        ahead.append(chunk)
        stretch.append(ahead.popleft())
        size -= len(stretch[-1])
    while stretch and not stretch[-1].endswith(b"\n"):
        whole, end, rest = stretch.pop().rpartition(b"\n")
        ahead[0] = rest + ahead[0]
        stretch += [whole + end] * bool(end)
    return stretch
