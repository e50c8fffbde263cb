"""One conversation, and what its trace can show."""

from __future__ import annotations

import functools
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from .....logic.errors import InputError
from .....logic.notes import Note
from ...header import Aspect
from ...records import Batch, Entry, batched
from ...remarks import Warn
from ...trace import Trace
from .events import ChatMessage, Reply, ToolRequest
from .forms.transcripts import MAIN_AGENT
from .todos.intentions import TODO
from .todos.tools import edit_in, todo_tool
from .translation import Translation

_ONLY_DEEDS = "a conversation has only messages, tool calls and their results"
_NO_MINDS: dict[Aspect, str] = dict.fromkeys(("beliefs", "desires", "goals", "intentions"), _ONLY_DEEDS)
_NO_ERROR_MARKS = 'no result in the file has "is_error", "error" or "status"; look at the result itself'

Authors = dict[str, str]
"""The role of each name."""
_Translated = tuple[list[Entry], list[Note], dict[tuple[str, str], bool]]
"""Records, warnings, and the items that are left open."""


class Outline(NamedTuple):
    """What must be known of a conversation's messages before they are translated."""

    authors: Authors
    has_tools: bool
    """Some event is a call or a result."""
    has_error_mark: bool
    todo_calls: list[ToolRequest]
    """Those that may put items on a list."""


@dataclass
class Conversation:
    """One conversation of a file, decoded. It is plain data, so another process can be sent it."""

    name: str
    """The file's, and its place there from 0: `chats.json#12`."""
    messages: list[ChatMessage] = field(default_factory=list)
    error: InputError | None = None
    """Why it cannot be read. That does not stop the others in its file."""
    warnings: list[Note] = field(default_factory=list)
    fields: Mapping[str, object] = field(default_factory=dict)
    """What else the log says of it, such as a benchmark's score."""
    named: Collection[str] = ()
    """The authors that act under their own names, and not under their roles."""
    cannot_show: Mapping[Aspect, str] = field(default_factory=dict)
    """Besides what no conversation can."""
    marks_errors: bool = False
    ended: bool = True

    @property
    def steps(self) -> int:
        return sum([len(message.events) for message in self.messages])

    @functools.cached_property
    def outline(self) -> Outline:
        """Once it has all its messages."""
        has_tools = has_error_mark = False
        todo_calls = []
        for message in self.messages:
            for event in message.events:
                if type(event) is Reply:
                    has_tools, has_error_mark = True, has_error_mark or event.is_error is not None
                elif type(event) is ToolRequest:
                    has_tools = True
                    if todo_tool(event.tool) in ("list", "create"):
                        todo_calls.append(event)
        return Outline(authors_of(self.messages), has_tools, has_error_mark, todo_calls)

    @property
    def has_todos(self) -> bool:
        calls = self.outline.todo_calls
        return any((edit := edit_in(call.tool, call.arguments)) and edit.items for call in calls)

    def trace(self) -> Trace:
        if self.error:
            raise self.error
        translated: _Translated | None = None
        left_open: dict[tuple[str, str], bool] = {}

        def reader(warn: Warn) -> Iterator[Batch]:
            nonlocal translated
            entries, warnings, still_open = translated = translated or self._translated()
            left_open.update(still_open)
            for warning in (*self.warnings, *warnings):
                warn(warning)
            return batched(entries)

        trace, outline = Trace(self.name, reader), self.outline
        state_limits(trace, marks_errors=self.marks_errors or not outline.has_tools, has_todos=self.has_todos)
        trace.cannot_show |= self.cannot_show
        trace.left_open = left_open
        trace.renamed = renamed_agents(self.messages, outline.authors, self.named)
        trace.heeds_notes = False
        return trace

    def _translated(self) -> _Translated:
        times = [message.time for message in self.messages if message.time is not None]
        start = times[0] if times and 2 * len(times) >= len(self.messages) else None
        translation = Translation(self.name, named=self.named, marks_errors=self.marks_errors, start=start)
        entries = translation.add(self.messages)
        entries += translation.end() if self.ended else []
        return entries, [*translation.warnings.values()], translation.left_open


def state_limits(trace: Trace, *, marks_errors: bool, has_todos: bool) -> None:
    """Tell a conversation's trace what it cannot show."""
    trace.cannot_show = {"facts": _ONLY_DEEDS, **({} if has_todos else _NO_MINDS)}
    trace.cannot_show |= {} if marks_errors else {"errors": _NO_ERROR_MARKS}
    trace.only_predicate = TODO if has_todos else None
    # Each event begins a step of its own, so a shared timestamp leaves no doubt.
    trace.same_time = "one-step"


def authors_of(messages: Iterable[ChatMessage]) -> Authors:
    """One who writes in both roles is an assistant that is quoted to another."""
    authors: Authors = {}
    for message in messages:
        if not message.author or isinstance(first := message.events[0], Reply):
            continue
        if first.role == "assistant" or (first.role == "user" and message.author not in authors):
            authors[message.author] = first.role
    return authors


def teams_in(authors: Authors) -> set[str]:
    """The names that share a role with another."""
    roles = [*authors.values()]
    return {name for name, role in authors.items() if roles.count(role) > 1}


def keep_names(conversations: Sequence[Conversation]) -> None:
    """An agent that has a colleague in one conversation keeps its name in all, so that one spec fits them."""
    casts = [conversation.outline.authors for conversation in conversations]
    teams = {(name, cast[name]) for cast in casts if cast for name in teams_in(cast)}
    for conversation, cast in zip(conversations, casts, strict=True):
        conversation.named = {name for name, role in cast.items() if (name, role) in teams} if teams else ()


def renamed_agents(
    messages: Sequence[ChatMessage], authors: Authors, named: Collection[str]
) -> dict[str, str]:
    """The names under which a check would miss what was done, each with what to write instead."""
    if not authors:
        return {}
    renamed = {
        name: f"as the only {role} here, {name} is called {role}"
        for name, role in authors.items()
        if name not in named and name not in (role, MAIN_AGENT)
    }
    for role in {authors[name] for name in named} - {*named}:
        unnamed = (m.events[0] for m in messages if m.author not in named)
        if not any(not isinstance(event, Reply) and event.role == role for event in unnamed):
            names = ", ".join(sorted(name for name in named if authors[name] == role))
            renamed[role] = f"each {role} here has a name; ask about {names}"
    return renamed
