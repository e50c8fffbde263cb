"""Frames: the conditions that a model's attitudes must meet."""

from collections.abc import Iterable
from typing import NamedTuple

from .errors import InputError, did_you_mean

CONDITIONS = {
    "bel-d": "Bel is serial",
    "bel-4": "Bel is transitive",
    "bel-5": "Bel is Euclidean",
    "goal-d": "Goal is serial",
    "int-d": "Int is serial",
    "realism": "Goal lies within Bel",
    "int-realism": "Int lies within Goal",
}
_BDI = frozenset({"bel-d", "bel-4", "bel-5", "goal-d", "int-d"})
_NAMED = {"free": frozenset[str](), "bdi": _BDI, "cohen-levesque": _BDI | {"realism", "int-realism"}}


class Frame(NamedTuple):
    name: str
    conditions: frozenset[str]

    @classmethod
    def read(cls, words: Iterable[str]) -> "Frame":
        """The union of named frames and single conditions."""
        names = [word.strip().lower().replace("_", "-") for word in words]
        conditions: set[str] = set()
        for name in names:
            if name not in _NAMED and name not in CONDITIONS:
                hint = did_you_mean(name, [*_NAMED, *CONDITIONS]) or f"; the frames are {', '.join(_NAMED)}"
                raise InputError(f"unknown frame {name}{hint}")
            conditions |= _NAMED.get(name, {name})
        return cls(", ".join(names), frozenset(conditions))


BDI = Frame.read(["bdi"])
COHEN_LEVESQUE = Frame.read(["cohen-levesque"])
