"""Which failures the latest steps have made certain. Each is announced once."""

from __future__ import annotations

import contextlib
import functools
from collections.abc import Iterator, Mapping
from typing import NamedTuple

from ....logic.formulas.nodes import Op, conjunction, implication, walk
from ....models.traces.records import Entry
from ...bases.effects import BASE_NAMES
from ...driver import Query, blank_result
from ...results import Evidence
from ...text import evidence_lines, printable
from ..audit.audit import Audit
from ..audit.report import CONSISTENT, AuditFindings, binding_of, check_of, evidence_of, summary_of
from ..audit.todo_findings import dropped_item
from ..compiled import CompiledSpec
from ..demands import Demand, Tree, bound_demands, demands_in, is_conjunctive, is_stable
from ..explain.evidence import Explainer
from ..judge import TraceJudge, show_binding
from ..monitor.history.evaluator import WrongType
from ..monitor.outcomes import Breach
from ..monitor.slices.engine import SlicedEngine
from ..monitor.spec_monitor import SpecMonitor
from ..wording import place


class Violation(NamedTuple):
    """A failure that no later record can undo."""

    check: str
    t: float
    """The step that made it certain."""
    where: str
    binding: Mapping[str, str]
    summary: str
    evidence: Evidence | None = None

    def __str__(self) -> str:
        lines = [line.text for line in evidence_lines(self.evidence, "  ")] if self.evidence else []
        return "\n".join([printable(f"✗ {self.check}   {self.summary}"), *lines])


@functools.lru_cache(maxsize=8)
def _stabilities(spec: CompiledSpec) -> list[bool]:
    """For each check, whether its failure would stand whatever agents and goals come later."""
    return [
        not (spec.listed and any(part.op in (Op.EXISTS, Op.IF) for part in walk(query.formula)))
        and is_stable(implication(conjunction(spec.givens), query.formula))
        for query in spec.queries
    ]


class Announcer:
    """The finder of new violations in a monitor that is being fed."""

    def __init__(self, monitor: SpecMonitor) -> None:
        self._monitor = monitor
        self._told: set[tuple[object, ...]] = set()
        self._conditions: tuple[object, ...] = ()
        """What may change any verdict without a demand's having news: clashes, and the end of the run."""

    def look_afresh(self) -> None:
        """After the monitor has read its records again."""
        self._conditions = ()

    @property
    def can_announce(self) -> bool:
        """If no failure can be certain yet, a stale monitor need not read the records again."""
        monitor = self._monitor
        return bool(monitor.audit) or not monitor.compiled or any(_stabilities(monitor.compiled))

    def of_checks(self, entries: list[Entry], is_over: bool) -> Iterator[Violation]:
        """The entries are those of the steps that have just been fed. If it `is_over`, no more will come."""
        monitor, deciders, spec = self._monitor, self._monitor.deciders, self._monitor.compiled
        assert deciders and spec
        # The step of an end record is complete before the close only if records follow it, and they count.
        conditions = (len(deciders.observer.clashes), is_over and monitor.state.ended)
        is_upset, self._conditions = conditions != self._conditions, conditions
        news: dict[Demand, list[Breach] | None] = {}
        judge: TraceJudge | None = None
        for query, tree, is_firm in zip(spec.queries, spec.trees, _stabilities(spec), strict=True):
            if query.check.expected_to_fail or not (is_over or is_firm):
                continue
            with contextlib.suppress(WrongType):
                for demand in demands_in(tree):
                    if demand not in news:
                        news[demand] = deciders.engines[demand].take_news()
                if is_upset or not is_firm or self._may_have_failed(tree, news):
                    judge = judge or TraceJudge(monitor, Explainer(monitor))
                    yield from self._first(judge, query, is_over)
                    if (query.check.name,) in self._told and is_conjunctive(tree):
                        yield from self._further(judge, query, tree, news, entries)

    def _may_have_failed(self, tree: Tree, news: Mapping[Demand, list[Breach] | None]) -> bool:
        """To ask for an outcome takes time in proportion to all the bindings so far."""
        assert self._monitor.deciders
        engines, unsure = self._monitor.deciders.engines, [d for d in demands_in(tree) if news[d] is not None]
        if not unsure or not is_conjunctive(tree):
            return bool(unsure)
        # Sliced monitors list every breach of a demand that has only universal quantifiers.
        return any(
            news[d] or d.universals != d.prefix or not isinstance(engines[d], SlicedEngine) for d in unsure
        )

    def _first(self, judge: TraceJudge, query: Query, is_over: bool) -> Iterator[Violation]:
        """An explanation may read the run again, so only a check's first violation gets one."""
        name = query.check.name
        if (name,) in self._told or not judge.has_failed(query, is_over):
            return
        result = blank_result(self._monitor.trace.file, query.check)
        judge.decide(query, result)
        judge.explainer.explain()
        binding = result.details.get("binding", {})
        self._told |= {(name,), (name, *binding.values())}
        summary = f"for {show_binding(binding)}" if binding else "; ".join(result.notes[:1])
        summary = summary if name == result.formula else f"{result.formula}   {summary}"
        where = result.details.get("where", "")
        yield Violation(name, result.details["t"], where, binding, summary.strip(), result.evidence)

    def _further(
        self,
        judge: TraceJudge,
        query: Query,
        tree: Tree,
        news: Mapping[Demand, list[Breach] | None],
        entries: list[Entry],
    ) -> Iterator[Violation]:
        name, clock, lines = query.check.name, self._monitor.clock, {entry[0].t: entry for entry in entries}
        for demand, outer in bound_demands(tree):
            for values, t in news[demand] or ():
                binding = outer | judge.shown(demand, values)
                if binding and (name, *binding.values()) not in self._told:
                    self._told.add((name, *binding.values()))
                    where = place(lines[t]) if t in lines else ""
                    summary = f"for {show_binding(binding)} at {clock.label(t)} ({where})".removesuffix(" ()")
                    yield Violation(name, clock.number(t), where, binding, summary)

    def of_audit(self, audit: Audit, entries: list[Entry], is_over: bool) -> Iterator[Violation]:
        clock = audit.clock
        # Goals that stand in for intentions are judged last, for the log may yet show an intention.
        faults, audit.news = audit.news or [], []
        if is_over:
            faults += AuditFindings(audit).faults
        for fault in faults:
            binding, where = binding_of(fault.commitment), place(fault.entry)
            if (key := (check_of(fault), where, *binding.values())) not in self._told:
                self._told.add(key)
                summary = f"{binding['agent']}, {binding['goal']}: {summary_of(fault)}"
                t, evidence = clock.number(fault.entry[0].t), evidence_of(fault, clock.label)
                if audit.trace.only_predicate:
                    summary, evidence = dropped_item(fault, audit)
                yield Violation(check_of(fault), t, where, binding, summary, evidence)
        for (kind, agent), clash in audit.observer.clashes.items():
            if (CONSISTENT, kind, agent) not in self._told:
                self._told.add((CONSISTENT, kind, agent))
                where = [place(entry) for entry in entries if entry[0].t == clash.t][-1]
                members = ", ".join(str(member.formula) for member in clash.members)
                summary = f"{agent}'s {BASE_NAMES[kind]} cannot all hold: {members} ({where})"
                yield Violation(CONSISTENT, clock.number(clash.t), where, {"agent": agent}, summary)
