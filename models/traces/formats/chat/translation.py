"""From the messages of one conversation to the records of its trace, as they come."""

from __future__ import annotations

from collections.abc import Container, Iterable, Mapping

from .....logic.errors import Span
from .....logic.notes import Note
from .....logic.terms.values import text
from ...clock import NANO, Nanoseconds
from ...records import NEW_STEP, STEP, DeferredAction, Entry, Record, ToolCall
from ...remarks import doubt_at, remark_at
from .actions import call_action, result_action, said_action
from .events import ChatMessage, Reply, ToolRequest, Utterance
from .pairing import PendingCall, UnansweredCalls
from .todos.intentions import ListChange, TodoLists
from .todos.tools import edit_in, todo_tool

UNKNOWN_TOOL = "unknown"

_LAST_WORDS = (
    "say",
    "finish",
    "submit",
    "attempt_completion",
    "final_answer",
    "final_result",
    "task_complete",
)
"""Some agents give their answer by a call."""
_JITTER = NANO
"""Programs stamp messages that they write together in any order."""


class Translation:
    """It makes a step of each event, and keeps the first warning of each kind."""

    def __init__(self, name: str, *, named: Container[str], marks_errors: bool, start: int | None) -> None:
        """The authors in `named` act under their names. With no `start` time, t counts the steps."""
        self.warnings: dict[str, Note] = {}
        self.marks_errors = marks_errors
        self.left_open: dict[tuple[str, str], bool] = {}
        """See `Trace.left_open`."""
        self._latest: dict[str, str] = {}
        """The name of each agent's latest action."""
        self._name, self._named, self._time = name, named, start
        self._steps = self._number = 0
        self._t: int | None = None
        self._unanswered = UnansweredCalls()
        self._lists = TodoLists()
        self._edits: list[PendingCall] = []
        """The calls of to-do tools that have no result yet. One that fails changes no list."""
        self._entries: list[Entry] = []

    def add(self, messages: Iterable[ChatMessage]) -> list[Entry]:
        self._entries = []
        for message in messages:
            self._number = message.number
            author = message.author if message.author and message.author in self._named else None
            if self._time is not None:
                self._move_clock(message)
            for event in message.events:
                if self._time is None:
                    self._t, self._steps = self._steps, self._steps + 1
                else:
                    self._begin_timed_step(self._time)
                if isinstance(event, Utterance):
                    self._act(author or event.role, said_action(event.text))
                elif isinstance(event, ToolRequest):
                    self._call(author or event.role, event)
                else:
                    self._result(event)
        return self._entries

    def end(self) -> list[Entry]:
        self._entries = []
        for call in [*self._edits]:
            self._edit_list(call)
        self._change(let_go := [*self._lists.left_open()])
        self.left_open = {(agent, what): self._latest[agent] not in _LAST_WORDS for _, agent, what in let_go}
        self._record(Record(self._t, "end"))
        return self._entries

    def _move_clock(self, message: ChatMessage) -> None:
        """The order is that of the log, whatever its timestamps say."""
        assert self._time is not None
        if message.time is not None and message.time > self._time - _JITTER:
            self._time = max(self._time, message.time)
        elif any(not isinstance(event, Utterance) or event.role != "system" for event in message.events):
            fault = "has no timestamp" if message.time is None else "is stamped before the one above it"
            remark = f"this message {fault}, so windows of time cannot be measured"
            self.warnings.setdefault("untimed", doubt_at(self._here(), "untimed", remark, "windows"))

    def _begin_timed_step(self, time: int) -> None:
        if time == self._t:
            self._record(Record(self._t, STEP, what=NEW_STEP))
        else:
            self._t = Nanoseconds(time)

    def _record(self, record: Record) -> None:
        self._entries.append((record, self._name, self._number))

    def _act(self, agent: str, action: DeferredAction) -> None:
        agent = text(agent)
        self._latest[agent] = action.functor
        record = ToolCall(self._t, "do", agent, action.functor, call=action)
        self._entries.append((record, self._name, self._number))

    def _call(self, agent: str, call: ToolRequest) -> None:
        action = call_action(call.tool, call.arguments)
        if not isinstance(action.decoded, (dict, Mapping)):
            remark = f"the arguments of {call.tool:.80} are no JSON object, and stand under the key arguments"
            self._warn("bad-arguments", remark)
        self._unanswered.add(pending := PendingCall(agent, call, action), self._number)
        self._act(agent, action)
        if kind := todo_tool(call.tool):
            # A log may leave results out.
            for earlier in [each for each in self._edits if kind == "list" and each.agent == agent]:
                self._edit_list(earlier)
            self._edits.append(pending)

    def _result(self, reply: Reply) -> None:
        call = self._unanswered.take(reply)
        if call is None:
            self._warn("result-without-call", "this result answers no call, so it has no arguments")
        is_error = bool(reply.is_error) if self.marks_errors else None
        tool, answered = reply.tool or UNKNOWN_TOOL, call.action if call else None
        self._act("tool", result_action(tool, answered, reply.content, is_error))
        if call and call in self._edits:
            self._edit_list(call, reply)

    def _edit_list(self, call: PendingCall, reply: Reply | None = None) -> None:
        self._edits.remove(call)
        edit = edit_in(call.request.tool, call.action.decoded, reply and reply.content)
        if edit and not (reply and reply.is_error):
            self._change(self._lists.apply(text(call.agent), edit))

    def _change(self, changes: Iterable[ListChange]) -> None:
        self._entries += [(Record(self._t, *change), self._name, self._number) for change in changes]

    def _here(self) -> Span:
        return Span(self._name, self._number)

    def _warn(self, code: str, remark: str) -> None:
        self.warnings.setdefault(code, remark_at(self._here(), code, remark))
