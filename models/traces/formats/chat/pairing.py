"""Which call a result answers."""

from __future__ import annotations

from collections import defaultdict, deque

from msgspec import Struct

from .actions import CallAction
from .events import ChatMessage, Reply, ToolRequest


class PendingCall(Struct, eq=False, gc=False):
    """A call that has no result yet."""

    agent: str
    request: ToolRequest
    action: CallAction


def with_results_after_calls(messages: list[ChatMessage]) -> list[ChatMessage]:
    """Claude Code may write the result of a quick tool a few lines above its call."""
    calls, results = defaultdict[str, list[int]](list), defaultdict[str, list[int]](list)
    for at, message in enumerate(messages):
        for event in message.events:
            if isinstance(event, ToolRequest) and event.id:
                calls[event.id].append(at)
            elif isinstance(event, Reply) and event.call_id:
                results[event.call_id].append(at)
    places: list[float] = [*range(len(messages))]
    for call_id in calls.keys() & results.keys():
        match calls[call_id], results[call_id]:
            case [call], [result] if result < call:
                places[result] = max(places[result], call + 0.5)
    return [messages[at] for at in sorted(range(len(messages)), key=places.__getitem__)]


class UnansweredCalls:
    """Finds the call that a result answers: the latest with its id, since ids get reused.

    A result with no id answers the latest message that calls its tool, and that message's calls in order.
    """

    def __init__(self) -> None:
        self._calls: dict[int, PendingCall] = {}
        self._count = 0
        # Both hold keys of `_calls`, and may still hold one that was taken through the other.
        self._by_id: dict[str, list[int]] = {}
        self._by_tool: defaultdict[str | None, list[tuple[int, deque[int]]]] = defaultdict(list)
        """For each message, its number and its calls of the tool. None stands for any tool."""
        self._unfiled: list[tuple[int, str, int]] = []
        """The key, tool and message of those not yet in `_by_tool`, which only a result with no id needs."""

    def add(self, pending: PendingCall, message: int) -> None:
        call = pending.request
        self._count = key = self._count + 1
        self._calls[key] = pending
        if call.id is not None:
            self._by_id.setdefault(call.id, []).append(key)
        self._unfiled.append((key, call.tool, message))

    def _file_by_tool(self) -> None:
        for key, name, message in self._unfiled:
            for tool in (name, None):
                groups = self._by_tool[tool]
                if not groups or groups[-1][0] != message:
                    groups.append((message, deque()))
                groups[-1][1].append(key)
        self._unfiled.clear()

    def take(self, reply: Reply) -> PendingCall | None:
        keys = self._by_id.get(reply.call_id or reply.id or "")
        while keys:
            if pending := self._calls.pop(keys.pop(), None):
                return pending
        self._file_by_tool()
        groups = self._by_tool[reply.tool]
        while groups:
            calls = groups[-1][1]
            if not calls:
                groups.pop()
            elif calls[0] not in self._calls:
                calls.popleft()
            elif reply.call_id is None or self._calls[calls[0]].request.id is None:
                return self._calls.pop(calls.popleft())
            else:
                break
        return None
