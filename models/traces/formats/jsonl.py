"""Traces in intently's own form: one JSON object a line."""

import codecs
import contextlib
import re
from collections.abc import Iterable, Iterator
from itertools import accumulate
from typing import Annotated, Literal

import msgspec

from ....logic.errors import FormatError, LimitError, ParseError, Span
from ..log_file import LogFile
from ..records import Batch, Record, read_record
from ..remarks import Warn, cut_off
from ..trace import Trace

MAX_LINE_BYTES = 16 << 20
MAX_NESTING = 1000
TOO_LONG = f"this line is longer than {MAX_LINE_BYTES >> 20} MB"
TOO_DEEP = f"this line nests more than {MAX_NESTING:,} deep"

_STRING = r'"(?:[^"\\]|\\.)*+"?'
_NOT_MARKS = bytes({*range(256)} - {*b'"[]{}'})
_DEPTH_CHANGES = bytes.maketrans(b"[{]}", b"\1\1\xff\xff")
_NOT_FINITE = re.compile(rf"({_STRING})|NaN|-?Infinity")
_ODD_KEY = re.compile(
    rb'"(?!(?:t|op|agent|what|for|to|intently)")\s*(?i:t|op|agent|what|for|to|intently)\s*"\s*:'
)
_STRIDE = 2 * MAX_NESTING


class _ActionRecord(Record, gc=False, kw_only=True):
    """The only kind of record in many large logs. The decoder checks it faster than Python could."""

    t: int
    op: Literal["do"]
    agent: str
    what: Annotated[str, msgspec.Meta(min_length=1)]


class _Annotated(Record, gc=False, forbid_unknown_fields=False):
    """A record with keys of its author's own."""


_annotated_decoder = msgspec.json.Decoder(_Annotated)
_decoder, _action_decoder = msgspec.json.Decoder(Record), msgspec.json.Decoder(_ActionRecord)
_UNREADABLE = (msgspec.DecodeError, UnicodeDecodeError, RecursionError)


class JsonLines:
    """The reader of one file."""

    def __init__(self, file: LogFile) -> None:
        self.file = file

    def __call__(self, warn: Warn) -> Iterator[Batch]:
        return self.decode(warn, self.file.chunks(warn), 1)

    def decode(self, warn: Warn, chunks: Iterable[bytes], line: int) -> Iterator[Batch]:
        """Of the part that begins with this line."""
        return decode_jsonl(chunks, self.file.name, warn, line)


def read_trace(file: LogFile) -> Trace:
    return Trace(file.name, JsonLines(file))


def decode_jsonl(chunks: Iterable[bytes], file: str, warn: Warn, line: int = 1) -> Iterator[Batch]:
    """A batch for each chunk that completes a line. Chunks may end anywhere."""
    rest = b""
    for chunk in chunks:
        data = rest + chunk
        if line == 1:
            data = data.removeprefix(codecs.BOM_UTF8)
            if data.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)):
                raise FormatError("the file is UTF-16; save it as UTF-8", Span(file, 1))
        if b"\n" not in data:
            data = data[:-1].replace(b"\r", b"\n") + data[-1:]
        end = data.rfind(b"\n") + 1
        whole, rest = data[:end], data[end:]
        if whole:
            count = whole.count(b"\n")
            yield _batch(whole, file, range(line, line + count))
            line += count
        if len(rest) > MAX_LINE_BYTES:
            raise LimitError(TOO_LONG, Span(file, line))
    _refuse_deep_lines(rest, file, line)
    if _is_cut_off(rest):
        warn(cut_off(Span(file, line)))
    elif rest.strip(b"\0\x1a"):
        yield _batch(rest, file, range(line, line + 1))


def with_nulls(text: str) -> str:
    """Python's `json` writes NaN and Infinity, which JSON does not have."""
    return _NOT_FINITE.sub(lambda found: found[1] or "null", text) if "NaN" in text or "Inf" in text else text


def is_too_deep(text: str) -> bool:
    """The decoder recurses in C, and would overflow the stack before it met Python's limit."""
    if text.count("[") + text.count("{") <= MAX_NESTING:
        return False
    unescaped = text.encode(errors="replace").replace(b"\\\\", b"").replace(b'\\"', b"")
    outside_strings = b"".join(unescaped.translate(_DEPTH_CHANGES, _NOT_MARKS).split(b'"')[::2])
    return max(accumulate(memoryview(outside_strings).cast("b")), default=0) > MAX_NESTING


def _refuse_deep_lines(text: bytes, file: str, first: int) -> None:
    """Only a long line can be deep enough to do harm, and a few probes show that there is none."""
    if any(text.find(b"\n", at, at + _STRIDE) < 0 for at in range(0, len(text) - _STRIDE, _STRIDE)):
        for line, part in enumerate(text.split(b"\n"), first):
            if len(part) > MAX_NESTING and is_too_deep(part.decode(errors="replace")):
                raise LimitError(TOO_DEEP, Span(file, line))


def _batch(text: bytes, file: str, lines: range) -> Batch:
    _refuse_deep_lines(text, file, lines[0])
    # The first decoder gives up at the first record of another kind, so trying it costs little.
    is_simple = text.isascii() and b"\\" not in text
    for decoder in (_action_decoder, _decoder, _annotated_decoder)[not is_simple :]:
        # It would pass over `For` as someone else's key.
        if decoder is _annotated_decoder and _ODD_KEY.search(text):
            break
        with contextlib.suppress(*_UNREADABLE):
            records: list[Record] = decoder.decode_lines(text)  # type: ignore[assignment]
            if len(records) == len(lines):
                return Batch(records, file, lines, is_plain_actions=decoder is _action_decoder)
    filled = [(line, part) for line, part in zip(lines, text.split(b"\n"), strict=False) if part.strip()]
    return Batch([_record(part, file, line) for line, part in filled], file, [line for line, _ in filled])


def _record(text: bytes, file: str, line: int) -> Record:
    try:
        return _decoder.decode(text)
    except _UNREADABLE:
        where = Span(file, line)
    if text.lstrip().startswith(b"[") or text.strip() == b"{":
        raise FormatError(
            "a trace has one JSON object on each line; `jq -c '.[]'` can rewrite this file", where
        )
    try:
        return read_record(
            msgspec.json.decode(with_nulls(text.removeprefix(codecs.BOM_UTF8).decode())), where
        )
    except UnicodeDecodeError:
        raise FormatError("the file is not UTF-8; save it as UTF-8", where) from None
    except (msgspec.DecodeError, RecursionError) as error:
        found = re.fullmatch(r"(?:JSON is malformed: )?(.*?)(?: \(byte (\d+)\))?", str(error), re.DOTALL)
        assert found is not None
        column = len(text[: int(found[2] or len(text))].decode(errors="replace")) + 1
        where = Span(file, line, column, 1, text.decode().rstrip())
        raise ParseError(f"this line is not a JSON object: {found[1]}", where) from None


def _is_cut_off(text: bytes) -> bool:
    try:
        msgspec.json.decode(text.rstrip(b"\0"), type=msgspec.Raw)
    except _UNREADABLE as error:
        return text.lstrip().startswith(b"{") and "truncated" in str(error)
    return False
