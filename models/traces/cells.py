"""What the cells of a table mean: times, text, and nothing."""

from __future__ import annotations

import contextlib
from collections.abc import Sequence
from datetime import UTC, date, datetime
from typing import Any

import msgspec

from ...logic.errors import InputError, Span, did_you_mean
from .tables import Block

EPOCH_UNITS = {"seconds": 1, "milliseconds": 10**3, "microseconds": 10**6, "nanoseconds": 10**9}

_NOTHING = frozenset(["", "NA", "N/A", "#N/A", "NULL", "null", "None", "NaN", "nan", "\\N"])


def text_of(cell: object) -> str | None:
    """None for each of the ways in which tables say that there is no value."""
    if isinstance(cell, bool):
        return str(cell).lower()
    text = str(int(cell) if isinstance(cell, float) and cell.is_integer() else cell).strip()
    return None if text in _NOTHING else text


def no_such_column(name: str, block: Block, where: Span, remedy: str = "") -> InputError:
    known = [*filter(None, map(str.strip, block.names))]
    hint = did_you_mean(name, known) or f"; the columns are {', '.join(known[:20])[:300] or 'none'}."
    return InputError(f"there is no column {name}{hint} {remedy}".rstrip(" ."), where)


def times_of(cells: Sequence[Any], block: Block, file: str, form: str | None = None) -> Sequence[Any]:
    """As a `Trace` takes them. `form` is a unit since 1970, or a pattern for `strptime`."""
    if form is None:
        with contextlib.suppress(msgspec.ValidationError):
            return msgspec.convert(cells, list[int | float], strict=False)
    times = []
    for cell, line in zip(cells, block.lines, strict=True):
        try:
            times.append(_time(cell, form, block.decimal_comma))
        except (ValueError, OverflowError, OSError):
            cause = (
                "this row has no time" if text_of(cell) is None else f"{cell!r:.80} is not a time in {form}"
            )
            raise InputError(cause, Span(file, line)) from None
    return times


def _time(cell: object, form: str | None, decimal_comma: bool) -> object:
    if isinstance(cell, date):
        return cell if isinstance(cell, datetime) else cell.isoformat()
    text = text_of(cell)
    if text is None:
        raise ValueError
    if form is not None and form not in EPOCH_UNITS:
        return datetime.strptime(text, form)
    if decimal_comma and "." not in text:
        text = text.replace(",", ".")
    return text if form is None else datetime.fromtimestamp(float(text) / EPOCH_UNITS[form], UTC)
