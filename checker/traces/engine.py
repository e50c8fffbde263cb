"""The loop over records. It moves only the trackers that a record names or that a clock wakes."""

from __future__ import annotations

import heapq
import math
from bisect import bisect_left, bisect_right
from collections.abc import Collection, Iterator, Sequence
from typing import NamedTuple

from ...logic.nodes import Formula, Op
from ...models.traces.records import Batch, elapsed
from .automaton import Automaton, Move, Tracker, next_edge
from .claims import Claim, Shape, claim_of
from .observer import Leaf, Observer
from .progression import Phase
from .skeleton import Skeleton, split
from .world import LINKED, MET, Cell, World

# Alarms ring early by this share of their time, for sums of floats are inexact. The phase is then worked out.
_HASTE = 1e-14


class Reading(NamedTuple):
    """How a tracker gets its letter. Each leaf stands with its bit."""

    own: Sequence[tuple[int, Leaf]]
    shared: Sequence[tuple[int, Leaf]] = ()
    """Leaves that are dear, or that wake many. They are read only where they matter."""
    mask: int = 0

    @classmethod
    def of(cls, leaves: Sequence[Leaf], mask: int) -> Reading:
        pairs = [(1 << index, leaf) for index, leaf in enumerate(leaves)]
        return cls([p for p in pairs if not p[0] & mask], [p for p in pairs if p[0] & mask], mask)


class Instance(Tracker):
    __slots__ = ("automaton", "binding", "owner", "reading")

    def __init__(
        self, automaton: Automaton, reading: Reading, owner: object, binding: tuple[str, str | Claim]
    ) -> None:
        self.automaton = automaton
        self.reading = reading
        self.owner = owner
        self.binding = binding


class Engine:
    def __init__(self, closed_world: bool = False) -> None:
        self.world = World(closed_world)
        self.observer = Observer(self.world)
        self.decided: dict[Tracker, dict[int, float]] = {}
        """When each reported root became true or false."""
        self.news: list[tuple[Tracker, Collection[int]]] = []
        """The entries of `decided`, in order, for whoever follows a run as it goes."""
        self.now: float = -math.inf
        self.previous: float = -math.inf
        self._automata: dict[tuple[Skeleton, Collection[int]], Automaton] = {}
        self._instances: list[Instance] = []
        self._restless: list[Tracker] = []
        self._alarms: list[tuple[float, int, Tracker]] = []
        self._due = -math.inf
        self._edges: list[float] = []
        self._gaps: list[float] = []
        self._gap_kinds: dict[int, float] = {}
        self._gap: float = 0
        self._usual_gaps = (math.inf, math.inf)

        self.blank = Cell(self.world.mind(""), "")
        """It stands for every cell that no record has named."""
        self._of_cells = self.automaton(Skeleton((), ()), ())
        self._cell_questions: list[tuple[Op, Shape]] = []
        self._linked_readings: dict[Cell, Reading] = {}
        self.start(self.blank, self._of_cells)
        self.world.on_cell.append(lambda cell: self.branch(cell, self.blank))

    def automaton(self, skeleton: Skeleton, reported: Collection[int] = (0,)) -> Automaton:
        """All must be made before the first record."""
        if (skeleton, reported) not in self._automata:
            made = self._automata[skeleton, reported] = Automaton(skeleton, reported, self._gaps)
            bounds = {bound for window in made.progression.windows for bound in window[:2] if bound}
            self._edges = sorted({*self._edges, *bounds})
        return self._automata[skeleton, reported]

    def run_in_cells(self, formulas: Sequence[Formula], reported: Collection[int]) -> None:
        """For formulas whose leaves are all solitary attitudes of one agent to one atom."""
        skeleton, leaves = split(formulas)
        self._of_cells = self.automaton(skeleton, tuple(reported))
        self._cell_questions = [(leaf.op, claim_of(leaf.args[0]).shape) for leaf in leaves]
        self.blank.state = self._of_cells.start

    def start(self, tracker: Tracker, automaton: Automaton) -> None:
        tracker.state, tracker.clocks, tracker.alarm = automaton.start, (), math.inf
        self._restless.append(tracker)
        if isinstance(tracker, Instance):
            self._instances.append(tracker)

    def branch(self, tracker: Tracker, source: Tracker) -> None:
        """Start a tracker in this step, with the past of the one that has stood for it so far."""
        tracker.state, tracker.clocks, tracker.alarm = source.state, source.clocks, math.inf
        if source.alarm < math.inf:
            self._set_alarm(tracker, source.alarm)
        if source in self.decided:
            self.decided[tracker] = dict(self.decided[source])
        if type(tracker) is Instance:
            self._instances.append(tracker)
            self.world.awake.add(tracker)

    def feed(self, batch: Batch) -> None:
        """The last step stays open, for the next batch may add to it."""
        world = self.world
        routes, touched, awake, new_rules = world.routes, world.touched, world.awake, world.new_rules
        touch, take = touched.add, self._take
        late: list[Cell] = []
        now, previous, gap, due = self.now, self.previous, self._gap, self._due
        low, high = self._usual_gaps
        for record in batch.records:
            if record.t != now:
                for cell in touched:
                    target = cell.state.quick.get(cell.held)
                    if target is not None:
                        cell.state = target
                    elif move := cell.state.shortcuts.get((cell.held, gap)):
                        take(cell, move, previous, now)
                        due = self._due
                    else:
                        late.append(cell)
                touched.clear()
                if late or awake or new_rules:
                    self._close(late, previous, now)
                    due = self._due
                previous = now
                now = record.t
                if now >= due or not low < now - previous < high:
                    self._open(previous, now)
                    gap, due = self._gap, self._due
                    low, high = self._usual_gaps
            # This is `apply_quickly`, without the cost of a call.
            try:
                cell, effects = routes[record.agent][record.what]
                cell.held = effects[record.op][cell.held]
                touch(cell)
            except KeyError:
                world.apply(record, batch)
                if world.pulsed:
                    due = self._due = -math.inf
        self.now, self.previous = now, previous

    def flush(self) -> None:
        """Close the open step."""
        touched = self.world.touched
        late = [cell for cell in touched if cell.held & MET or cell is self.blank]
        touched.clear()
        self._close(late, self.previous, self.now)

    def _open(self, previous: float, now: float) -> None:
        low, high = self._usual_gaps
        if not low < now - previous < high and previous > -math.inf:
            self._classify(elapsed(previous, now), abs(now))
        if self.world.pulsed:
            self.world.begin_step()
        for tracker in self._restless:
            self._wake(tracker)
        self._restless.clear()
        alarms, rung = self._alarms, []
        while alarms and alarms[0][0] <= now:
            rung.append(heapq.heappop(alarms))
        self._due = alarms[0][0] if alarms else math.inf
        for time, _, tracker in rung:
            if tracker.alarm == time:
                tracker.alarm = math.inf
                if tracker.state.phases:
                    self._age(tracker, now)

    def _classify(self, gap: float, scale: float) -> None:
        """Gaps that lie alike among the bounds of all windows are of one kind."""
        below, above = bisect_left(self._edges, gap), bisect_right(self._edges, gap)
        edges = [-math.inf, *self._edges, math.inf]
        margin = 0 if isinstance(gap, int) else max(scale, 1) * 1e-12
        exact = (gap - 1e-9, gap + 1e-9) if isinstance(gap, int) and gap < 1e6 else (gap, gap)
        self._usual_gaps = exact if below < above else (edges[below] + margin, edges[below + 1] - margin)
        if below + above not in self._gap_kinds:
            self._gap_kinds[below + above] = gap
            self._gaps.append(gap)
            if self._edges:
                # Those asleep were sure of their state only across the kinds of gap seen until now.
                for automaton in self._automata.values():
                    automaton.forget_moves()
                for tracker in self._trackers():
                    tracker.state.forget_moves()
                    if tracker.state.minds_gaps:
                        self._wake(tracker)
        self._gap = self._gap_kinds[below + above]

    def _trackers(self) -> Iterator[Tracker]:
        yield self.blank
        yield from self._instances
        for mind in self.world.minds.values():
            yield from [cell for cell in mind.cells.values() if cell.held & MET]

    def _wake(self, tracker: Tracker) -> None:
        if type(tracker) is Cell:
            self.world.touched.add(tracker)
        else:
            self.world.awake.add(tracker)

    def _age(self, tracker: Tracker, now: float) -> None:
        state = tracker.state
        running = list(zip(state.outlook.windows, tracker.clocks[: len(state.phases)], strict=False))
        phases = tuple([Phase.of(window, elapsed(start, now)) for window, start in running])
        if phases != state.phases:
            automaton = tracker.automaton if isinstance(tracker, Instance) else self._of_cells
            tracker.state = automaton.state(state.outlook, phases)
            self._wake(tracker)
        edge = min(start + next_edge(w, phase) for (w, start), phase in zip(running, phases, strict=True))
        if edge < math.inf:
            self._set_alarm(tracker, edge - abs(edge) * _HASTE)

    def _set_alarm(self, tracker: Tracker, time: float) -> None:
        tracker.alarm = time
        heapq.heappush(self._alarms, (time, id(tracker), tracker))
        if time < self._due:
            self._due = time

    def _close(self, late: list[Cell], previous: float, now: float) -> None:
        """End a step for the cells that no cached move served, and for all that their changes wake."""
        observer, awake, gap = self.observer, self.world.awake, self._gap
        if self.world.new_rules:
            observer.settle_rules(now)
        for cell in late:
            if observer.settle(cell, now):
                self._learn(cell, previous, now)
            elif self._cell_questions:
                awake.add(cell)
        late.clear()
        for tracker in awake:
            if type(tracker) is Instance:
                automaton, (own, shared, mask) = tracker.automaton, tracker.reading
            else:
                automaton, (own, shared, mask) = self._of_cells, self._reading(tracker)
            letter = 0
            for bit, leaf in own:
                if leaf(tracker):
                    letter |= bit
            state = tracker.state
            move = state.moves.get((letter, gap, mask))
            if move is None and mask:
                move = automaton.regardless(state, letter, gap, mask)
            if move is None:
                for bit, leaf in shared:
                    if leaf(tracker):
                        letter |= bit
                move = automaton.move(state, letter, gap)
            self._take(tracker, move, previous, now)
        awake.clear()

    def _learn(self, cell: Cell, previous: float, now: float) -> None:
        """Move a cell that nobody watches, and cache the move for others that hold the same."""
        state, held = cell.state, cell.held
        answers = [self.observer.table(*question)[held] for question in self._cell_questions]
        letter = sum([1 << index for index, answer in enumerate(answers) if answer])
        move = self._of_cells.move(state, letter, self._gap)
        gaps = self._gaps if state.minds_gaps else []
        plain = not (move.restless or move.decides or move.clocks)
        if plain and all(self._of_cells.move(state, letter, gap)[:4] == move[:4] for gap in gaps):
            state.quick[held] = move.target
        else:
            state.shortcuts[held, self._gap] = move
        self._take(cell, move, previous, now)

    def _reading(self, cell: Cell) -> Reading:
        reading = self._linked_readings.get(cell)
        if reading is None:
            name, questions = cell.mind.name, self._cell_questions
            leaves = [self.observer.question(op, name, Claim(shape, (cell.atom,))) for op, shape in questions]
            mask = sum([1 << index for index, (op, _) in enumerate(questions) if cell.held & LINKED[op]])
            reading = self._linked_readings[cell] = Reading.of(leaves, mask)
        return reading

    def _take(self, tracker: Tracker, move: Move, previous: float, now: float) -> None:
        tracker.state, restless, decides, _, after_now, after_previous, pick = move
        if pick:
            tracker.clocks = pick((*tracker.clocks, previous, now))
            edge = (
                now + after_now
                if after_previous == math.inf
                else min(now + after_now, previous + after_previous)
            )
            if edge < tracker.alarm:
                self._set_alarm(tracker, edge - abs(edge) * _HASTE)
        if restless:
            self._restless.append(tracker)
            self._due = -math.inf
        if decides:
            self.decided.setdefault(tracker, {}).update(dict.fromkeys(decides, now))
            self.news.append((tracker, decides))
