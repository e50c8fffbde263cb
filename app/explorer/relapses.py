"""The later steps of a conversation that break a rule again. A monitor stops at the first."""

from __future__ import annotations

import contextlib
import functools
from collections.abc import Callable, Iterator

from ...checker.budget import tick
from ...checker.results import Evidence, Result
from ...checker.traces.demands import Demand
from ...checker.traces.explain.blaming import HistoryRun
from ...checker.traces.explain.evidence import FormulaGathering
from ...checker.traces.monitor.history.evaluator import Evaluator, WrongType
from ...checker.traces.monitor.outcomes import Breach, Outcome
from ...checker.traces.monitor.relations.queries import is_pulse
from ...checker.traces.monitor.spec_monitor import SpecMonitor
from ...logic.formulas.nodes import Formula, Op, negation
from ...logic.terms.values import Assignment
from ...models.traces.records import ToolCall

MAX_STEPS = 30_000
"""For one rule, over all the bindings that break it."""


class _Retelling(FormulaGathering):
    """The history of a rule's body for one binding, up to a step."""

    def __init__(self, monitor: SpecMonitor, body: Formula, binding: Assignment, until: int) -> None:
        super().__init__(monitor, Result("", "", ""), body, Outcome(False, True, until, binding), True)
        self._begin(is_whole=True)
        for batch in monitor.recent:
            self.take(batch)

    def false_after(self, first: int) -> Iterator[int]:
        """The times of the steps, in ticks."""
        steps, normal = self._history.steps, self._deciders.normal
        evaluator = Evaluator(self._history, self._deciders.domains, normal, len(steps), True)
        run = HistoryRun(evaluator)
        for step, t in enumerate(steps):
            tick()
            with contextlib.suppress(WrongType):
                if t > first and run.value(self._formula, step) is False:
                    yield t

    def evidence(self) -> Evidence | None:
        self.tell(len(self._history.steps) - 1)
        return self.result.evidence


def relapses(
    monitor: SpecMonitor, demand: Demand, breaches: list[Breach]
) -> Iterator[tuple[Breach, Callable[[], Evidence | None]]]:
    """Of a rule `G φ` that only an event can break, where φ does not look ahead. Each can be explained."""
    assert monitor.deciders
    rule = demand.claim
    while rule.op is Op.DEFINED:
        rule = rule.args[0]
    is_conversation = monitor.has_kept_all and isinstance(monitor.recent[0].records[0], ToolCall)
    if not is_conversation or rule.op is not Op.ALWAYS or rule.window or (body := rule.args[0]).looks_ahead:
        return
    if is_pulse(monitor.deciders.normal(negation(body))):
        for binding, first in breaches[: MAX_STEPS // monitor.records]:
            for t in _Retelling(monitor, body, binding, monitor.last).false_after(first):
                yield Breach(binding, t), functools.partial(_evidence, monitor, body, binding, t)


def _evidence(monitor: SpecMonitor, body: Formula, binding: Assignment, t: int) -> Evidence | None:
    return _Retelling(monitor, body, binding, t).evidence()
