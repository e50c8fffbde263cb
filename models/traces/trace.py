"""A trace: records in time order, which are read afresh on each pass and never held in memory."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator, Mapping
from typing import Any

from ...logic.errors import InputError, Span
from ...logic.notes import Note
from ...logic.terms.matching import functor_of
from ...logic.terms.values import Pattern, Term
from .clock import Clock
from .header import Aspect, Header, SameTime, read_header
from .normalising import Normaliser
from .records import Batch, Entry, batched, read_record
from .remarks import Doubt, Warn

Reader = Callable[[Warn], Iterable[Batch]]
"""Reads a log from its start each time that it is called, into new records. See `records.batched`."""


class Trace:
    """The log of one run."""

    def __init__(
        self,
        file: str,
        reader: Reader,
        *,
        closed_world: bool = False,
        cannot_show: Mapping[Aspect, str] | None = None,
        same_time: SameTime | None = None,
    ) -> None:
        self.file = file
        self.closed_world = closed_world
        self.closed_agents: set[str] | None = None
        """Of a merge in which only some logs have a closed world: the agents of those."""
        self.same_time = same_time
        """With None they are one step, but a verdict that depends on it is in doubt if t is a timestamp."""
        self.cannot_show = dict(cannot_show or {})
        """Why the log says nothing of an aspect. A check that needs it is `unknown`."""
        self.only_predicate: str | None = None
        """The log shows attitudes to this alone, as a conversation does to the items of to-do lists."""
        self.left_open: dict[tuple[str, str], bool] = {}
        """The agent and goal of each item that is on a list at the end, and whether it stopped mid-work."""
        self.renamed: dict[str, str] = {}
        """Agents whose actions the log has under another name, each with an explanation."""
        self.rules: set[str] = set()
        """Each `name/arity` that an agent's rules may conclude. See `shows_belief`."""
        self.warnings: list[Note] = []
        self.doubts: list[Doubt] = []
        self.heeds_notes = True
        """False if its records can have none, or come from a trace that has heeded them."""
        self.clock = Clock()
        """That of the latest pass."""
        self.reader = reader
        self._heeded: set[Span] = set()
        """Where its notes are. A later pass must not undo the last with the first."""

    @classmethod
    def from_records(cls, records: Iterable[Mapping[str, Any]], name: str = "trace") -> Trace:
        """From dictionaries in the JSONL form. A record's line is its place in the sequence."""
        kept = list(records)
        return cls(
            name,
            lambda warn: batched((read_record(r, Span(name, n)), name, n) for n, r in enumerate(kept, 1)),
        )

    def batches(self, *, may_be_coarse: bool = False, reader: Reader | None = None) -> Iterator[Batch]:
        """None is empty, and the records are in standard form. A `reader` takes the place of its own."""
        normaliser, is_first = Normaliser(Clock(may_be_coarse=may_be_coarse), lambda: self.same_time), True
        for batch in (reader or self.reader)(self.warn):
            if batch.records:
                self.heed_notes(batch, is_first=is_first)
                batch, is_first = normaliser.normalised(batch), False
                self.clock = normaliser.clock
                yield batch

    def heed_notes(self, batch: Batch, *, is_first: bool) -> None:
        """Most traces have none, so they are searched only if the first record or the format has one."""
        has_notes = self._heeded or self.cannot_show or (is_first and batch.records[0].note is not None)
        for index, record in enumerate(batch.records if has_notes and self.heeds_notes else ()):
            if record.note is not None and (where := batch.span(index)) not in self._heeded:
                note = read_header(record.note, where)
                self._heeded.add(where)
                note.closed_world &= is_first and not index
                note.same_time = note.same_time if is_first and not index else None
                self.heed(note)

    def heed(self, note: Header) -> None:
        self.closed_world |= note.closed_world
        self.same_time = self.same_time or note.same_time
        self.rules.update(note.rules)
        for aspect, why in note.cannot_show.items():
            if why is None:
                self.cannot_show.pop(aspect, None)
            else:
                self.cannot_show[aspect] = why

    def ask_about(self, atoms: Iterable[Pattern]) -> None:
        """A log that has the agents' rules can work out whether these are believed, on its next pass."""

    @property
    def is_stale(self) -> bool:
        """It has been asked about more than its latest pass showed."""
        return False

    def shows_belief(self, atom: Pattern) -> bool:
        """No rule may conclude it unseen."""
        arity = len(atom.args) if isinstance(atom, Term) else 0
        return f"{functor_of(atom)}/{arity}" not in self.rules

    def no_records(self) -> InputError:
        return InputError(
            "; ".join(["the trace has no records", *self.doubts, *self.warnings]), Span(self.file)
        )

    def entries(self) -> Iterator[Entry]:
        for batch in self.batches():
            yield from batch.entries()

    def warn(self, note: Note) -> None:
        kept: list[Any] = self.doubts if isinstance(note, Doubt) else self.warnings
        if note not in kept:
            kept.append(note)
