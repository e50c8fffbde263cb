"""Whether a pass over a log skims it. The skimmer is imported only then, as numpy is slow to load."""

from __future__ import annotations

import functools
import itertools
from collections.abc import Iterator
from typing import TYPE_CHECKING

from .....models.traces.formats.jsonl import JsonLines
from .....models.traces.records import Batch
from .....models.traces.remarks import Warn

if TYPE_CHECKING:
    from ..spec_monitor import SpecMonitor

MIN_BYTES = 6 << 20


def skimmed(monitor: SpecMonitor, log: JsonLines, warn: Warn) -> Iterator[Batch]:
    """The monitor must be fed each batch before the next is asked for."""
    chunks, decode = log.file.chunks(warn), functools.partial(log.decode, warn)
    first = next(chunks, b"")
    if not (end := first.rfind(b"\n") + 1):
        yield from decode(itertools.chain([first], chunks), 1)
        return
    yield from decode([first[:end]], 1)
    ahead, size = [first[end:]], 0
    while monitor.may_skim and size < MIN_BYTES and (chunk := next(chunks, b"")):
        ahead.append(chunk)
        size += len(chunk)
    # An iterator lets go of its list once it is through.
    chunks = itertools.chain(iter(ahead), chunks)
    del ahead
    if size < MIN_BYTES:
        yield from decode(chunks, first.count(b"\n") + 1)
    else:
        from .skimmer import Skimmer

        yield from Skimmer(monitor, decode).batches(first[:end], chunks)
