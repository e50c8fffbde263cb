"""Demands on events, compiled into one loop, and their outcomes."""

from __future__ import annotations

import functools
import itertools
import math
from collections import deque
from collections.abc import Generator, Iterator, Sequence
from types import CodeType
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

    code: CodeType
    constants: dict[str, Any]
    unfinished: list[list[PendingViolations]]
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
        unfinished.append(plan.unfinished)
        offences.append(plan.offence)
    compiled = compile(source_of(queries, step), "<spec>", "exec")
    return CompiledLoop(compiled, code.constants, unfinished, queries.asks_present, offences)


def _since(table: dict[object, int], edge: float) -> dict[object, int]:
    return {key: t for key, t in table.items() if t >= edge}


def _value_of(text: str) -> object:
    return int(text) if text.isascii() and text.isdigit() and len(text) < 100 else read_value(text)


_HELPERS = {
    **{"NEVER": -math.inf, "CONSTANTS": CONSTANTS, "deque": deque, "since": _since},
    **{"field": operations.field, "elements": operations.elements, "summand": operations.summand},
    **{"compute": compute, "is_true": is_true, "match_event": match_event},
    "Sending": Sending,
    "size": lambda value: len(operations.elements(value)),
}
_END_OF_STEP = [Record(None, "", "", "")]


def helpers_for(clock: Clock) -> dict[str, Any]:
    """The names that generated code uses, for one run."""
    names = {**_HELPERS, "time_at": clock.units, "time_of": clock.time_of}
    return names | {"agents": Memo(agent_value), "values": Memo(_value_of)}


class RelationalEngine:
    """What the loop has found of one demand."""

    def __init__(self, demand: Demand, state: TraceState) -> None:
        self.broken: dict[tuple[tuple[Variable, Value], ...], int] = {}
        """When each binding first failed."""
        self.unfinished: list[tuple[Any, PendingViolations]] = []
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
        for container, kind in self.unfinished:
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
        names = helpers_for(clock) | program.constants
        names["first_open"] = first_open
        self._present = PresentState(observer) if program.asks_present else None
        if self._present:
            names |= {"take": self._present.take, "holds": self._present.holds}
        for number, engine in enumerate(engines):
            names |= {f"fail_{number}": engine.fail, f"broken_{number}": engine.broken}
        exec(program.code, names)
        for engine, unfinished in zip(engines, program.unfinished, strict=True):
            engine.unfinished = [(names[each.name], each) for each in unfinished]
        # Left among their own globals, the functions would keep all the tables until a collection.
        self._run: Generator[None, Sequence[Record], None] = names.pop("run")(names, names.pop("in_general"))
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
