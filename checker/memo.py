"""A cache that costs next to nothing to make, for work that is begun afresh on each of many logs."""

from collections.abc import Callable
from typing import TypeVar

K = TypeVar("K")
V = TypeVar("V")

_MAX_KEPT = 100_000


class Memo(dict[K, V]):
    """A function's latest results."""

    __slots__ = ("_work",)

    def __init__(self, work: Callable[[K], V]) -> None:
        self._work = work

    def __missing__(self, key: K) -> V:
        if len(self) > _MAX_KEPT:
            self.clear()
        self[key] = result = self._work(key)
        return result
