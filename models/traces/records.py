"""One record of a trace, and a batch of records that know where they were read."""

import re
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from itertools import islice
from typing import Any, NamedTuple

import msgspec

from ...logic.errors import FormatError, Span, did_you_mean
from ...logic.terms.matching import functor_of
from ...logic.terms.names import name_of
from ...logic.terms.reader import read_term
from ...logic.terms.values import Pattern, Term, term
from .clock import Clock

BATCH_SIZE = 2048

PLAN_OPS = ("procedure", "finish_plan", "fail_plan", "withdraw", "tail_call")
PROCEDURE, FINISH_PLAN, FAIL_PLAN, WITHDRAW, TAIL_CALL = PLAN_OPS
"""They tell the audit what kind of goal is held, and what became of its plan. They change no base."""
INTERRUPTED = "interrupted"
"""The `what` of an agent's `end`, if it was stopped in the middle of its work."""
OPS = (
    *("fact", "believe", "forget", "desire", "drop_desire", "adopt", "drop_goal"),
    *("intend", "drop_intention", "do", "send", "end"),
    *PLAN_OPS,
)
KEYS = ("t", "op", "agent", "what", "for", "to")
STEP = "(step)"
"""The op of a record that only moves the clock. With a `what`, it begins a step though the time is the same.

Readers make these. In a log it is the op `step`, which always begins one.
"""
NEW_STEP = "new"
"""The `what` of such a record."""


class Record(msgspec.Struct, gc=False, omit_defaults=True, forbid_unknown_fields=True):
    """One line of a trace."""

    t: Any
    """A reader may give a number or a timestamp. In `Trace.batches` it is the step's ticks."""
    op: str
    agent: str | None = None
    what: str | None = None
    serves: str | None = msgspec.field(default=None, name="for")
    to: str | list[str] | None = None
    note: Any = msgspec.field(default=None, name="intently")

    @property
    def text(self) -> str | None:
        """What it is about, in full."""
        return self.what

    @property
    def action(self) -> Term | str:
        """Of a `do` record."""
        return read_term((self.what or "").strip())

    @property
    def functor(self) -> str | None:
        """That of its action."""
        return functor_of(self.action)

    def keyed(self, keys: Collection[str]) -> Mapping[str, Pattern]:
        """The arguments that its action has by key. Those with other keys than these may be left out."""
        action = self.action
        return dict(action.keyed) if isinstance(action, Term) else {}


class DeferredAction(msgspec.Struct, gc=False):
    """An action whose values are made when they are first asked for. Most never are."""

    functor: str
    made: Term | str | None
    """None until its `term` is asked for."""

    def keyed(self, keys: Collection[str] | None = None) -> Mapping[str, Pattern]:
        """As `Record.keyed`. With None, all of them."""
        raise NotImplementedError

    @property
    def term(self) -> Term | str:
        if self.made is None:
            self.made = term(self.functor, (), self.keyed().items())
        return self.made


class ToolCall(Record, gc=False, kw_only=True):
    """A `do` record whose reader has its action as a term. Its `what` is the action's bare name.

    The arguments may be long, so they are spelt out only to be shown.
    """

    call: Term | str | DeferredAction

    @property
    def text(self) -> str:
        return name_of(self.action)

    @property
    def action(self) -> Term | str:
        return self.call.term if isinstance(self.call, DeferredAction) else self.call

    @property
    def functor(self) -> str | None:
        return self.call.functor if isinstance(self.call, DeferredAction) else functor_of(self.call)

    def keyed(self, keys: Collection[str]) -> Mapping[str, Pattern]:
        return self.call.keyed(keys) if isinstance(self.call, DeferredAction) else Record.keyed(self, keys)


class Unfinished(Record, gc=False):
    """The last record of a run that may go on, whatever ends its agents have had. Its op is STEP."""


Entry = tuple[Record, str, int]
"""A record, with its file and line."""


class Batch(NamedTuple):
    """Consecutive records, with where they were read."""

    records: list[Record]
    files: str | Sequence[str]
    """The file of all the records, or of each."""
    lines: Sequence[int]
    is_plain_actions: bool = False
    """Its reader vouches that each is a `do` at a whole time, with an agent and a text in ASCII."""
    clock: Clock | None = None
    """Set, with the two below, once the records are in standard form."""
    times: Sequence[int] = ()
    agents: Collection[str | None] = ()
    """In order of appearance. Those that an earlier batch of the pass had may be left out."""
    ops: Collection[str] = (*OPS, STEP)
    """No record has any other."""

    def having(self, op: str) -> Sequence[Record]:
        if op not in self.ops:
            return ()
        return self.records if len(self.ops) == 1 else [each for each in self.records if each.op == op]

    def stamped(self, clock: Clock) -> "Batch":
        """For records that are in standard form already."""
        times, agents = [r.t for r in self.records], {r.agent: None for r in self.records}
        return Batch(
            self.records, self.files, self.lines, self.is_plain_actions, clock, times, agents, self.ops
        )

    def part(self, start: int, end: int) -> "Batch":
        if not start and end >= len(self.records):
            return self
        files = self.files if isinstance(self.files, str) else self.files[start:end]
        return self._replace(
            records=self.records[start:end],
            files=files,
            lines=self.lines[start:end],
            times=self.times[start:end],
        )

    def entry(self, index: int) -> Entry:
        file = self.files if isinstance(self.files, str) else self.files[index]
        return self.records[index], file, self.lines[index]

    def span(self, index: int) -> Span:
        return Span(*self.entry(index)[1:])

    def where(self, record: Record) -> Span:
        return self.span(next(index for index, other in enumerate(self.records) if other is record))

    def entries(self) -> Iterator[Entry]:
        files = [self.files] * len(self.records) if isinstance(self.files, str) else self.files
        return zip(self.records, files, self.lines, strict=True)


def batched(entries: Iterable[Entry], clock: Clock | None = None) -> Iterator[Batch]:
    """Of copies, as a pass changes its records. With a clock, they are in standard form and in its ticks."""
    stream = iter(entries)
    while some := list(islice(stream, BATCH_SIZE)):
        records, files, lines = zip(*some, strict=True)
        batch = Batch([*map(msgspec.structs.replace, records)], files, lines)
        yield batch.stamped(clock) if clock else batch


def read_record(fields: object, where: Span) -> Record:
    """From a dictionary in the JSONL form. Keys may be in any case, and names may be numbers."""
    if type(fields) is dict and fields.get("t") is not None:
        try:
            return msgspec.convert(fields, Record)
        except (ValueError, TypeError):
            pass
    if not isinstance(fields, Mapping):
        raise FormatError('a record is an object, such as {"t": 1, "op": "fact", "what": "p"}', where)
    known = {str(key).strip().lower(): value for key, value in fields.items()}
    # A record's own `To` or `Agent` does not take the place of the exact key.
    known |= {key: fields[key] for key in KEYS if key in fields}
    for key in ("t", "op"):
        if known.get(key) is None:
            found = ", ".join(known) or "none"
            raise FormatError(f'this record has no "{key}"; its keys are {found}', where)
    for key in KEYS[1:]:
        value = known.get(key)
        if key == "to" and isinstance(value, list | tuple):
            known[key] = [str(name) for name in value]
        elif isinstance(value, int) and not isinstance(value, bool):
            known[key] = str(value)
        elif value is not None and not isinstance(value, str):
            raise FormatError(f'"{key}" must be text, not {type(value).__name__}', where)
    return Record(known["t"], known["op"], *map(known.get, (*KEYS[2:], "intently")))


def begins_step(op: str) -> bool:
    return op.strip().lower() == "step"


def standard_op(op: str) -> str:
    if op in OPS:
        return op
    standard = re.sub(r"[- ]", "_", op.strip().lower())
    if standard not in OPS:
        known = (*OPS, "step")
        hint = did_you_mean(standard, known) or f"; the ops are {', '.join(known)}"
        raise FormatError(f"unknown op {op[:80]!r}{hint}")
    return standard
