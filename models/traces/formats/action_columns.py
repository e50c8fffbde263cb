"""JSON Lines as columns of numbers, with no object for each record.

Every line must be laid out as the first is, and be a `do` at a whole time, whose agent, action and arguments
are words or whole numbers. The text is read eight bytes at a time, in all lines at once.
"""

from __future__ import annotations

import re
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from ....logic.terms.printer import CONSTANTS
from ....logic.terms.values import Pattern
from ..grouping import Column, Mask, hashed, leaders

MAX_ARGUMENTS = 16
MAX_WORD = 64
MAX_DIGITS = 16
LEAST_NUMBER = -(10**17)
"""A number is its own code. The code of any other value is below this."""

_NAME = -(1 << 63)
_ABSENT = _NAME
_ONES = 0x0101010101010101
_LETTERS = 0x40 * _ONES
"""Letters and the underscore have this bit, and digits do not."""
_POWERS = 10 ** np.arange(9)
_MEMBER = rb'(?:"t": ?(?P<t>\d+)|"agent": ?"(?P<agent>\w+)"|"op": ?"(?P<op>do)"|"what": ?"(?P<what>[^"]+)")'
_LAYOUT = re.compile(rb"\{(?:%s(?:, ?(?=\")|(?=\}))){4}\}\r?\n" % _MEMBER)


class NotPlain(Exception):
    """Some line is not of the form that columns can hold, or a value has no code."""


class _Spellings(NamedTuple):
    """A word or a number from each of some lines."""

    parts: list[Column]
    """Eight bytes each, with zeros after its end."""
    sizes: list[Column]
    """How many bytes each part has."""


class ActionColumns:
    """The records of some whole lines. Values that are equal have the same code, and no others do."""

    def __init__(self, text: bytes) -> None:
        self.text = text
        self._bytes = np.frombuffer(text + bytes(MAX_WORD + 64), np.uint8)
        self._long: list[tuple[Column, Column, list[Column]]] = []
        """The words of over eight bytes: where their codes go, and their parts."""
        self.starts: Column = np.append(0, np.flatnonzero(self._bytes == ord("\n")) + 1)
        """Of each line, and the end of the last."""
        self.size = len(self.starts) - 1
        self._unseen: dict[str, int] = {}
        """Codes for the long words that are asked for, and that no line has."""
        self.arguments: list[Column] = []
        self.arities: Column = np.zeros(self.size, np.int64)
        self._read_lines()
        self._code_long_words()

    def _read_lines(self) -> None:
        layout = _LAYOUT.match(self.text)
        if not layout or None in layout.groups():
            raise NotPlain
        at, read = self.starts[:-1].copy(), 0
        for key in sorted(("t", "agent", "what"), key=layout.start):
            self._expect(at, self.text[read : layout.start(key)])
            read = layout.end(key)
            if key == "t":
                self.times = self._values(at)
            elif key == "agent":
                self._agents_start = at.copy()
                self.agents = self._values(at)
                self._agents_end = at.copy()
            else:
                self.functors = self._values(at)
                self._read_arguments(at)
        self._expect(at, self.text[read : layout.end()])
        is_in_order = self.times[0] >= 0 and (self.times[1:] >= self.times[:-1]).all()
        # As an agent, `true` is a name, and so it would need two codes.
        is_ambiguous = any((self.agents == _code(word)).any() for word in CONSTANTS)
        if not is_in_order or is_ambiguous or self.functors.max() >= 0:
            raise NotPlain

    def _read_arguments(self, ends: Column) -> None:
        lines = np.flatnonzero(self._bytes.take(ends) == ord("("))
        at = ends.take(lines) + 1
        while len(lines):
            if len(self.arguments) == MAX_ARGUMENTS:
                raise NotPlain
            column = np.full(self.size, _ABSENT)
            column[lines] = self._values(at, column, lines)
            for word, value in CONSTANTS.items():
                if (is_spelt := column == _code(word)).any():
                    column[is_spelt] = self.code_of(value)
            self.arguments.append(column)
            self.arities[lines], ends[lines] = len(self.arguments), at + 1
            marks = self._bytes.take(at)
            more = np.flatnonzero(marks == ord(","))
            if len(more) + np.count_nonzero(marks == ord(")")) < len(lines):
                raise NotPlain
            lines, at = lines.take(more), at.take(more) + 1
            at += self._bytes.take(at) == ord(" ")

    def _expect(self, at: Column, literal: bytes) -> None:
        """Like `_words`, it moves each place past what it has read."""
        if self._pieces(len(literal))[at].tobytes() != literal * len(at):
            raise NotPlain
        at += len(literal)

    def _pieces(self, size: int) -> NDArray[np.void]:
        """One for each place in the text. They overlap, and are not copied."""
        return np.ndarray(len(self._bytes) - size + 1, f"V{size}", self._bytes, strides=1)

    def _words(self, at: Column) -> _Spellings:
        words, going = _Spellings([], []), np.int64(-1)
        while len(words.parts) * 8 <= MAX_WORD:
            part = self._pieces(8)[at].view("<i8")
            each = part.view(np.uint8)
            ends = (((each | 32) - ord("a") > 25) & (each - ord("0") > 9) & (each != ord("_"))).view("<i8")
            mask = (ends - 1) & ~ends & going
            words.parts.append(part & mask)
            words.sizes.append(np.bitwise_count(mask & _ONES).astype(np.int64))
            at += words.sizes[-1]
            if not (going := mask >> 63).any():
                return words
        raise NotPlain

    def _values(self, at: Column, column: Column | None = None, lines: Column | None = None) -> Column:
        """The codes of long words come later, at these `lines` of the `column`, or else in the result."""
        words = self._words(at)
        first = words.parts[0]
        if not first.all():
            raise NotPlain
        is_number = first & 0x40 == 0
        codes = first | _NAME
        if is_number.all():
            return _numbers(words)
        if len(some := np.flatnonzero(is_number)):
            codes[some] = _numbers(_Spellings(*[[each.take(some) for each in field] for field in words]))
        if words.parts[1:] and len(some := np.flatnonzero(~is_number & (words.parts[1] != 0))):
            column, rows = (codes, some) if column is None or lines is None else (column, lines.take(some))
            self._long.append((column, rows, [part.take(some) for part in words.parts]))
        return codes

    def _code_long_words(self) -> None:
        """They are numbered. The lowest byte is left at 0, which that of no short word is."""
        self._long_parts: list[Column] = [
            np.concatenate([parts[n] if n < len(parts) else 0 * rows for _, rows, parts in self._long])
            for n in range(max([len(parts) for *_, parts in self._long], default=0))
        ]
        numbers = leaders(self._long_parts, sum([len(rows) for _, rows, _ in self._long])) + 1
        self._long_codes = rest = numbers << 8 | _NAME
        for column, rows, _ in self._long:
            column[rows], rest = rest[: len(rows)], rest[len(rows) :]

    def code_of(self, value: Pattern) -> int:
        if isinstance(value, int) and abs(value) < 10**MAX_DIGITS:
            return value
        if isinstance(value, str) and value not in CONSTANTS:
            return self.code_of_word(value)
        return _code(next((word for word, constant in CONSTANTS.items() if constant is value), ""))

    def code_of_word(self, word: str) -> int:
        if len(word) <= 8:
            return _code(word)
        parts = [_code(word[at : at + 8], is_start=not at) ^ _NAME for at in range(0, len(word), 8)]
        if len(parts) <= len(self._long_parts):
            parts += [0] * (len(self._long_parts) - len(parts))
            is_same = np.logical_and.reduce([a == b for a, b in zip(self._long_parts, parts, strict=True)])
            if is_same.any():
                return int(self._long_codes[is_same.argmax()])
        return self._unseen.setdefault(word, (len(self._long_codes) + len(self._unseen) + 1) << 8 | _NAME)

    def fingerprints(self, columns: Sequence[Column]) -> Column:
        """A hash of each row of codes, which is the same for the same values in any other text."""
        if self._long_parts:
            # From the end, so that the zeros after a word leave its hash at zero.
            words = hashed(self._long_parts[::-1], len(self._long_codes))
            places = [((codes ^ _NAME) >> 8) - 1 for codes in columns]
            columns = [
                np.where(is_lasting(codes), codes, words.take(at, mode="clip"))
                for codes, at in zip(columns, places, strict=True)
            ]
        return hashed(columns, len(columns[0]))

    def agent_names(self, lines: Column) -> list[str]:
        return [name.decode() for name in self._cut(self._agents_start[lines], self._agents_end[lines])]

    def text_of(self, lines: Column) -> bytes:
        """They are given in order. Those that follow one another are cut out as one."""
        firsts, lasts = lines[np.diff(lines, prepend=-2) > 1], lines[np.diff(lines, append=self.size + 1) > 1]
        return b"".join(self._cut(self.starts[firsts], self.starts[lasts + 1]))

    def _cut(self, starts: Column, ends: Column) -> Sequence[bytes]:
        text = self.text
        return [text[start:end] for start, end in zip(starts.tolist(), ends.tolist(), strict=True)]


def is_lasting(codes: Column) -> Mask:
    """They stand for the same values in any other text, as those of long words do not."""
    mask: Mask = (codes >= 0) | (codes & 0xFF != 0)
    return mask


def _code(word: str, *, is_start: bool = True) -> int:
    if not (word.isascii() and (word if is_start else f"_{word}").isidentifier()):
        raise NotPlain
    return int.from_bytes(word.encode(), "little") | _NAME


def _numbers(words: _Spellings) -> Column:
    """Those that begin with a digit must be whole numbers in standard spelling."""
    first, *others = words.parts
    has_leading_zero = ((first & 0xFF == ord("0")) & (first > 0xFF)).any()
    is_too_long = any(part.any() for part in words.parts[MAX_DIGITS // 8 :])
    if has_leading_zero or is_too_long or any((part & _LETTERS).any() for part in (first, *others)):
        raise NotPlain
    total = None
    for part, size in zip(*words, strict=True):
        # Neighbouring digits are joined into pairs, then fours, then all eight.
        digits = (part << (64 - 8 * size)) & 0x0F * _ONES
        digits = (digits * (10 << 8 | 1) >> 8) & 0x00FF00FF00FF00FF
        digits = (digits * (100 << 16 | 1) >> 16) & 0x0000FFFF0000FFFF
        digits = digits * (10_000 << 32 | 1) >> 32
        total = digits if total is None else total * _POWERS.take(size) + digits
    assert total is not None
    return total
