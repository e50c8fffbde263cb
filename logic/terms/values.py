"""The values that atoms and events hold, and the variables that stand for them."""

from __future__ import annotations

import math
import threading
import unicodedata
from collections.abc import Iterable, Iterator, Mapping
from decimal import Decimal
from enum import Enum
from typing import NoReturn, TypeAlias
from weakref import WeakValueDictionary


class Truth(Enum):
    """`true` and `false` as values. Python's own would equal 1 and 0."""

    FALSE = "false"
    TRUE = "true"


class Variable:
    """A variable of a quantifier or a pattern. Two of one name are still two, so none is ever captured."""

    __slots__ = ("name",)

    def __init__(self, name: str) -> None:
        self.name = name

    def __repr__(self) -> str:
        return self.name


WILDCARD = Variable("_")
"""It matches any value, and binds nothing."""


class Term:
    """A name with arguments, by position and by key. Get one from `term`: equal terms are the same object."""

    __slots__ = ("__weakref__", "args", "functor", "keyed", "variables")
    functor: str
    args: tuple[Pattern, ...]
    keyed: tuple[tuple[str, Pattern], ...]
    """In the order of their keys."""
    variables: tuple[Variable, ...]
    """Those that occur in it, the wildcard too, each once."""

    def __reduce__(self) -> tuple[object, ...]:
        return term, (self.functor, self.args, self.keyed)

    def __repr__(self) -> str:
        return f"Term({self.functor!r}, {self.args!r}, {self.keyed!r})"


class Object(dict[str, "Value"]):
    """A JSON object as a value. It cannot be changed, so it can be a key."""

    __slots__ = ("_hash",)
    _hash: int

    def __hash__(self) -> int:  # type: ignore[override]
        if not hasattr(self, "_hash"):
            self._hash = hash(frozenset(self.items()))
        return self._hash

    def __setitem__(self, key: str, value: Value) -> NoReturn:
        raise TypeError("values are immutable")

    def __reduce__(self) -> tuple[object, ...]:
        return Object, (dict(self),)


Number: TypeAlias = int | Decimal
"""Fractions are decimal, so that 0.1 + 0.2 is 0.3. A whole number is an `int`."""
Value: TypeAlias = "str | Number | Truth | Term | tuple[Value, ...] | Object | None"
"""A name is a `str`, as any text is; a list is a tuple; `null` is None."""
Pattern: TypeAlias = "Value | Variable | tuple[Pattern, ...]"
"""A value in which variables may stand."""
Assignment: TypeAlias = Mapping[Variable, Value]

_terms: WeakValueDictionary[tuple[object, ...], Term] = WeakValueDictionary()
_creating = threading.Lock()


def term(functor: str, args: Iterable[Pattern] = (), keyed: Iterable[tuple[str, Pattern]] = ()) -> Term | str:
    """With no arguments, it is the plain name."""
    args, keyed = tuple(args), tuple(sorted(dict(keyed).items())) if keyed else ()
    if not (args or keyed):
        return functor
    key = (functor, args, keyed)
    found = _terms.get(key)
    if found is not None:
        return found
    made = Term()
    made.functor, made.args, made.keyed = key
    made.variables = variables_of((*args, *[value for _, value in keyed]) if keyed else args)
    with _creating:
        return _terms.setdefault(key, made)


def variables_of(pattern: Pattern) -> tuple[Variable, ...]:
    """In order of first occurrence."""
    if isinstance(pattern, tuple):
        found = [each for part in pattern if isinstance(part, _OPEN_TYPES) for each in variables_of(part)]
        return tuple(dict.fromkeys(found)) if found else ()
    if isinstance(pattern, Term):
        return pattern.variables
    return (pattern,) if isinstance(pattern, Variable) else ()


_OPEN_TYPES = (tuple, Term, Variable)


def number(exact: float | Decimal) -> Number:
    """A float is the decimal number that it prints as."""
    if isinstance(exact, int):
        return exact
    exact = Decimal(repr(exact)) if isinstance(exact, float) else exact
    return int(exact) if exact == exact.to_integral_value() else exact


def text(written: str) -> str:
    """Letters that look the same are the same, however an editor composed them.

    JSON can spell half a character, which could be neither searched nor printed. It becomes `?`.
    """
    if written.isascii():
        return written
    return unicodedata.normalize("NFC", written.encode(errors="replace").decode())


def from_json(data: object) -> Value:
    """From what a JSON or table reader gives. NaN and the infinities are `null`."""
    # Nearly all data is of these exact types, which are quicker to tell.
    if type(data) is dict:
        return Object(
            {
                k if type(k) is str and k.isascii() else text(str(k)): v
                if (type(v) is str and v.isascii()) or type(v) is int
                else from_json(v)
                for k, v in data.items()
            }
        )
    if type(data) is list:
        return tuple(map(from_json, data))
    if type(data) is float and math.isfinite(data) and not data.is_integer():
        return Decimal(repr(data))
    if isinstance(data, str):
        return text(data)
    if isinstance(data, bool):
        return Truth.TRUE if data else Truth.FALSE
    if isinstance(data, int | float | Decimal):
        return number(data) if isinstance(data, int) or math.isfinite(data) else None
    if isinstance(data, Mapping | list | tuple):
        return from_json(dict(data) if isinstance(data, Mapping) else list(data))
    return None if data is None else str(data)


def subvalues(value: Value) -> Iterator[Value]:
    """The value, and all that stand inside it."""
    stack: list[Pattern] = [value]
    while stack:
        part = stack.pop()
        yield part  # type: ignore[misc]
        if isinstance(part, Term):
            stack += [*part.args, *[inner for _, inner in part.keyed]]
        elif isinstance(part, tuple | Object):
            stack += part.values() if isinstance(part, Object) else part
