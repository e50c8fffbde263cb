"""The records that some formulas can depend on, kept with indexes."""

from __future__ import annotations

import itertools
from array import array
from bisect import bisect_left
from collections.abc import Iterable, Iterator, MutableSequence, Sequence
from operator import attrgetter
from typing import NamedTuple

from .....logic.formulas.nodes import Formula, Op, walk
from .....logic.formulas.normal_form import ATOMS, observations
from .....logic.formulas.operators import ATTITUDES
from .....logic.formulas.variables import atom_pattern, event_pattern, filled
from .....logic.resolve.universe import Universe
from .....logic.terms.index import Row, TermIndex
from .....logic.terms.matching import Bindings, any_instance, functor_of
from .....logic.terms.names import agent_value, term_of
from .....logic.terms.values import Assignment, Pattern, Value, Variable
from .....models.traces.clock import Clock
from .....models.traces.messages import Sending
from .....models.traces.records import Batch, Entry
from ....bases.claims import EVENTS, MOMENT, claim_of, is_mock, read_claim
from ....bases.effects import CHANGES, FACT
from ....bases.observer import Observer
from ....bases.state import ClosedWorld, TraceState
from ....budget import tick


class Occurrence(NamedTuple):
    """A record, and the number of its step."""

    step: int
    entry: Entry


class Occurrences:
    """The events that match one pattern, in order."""

    __slots__ = ("entries", "rows", "seen", "steps", "values")

    def __init__(self, rows: Sequence[Row[Occurrence]]) -> None:
        self.rows = rows
        self.seen = 0
        """How many of the rows have been tried."""
        self.steps: list[int] = []
        self.values: list[Bindings] = []
        self.entries: list[Entry] = []


class Signal(NamedTuple):
    """The value of a fact or an attitude over time."""

    initial: bool
    flips: list[int]
    """The steps at which it changes."""
    records: list[Occurrence]
    """Those that it depends on."""


class History(Universe):
    """All steps of a trace, or its latest ones, with the records that bear on some formulas."""

    def __init__(self, clock: Clock, closed_world: ClosedWorld, *, is_whole: bool = True) -> None:
        super().__init__()
        self.clock = clock
        self.is_whole = is_whole
        self.steps: MutableSequence[int] = array("q") if clock.is_coarse else []
        """Their ticks."""
        self.times: MutableSequence[int] = self.steps
        self.undecided: dict[Op, str] = {}
        self.size = 0
        self._closed_world = closed_world
        self._functors: set[str | None] = set()
        self._kinds: set[Op] = set()
        self._events: TermIndex[Occurrence] = TermIndex(of_actions=True)
        self._matching: dict[tuple[Pattern, Pattern], Occurrences] = {}
        self._changes: dict[tuple[Op, str, str], list[tuple[int, Occurrence]]] = {}
        """By the kind of base, its holder and an atom. Each has its place among all records."""
        self._held: dict[Op, TermIndex[str]] = {}
        self._signals: dict[Formula, tuple[int, Signal]] = {}
        self._versions: dict[tuple[Op, str], int] = {}
        self._claims: dict[str, tuple[str, ...]] = {}

    def keep_for(self, formula: Formula) -> None:
        """Before the first record."""
        for leaf in observations(formula):
            if leaf.op is Op.DONE:
                self._functors.add(functor_of(event_pattern(leaf.args[0])[1]))
            else:
                self._kinds.add(kind_of(leaf))
        self.add_names_in(formula)

    def feed(self, batch: Batch, places: Iterable[int] | None = None) -> None:
        """With `places`, the other records are known not to matter."""
        new = [*dict.fromkeys(batch.times)]
        self._add_steps(new[1:] if self.steps and self.steps[-1] == new[0] else new)
        for at in range(len(batch.records)) if places is None else places:
            record = batch.records[at]
            if record.op == "do":
                if None in self._functors or (record.what or "").partition("(")[0].strip() in self._functors:
                    self.size += 1
                    self._events.add(
                        agent_value(record.agent or ""), record.action, self._occurrence(batch, at)
                    )
            elif record.op in CHANGES and CHANGES[record.op][0] in self._kinds:
                self._add_change(self._occurrence(batch, at))

    def _add_steps(self, new: list[int]) -> None:
        if isinstance(self.steps, array) and new and max(-new[0], new[-1]) >= 1 << 63:
            self.steps = self.times = list(self.steps)
        if self.clock.has_ties and self.times is self.steps:
            self.times = list(self.steps)
        self.steps.extend(new)
        if self.times is not self.steps:
            self.times.extend(map(self.clock.time_of, new))

    def _occurrence(self, batch: Batch, at: int) -> Occurrence:
        return Occurrence(
            bisect_left(self.steps, batch.records[at].t, max(0, len(self.steps) - len(batch.records))),
            batch.entry(at),
        )

    def _add_change(self, change: Occurrence) -> None:
        record = change.entry[0]
        kind, text = CHANGES[record.op][0], record.what or ""
        holder = "" if kind is FACT else record.agent or ""
        if text not in self._claims:
            claim = read_claim(text)
            self._claims[text] = claim.atoms
            if claim.shape.solitary:
                self.add_atom(claim.atoms[0])
            else:
                self.add_names_in(claim.formula)
        self.size += 1
        self._versions[kind, holder] = self.size
        for name in self._claims[text]:
            if (kind, holder, name) not in self._changes and not is_mock(name):
                self._held.setdefault(kind, TermIndex(of_actions=False)).add(
                    agent_value(holder), term_of(name), name
                )
            self._changes.setdefault((kind, holder, name), []).append((self.size, change))

    def occurrences(self, agent: Pattern, action: Pattern) -> Occurrences:
        found = self._matching.get((agent, action))
        if found is None:
            if len(self._matching) > 1 << 16:
                self._matching.clear()
            found = self._matching[agent, action] = Occurrences(self._events.near(agent, action))
        if found.seen < len(found.rows):
            for row in found.rows[found.seen :]:
                if isinstance(action, Variable) and isinstance(row[-1].entry[0], Sending):
                    continue
                if (values := self._events.fit(agent, action, row)) is not None:
                    found.steps.append(row[2].step)
                    found.values.append(values)
                    found.entries.append(row[2].entry)
            found.seen = len(found.rows)
        return found

    def held(self, kind: Op, holder: Pattern, pattern: Pattern) -> Iterator[tuple[Bindings, str]]:
        """The atoms that have ever stood in such a base."""
        return self._held[kind].matching(holder, pattern) if kind in self._held else iter(())

    def values_at(self, leaf: Formula, variable: Variable, given: Assignment) -> Iterator[Value]:
        yield from super().values_at(leaf, variable, given)
        if leaf.op is Op.EVENT_PATTERN:
            agent, action = [filled(part, given) for part in event_pattern(leaf)]
            yield from (values[variable] for values in self.occurrences(agent, action).values)

    def signal(self, leaf: Formula) -> Signal:
        """Of one with no free variable. The records about its atoms are applied to a state of their own."""
        kind = kind_of(leaf)
        holders = [""] if kind is FACT else [str(holder) for holder in leaf.holders]
        version = max([self._versions.get((kind, holder), 0) for holder in holders])
        checked, signal = self._signals.get(leaf, (-1, None))
        if signal is None or checked != version:
            found = {place: change for holder in holders for place, change in self._about(kind, holder, leaf)}
            records = [found[place] for place in sorted(found)]
            if signal is None or len(records) != len(signal.records):
                signal = self._replayed(leaf, records)
            self._signals[leaf] = version, signal
        return signal

    def _about(self, kind: Op, holder: str, leaf: Formula) -> Iterator[tuple[int, Occurrence]]:
        """The changes to the members that are linked to its atoms."""
        content = leaf if kind is FACT else leaf.args[0]
        names = dict.fromkeys(
            claim_of(content).atoms if content.is_ground and leaf.op is not Op.MB else [MOMENT]
        )
        for part in walk(content):
            if part.op in ATOMS:
                pattern = atom_pattern(part) if part.is_ground else any_instance(part.pattern)
                names |= {name: None for _, name in self.held(kind, agent_value(holder), pattern)}
        pending = list(names)
        for name in pending:
            changes = self._changes.get((kind, holder, name), ())
            yield from changes
            linked = {MOMENT, EVENTS} if is_mock(name) else set()
            linked.update(
                *[self._claims[text] for text in {change.entry[0].what or "" for _, change in changes}]
            )
            pending += linked - names.keys()
            names |= dict.fromkeys(linked)

    def _replayed(self, leaf: Formula, records: list[Occurrence]) -> Signal:
        tick()
        observer = Observer(state := TraceState(self._closed_world))
        observer.undecided = self.undecided
        read = observer.leaf(leaf)
        signal = Signal(value := bool(read(None)), [], records)
        for step, changes in itertools.groupby(records, attrgetter("step")):
            for change in changes:
                state.repeat(change.entry[0])
            observer.catch_up()
            state.touched.clear()
            if bool(read(None)) is not value:
                value = not value
                signal.flips.append(step)
        return signal


def kind_of(leaf: Formula) -> Op:
    """The kind of base that a fact or an attitude asks about."""
    return Op.BEL if leaf.op is Op.MB else leaf.op if leaf.op in ATTITUDES else FACT
