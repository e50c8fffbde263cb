"""Demands on events, compiled into one loop, and their outcomes."""

from __future__ import annotations

import functools
import itertools
import math
from collections import deque
from collections.abc import Callable, Generator, Iterator, Sequence
from typing import Any, NamedTuple

from .....logic.formulas.nodes import Formula, Op, walk
from .....logic.formulas.variables import compute, event_pattern, is_true
from .....logic.terms import operations
from .....logic.terms.matching import match_event
from .....logic.terms.names import agent_value
from .....logic.terms.printer import CONSTANTS
from .....logic.terms.reader import read_value
from .....logic.terms.values import WILDCARD, Value, Variable, variables_of
from .....models.traces.clock import Clock
from .....models.traces.messages import Sending
from .....models.traces.records import Batch, Record
from ....bases.observer import Observer
from ....bases.state import TraceState
from ....memo import Memo
from ...demands import Demand, Quantifier
from ..outcomes import Breach, Outcome, Unsupported
from .code import Code, block
from .loop import source_of
from .present import PresentState
from .queries import Queries
from .violations import PendingViolations, Violations

MAX_DEMANDS = 64
"""The loop tests each at every step, so more than this are better left to trackers, which sleep."""
_MAX_KEPT = 100_000
_UNBROKEN = Outcome(True, False)

Planned = tuple[tuple[Quantifier, ...], Formula, bool]
"""A demand's prefix, its body in normal form, and whether more than its first violation is wanted."""


class CompiledLoop(NamedTuple):
    """The loop for some demands. One serves any number of traces."""

    run: Callable[..., Generator[Any, Sequence[Record] | None, None]]
    unfinished: list[tuple[int, PendingViolations]]
    """Each with the number of its demand."""
    asks_present: bool
    offences: list[Formula]


@functools.lru_cache(maxsize=1 << 12)
def can_compile(prefix: tuple[Quantifier, ...], formula: Formula) -> bool:
    try:
        program = program_for(((prefix, formula, True),), False)
    except (Unsupported, SyntaxError, RecursionError):
        # Python refuses blocks that nest more than twenty deep.
        return False
    # With no values in its events, trackers do better: they sleep until what they ask about changes.
    actions = [event_pattern(part)[1] for part in walk(formula) if part.op is Op.EVENT_PATTERN]
    return not program.asks_present or bool({*variables_of(tuple(actions))} - {WILDCARD})


@functools.lru_cache(maxsize=64)
def program_for(demands: tuple[Planned, ...], has_ties: bool) -> CompiledLoop:
    queries = Queries(code := Code(has_ties))
    step, unfinished, offences = [], [], []
    for number, (prefix, formula, is_reported) in enumerate(demands):
        plan = Violations(queries, prefix, formula, number)
        lines = [*plan.opening, *plan.lines]
        step += lines if is_reported else block(f"if not broken_{number}", lines)
        unfinished += [(number, each) for each in plan.unfinished]
        offences.append(plan.offence)
    source = source_of(queries, step, len(demands), [each.name for _, each in unfinished])
    # One namespace serves all traces: Python tunes a function to its globals, and new ones would undo that.
    exec(compile(source, "<spec>", "exec"), names := _HELPERS | code.constants)
    return CompiledLoop(names["run"], unfinished, queries.asks_present, offences)


def _since(table: dict[object, int], edge: float) -> dict[object, int]:
    return {key: t for key, t in table.items() if t >= edge}


def _value_of(text: str) -> object:
    return int(text) if text.isascii() and text.isdigit() and len(text) < 100 else read_value(text)


_HELPERS: dict[str, Any] = {
    **{"NEVER": -math.inf, "CONSTANTS": CONSTANTS, "deque": deque, "since": _since},
    **{"field": operations.field, "elements": operations.elements, "summand": operations.summand},
    **{"compute": compute, "is_true": is_true, "match_event": match_event},
    **{"Sending": Sending, "agents": Memo(agent_value)},
    "size": lambda value: len(operations.elements(value)),
}
_END_OF_STEP = [Record(None, "", "", "")]


def helpers_for(clock: Clock) -> dict[str, Any]:
    """The names that generated code uses, for one run."""
    return {**_HELPERS, "time_at": clock.units, "time_of": clock.time_of, "values": Memo(_value_of)}


class RelationalEngine:
    """What the loop has found of one demand."""

    __slots__ = ("_prefix", "_state", "_told", "broken", "unfinished")

    def __init__(self, demand: Demand, state: TraceState) -> None:
        self.broken: dict[tuple[tuple[Variable, Value], ...], int] = {}
        """When each binding first failed."""
        self.unfinished: dict[PendingViolations, Any] = {}
        """Each with its container in the latest run of the loop."""
        self._prefix, self._state = demand.prefix, state
        self._told = 0

    def fail(self, variables: tuple[Variable, ...], values: tuple[Value, ...], t: int) -> None:
        if len(self.broken) < _MAX_KEPT:
            self.broken.setdefault(self._binding(variables, values), t)

    def _binding(
        self, variables: Sequence[Variable], values: Sequence[Value]
    ) -> tuple[tuple[Variable, Value], ...]:
        if not variables:
            return ()
        given = dict(zip(variables, values, strict=True))
        return tuple(
            [(each.variable, given[each.variable]) for each in self._prefix if each.variable in given]
        )

    def _open(self) -> Iterator[tuple[tuple[Variable, Value], ...]]:
        for kind, container in self.unfinished.items():
            yield from [self._binding(kind.variables, values) for values in kind.rows(container)]

    def outcome(self) -> Outcome:
        if self.broken:
            binding, t = next(iter(self.broken.items()))
            every = (
                self.broken.keys() | self._open() if self.unfinished and self._state.ended else self.broken
            )
            return Outcome(False, True, t, dict(binding), len(every))
        if self.unfinished and (unmet := dict.fromkeys(self._open())):
            return Outcome(False, False, None, dict(next(iter(unmet))), len(unmet))
        return _UNBROKEN

    def take_news(self) -> list[Breach] | None:
        count, self._told = len(self.broken) - self._told, len(self.broken)
        latest = [*itertools.islice(reversed(self.broken.items()), count)]
        return [Breach(dict(binding), t) for binding, t in reversed(latest)] or None


class Loop:
    """One run of a compiled loop."""

    def __init__(
        self,
        program: CompiledLoop,
        engines: Sequence[RelationalEngine],
        clock: Clock,
        observer: Observer,
        first_open: float,
    ) -> None:
        """It only remembers the steps before `first_open`, and looks for no offence at them."""
        self._present = present = PresentState(observer) if program.asks_present else None
        take, holds = (present.take, present.holds) if present else (None, None)
        self._run = program.run(engines, first_open, clock.units, clock.time_of, Memo(_value_of), take, holds)
        for container, (number, kind) in zip(next(self._run), program.unfinished, strict=True):
            engines[number].unfinished[kind] = container
        next(self._run)

    def feed(self, batch: Batch) -> None:
        """It raises `Mismatch` at a value of the wrong type, and is then of no more use."""
        if self._present:
            self._run.send(batch.records)
            self._present.forget()
        elif batch.is_plain_actions:
            self._run.send(batch.records)
        else:
            self._run.send([r if r.op == "do" else Record(r.t, "", "", "") for r in batch.records])

    def flush(self) -> None:
        self._run.send(_END_OF_STEP)
