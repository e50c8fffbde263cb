"""Reading a conversation that a program holds and adds to. Each message is read once."""

from __future__ import annotations

from collections.abc import Container, Iterable, Mapping, Sequence
from typing import Any

from msgspec import Struct

from ....logic.errors import UsageError
from ....models.traces.formats.chat.actions import call_action, result_action, said_action
from ....models.traces.formats.chat.events import ChatEvent, ChatMessage, Reply, ToolRequest
from ....models.traces.formats.chat.files import as_json
from ....models.traces.formats.chat.forms.holders import messages_in
from ....models.traces.formats.chat.forms.reading import MessageReader
from ....models.traces.formats.chat.forms.transcripts import is_transcript_line
from ....models.traces.formats.chat.forms.usual import usual_messages
from ....models.traces.formats.chat.pairing import PendingCall, UnansweredCalls
from ....models.traces.formats.chat.translation import UNKNOWN_TOOL
from .steps import TOOL, ChatStep, arguments_of

_NAME = "messages"


class ReadStep(Struct, gc=False):
    """A step, with where it came from."""

    step: ChatStep
    event: ChatEvent
    call: PendingCall | None = None
    """The call that it is, or that it answers. Equal calls are told apart by identity."""


class MessageFollower:
    """The reader of one conversation."""

    def __init__(self, named: Container[str]) -> None:
        """The authors in `named` act under their names, and any others under their roles."""
        self.marks_errors = False
        self._named, self._unanswered = named, UnansweredCalls()
        self._transcript: MessageReader | None = None
        """Only the reader of a transcript has to remember what it has read."""
        self._count = 0
        self._ends: list[list[ChatEvent]] = []
        """Of the first and the last message so far."""

    def news_in(self, conversation: Iterable[Any] | Mapping[str, Any]) -> list[ReadStep]:
        items = _items_of(conversation)
        if len(items) < self._count or self._ends_of(items) != self._ends:
            raise UsageError(
                "these messages do not begin with those that the guard has read; give it the whole"
                " conversation each time, and make a new guard for a new one"
            )
        messages = self._read(items[self._count :])
        self._count = len(items)
        self._ends = self._ends_of(items)
        return [self._step(message, event) for message in messages for event in message.events]

    def _read(self, items: Sequence[Any]) -> list[ChatMessage]:
        if not self._count:
            self._transcript = None
        if not self._transcript and (usual := usual_messages(items, self._count + 1)) is not None:
            return usual
        new = [*map(as_json, items)]
        if not self._count and any(map(is_transcript_line, new)):
            self._transcript = MessageReader(_NAME, is_transcript=True)
        reader = self._transcript or MessageReader(_NAME, is_transcript=False)
        numbered = enumerate(new, self._count + 1)
        return reader.in_order([each for number, item in numbered for each in reader.read(item, number)])

    def _ends_of(self, items: Sequence[Any]) -> list[list[ChatEvent]]:
        """What they say is compared, since programs change a message's other keys."""
        if not self._count:
            return []
        ends = {1: items[0], self._count: items[self._count - 1]}
        if (found := None if self._transcript else usual_messages([*ends.values()])) is None:
            reader = MessageReader(_NAME, is_transcript=bool(self._transcript))
            found = [each for number, item in ends.items() for each in reader.read(as_json(item), number)]
        return [message.events for message in found]

    def _step(self, message: ChatMessage, event: ChatEvent) -> ReadStep:
        if isinstance(event, Reply):
            self.marks_errors |= event.is_error is not None
            call = self._unanswered.take(event)
            tool, is_error = event.tool or UNKNOWN_TOOL, bool(event.is_error)
            action = result_action(tool, call.action if call else None, event.content, is_error)
            return ReadStep(ChatStep(TOOL, action, message.time), event, call)
        agent = message.author if message.author and message.author in self._named else event.role
        if isinstance(event, ToolRequest):
            call = PendingCall(agent, event, call_action(event.tool, event.arguments))
            if not isinstance(event.arguments, str):
                # A program's own objects may stand in them.
                call.action.arguments = arguments_of(event.arguments)
            self._unanswered.add(call, message.number)
            return ReadStep(ChatStep(agent, call.action, message.time), event, call)
        return ReadStep(ChatStep(agent, said_action(event.text), message.time), event)


def _items_of(conversation: Iterable[Any] | Mapping[str, Any]) -> Sequence[Any]:
    if isinstance(conversation, str):
        raise UsageError("read takes a list of messages; for one text, use say(role, text)")
    if not isinstance(conversation, Mapping):
        return conversation if isinstance(conversation, list | tuple) else [*conversation]
    holder = as_json(conversation)
    assert isinstance(holder, dict)
    if not (items := messages_in(holder)[0]):
        raise UsageError("read takes the whole conversation: a list of messages, or an object that holds one")
    return items
