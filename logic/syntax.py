"""The tree that the parser makes: what the user wrote, and where, before any name is looked up."""

from __future__ import annotations

import re
from typing import Any

from .errors import InputError, Source, Span
from .nodes import MAX_DEPTH

_STRING_OR_BLANK = re.compile(r'("(?:[^"\\\n]|\\.)*")|(?:\s|#[^\n]*)+')


class Syntax:
    """`kind` is an operator's standard symbol, or the name of a rule of `grammar.lark`."""

    __slots__ = ("args", "data", "depth", "end", "kind", "parenthesised", "source", "start")

    def __init__(
        self, kind: str, args: list[Syntax], data: Any, source: Source, start: int, end: int
    ) -> None:
        self.kind = kind
        self.args = args
        self.data = data
        self.source = source
        self.start = start
        self.end = end
        self.parenthesised = False
        self.depth: int = 1 + max([arg.depth for arg in args], default=0)
        if self.depth > MAX_DEPTH:
            raise self.error(f"this is nested more than {MAX_DEPTH} levels deep")

    @property
    def span(self) -> Span:
        return self.source.span(self.start, self.end)

    @property
    def text(self) -> str:
        """As written, on one line and without comments."""
        return _STRING_OR_BLANK.sub(lambda found: found[1] or " ", self.source.text[self.start : self.end])

    def error(self, message: str) -> InputError:
        return InputError(message, self.span)
