"""A conversation that is still being written, with a message on each line."""

from __future__ import annotations

import codecs
from collections.abc import Iterable, Iterator

from .....logic.errors import FormatError, InputError, LimitError, Span
from .....logic.limits import MAX_OTHER_MEGABYTES
from ...records import Batch, batched
from ...trace import Trace
from .conversation import Conversation, authors_of, renamed_agents, state_limits, teams_in
from .events import ChatMessage, Reply
from .files import CutOff, conversations_in, decode_json
from .forms.holders import is_conversation
from .forms.reading import MessageReader, is_message
from .forms.transcripts import is_transcript_line
from .spans.exports import are_spans
from .translation import Translation


class GrowingConversation:
    """It gives the records of each message as that comes, and at last the whole conversation.

    A reader of the whole knows from the start who will speak and whether errors are marked. This one
    learns it on the way, and tells `trace` what the records so far cannot show.
    """

    def __init__(self, file: str, trace: Trace) -> None:
        self._file, self._name, self._trace = file, f"{file}#0", trace
        self._items: list[object] = []
        self._messages: list[ChatMessage] = []
        self._authors: dict[str, str] = {}
        self._named: set[str] = set()
        self._reader: MessageReader | None = None
        self._translation: Translation | None = None
        state_limits(trace, marks_errors=True, has_todos=True)

    def batches(self, chunks: Iterable[bytes]) -> Iterator[Batch]:
        """A message's steps are complete once its batches have come."""
        rest, size = b"", 0
        for chunk in chunks:
            if (size := size + len(chunk)) > MAX_OTHER_MEGABYTES << 20:
                raise LimitError(f"the conversation has more than {MAX_OTHER_MEGABYTES} MB", Span(self._file))
            *lines, rest = (rest + chunk).split(b"\n")
            yield from self._translated([each for line in lines for each in self._read(line, is_last=False)])
        yield from self._translated(self._read(rest, is_last=True))

    def whole(self, *, has_ended: bool) -> Conversation:
        conversation = conversations_in(self._items, self._file)[0]
        conversation.ended &= has_ended
        return conversation

    def _read(self, line: bytes, *, is_last: bool) -> list[ChatMessage]:
        if not line.strip():
            return []
        where = Span(self._file, number := len(self._items) + 1)
        text = line.removeprefix(codecs.BOM_UTF8).decode(errors="replace")
        self._items.append(item := decode_json(text, self._file, number))
        if is_last and isinstance(item, CutOff):
            return []
        if isinstance(item, InputError):
            raise item
        if are_spans(item) or (is_conversation(item) and not is_message(item)):
            raise FormatError("watch takes a message on each line; for this, use `intently check`", where)
        is_transcript = is_transcript_line(item) or not is_message(item)
        self._reader = self._reader or MessageReader(self._name, is_transcript=is_transcript)
        return self._reader.read(item, number)

    def _translated(self, messages: list[ChatMessage]) -> Iterator[Batch]:
        for message in self._reader.in_order(messages) if self._reader else ():
            self._translation = self._translation or Translation(
                self._name, named=self._named, marks_errors=False, start=message.time
            )
            self._learn_from(message, self._translation)
            yield from batched(self._translation.add([message]))

    def _learn_from(self, message: ChatMessage, translation: Translation) -> None:
        self._messages.append(message)
        if any(isinstance(event, Reply) and event.is_error is not None for event in message.events):
            translation.marks_errors = True
        elif not translation.marks_errors and any(isinstance(event, Reply) for event in message.events):
            state_limits(self._trace, marks_errors=False, has_todos=True)
        if not authors_of([message]).items() <= self._authors.items():
            self._authors = authors_of(self._messages)
            self._named |= teams_in(self._authors)
            # An agent that has acted under its role's name cannot be followed under its own.
            self._trace.renamed |= renamed_agents(self._messages, self._authors, self._named)
