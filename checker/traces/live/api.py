"""The public `Monitor`: it is fed records, and gives violations and verdicts as they become certain."""

from __future__ import annotations

import functools
import itertools
import threading
import time
from bisect import bisect_left
from collections.abc import Mapping
from copy import copy
from pathlib import Path
from typing import TYPE_CHECKING, Any, get_args

from ....logic.errors import InputError, Span, UsageError
from ....logic.terms.names import standard_name
from ....logic.terms.predicates import Predicates
from ....logic.terms.values import text
from ....models.load import as_spec
from ....models.spec import Spec
from ....models.traces.clock import TIES, Clock, next_tie
from ....models.traces.header import SameTime
from ....models.traces.messages import with_message_events
from ....models.traces.normalising import Normaliser
from ....models.traces.records import Batch, Entry, Record, batched, begins_step, read_record, standard_op
from ....models.traces.trace import Trace
from ...bases.effects import CHANGES, effect_of
from ...bases.state import TraceState
from ...results import Report, Result, Verdict, unfinished
from ..audit.report import MEANINGS
from ..check import conclude
from ..compiled import wants_audit
from ..monitor.deciders import Reread
from ..monitor.spec_monitor import SpecMonitor
from .announcing import Announcer, Violation
from .kept_records import KeptRecords

if TYPE_CHECKING:
    from ..asking.decision_point import DecisionPoint, RereadingDecisionPoint
    from ..asking.decisions import Decision


class Monitor:
    """A checker of records as they come: of formulas or a spec, or with neither an audit.

    A step is judged when a later `t` arrives.
    """

    def __init__(
        self,
        *formulas: str,
        spec: Spec | str | Path | None = None,
        predicates: Predicates | None = None,
        closed_world: bool = False,
        same_time: SameTime | None = None,
        name: str = "trace",
    ) -> None:
        if same_time not in (None, *get_args(SameTime)):
            raise UsageError('same_time is "one-step" or "separate"')
        self._normaliser = Normaliser(Clock(), lambda: self.trace.same_time)
        self._kept = KeptRecords(self._normaliser.clock)
        self.trace = Trace(
            name, lambda warn: self._kept.read(), closed_world=closed_world, same_time=same_time
        )
        """The complete steps so far. They are kept in a temporary file."""
        self.violations: list[Violation] = []
        checks = as_spec(spec).joined(Spec.of_formulas(formulas)).with_predicates(predicates)
        self._monitor = SpecMonitor(self.trace, checks)
        self._monitor.on_audit = lambda audit: setattr(audit, "news", [])
        self._announcer = Announcer(self._monitor)
        self._open_step: list[Entry] = []
        self._count = 0
        self._is_closed = self._is_behind = False
        self._lock = threading.RLock()
        self._decision_point: DecisionPoint | RereadingDecisionPoint | None = None
        """It is made for the first question."""

    def feed(self, record: Mapping[str, Any] | None = None, /, **fields: Any) -> list[Violation]:
        """Add one record, as a dictionary or as keywords. It returns the violations now certain."""
        with self._lock:
            self._count += 1
            made = read_record({**(record or {}), **fields}, where := Span(self.trace.file, self._count))
            # A bad record is refused now, while that leaves the monitor as it was.
            try:
                if made.what and not begins_step(made.op) and (op := standard_op(made.op)) in CHANGES:
                    _refuse_bad_change(op, made.what)
            except InputError as error:
                raise InputError(error.message, where) from None
            return self.feed_batch(Batch([made], self.trace.file, [self._count]))

    def ask(self, record: Mapping[str, Any] | None = None, /, **fields: Any) -> Decision:
        """Whether a `do` record would break a check if it were fed next. It is not recorded.

        With no `t`, it is a step of its own: one unit after the last, or with timestamps, now.
        """
        fields = {"op": "do", **(record or {}), **fields}
        with self._lock:
            if self._is_closed:
                raise UsageError("the monitor is closed")
            where = Span(self.trace.file, self._count + 1)
            call = read_record({**fields, "t": fields.get("t", 0)}, where)
            if standard_op(call.op) != "do" or not (call.agent and call.agent.strip() and call.what):
                raise UsageError('ask about an action, as in ask(agent="bot", what="refund(o1)")')
            call.op, call.agent, call.what = "do", standard_name(call.agent), text(call.what)
            clock = self._normaliser.clock
            if clock.timestamps is None:
                # The call's own time says what kind of clock it is.
                (clock := Clock()).timestamps = True if self._has_units and "t" not in fields else None
            call.t = self._ticks_at(fields.get("t"), clock, where)
            point = self._decision_point or self._new_decision_point(clock)
            self._decision_point = point if self._open_step else None
            return point.ask((call, self.trace.file, self._count + 1))

    @property
    def _has_units(self) -> bool:
        return bool(self._monitor.compiled and self._monitor.compiled.in_seconds)

    def _ticks_at(self, t: object, clock: Clock, where: Span) -> int:
        last = self._open_step[-1][0].t if self._open_step else None
        if t is None and not clock.timestamps:
            return 0 if last is None else clock.time_of(last) + clock.per_unit
        if t is None:
            now = time.time_ns() * TIES
            return now if last is None or now > last else next_tie(last)
        try:
            ticks = (clock if last is None else copy(clock)).read(t)
        except InputError as error:
            raise type(error)(error.message, where) from None
        if last is None or ticks > last:
            return ticks
        return next_tie(last) if self.trace.same_time == "separate" else int(last)

    def _new_decision_point(self, clock: Clock) -> DecisionPoint | RereadingDecisionPoint:
        from ..asking.decision_point import decision_point_for

        point = decision_point_for(self._monitor.spec, self.trace, clock)
        for batch in itertools.chain(self._kept.read(), batched(self._open_step, clock)):
            for entry in with_message_events(batch).entries():
                point.feed(entry)
        return point

    def feed_batch(self, batch: Batch) -> list[Violation]:
        with self._lock:
            if self._is_closed:
                raise UsageError("the monitor is closed")
            if not batch.records:
                return []
            clock = self._normaliser.clock
            self.trace.heed_notes(batch, is_first=clock.timestamps is None)
            batch = self._normaliser.normalised(batch)
            if self._monitor.compiled:
                self._monitor.compiled.normal_form(clock)
            if self._decision_point:
                for entry in with_message_events(batch).entries():
                    self._decision_point.feed(entry)
            entries, last = self._open_step, batch.times[-1]
            entries += batch.entries()
            if entries[0][0].t == last:
                return []
            cut = len(entries) - len(batch.times) + bisect_left(batch.times, last)
            self._open_step = entries[cut:]
            return self._judge(entries[:cut])

    @property
    def has_ended(self) -> bool:
        """A record has ended the whole run, perhaps in the open step."""
        has_ended = bool(self._monitor.records) and self._monitor.state.end is not None
        return has_ended or any(r.op == "end" and not r.agent for r, _, _ in self._open_step)

    @property
    def have_all_agents_ended(self) -> bool:
        """Those seen so far. Another may yet come."""
        records = [record for record, _, _ in self._open_step]
        state = self._monitor.state if self._monitor.records else TraceState()
        ended = state.finished | {record.agent for record in records if record.op == "end"}
        return bool(ended) and {*state.agents, *[record.agent for record in records]} - {None} <= ended

    def close_step(self) -> list[Violation]:
        """Judge the open step now, for a writer that knows that every later record has a later time."""
        with self._lock:
            entries, self._open_step = self._open_step, []
            return self._judge(entries) if entries else []

    def close(self) -> list[Violation]:
        """No more records will come, so the open step is complete. Only an `end` record ends the run."""
        with self._lock:
            if self._is_closed:
                return []
            self._is_closed = True
            return self.close_step()

    @property
    def verdicts(self) -> dict[str, Verdict]:
        """On the complete steps so far."""
        with self._lock:
            monitor = self._monitor
            if monitor.records and self._catch_up():
                conclude(monitor, report := Report(self.trace.file), explains=False)
                return {result.name: result.verdict for result in report.results}
            names = [query.check.name for query in monitor.compiled.queries] if monitor.compiled else []
            return dict.fromkeys(names + [*MEANINGS] * wants_audit(monitor.spec), Verdict.UNKNOWN)

    def report(self) -> Report:
        """On the complete steps so far, as `check_all` would give it."""
        with self._lock:
            self._monitor.refuse_empty()
            self._catch_up(is_final=True)
            conclude(self._monitor, report := Report(self.trace.file))
            return report

    def certain_report(self, cause: str) -> Report:
        """For a log that has more than was fed: only the violations that were announced are verdicts."""
        report = self.report() if self._monitor.records else Report(self.trace.file)
        announced = {violation.check for violation in self.violations}
        for at, result in enumerate(report.results):
            if result.name not in announced:
                report.results[at] = _undecided(result, cause)
        report.mark_unfinished(cause)
        return report

    def interrupted_report(self) -> Report:
        """For a log that was fed as far as it goes, but is still being written. It closes the monitor."""
        announced = {violation.check for violation in self.violations}
        self.close()
        report = self.report()
        for at, result in enumerate(report.results):
            if result.surprises and result.name not in announced:
                cause = f"interrupted: it {result.verdict} so far, but records to come could change that"
                report.results[at] = _undecided(result, cause)
        return report

    def _catch_up(self, *, is_final: bool = False) -> bool:
        """Read the kept records again, if the verdicts need that. False if the spec cannot be read yet."""
        monitor = self._monitor
        try:
            if self._is_behind or monitor.is_stale:
                monitor.learn(is_whole=not self._is_behind)
                self._is_behind = False
                self._announcer.look_afresh()
                monitor.read()
        except InputError:
            # A check may name an agent that has yet to appear. If none does, `report` says so.
            if is_final or monitor.compiled:
                raise
        return bool(monitor.compiled or not monitor.deciders)

    def _judge(self, entries: list[Entry]) -> list[Violation]:
        monitor, found = self._monitor, list[Violation]()
        self._kept.add(entries)
        try:
            for batch in batched(entries, self._normaliser.clock):
                monitor.feed(batch)
            monitor.flush()
        except Reread:
            self._is_behind = True
        is_due = self._is_behind or self._is_closed or self._announcer.can_announce
        if is_due and self._catch_up() and monitor.compiled:
            found += self._announcer.of_checks(entries, self._is_closed)
        if monitor.audit:
            found += self._announcer.of_audit(monitor.audit, entries, self._is_closed)
        found.sort(key=lambda violation: violation.t)
        self.violations += found
        return found


@functools.lru_cache(maxsize=1 << 12)
def _refuse_bad_change(op: str, what: str) -> None:
    effect_of(Record(0, op, None, what))


def _undecided(result: Result, cause: str) -> Result:
    notes = [unfinished(cause), *result.doubts]
    return Result(result.file, result.name, result.formula, expected=result.expected, notes=notes)
