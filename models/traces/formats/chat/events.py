"""What happens in a conversation, whatever the format of its messages. Values are as JSON gives them."""

import contextlib
from typing import Any

from msgspec import Struct

from .....logic.errors import InputError
from ...clock import NANO, read_time

_LIKELY_SECONDS = range(10**9 * NANO, 10**10 * NANO)
"""The years 2001 to 2286. A number that is none in seconds, nor in a finer unit, is no timestamp."""

Json = dict[str, Any]


class Utterance(Struct, frozen=True, gc=False):
    """The text of a message."""

    role: str
    text: str


class ToolRequest(Struct, frozen=True, gc=False):
    """A request to run a tool."""

    role: str
    id: str | None
    tool: str
    arguments: object
    """An object, or its JSON text. A model may have written anything."""


class Reply(Struct, frozen=True, gc=False):
    """A tool's answer to a call."""

    call_id: str | None
    tool: str | None
    content: object
    is_error: bool | None
    """None if the message has no mark either way."""
    id: str | None = None
    """That of the message. Some frameworks put the call's there."""


ChatEvent = Utterance | ToolRequest | Reply


class ChatMessage(Struct, frozen=True, gc=False):
    """The events of one message. There is at least one."""

    number: int
    """From 1. It stands for a record's line."""
    events: list[ChatEvent]
    author: str | None = None
    """The name that the log has for its writer, besides the role."""
    time: int | None = None
    """In nanoseconds since 1970."""


def name_in(data: object) -> str | None:
    return data if isinstance(data, str) and data.strip() else None


def identifier_in(data: object) -> str | None:
    return None if data in (None, "") else str(data)


def first_of(data: Json, *keys: str) -> Any:
    """Providers spell one key in several ways."""
    for key in keys:
        if (value := data.get(key)) is not None:
            return value
    return None


def timestamp_in(written: object) -> int | None:
    """In nanoseconds since 1970. A number's size tells its unit."""
    if written is not None:
        with contextlib.suppress(InputError):
            nanos, is_stamp = read_time(written)
            readings = (nanos // 1000**finer for finer in range(4))
            return nanos if is_stamp else next((each for each in readings if each in _LIKELY_SECONDS), None)
    return None
