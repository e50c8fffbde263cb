"""Whether a pass over a log skims it. The skimmer is imported only then, as numpy is slow to load."""

from __future__ import annotations

import functools
import itertools
from collections.abc import Callable, Iterator

from .....models.traces.formats.jsonl import JsonLines
from .....models.traces.records import Batch
from .....models.traces.remarks import Warn
from .audience import Audience

MIN_BYTES = 6 << 20


def skimmed(audience_of: Callable[[], Audience | None], log: JsonLines, warn: Warn) -> Iterator[Batch]:
    """Each batch must be fed to the monitor before the next is asked for. The first tells its audience."""
    chunks, decode = log.file.chunks(warn), functools.partial(log.decode, warn)
    first = next(chunks, b"")
    end = first.rfind(b"\n") + 1
    yield from decode([first[:end]], 1)
    audience, ahead, size = audience_of(), [first[end:]], 0
    while audience and size < MIN_BYTES and (chunk := next(chunks, b"")):
        ahead.append(chunk)
        size += len(chunk)
    # An iterator lets go of its list once it is through.
    chunks = itertools.chain(iter(ahead), chunks)
    del ahead
    if not audience or size < MIN_BYTES:
        yield from decode(chunks, first.count(b"\n") + 1)
    else:
        from .skimmer import Skimmer

        yield from Skimmer(audience, decode).batches(first[:end], chunks)
