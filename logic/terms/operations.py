"""What a spec can do with values: fields, sizes, membership, comparison, arithmetic and patterns in text."""

from __future__ import annotations

import functools
import operator
from collections.abc import Callable, Collection
from decimal import Decimal
from typing import Any

from ..errors import IntentlyError, ParseError, shortened
from .printer import show_value
from .values import Number, Object, Term, Value, number

_LONGEST_QUOTED = 60


class Mismatch(IntentlyError):
    """An operation met a value that it has no meaning for, as when a number is compared with a text."""

    def __init__(self, sign: str, left: Value, right: Value) -> None:
        super().__init__(f"{_described(left)} {sign} {_described(right)} has no meaning")
        self.values: tuple[Value, ...] = left, right


def _described(value: Value) -> str:
    shown = shortened(show_value(value), _LONGEST_QUOTED)
    kinds = {str: "the text ", int: "the number ", Decimal: "the number ", tuple: "the list "}
    return kinds.get(type(value), "") + shown


def field(owner: Value, key: Value) -> Value:
    """An object's field, or a list's element. A term's arguments count as both. What is missing is `null`."""
    if isinstance(owner, Object):
        return owner.get(key if isinstance(key, str) else show_value(key))
    if isinstance(owner, Term):
        owner = Object(owner.keyed) if isinstance(key, str) else owner.args  # type: ignore[arg-type,assignment]
        return field(owner, key)
    return owner[key] if isinstance(owner, tuple) and isinstance(key, int) and 0 <= key < len(owner) else None


def elements(value: Value) -> Collection[Value]:
    """A list's, or an object's keys. Anything else has none."""
    return value if isinstance(value, tuple | Object) else ()


def _ordering(sign: str, compare: Callable[[Any, Any], bool]) -> Callable[[Value, Value], bool]:
    def ordered(left: Value, right: Value) -> bool:
        if left is None or right is None:
            return False
        if isinstance(left, Number) and isinstance(right, Number):
            return compare(left, right)
        if isinstance(left, str) and isinstance(right, str):
            return compare(left, right)
        raise Mismatch(sign, left, right)

    return ordered


def _arithmetic(sign: str, work: Callable[[Any, Any], Number | None]) -> Callable[[Value, Value], Value]:
    def result(left: Value, right: Value) -> Value:
        if left is None or right is None:
            return None
        if not (isinstance(left, Number) and isinstance(right, Number)):
            raise Mismatch(sign, left, right)
        exact = work(left, right)
        return number(exact) if isinstance(exact, Decimal) else exact

    return result


def _quotient(left: Number, right: Number) -> int | None:
    """It rounds down, which `Decimal` does not."""
    (a, b), (c, d) = left.as_integer_ratio(), right.as_integer_ratio()
    return (a * d) // (b * c) if right else None


def _remainder(left: Number, right: Number) -> Number | None:
    return None if (times := _quotient(left, right)) is None else left - times * right


ORDERINGS: dict[str, Callable[[Any, Any], Any]] = {
    "<": operator.lt,
    "<=": operator.le,
    ">": operator.gt,
    ">=": operator.ge,
}
COMPARISONS: dict[str, Callable[[Value, Value], bool]] = {
    "==": operator.eq,
    "!=": operator.ne,
    **{sign: _ordering(sign, compare) for sign, compare in ORDERINGS.items()},
}
_OPERATORS = {"+": operator.add, "-": operator.sub, "*": operator.mul, "/": _quotient, "%": _remainder}
ARITHMETIC = {sign: _arithmetic(sign, work) for sign, work in _OPERATORS.items()}


def summand(value: Value) -> Number:
    """In a sum, a missing value adds nothing."""
    if not isinstance(value, Number | None):
        raise Mismatch("+", 0, value)
    return value or 0


@functools.lru_cache(maxsize=256)
def searcher(regex: str) -> Callable[[Value], bool]:
    """Whether a value is a text in which the pattern is found. RE2 takes linear time on any pattern."""
    import re2

    options = re2.Options()
    options.log_errors = False
    try:
        search = re2.compile(regex.encode(), options).search
    except re2.error as error:
        cause = error.args[0].decode(errors="replace") if isinstance(error.args[0], bytes) else error
        hint = "; look-arounds and back-references are not supported, as they can take exponential time"
        is_backtracking = any(mark in regex for mark in ("(?=", "(?!", "(?<=", "(?<!", "\\1", "(?P="))
        raise ParseError(f"cannot read this regular expression: {cause}{hint * is_backtracking}") from None
    # Given a `str`, the library would work out where in it each group stands.
    return lambda value: isinstance(value, str) and search(value.encode()) is not None
