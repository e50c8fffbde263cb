"""Errors that say where the input is wrong, and what was probably meant."""

from collections.abc import Iterable
from pathlib import Path
from typing import NamedTuple

MAX_SOURCE_BYTES = 256 * 2**20
_EXCERPT_WIDTH = 100


class Span(NamedTuple):
    """A place in a file. Lines and columns count from 1; 0 means that it is not known."""

    file: str
    line: int = 0
    column: int = 0
    width: int = 0
    line_text: str = ""

    def __str__(self) -> str:
        return ":".join([self.file, *(str(n) for n in (self.line, self.column) if n)])

    def excerpt(self) -> str:
        """The line, with carets under the place."""
        if not self.line_text.strip() or not self.column:
            return ""
        skipped = max(0, self.column - _EXCERPT_WIDTH * 2 // 3)
        shown = self.line_text[skipped : skipped + _EXCERPT_WIDTH].replace("\t", " ")
        indent = self.column - 1 - skipped
        return f"  {shown}\n  {' ' * indent}{'^' * max(1, min(self.width, len(shown) - indent))}"


class Source(NamedTuple):
    """A text and the name that errors give it."""

    file: str
    text: str
    first_line: int = 1

    @classmethod
    def read(cls, path: str | Path) -> "Source":
        try:
            if Path(path).stat().st_size > MAX_SOURCE_BYTES:
                raise InputError(f"the file is larger than {MAX_SOURCE_BYTES >> 20} MB", Span(str(path)))
            return cls(str(path), Path(path).read_text(encoding="utf-8-sig"))
        except OSError as error:
            raise InputError(f"cannot read the file: {error.strerror}", Span(str(path))) from None
        except UnicodeDecodeError as error:
            line = error.object.count(b"\n", 0, error.start) + 1
            raise InputError("the file is not UTF-8; save it as UTF-8", Span(str(path), line)) from None

    def span(self, start: int, end: int) -> Span:
        line_start = self.text.rfind("\n", 0, start) + 1
        line_end = self.text.find("\n", start)
        line_text = self.text[line_start : None if line_end < 0 else line_end]
        line = self.text.count("\n", 0, start) + self.first_line
        return Span(self.file, line, start - line_start + 1, end - start, line_text)


class IntentlyError(Exception):
    """The root of every error that intently raises on purpose."""


class InputError(IntentlyError):
    """A formula, model, spec or trace is wrong. The command line exits with status 2."""

    def __init__(self, message: str, span: Span | None = None, detail: str = "") -> None:
        super().__init__(message, span, detail)
        self.detail = detail
        self.message = message
        self.span = span

    def __str__(self) -> str:
        lines = [f"{self.span}: {self.message}", self.span.excerpt()] if self.span else [self.message]
        return "\n".join(filter(None, [*lines, self.detail]))


def did_you_mean(name: str, known: Iterable[str]) -> str:
    """A clause to append to a message, or nothing if no known name is near."""
    import difflib

    by_folded = {candidate.casefold(): candidate for candidate in known if candidate != name}
    nearest = difflib.get_close_matches(name.casefold(), by_folded, n=1)
    return f"; did you mean {by_folded[nearest[0]]}?" if nearest else ""
