"""The reader that spares a monitor the stretches of a log in which its loop would find nothing."""

from __future__ import annotations

import contextlib
import itertools
import re
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Sequence

import numpy as np

from .....logic.formulas.nodes import Formula
from .....models.traces.formats.action_columns import ActionColumns, NotPlain, is_lasting
from .....models.traces.grouping import Column, firsts, slots
from .....models.traces.records import Batch
from ..outcomes import Unsupported
from .archive import Archive, Lookup, lookups_in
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
MAX_OLD_LINES = 2000
"""Of those that only an `O` with no bounds needs, more than these go to the archive."""
_INDEXED_PER_READ = 100
"""The archive's index is copied for each stretch, which is this many times as quick as reading its lines."""
_AGENT_BITS = 17
_END = re.compile(rb'\{"t": ?\d+, ?"op": ?"end"\}\s*\Z')

Decode = Callable[[Iterable[bytes], int], Iterator[Batch]]
"""From chunks of text, and the number of their first line."""


class Skimmer:
    """One pass's worth of it. Every violation is found by the loop, which is woken where one may be."""

    def __init__(self, audience: Audience, decode: Decode) -> None:
        self._audience, self._deciders, self._decode = audience, audience.deciders, decode
        self._carried = b""
        """Lines that the monitor has had or been spared, and that still matter."""
        self._archive = Archive()
        self._first_open = 0
        """At steps before this time, every rule has been settled."""
        self._met_agents = np.full(1 << _AGENT_BITS, -1)
        """Most of their codes, each in the slot of its hash."""

    def batches(self, read: bytes, chunks: Iterator[bytes]) -> Iterator[Batch]:
        """Those after the lines that have been `read`."""
        self._carried, line, broken = read, read.count(b"\n") + 1, 0
        ahead = deque(itertools.islice(chunks, self._audience.recent_batches))
        while stretch := _stretch(ahead, chunks, self._stretch_bytes()):
            offences = self._deciders.open_offences()
            try:
                screen, recalled = self._screen(stretch, lookups := lookups_in(offences))
                is_clean, (old, recent) = self._is_clean(screen, offences), carried(screen, offences)
            except (NotPlain, Unsupported):
                break
            columns = screen.columns
            first = int(columns.starts.searchsorted(len(recalled) + len(self._carried)))
            yield from self._skip(columns, first) if is_clean else self._read([recalled], stretch, line)
            old = self._shelved(screen, old.compress(columns.starts.take(old) >= len(recalled)), lookups)
            self._carried = columns.text_of(old) + columns.text[columns.starts[recent] :]
            self._first_open = int(screen.times[screen.undecided])
            line, broken, stretch = line + columns.size - first, 0 if is_clean else broken + 1, []
            if broken == MAX_BROKEN_IN_A_ROW or len(self._carried) > MAX_CARRIED_BYTES:
                break
        else:
            yield from self._read(self._recalled_for_last(ahead), itertools.chain(ahead, chunks), line)
            return
        yield from self._read(self._archive.chunks(), itertools.chain(stretch, ahead, chunks), line)

    def _recalled_for_last(self, last: Iterable[bytes]) -> Iterable[bytes]:
        """Either the log ends with these chunks, or they have a line that is too long to be plain."""
        if self._archive.text:
            actions = _END.sub(b"", b"".join([self._carried, *last])).rstrip(b"\n") + b"\n"
            with contextlib.suppress(NotPlain, Unsupported):
                lookups = lookups_in(self._deciders.open_offences())
                return [self._archive.recalled(Screen(ActionColumns(actions)), lookups)]
        return self._archive.chunks()

    def _stretch_bytes(self) -> int:
        again = max(len(self._carried), len(self._archive.text) // _INDEXED_PER_READ)
        return max(STRETCH_BYTES, MIN_NEW_PER_CARRIED * again)

    def _screen(self, stretch: list[bytes], lookups: Sequence[Lookup]) -> tuple[Screen, bytes]:
        """Its text begins with the lines that are recalled, which are given too."""
        screen = Screen(ActionColumns(text := b"".join([self._carried, *stretch])))
        recalled = self._archive.recalled(screen, lookups)
        if len(recalled) > max(len(text), MAX_CARRIED_BYTES):
            raise Unsupported
        return Screen(ActionColumns(recalled + text)) if recalled else screen, recalled

    def _is_clean(self, screen: Screen, offences: Sequence[Formula]) -> bool:
        first = int(screen.times.searchsorted(self._first_open))
        steps = [screen.satisfying(screen.between(first, screen.end), each).step for each in offences]
        screen.undecided = max(first, screen.undecided)
        return not any((each < screen.undecided).any() for each in steps)

    def _shelved(self, screen: Screen, old: Column, lookups: Sequence[Lookup]) -> Column:
        """Those that stay out of the archive: the latest, as they are the likeliest to be asked for."""
        if not lookups or len(old) <= MAX_OLD_LINES:
            return old
        self._archive.add(screen, old[: (count := len(old) - MAX_OLD_LINES // 2)], lookups)
        return old[count:]

    def _read(self, recalled: Iterable[bytes], chunks: Iterable[bytes], line: int) -> Iterator[Batch]:
        if self._archive.text:
            # It has had only the old lines that the last stretch asked for.
            self._deciders.sleep()
        self._deciders.wake(self._first_open, self._decode(itertools.chain(recalled, [self._carried]), 1))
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
