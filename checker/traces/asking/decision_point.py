"""Deciding whether a call would break a spec, given the records so far. The call is not recorded."""

from __future__ import annotations

import contextlib
import functools
import math
from bisect import bisect_left
from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

from ....logic.errors import UsageError
from ....logic.formulas.core import awaited
from ....logic.formulas.nodes import Formula, Op, conjunction, negation, walk
from ....logic.formulas.normal_form import NormalForm, is_event, observations
from ....logic.formulas.variables import event_pattern, free_variables, other
from ....logic.terms.matching import any_instance, match_event
from ....logic.terms.names import agent_value
from ....logic.terms.operations import Mismatch
from ....logic.terms.values import Assignment
from ....models.spec import Check, Spec
from ....models.traces.clock import Clock
from ....models.traces.records import Batch, Entry, Record, batched
from ....models.traces.trace import Trace
from ...bases.effects import CHANGES
from ...bases.state import TraceState
from ..compiled import CompiledSpec, compiled
from ..demands import Demand, Tree, tree_of
from ..doubts.unseen import unseen
from ..explain.evidence import reach_of
from ..judge import TraceJudge
from ..monitor.history.evaluator import Evaluator, WrongType
from ..monitor.history.supposing import TentativeHistory
from ..monitor.outcomes import Domains
from ..monitor.spec_monitor import SpecMonitor
from .causes import Causes
from .decisions import Decision, Objection, reasons_for, rule_in_words
from .filter_tables import CallFilter, FilterTables
from .filters import filters_for

_MOST_WAITING = 64


class Prohibition(NamedTuple):
    """A part of a check that some call might break."""

    check: Check
    demand: Demand
    violation: Formula
    """In normal form."""
    written_out: tuple[tuple[str, str], ...]
    """The values of the quantifiers above it."""
    words: str


class _Prohibitions(NamedTuple):
    """The prohibitions of one spec, and their filters."""

    rules: list[Prohibition]
    filters: tuple[CallFilter, ...]
    owners: list[int]
    """The number of each filter's rule."""


@functools.lru_cache(maxsize=8)
def _rules_of(spec: CompiledSpec, normal: NormalForm) -> _Prohibitions:
    rules, filters, owners = list[Prohibition](), list[CallFilter](), list[int]()
    for query in spec.queries:
        words = rule_in_words(query.check)
        for demand, written_out in () if query.check.expected_to_fail else _parts(tree_of(query.formula)):
            violation = negation(normal(demand.claim))
            if own := filters_for(violation):
                filters += [
                    (formula, tuple([each.variable for each in demand.universals])) for formula in own
                ]
                owners += [len(rules)] * len(own)
                rules.append(Prohibition(query.check, demand, violation, written_out, words))
    return _Prohibitions(rules, tuple(filters), owners)


def _parts(tree: Tree) -> Iterator[tuple[Demand, tuple[tuple[str, str], ...]]]:
    """The check fails if any one of them does."""
    if isinstance(tree, Demand) or tree.op is not Op.AND:
        yield tree if isinstance(tree, Demand) else Demand((), tree.formula), ()
        return
    for at, part in enumerate(tree.parts):
        own = [(tree.binding.variable, str(tree.binding.values[at]))] if tree.binding else []
        yield from ((demand, (*own, *inner)) for demand, inner in _parts(part))


def decision_point_for(spec: Spec, trace: Trace, clock: Clock) -> DecisionPoint | RereadingDecisionPoint:
    """It has been fed nothing. The trace only says how its records are to be read."""
    if not spec.has_checks:
        raise UsageError("there is no check to ask about; give a formula, or a spec with checks")
    checks = compiled(spec)
    is_closed = trace.closed_world or spec.first("closed_world") is not None
    return (
        DecisionPoint(checks, trace, clock, is_closed)
        if checks
        else RereadingDecisionPoint(spec, trace, clock, is_closed)
    )


class DecisionPoint:
    """The judge of calls that might come next in one trace. It is fed the records in standard form."""

    def __init__(self, spec: CompiledSpec, trace: Trace, clock: Clock, closed_world: bool) -> None:
        self._clock, self._normal = clock, spec.normal_form(clock)
        self._rules, filters, self._owners = _rules_of(spec, self._normal)
        self._tables: FilterTables | None = FilterTables(filters, clock, closed_world)
        self._given = self._normal(conjunction(spec.givens))
        self._state = TraceState(closed_world)
        self._domains = Domains(self._state)
        self._history = TentativeHistory(clock, closed_world)
        self._obstacles = {
            number: causes
            for number, rule in enumerate(self._rules)
            if (causes := tuple([note.message for note in unseen([rule.demand.body], trace, ())]))
        }
        self._waiting: list[Entry] = []
        """The history takes them when it is needed, or when they are many."""
        self._ticks: int | None = None

    def feed(self, entry: Entry) -> None:
        self._waiting.append(entry)
        self._ticks = entry[0].t
        if len(self._waiting) > _MOST_WAITING:
            self._catch_up()
        try:
            if self._tables:
                self._tables.feed(entry[0])
        except Mismatch:
            # Only the history can tell whether a value of the wrong type matters.
            self._tables = None

    def _catch_up(self) -> None:
        if not self._history.steps:
            for formula in [self._given, *[rule.violation for rule in self._rules]]:
                self._history.keep_for(formula)
        if not self._waiting:
            return
        records, files, lines = zip(*self._waiting, strict=True)
        batch, self._waiting = Batch([*records], files, lines).stamped(self._clock), []
        self._state.introduce(batch)
        for record in records:
            if record.op in CHANGES:
                self._state.repeat(record)
        self._state.touched.clear()
        self._history.feed(batch)
        self._history.agents |= dict.fromkeys([agent_value(agent) for agent in batch.agents if agent])

    def ask(self, call: Entry) -> Decision:
        if not (suspects := self._suspects(call[0])):
            return Decision(call[0])
        self._catch_up()
        objections: dict[str, Objection] = {}
        with self._history.supposing(call), self._among_agents(call[0].agent or ""):
            evaluator = Evaluator(self._history, self._domains, self._normal, len(self._history.steps), True)
            for number, hints in sorted(suspects.items()):
                name = self._rules[number].check.name
                if name not in objections and (found := self._objection(evaluator, number, hints, call[0])):
                    objections[name] = found
        return Decision(call[0], tuple(objections.values()))

    def _suspects(self, call: Record) -> dict[int, list[Assignment]]:
        """The rules that the call may break, by number, with values for some of their variables."""
        try:
            if self._tables and call.t != self._ticks:
                suspects: dict[int, list[Assignment]] = {number: [{}] for number in self._obstacles}
                for number, hint in self._tables.hits(call):
                    suspects.setdefault(self._owners[number], []).append(hint)
                return suspects
        except Mismatch:
            pass
        return {number: [{}] for number in range(len(self._rules))}

    @contextlib.contextmanager
    def _among_agents(self, name: str) -> Iterator[None]:
        is_new = name not in self._state.agents
        self._state.agents[name] = self._state.holder(name)
        self._history.agents[agent_value(name)] = None
        try:
            yield
        finally:
            if is_new:
                del self._state.agents[name]

    def _objection(
        self, evaluator: Evaluator, number: int, hints: Sequence[Assignment], call: Record
    ) -> Objection | None:
        rule = self._rules[number]
        try:
            if not (causes := self._obstacles.get(number)):
                return self._breach(evaluator, rule, hints, call)
        except WrongType as error:
            causes = (str(error.cause),)
        if not any(_is_about(leaf, call) for leaf in observations(rule.violation)):
            return None
        return Objection(rule.check.name, rule.words, {}, causes, is_certain=False)

    def _breach(
        self, evaluator: Evaluator, rule: Prohibition, hints: Sequence[Assignment], call: Record
    ) -> Objection | None:
        causes = Causes(evaluator, self._history, is_own_step=call.t != self._ticks)
        offence = awaited(rule.violation) or rule.violation
        for given, step in self._instances(evaluator, rule, hints):
            if causes.is_cause(offence, given, step):
                # What is given is taken to hold, until it is refuted.
                if not evaluator.at(self._given, {}, 0, True).value:
                    return None
                binding = dict(rule.written_out) | TraceJudge.shown(rule.demand, given)
                values = {each: given.get(each, other()) for each in free_variables(rule.demand.claim)}
                reasons: tuple[str, ...] = ()
                with contextlib.suppress(WrongType):
                    reasons = reasons_for(evaluator, rule.demand.claim, values, step)
                return Objection(rule.check.name, rule.words, binding, reasons)
        return None

    def _instances(
        self, evaluator: Evaluator, rule: Prohibition, hints: Sequence[Assignment]
    ) -> Iterator[tuple[Assignment, int]]:
        """Values, and a step near enough to the call at which they break the rule. The latest come first."""
        last, offence = evaluator.end - 1, awaited(rule.violation)
        steps = range(last, self._earliest(offence) - 1, -1) if offence else range(0, -1, -1)
        source, start = (offence, last) if offence and not offence.looks_ahead else (rule.violation, 0)
        rows: Iterable[Assignment] = {tuple(hint.items()): hint for hint in hints}.values()
        for variable, domain, *_ in rule.demand.universals:
            rows = [
                {**row, variable: value}
                for row in rows
                for value in (
                    [row[variable]] * self._domains.has(domain, row[variable])
                    if variable in row
                    else evaluator.values(variable, domain, source, row, start, lambda _: True, False)
                )
            ]
        for row in rows:
            left = steps
            while (step := evaluator.find(offence or rule.violation, row, left, True, False)) is not None:
                yield row, step
                left = range(step - 1, left.stop, -1)

    def _earliest(self, offence: Formula) -> int:
        """The first step from which it can see the last."""
        times = self._history.times
        if not offence.looks_ahead:
            return len(times) - 1
        counts_steps = any(part.op in (Op.NEXT, Op.HAPPENS) for part in walk(offence))
        return bisect_left(times, times[-1] - (math.inf if counts_steps else reach_of(offence)))


def _is_about(leaf: Formula, call: Record) -> bool:
    if not is_event(leaf):
        return False
    agent, action = map(any_instance, event_pattern(leaf.args[0]))
    return match_event(agent, action, agent_value(call.agent or ""), call.action) is not None


class RereadingDecisionPoint:
    """For a spec that needs the trace's agents, actions or goals as constants. It starts afresh each time."""

    def __init__(self, spec: Spec, trace: Trace, clock: Clock, closed_world: bool) -> None:
        self._spec, self._trace, self._clock, self._closed_world = spec, trace, clock, closed_world
        self._entries: list[Entry] = []

    def feed(self, entry: Entry) -> None:
        self._entries.append(entry)

    def ask(self, call: Entry) -> Decision:
        supposed = Trace(self._trace.file, lambda _: batched([*self._entries, call], self._clock))
        (monitor := SpecMonitor(supposed, self._spec)).read()
        assert monitor.compiled
        point = DecisionPoint(monitor.compiled, self._trace, self._clock, self._closed_world)
        for entry in self._entries:
            point.feed(entry)
        return point.ask(call)
