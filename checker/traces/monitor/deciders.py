"""The engines of one pass over a trace, each with the demands that it can take."""

from __future__ import annotations

import functools
import math
from collections.abc import Callable, Iterable, Mapping
from typing import NamedTuple

from ....logic.formulas.nodes import Formula, Op, walk
from ....logic.formulas.normal_form import NormalForm, observations
from ....logic.formulas.operators import ARITHMETIC, COMPARISONS
from ....logic.terms.operations import Mismatch
from ....models.traces.clock import Clock
from ....models.traces.records import Batch
from ...bases.bundles import CompoundGoals
from ...bases.effects import BASES
from ...bases.keeping import keep_up
from ...bases.observer import Observer
from ...bases.state import TraceState
from ...budget import tick
from ..demands import Demand, Demands, is_stable
from .history.engine import HistoryEngine
from .history.log import History, kind_of
from .outcomes import Breach, Domains, Engine, Outcome, Unsupported
from .relations.engine import (
    MAX_DEMANDS,
    CompiledLoop,
    Loop,
    Planned,
    RelationalEngine,
    can_compile,
    program_for,
)
from .slices.engine import SlicedEngine
from .slices.planning import AtomSlices, SlicePlanner
from .slices.scheduler import Scheduler
from .slices.sliced import Slicing


class Reread(Exception):
    """The pass cannot go on. Another, with what it has learnt, must start from the first record."""


class Lessons(NamedTuple):
    """What earlier passes have found out."""

    known: TraceState | None = None
    """Its agents and goals count from the first step."""
    for_history: frozenset[Demand] = frozenset()
    """Only the history can decide these."""
    has_ties: bool = False
    """Some steps have one time, though the first batch may not show it."""
    compounds: CompoundGoals | None = None


class Allocation(NamedTuple):
    """Which engines get the demands of a spec. One serves any number of traces."""

    for_loop: list[Demand]
    program: CompiledLoop | None
    others: Mapping[Demand, bool]
    """Each with whether trackers may have it."""
    tested_bases: list[Op]


@functools.lru_cache(maxsize=64)
def _allocation(
    demands: Demands, normal: NormalForm, for_history: frozenset[Demand], is_mixed: bool, has_ties: bool
) -> Allocation:
    """A world `is_mixed` if it is closed for only some agents."""
    compiled, others = dict[Demand, Planned](), dict[Demand, bool]()
    for demand, is_reported in demands.is_reported.items():
        tick()
        formula, kinds = normal(demand.body), map(kind_of, observations(demand.body))
        # The other engines take all agents' worlds to be closed, or none. They also test values eagerly.
        is_free = not ((is_mixed and Op.BEL in kinds) or demand.body.has_predicate or demand in for_history)
        if is_free and len(compiled) < MAX_DEMANDS and can_compile(demand.prefix, formula):
            compiled[demand] = (demand.prefix, formula, is_reported)
        else:
            # An automaton's clocks take a step's ticks for its time.
            others[demand] = is_free and not (has_ties and any(part.window for part in walk(formula)))
    program = program_for(tuple(compiled.values()), has_ties) if compiled else None
    asked = {kind_of(leaf) for demand in demands.is_reported for leaf in observations(demand.body)}
    return Allocation([*compiled], program, others, [kind for kind in BASES if kind in asked])


class Deciders:
    """All demands of a spec at work on one trace."""

    def __init__(
        self,
        state: TraceState,
        clock: Clock,
        normal: NormalForm,
        demands: Demands,
        for_history: frozenset[Demand],
    ) -> None:
        self.state, self.domains, self.normal = state, Domains(state), normal
        self.observer = Observer(state)
        self.for_history = set(for_history)
        self._clock, self._is_reported = clock, demands.is_reported
        self._slicing: Slicing | None = None
        """None if no tracker runs and no base is tested, so that nothing reads the state at each step."""
        self._history: History | None = None
        self._had_ties = clock.has_ties
        self._retiring: list[Demand] = []
        self._finished_roots: set[int] = set()
        is_mixed = not isinstance(state.closed, bool)
        for_loop, program, others, bases = _allocation(demands, normal, for_history, is_mixed, clock.has_ties)
        self._relational = {demand: RelationalEngine(demand, state) for demand in for_loop}
        self.engines: dict[Demand, Engine] = dict(self._relational)
        if bases or any(others.values()):
            self._start_trackers(others)
        else:
            self.engines |= {demand: self._from_history(demand) for demand in others}
        self._program = program
        self._loop: Loop | None = None
        self.wake(-math.inf, ())
        self.observer.tested_bases = bases

    def _start_trackers(self, demands: Mapping[Demand, bool]) -> None:
        """The history gets those that they may not or cannot take."""
        self._slicing = Slicing(Scheduler(self.observer, self._clock.per_unit), self.domains)
        planner = SlicePlanner(self._slicing, self.normal, self._clock.per_unit)
        for demand, is_free in demands.items():
            tick()
            sliced = self._sliced(planner, demand) if is_free else None
            self.engines[demand] = sliced or self._from_history(demand)
            if isinstance(sliced, SlicedEngine) and not self._is_reported[demand]:
                self._retiring.append(demand)
        planner.begin()

    def _sliced(self, planner: SlicePlanner, demand: Demand) -> Engine | None:
        try:
            return planner.engine(demand, is_reported=self._is_reported[demand])
        except Unsupported:
            return None

    def _from_history(self, demand: Demand) -> Engine:
        if self._history is None:
            self._history = History(self._clock, self.state.closed)
            self._history.undecided = self.observer.undecided
        engine = HistoryEngine(demand, self._history, self.domains, self.normal)
        engine.has_ended = lambda: self.state.ended
        engine.is_reported = self._is_reported[demand]
        return engine

    @property
    def reads_only_events(self) -> bool:
        """The loop has all the demands, and they speak of nothing else."""
        return len(self._relational) == len(self.engines) and bool(
            self._program and not self._program.asks_present
        )

    def open_offences(self) -> list[Formula]:
        """The loop's, but for those of premises that have occurred."""
        assert self._program
        pairs = zip(self._relational.items(), self._program.offences, strict=True)
        return [
            offence for (demand, engine), offence in pairs if self._is_reported[demand] or not engine.broken
        ]

    def sleep(self) -> None:
        """The loop misses all records until it is woken."""
        self._loop = None

    def wake(self, first_open: float, earlier: Iterable[Batch]) -> None:
        """The `earlier` records are those that it has missed, as far as they bear on that step and later."""
        if self._program and not self._loop:
            engines = [*self._relational.values()]
            self._loop = Loop(self._program, engines, self._clock, self.observer, first_open)
            for batch in earlier:
                self._or_reread(RelationalEngine, self._loop.feed, batch)

    def feed(self, batch: Batch) -> None:
        """The last step stays open."""
        if self._clock.has_ties and not self._had_ties:
            raise Reread
        if self._slicing:
            self._or_reread(SlicedEngine, self._slicing.scheduler.feed, batch)
        else:
            keep_up(self.state, batch)
        if self._loop:
            self._or_reread(RelationalEngine, self._loop.feed, batch)
        if self._history is not None:
            self._history.feed(batch)
            self._history.agents |= dict.fromkeys([self.state.holder(a).value for a in batch.agents if a])
        if self._slicing:
            self._retire(self._slicing)
            self._slicing.forget(self._finished_roots)

    def flush(self) -> None:
        """Close the open step."""
        if self._slicing:
            self._or_reread(SlicedEngine, self._slicing.scheduler.flush)
        if self._loop:
            self._or_reread(RelationalEngine, self._loop.flush)

    def _or_reread(self, kind: type, work: Callable[..., None], *arguments: Batch) -> None:
        """Only the history can tell whether a value of the wrong type matters, and where it came from."""
        try:
            work(*arguments)
        except Mismatch:
            self.for_history |= {d for d, e in self.engines.items() if isinstance(e, kind) and _calculates(d)}
            raise Reread from None

    def _retire(self, slicing: Slicing) -> None:
        """A premise that has occurred needs no more watching."""
        for demand in list(self._retiring):
            engine = self.engines[demand]
            assert isinstance(engine, SlicedEngine)
            has_atoms = self.state.is_crowded and any(isinstance(each, AtomSlices) for each in engine.classes)
            if (
                (has_atoms or engine.take_news())
                and not slicing.needs_rereading
                and is_stable(demand.body)
                and (outcome := engine.outcome()).is_settled
                and not outcome.value
            ):
                self._retiring.remove(demand)
                self.engines[demand] = Settled(outcome)
                for classes in engine.classes:
                    classes.stop()
                    self._finished_roots |= {classes.root} if isinstance(classes, AtomSlices) else set()

    @property
    def is_stale(self) -> bool:
        """Agents or goals have come that should have been known from the start."""
        if not self._slicing:
            return False
        tallies = (tally for monitor in self._slicing.monitors for tally in monitor.tallies)
        return self._slicing.needs_rereading or any(tally.is_stale for tally in tallies)


class Settled(NamedTuple):
    """An engine whose work is done."""

    result: Outcome

    def outcome(self) -> Outcome:
        return self.result

    def take_news(self) -> list[Breach] | None:
        return None


def _calculates(demand: Demand) -> bool:
    return any(part.op in _TYPED for part in walk(demand.body))


_TYPED = (ARITHMETIC | COMPARISONS | {Op.SUM, Op.ATOM_PATTERN, Op.EVENT_PATTERN}) - {Op.EQUAL, Op.UNEQUAL}
