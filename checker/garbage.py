"""Keeping Python's garbage collector from scanning the same live objects again and again."""

import contextlib
import gc
from collections.abc import Iterable, Iterator
from typing import TypeVar

T = TypeVar("T")

_LOGS_PER_COLLECTION = 8


@contextlib.contextmanager
def without_collection() -> Iterator[None]:
    """For work that makes many objects which live to its end."""
    thresholds = gc.get_threshold()
    gc.set_threshold(max(thresholds[0], 1_000_000), *thresholds[1:])
    try:
        yield
    finally:
        gc.set_threshold(*thresholds)


@contextlib.contextmanager
def as_long_lived() -> Iterator[None]:
    """For a command's work on many logs: nothing made before it or by it is scanned as young afterwards."""
    gc.freeze()
    try:
        with without_collection():
            yield
            gc.freeze()
    finally:
        gc.unfreeze()


def collecting_between(logs: Iterable[T]) -> Iterator[T]:
    """A monitor is garbage in circles, which is cheapest to collect while the processor has it cached."""
    for count, log in enumerate(logs, 1):
        if not count % _LOGS_PER_COLLECTION:
            gc.collect(0)
        yield log
