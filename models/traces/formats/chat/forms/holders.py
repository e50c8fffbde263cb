"""Finding lists of messages in decoded JSON: one or many, bare or within objects."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from typing import Any

from ......logic.errors import FormatError
from ..events import Json, first_of
from .langchain import langchain_message
from .reading import is_message

_MAX_WRAPPERS = 3
"""How many objects may stand around a list of messages."""
_MESSAGE_KEYS = ("messages", "input", "contents")
"""Of several lists, these are the conversation."""
_SYSTEM_KEYS = ("system", "instructions", "systemInstruction", "system_instruction")


def conversations_of(document: object) -> list[object]:
    """The items that should each be a conversation."""
    if _are_messages([document]) and not (isinstance(document, dict) and "input" in document):
        return [[document]]
    if isinstance(document, dict) and not is_conversation(document):
        collections = next(filter(None, _search(document, _are_conversations)), {})
        if len(collections) > 1:
            raise FormatError(_ambiguous("conversations", collections))
        return next(iter(collections.values()), [document])
    if not isinstance(document, list) or _are_messages(document):
        return [document]
    if updates := _graph_updates(document):
        return [updates]
    match document:
        case [{"metadata": dict(), **rest}, *others] if not rest and not is_conversation(document[0]):
            # Invariant's data sets describe themselves on their first line.
            return others
    return document


def begins_conversations(first: object) -> bool:
    """A list that begins so is its own `conversations_of`, unless one of its items `is_only_message`."""
    return is_conversation(first) and _graph_update(first) is None


def _graph_update(item: object) -> list[object] | None:
    """The messages that one node adds. None if the item is no update."""
    match [*item.values()] if isinstance(item, dict) else None:
        case [{"messages": list(messages)}]:
            return messages
        case [None] | [dict()] if not is_conversation(item):
            return []
    return None


def _graph_updates(items: list[object]) -> list[object]:
    """LangGraph streams one conversation as what each node adds. No conversation starts with a result."""
    added: list[list[object]] = []
    for item in items:
        if (update := _graph_update(item)) is None:
            return []
        added.append(update)
    firsts = [langchain_message(some[0]) for some in added if some and isinstance(some[0], dict)]
    is_stream = any(first and first["role"] == "tool" for first in firsts)
    return [message for some in added for message in some] if is_stream else []


def _are_messages(data: object) -> bool:
    return isinstance(data, list) and any(map(is_only_message, data))


def is_only_message(item: Any) -> bool:
    """An object with a role of its own may still be the holder of a conversation."""
    return is_message(item) and ("content" in item or not any(map(_are_messages, item.values())))


def is_conversation(data: object) -> bool:
    return _are_messages(data) or (isinstance(data, dict) and any(_search(data, _are_messages)))


def _are_conversations(data: object) -> bool:
    return isinstance(data, list) and any(map(is_conversation, data))


def _search(holder: Json, is_wanted: Callable[[object], bool]) -> Iterator[dict[str, list[object]]]:
    """The wanted lists by their paths, for each depth in turn."""
    level = holder
    for _ in range(_MAX_WRAPPERS):
        yield {path: data for path, data in level.items() if is_wanted(data)}
        objects = [(path, data) for path, data in level.items() if isinstance(data, dict)]
        level = {f"{path}.{key}": inner for path, data in objects for key, inner in data.items()}


def messages_in(holder: Json) -> tuple[list[object], list[str]]:
    """With the paths of the lists that were not read."""
    lists = next(filter(None, _search(holder, _are_messages)), {})
    answer = _answer_in(holder)
    others = {path: found for path, found in lists.items() if found is not answer}
    if "epoch" in holder and "messages" in others:
        # A sample of Inspect's also has the `input` from which its messages began.
        others.pop("input", None)
    chosen = [path for path in others if path.rpartition(".")[2] in _MESSAGE_KEYS] or [*others]
    if len(chosen) > 1:
        raise FormatError(_ambiguous("messages", others))
    if chosen:
        messages, parent = others[chosen[0]], _parent_of(chosen[0], holder)
    else:
        parent = next((each for each in _objects(holder) if isinstance(each.get("input"), str)), holder)
        messages = [{"role": "user", "content": parent["input"]}] if answer and "input" in parent else []
    if not (messages or answer):
        return [], []
    config = parent.get("config")
    match first_of(parent, *_SYSTEM_KEYS) or (isinstance(config, dict) and first_of(config, *_SYSTEM_KEYS)):
        case {"parts": prompt} | (str() as prompt) | ([{"text": _}, *_] as prompt):
            messages = [{"role": "system", "content": prompt}, *messages]
    is_repeated = messages[len(messages) - len(answer) :] == answer
    return messages if is_repeated else [*messages, *answer], sorted(others.keys() - {*chosen})


def _parent_of(path: str, holder: Json) -> Json:
    for key in path.split(".")[:-1]:
        holder = inner if isinstance(inner := holder.get(key), dict) else {}
    return holder


def _objects(holder: Json) -> list[Json]:
    inner = [value for value in holder.values() if isinstance(value, dict)]
    return [holder, *inner, *[body for each in inner if isinstance(body := each.get("body"), dict)]]


def _answer_in(holder: Json) -> list[object]:
    """A log of a request and its response has the last message apart from the others."""
    for response in _objects(holder):
        match response:
            case {"choices": [{"message": message}, *_]} | {"candidates": [{"content": message}, *_]}:
                return [message]
            case {"output": list(items)} if _are_messages(items):
                return items
            case {"type": "message", "role": "assistant"} if response is not holder:
                return [response]
    return []


def _ambiguous(what: str, lists: dict[str, list[object]]) -> str:
    first, second, *_ = lists
    return f'there are {what} under both "{first:.80}" and "{second:.80}"; keep one list, as `jq` can'
