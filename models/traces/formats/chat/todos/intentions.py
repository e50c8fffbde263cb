"""To-do lists as intentions: the records that each change to a list amounts to."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import NamedTuple

from ......logic.terms.printer import show_value
from ......logic.terms.values import text
from .rewording import successors
from .tools import ItemEdit, ListEdit, Progress

TODO = "todo"
"""The predicate of an item: `todo("Run the tests")` is true once that is done."""


class ListChange(NamedTuple):
    """A record without its time."""

    op: str
    agent: str
    what: str


@dataclass(eq=False)
class _TodoItem:
    """One line of an agent's list."""

    owner: str
    id: str | None
    text: str
    goals: list[str] = field(default_factory=list)
    """The intentions that it stands for while it is open. Each keeps the words that it began with."""


def _goal(words: str) -> str:
    return f"{TODO}({show_value(text(words))})"


class TodoLists:
    """Those of the agents of one conversation."""

    def __init__(self) -> None:
        self._lists: dict[str, list[_TodoItem]] = {}
        self._by_id: dict[str, _TodoItem] = {}
        """Any agent may update a task that has a number."""
        self._held: set[tuple[str, str]] = set()
        self._believed: set[tuple[str, str]] = set()

    def apply(self, agent: str, edit: ListEdit) -> Iterator[ListChange]:
        if edit.is_whole:
            yield from self._rewrite(agent, edit.items)
            return
        for listed in edit.items:
            item = self._by_id.get(listed.id or "")
            if item is None and listed.text:
                item = _TodoItem(agent, listed.id or str(len(self._by_id) + 1), listed.text)
                self._lists.setdefault(agent, []).append(item)
                self._by_id[item.id or ""] = item
                listed = listed._replace(progress=listed.progress or "open")
            if item and listed.progress:
                yield from self._advance(item, listed.progress)

    def left_open(self) -> Iterator[ListChange]:
        """When a conversation ends, its agents let go of all that they still meant to do."""
        for items in self._lists.values():
            for item in items:
                yield from self._advance(item, "deleted")

    def _rewrite(self, agent: str, lines: list[ItemEdit]) -> Iterator[ListChange]:
        before: dict[str, list[_TodoItem]] = {}
        for item in reversed(old := self._lists.get(agent, [])):
            before.setdefault(item.text, []).append(item)
        items = [
            same.pop()
            if (same := before.get(line.text or ""))
            else _TodoItem(agent, line.id, line.text or "")
            for line in lines
        ]
        was, stays = {*old}, {*items}
        gone = [item for item in old if item.goals and item not in stays]
        new = [item for item in items if item not in was]
        if gone and new:
            kept = [item.text for item in items if item in was]
            places = successors([item.text for item in gone], [item.text for item in new], kept)
            for item, place in zip(gone, places, strict=True):
                if place is not None:
                    new[place].goals += item.goals
                    item.goals = []
        for item in gone:
            yield from self._advance(item, "deleted")
        for item, line in zip(items, lines, strict=True):
            yield from self._advance(item, line.progress or "open")
        self._lists[agent] = items
        self._by_id |= {line.id: item for item, line in zip(items, lines, strict=True) if line.id}

    def _advance(self, item: _TodoItem, progress: Progress) -> Iterator[ListChange]:
        agent = item.owner
        if progress == "open":
            yield from () if item.goals else self._take_up(item)
            return
        for goal in item.goals:
            if progress == "done":
                self._believed.add((agent, goal))
                yield ListChange("believe", agent, goal)
            if progress != "deleted":
                yield ListChange("drop_desire", agent, goal)
            self._held.remove((agent, goal))
            yield ListChange("drop_intention", agent, goal)
        item.goals = []

    def _take_up(self, item: _TodoItem) -> Iterator[ListChange]:
        """Two open items with the same words are told apart by a number."""
        agent, goal, copies = item.owner, _goal(item.text), 1
        while (agent, goal) in self._held:
            copies += 1
            goal = _goal(f"{item.text} ({copies})")
        if (agent, goal) in self._believed:
            self._believed.remove((agent, goal))
            yield ListChange("forget", agent, goal)
        self._held.add((agent, goal))
        item.goals = [goal]
        yield ListChange("desire", agent, goal)
        yield ListChange("intend", agent, goal)
