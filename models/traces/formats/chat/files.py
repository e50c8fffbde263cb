"""The conversations in a file: messages or spans, as JSON or JSON Lines."""

from __future__ import annotations

import codecs
import dataclasses
import io
import itertools
import json
import re
from collections import ChainMap
from collections.abc import Iterable, Iterator, Mapping
from datetime import datetime
from operator import eq
from pathlib import Path

from .....logic.errors import (
    FormatError,
    InputError,
    LimitError,
    ParseError,
    Span,
    UnknownNameError,
    error_class,
)
from .....logic.limits import MAX_OTHER_MEGABYTES
from .....logic.notes import Note
from ...log_file import LogFile, split_selection
from ...remarks import Warn, cut_off, remark_at
from ..embedded import decoded
from ..jsonl import MAX_NESTING, is_too_deep
from .conversation import Conversation, keep_names
from .events import Json
from .forms.holders import (
    begins_conversations,
    conversations_of,
    is_conversation,
    is_only_message,
    messages_in,
)
from .forms.reading import MessageReader
from .forms.transcripts import is_transcript_line
from .forms.usual import usual_messages
from .spans.exports import are_spans, spans_in
from .spans.timeline import conversations_of_spans

_EXAMPLE = '[{"role": "user", "content": "Hello"}]'
_SIGN_OF_MESSAGES = re.compile(r"'(?:role|assistant|\w*tool_?(?:call|use)s?)'", re.IGNORECASE)
"""A file that has one may be a conversation in a form that is not known, so it is never passed over."""
_CONTINUED = Note(
    "continued",
    "the next conversation begins with all of this one, as in a log of requests; check only the last",
    is_warning=True,
)


class NoConversation(FormatError):
    """The file is sound JSON of another kind, such as the index that a program keeps beside its sessions."""


class _BareMessage(Exception):
    """A line is one message, so the lines are not a conversation each, as the first suggested."""


def read_conversations(path: str | Path, file: LogFile | None = None) -> list[Conversation]:
    """All those of a file, or the one that `FILE#12` picks. `-` is standard input."""
    name, chosen = split_selection(path)
    file = file or LogFile(name)
    try:
        conversations = _read(file, may_be_by_line=True)
    except _BareMessage:
        conversations = _read(file, may_be_by_line=False)
    if chosen is None:
        return conversations
    if chosen >= len(conversations):
        known = f"#0 to #{len(conversations) - 1}" if conversations[1:] else "only #0"
        raise UnknownNameError(f"there is no conversation #{chosen}; the file has {known}", Span(file.name))
    return [conversations[chosen]]


def _read(file: LogFile, *, may_be_by_line: bool) -> list[Conversation]:
    """With a conversation on each line, each is made as it comes, so the file's JSON is never held whole."""
    warnings = list[Note]()
    document = _decoded(_lines(file, warnings.append), file.name)
    if not isinstance(document, Iterator):
        conversations = conversations_in(document, file.name)
    elif begins_conversations(first := next(document)) and may_be_by_line and not are_spans([first]):
        items = map(_unless_bare_message, itertools.chain([first], document))
        conversations = _agreeing(_of_items(items, {}, file.name))
    else:
        conversations = conversations_in([first, *document], file.name)
    conversations[-1].warnings += warnings
    return conversations


def _unless_bare_message(item: object) -> object:
    if is_only_message(item):
        raise _BareMessage
    return item


def _lines(file: LogFile, warn: Warn) -> Iterator[str]:
    """Without their ends. JSON Lines are decoded as they come, so their text is never held whole."""
    decoder = io.IncrementalNewlineDecoder(codecs.getincrementaldecoder("utf-8-sig")(), translate=True)
    size, begun = 0, list[str]()
    try:
        for chunk in itertools.chain(file.chunks(warn), [b""]):
            if (size := size + len(chunk)) > MAX_OTHER_MEGABYTES << 20:
                message = f"the file has more than {MAX_OTHER_MEGABYTES} MB of conversations; split it"
                raise LimitError(message, Span(file.name))
            *ended, rest = decoder.decode(chunk, final=not chunk).split("\n")
            if ended:
                ended[0], begun = "".join([*begun, ended[0]]), []
                yield from ended
            begun.append(rest)
    except UnicodeDecodeError:
        raise FormatError("the file is not UTF-8; save it as UTF-8", Span(file.name)) from None
    yield "".join(begun)


class CutOff(ParseError):
    """JSON that stops short, as in a file that was still being written."""


def _decoded(lines: Iterator[str], file: str) -> object:
    """JSON Lines give an iterator, which has an `InputError` for each line that is no JSON."""
    opening, filled = list[str](), list[str]()
    while len(filled) < 2 and (line := next(lines, None)) is not None:
        opening.append(line)
        filled += [line] * bool(line.strip())
    if not filled:
        raise NoConversation("the file is empty", Span(file))
    lines = itertools.chain(opening, lines)
    # A single document on several lines has a first line that is no JSON by itself.
    if filled[1:] and not isinstance(decode_json(filled[0].lstrip(), file, 1), InputError):
        return (decode_json(line, file, number) for number, line in enumerate(lines, 1) if line.strip())
    if isinstance(document := decode_json("\n".join(lines), file, 1), InputError):
        raise document
    return document


def decode_json(text: str, file: str, first_line: int) -> object:
    if is_too_deep(text):
        return LimitError(f"this JSON nests more than {MAX_NESTING:,} deep", Span(file, first_line))
    try:
        return decoded(text)
    except json.JSONDecodeError as error:
        line = text[error.pos - error.colno + 1 :].partition("\n")[0]
        where = Span(file, first_line + error.lineno - 1, error.colno, 1, line)
        if error.pos >= len(text.rstrip()) or error.msg.startswith("Unterminated"):
            return CutOff("this JSON is cut off", where)
        return ParseError(f"this is neither JSON nor JSON Lines: {error.msg.removesuffix(' at')}", where)
    except ValueError:
        return LimitError("this JSON has a number with too many digits", Span(file, first_line))


def conversations_in(document: object, file: str) -> list[Conversation]:
    """There is at least one."""
    if are_spans(document):
        return _agreeing(conversations_of_spans(spans_in(document, file), file))
    return _agreeing(_of_messages(document, file))


def _agreeing(conversations: list[Conversation]) -> list[Conversation]:
    """Those of one file, on the marks of errors and on their agents' names."""
    # Some logs mark only the results that are errors, so one mark speaks for the whole file.
    marks_errors = any(each.outline.has_error_mark for each in conversations)
    for conversation in conversations:
        conversation.marks_errors = marks_errors
    keep_names(conversations)
    return conversations


def _of_messages(document: object, file: str) -> list[Conversation]:
    try:
        items = conversations_of(document)
    except InputError as error:
        raise type(error)(error.message, Span(file)) from None
    if not any(map(is_conversation, items)):
        message = f"there is no conversation here, which is a list of messages such as {_EXAMPLE}"
        kind = FormatError if _SIGN_OF_MESSAGES.search(str(document)) else NoConversation
        raise next((each for each in items if isinstance(each, InputError)), kind(message, Span(file)))
    return _of_items(items, document if isinstance(document, dict) else {}, file)


def _of_items(items: Iterable[object], shared: Json, file: str) -> list[Conversation]:
    conversations = []
    for index, item in enumerate(items):
        conversations.append(conversation := Conversation(f"{file}#{index}"))
        try:
            _fill(conversation, item, shared)
        except InputError as error:
            same = NoConversation if isinstance(error, NoConversation) else error_class(error.code)
            conversation.error = same(error.message, error.span or Span(conversation.name))
    for one, following in itertools.pairwise(conversations):
        if 1 < len(one.messages) < len(following.messages) and all(map(eq, one.messages, following.messages)):
            one.warnings.append(_CONTINUED)
    return conversations


def _fill(conversation: Conversation, item: object, shared: Json) -> None:
    if isinstance(item, InputError):
        raise item
    items, unread = (
        messages_in(item) if isinstance(item, dict) else (item if isinstance(item, list) else [], [])
    )
    for path in unread:
        remark = f'the messages under "{path:.80}" were not read'
        conversation.warnings.append(remark_at(Span(conversation.name), "not-read", remark))
    usual = usual_messages(items)
    is_transcript = usual is None and any(map(is_transcript_line, items))
    own = item if isinstance(item, dict) else _session_fields(items) if is_transcript else {}
    # No field is a list, and one of messages would keep them all in memory.
    own = {key: [] if isinstance(value, list) else value for key, value in own.items()}
    conversation.fields = ChainMap(own, shared) if shared else own
    if usual is None:
        _read_each(conversation, items, MessageReader(conversation.name, is_transcript=is_transcript))
    else:
        conversation.messages = usual
    if not conversation.messages:
        kind = NoConversation if is_transcript else FormatError
        raise kind("this conversation has no message with a text or a call")


def _read_each(conversation: Conversation, items: list[object], reader: MessageReader) -> None:
    for number, each in enumerate(items, 1):
        if isinstance(each, CutOff) and number == len(items):
            conversation.warnings.append(cut_off(each.span or Span(conversation.name)))
            conversation.ended = False
        elif isinstance(each, InputError):
            raise each
        else:
            conversation.messages += reader.read(each, number)
    conversation.messages = reader.in_order(conversation.messages)


def _session_fields(lines: Iterable[object]) -> Json:
    """A transcript spreads them over its lines. The first value of each counts."""
    fields: Json = {}
    for line in lines:
        if isinstance(line, dict):
            for part in (line, line.get("payload"), line.get("message")):
                fields = (
                    part | fields if isinstance(part, dict) and not part.keys() <= fields.keys() else fields
                )
    return fields


def as_json(data: object) -> object:
    """The objects of SDKs and frameworks are pydantic's models, or dataclasses."""
    if type(data) is dict:
        return {str(key): value if type(value) is str else as_json(value) for key, value in data.items()}
    if data is None or type(data) is str:
        return data
    if hasattr(data, "model_dump"):
        data = data.model_dump()
    elif dataclasses.is_dataclass(data):
        data = {field.name: getattr(data, field.name, None) for field in dataclasses.fields(data)}
    elif isinstance(data, datetime):
        return data.isoformat()
    if isinstance(data, Mapping):
        return {str(key): as_json(value) for key, value in data.items()}
    return [*map(as_json, data)] if isinstance(data, list | tuple) else data
