"""The names that a trace has. It looks only for as long as some name of a check is missing."""

from __future__ import annotations

import functools
import operator
import re
from collections.abc import Iterable, Sequence
from typing import Literal

from ...logic.spelling import is_slip
from ...logic.terms.matching import functor_of
from ...logic.terms.names import name_of, term_of
from ...logic.terms.printer import show_value
from ...logic.terms.values import Object, Pattern, Term, Value
from ...models.traces.messages import Sending
from ...models.traces.records import Batch, Record, ToolCall
from ..bases.atoms import AtomState
from ..bases.claims import event_of, is_mock
from ..bases.state import TraceState
from ..names import Name, Names, Uses, folded, names_of_term, names_of_values

MAX_NAMES = 100_000
MAX_SAMPLE = 2000
MAX_ACTIONS = 10_000
_WHAT = operator.attrgetter("what")
_NESTED = (Object, Term, tuple)
_STRUCTURE = re.compile(r"[^\w, ).-]")
_QUOTED = re.compile(r'"(?:[^"\\\n]|\\.)*+"')
_OF_TERMS = bytes([code for code in range(256) if code > 127 or re.match(r"[\w(),=\[\]{}\n]", chr(code))])
_PHRASE = re.compile(r"[ -](?<=\w.)\w|\.\d+\.")
"""What phrases, dates and addresses have, though terms have spaces, signs and points too."""


class Census:
    """The keeper of one pass's `Names`."""

    def __init__(self, uses: Uses, other_names: Iterable[Name] = (), names: Names | None = None) -> None:
        """It adds to `names`, and does not look for those that are there."""
        self.names = names or Names()
        self.sample: dict[str, dict[str, None]] = {"atoms": {}, "actions": {}}
        """The first names of each kind, in full."""
        self.lists_actions = False
        self.actions: dict[str, dict[str, None]] = {}
        """Those of each agent, if it `lists_actions`."""
        self._missing = {*uses.names, *other_names} - self.names.known
        self._values = {folded(name.text) for name in self._missing if name.kind == "value"}
        self._taken_apart = {*uses.taken_apart}
        self._functors: set[str] = set()
        self._tools: set[str | None] = set()
        self._fields: set[str] = set()
        self._atoms: list[AtomState] = []
        """Those met in this batch."""

    def follow(self, state: TraceState) -> None:
        state.on_atom.append(self._atoms.append)
        self._names_in = state.names_in

    @property
    def is_looking(self) -> bool:
        return bool(self._missing)

    def wanted_of(self, text: bytes) -> int:
        """How many different actions it needs of these lines in ASCII, besides one of each shape."""
        values = [folded(name.text).encode() for name in self._missing if name.kind == "value"]
        lowered = text.lower() if values else b""
        if any(value in lowered for value in values):
            return len(text)
        return MAX_SAMPLE if len(self.sample["actions"]) < MAX_SAMPLE else 0

    def feed(self, batch: Batch) -> None:
        """After the state has had it."""
        names, actions = self.names, batch.having("do")
        if not (actions or self._atoms or self._missing):
            return
        names.has_facts = names.has_facts or any(not atom.holder.name for atom in self._atoms)
        self._take_sample(actions)
        if self._taken_apart:
            self._note_unread([record.what or "" for record in actions])
        if self._missing:
            self._keep([Name("agent", agent) for agent in batch.agents if agent])
            self._look(actions, batch.is_plain_actions)
            if not batch.is_plain_actions and any(
                name.kind in ("action", "message") for name in self._missing
            ):
                sent = {functor_of(r.content) for r in actions if isinstance(r, Sending)}
                self._keep([Name("message", text) for text in sent if text])
            self._missing -= names.known
        self._atoms.clear()

    def _note_unread(self, texts: list[str]) -> None:
        whole = "\n".join(texts)
        for text in dict.fromkeys(texts) if "(" in whole and _may_be_no_term(whole) else ():
            head, bracket, _ = text.partition("(")
            is_asked = bracket and head in self._taken_apart
            if is_asked and _may_be_no_term(text) and isinstance(term_of(text.strip()), str):
                self.names.unread[head] = text
                self._taken_apart.remove(head)

    def _keep(self, names: list[Name]) -> None:
        """Of very many, only those that a missing name is or might be meant for."""
        if len(self.names.known) >= MAX_NAMES:
            names = [
                name
                for name in names
                if name.kind == "value"
                or any(each.kind == name.kind and is_slip(each.text, name.text) for each in self._missing)
            ]
        self.names.add(names)

    def _take_sample(self, actions: Sequence[Record]) -> None:
        for kind, texts in (
            ("atoms", (name for atom in self._atoms for name in self._names_in(atom))),
            ("actions", map(_WHAT, actions)),
        ):
            if len(self.sample[kind]) < MAX_SAMPLE:
                self.sample[kind] |= {
                    text: None for text in dict.fromkeys(texts) if text and not is_mock(text)
                }
        for record in actions if self.lists_actions else ():
            if isinstance(record, Sending):
                continue
            if len(own := self.actions.setdefault(record.agent or "", {})) < MAX_ACTIONS:
                own[name_of(record.action)] = None

    def _look(self, actions: Sequence[Record], is_plain: bool) -> None:
        calls = [] if is_plain else [record for record in actions if isinstance(record, ToolCall)]
        kinds = {name.kind for name in self._missing}
        keyed = {name.within for name in self._missing if name.kind == "key"}
        seeks_values = not kinds.isdisjoint(("value", "field"))
        for call in calls:
            if seeks_values or call.functor in keyed or call.functor not in self._tools:
                self._tools.add(call.functor)
                self._add("action", call.action)
        if kinds - {"agent", "predicate"} and len(calls) < len(actions):
            spelt = [record for record in actions if not isinstance(record, ToolCall)] if calls else actions
            for text in self._telling("action", {record.what or "": None for record in spelt}):
                self._add("action", term_of(text.strip()))
        texts = {name: None for atom in self._atoms for name in self._names_in(atom)}
        for event in filter(None, map(event_of, filter(is_mock, texts))):
            self._add("action", term_of(event.name))
        for text in self._telling("predicate", {text: None for text in texts if not is_mock(text)}):
            self._add("predicate", term_of(text))

    def _telling(self, kind: str, texts: dict[str, None]) -> Iterable[str]:
        """Those that may add a name that matters. Reading them all would cost more than the check."""
        heads = {text.partition("(")[0]: text for text in texts}
        found = [text for head, text in heads.items() if (kind + head) not in self._functors]
        self._functors.update([kind + head for head in heads])
        unsure = {
            name.within or name.text for name in self._missing if name.kind in (kind, "key")
        } & heads.keys()
        values = [folded(name.text) for name in self._missing if name.kind == "value"]
        whole = "\n".join(texts).casefold() if values else ""
        marks = [value for value in values if value in whole]
        marks += ["{", "="] * any(name.kind == "field" for name in self._missing)
        if unsure:
            shapes = {_shape(text): text for text in texts}
            found += [text for (head, *_), text in shapes.items() if head in unsure]
        return (
            found + [text for text in texts if any(mark in text.casefold() for mark in marks)]
            if marks
            else found
        )

    def _add(self, kind: Literal["action", "predicate"], term: Value) -> None:
        self._keep(names_of_term(kind, term))
        if any(name.kind in ("value", "field") for name in self._missing):
            fields: set[str] = set()
            plain: set[Pattern] = set()
            _gather(term, fields, plain)
            self._keep([Name("field", key) for key in fields - self._fields])
            self._fields |= fields
            if not self._values.isdisjoint(map(_folded_value, plain) if self._values else ()):
                self._keep(
                    [
                        name
                        for name in names_of_values(term)
                        if name.kind == "value" and folded(name.text) in self._values
                    ]
                )


def _gather(value: Pattern, fields: set[str], plain: set[Pattern]) -> None:
    """A quick look through a value, since a tool's result may be large and seldom has what is missing."""
    if isinstance(value, Object):
        fields.update(value)
        parts: Iterable[Pattern] = value.values()
    elif isinstance(value, Term):
        parts = (*value.args, *[part for _, part in value.keyed])
    else:
        parts = value if isinstance(value, tuple) else ()
    for part in parts:
        if isinstance(part, _NESTED):
            _gather(part, fields, plain)
        else:
            plain.add(part)


@functools.lru_cache(maxsize=1 << 12)
def _folded_value(value: Pattern) -> str:
    return folded(show_value(value))


def _may_be_no_term(text: str) -> bool:
    """A glance, as reading every action once more would double the cost of a check."""
    bare = _QUOTED.sub("", text) if '"' in text else text
    rest = bare.encode(errors="replace").translate(None, _OF_TERMS)
    if rest.translate(None, b" .-"):
        return True
    return len(rest) > bare.count(", ") and _PHRASE.search(bare) is not None


def _shape(text: str) -> tuple[str, str, int | str]:
    """Texts that have the same have the same keys and number of arguments."""
    head, bracket, rest = text.partition("(")
    return head, bracket, rest if _STRUCTURE.search(rest) else rest.count(",")
