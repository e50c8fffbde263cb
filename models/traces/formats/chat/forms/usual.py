"""Conversations wholly in the commonest form, that of Chat Completions, with no part that needs looking into.

One call in C tells that all their messages are so. Any other conversation is read a message at a time.
"""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any, Literal

import msgspec

from ..events import ChatEvent, ChatMessage, Reply, ToolRequest, Utterance, name_in
from .sharegpt import CLOSING_TAG


class _UsualFunction(msgspec.Struct, gc=False, forbid_unknown_fields=True):
    """What a call asks for."""

    name: str
    arguments: str


class _UsualCall(msgspec.Struct, gc=False, forbid_unknown_fields=True):
    """An item of `tool_calls`."""

    function: _UsualFunction
    id: str | None = None
    type: str | None = None


class _UsualMessage(msgspec.Struct, gc=False, forbid_unknown_fields=True):
    """A message, with the keys that OpenAI's SDK writes though they are empty."""

    role: Literal["user", "assistant", "system", "developer", "tool"]
    content: str | None
    name: str | None = None
    tool_calls: list[_UsualCall] | None = None
    tool_call_id: str | None = None
    annotations: tuple[()] | None = None
    audio: None = None
    function_call: None = None
    refusal: None = None


_MESSAGES = list[_UsualMessage]


def usual_messages(items: Sequence[Any], first: int = 1) -> list[ChatMessage] | None:
    """None unless all are of that form. They are numbered from `first`."""
    try:
        typed = msgspec.convert(items, _MESSAGES)
    except (ValueError, TypeError):
        return None
    messages = []
    events: list[ChatEvent]
    for number, each in enumerate(typed, first):
        role, content, name = each.role, each.content, each.name and name_in(each.name)
        if content and CLOSING_TAG in content:
            return None
        if role == "tool":
            events = [Reply(each.tool_call_id or None, name or None, content, None)]
        else:
            events = [Utterance(role, content)] if content and not content.isspace() else []
            for call in each.tool_calls or ():
                if not call.function.name.strip():
                    return None
                events.append(ToolRequest(role, call.id or None, call.function.name, call.function.arguments))
        if events:
            messages.append(ChatMessage(number, events, name or None))
    return messages
