"""The loop over records. It moves only the trackers that a record names or that a clock wakes."""

from __future__ import annotations

import heapq
import math
from collections.abc import Callable, Collection, Sequence
from operator import add
from typing import NamedTuple

from ...logic.nodes import Formula, Op
from ...models.traces.records import Batch, elapsed
from .automaton import Automaton, Move, Tracker
from .claims import Claim, Shape, claim_of
from .gaps import Gaps
from .observer import Leaf, Observer
from .progression import Phase
from .skeleton import Skeleton, split
from .world import LINKED, MET, Cell, World

_ANY_LINK = sum(LINKED.values())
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
    def __init__(self, closed_world: bool = False, is_procedure: Callable[[str], bool] | None = None) -> None:
        self.world = World(closed_world, is_procedure)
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
        self._timed: set[Tracker] = set()
        """They have started clocks. Most stop them again before `_review_at`, and so never need an alarm."""
        self._review_at = math.inf
        self._due = -math.inf
        """No step before this time needs `_close` or `_open`."""
        self._gaps = Gaps()
        self._letters: dict[int, int] = {}

        self.blank = Cell(self.world.mind(""), "")
        """It stands for every cell that no record has named."""
        self._of_cells = self.automaton(Skeleton((), ()), ())
        self._cell_questions: list[tuple[Op, Shape]] = []
        self._linked_readings: dict[Cell, Reading] = {}
        self.start(self.blank, self._of_cells)
        self.world.on_cell.append(self._meet)

    def automaton(self, skeleton: Skeleton, reported: Collection[int] = (0,)) -> Automaton:
        """All must be made before the first record."""
        if (skeleton, reported) not in self._automata:
            made = self._automata[skeleton, reported] = Automaton(skeleton, reported, self._gaps)
            self._gaps.add_windows(made.progression.windows)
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
        if source.state.phases:
            self._time(tracker, -math.inf)
        if source in self.decided:
            self.decided[tracker] = dict(self.decided[source])
        if type(tracker) is Instance:
            self._instances.append(tracker)
            self.world.awake.add(tracker)

    def _meet(self, cell: Cell) -> None:
        blank = self.blank
        cell.state, cell.clocks, cell.alarm = blank.state, blank.clocks, math.inf
        if blank.state.phases or blank in self.decided:
            self.branch(cell, blank)

    def feed(self, batch: Batch) -> None:
        """The last step stays open, for the next batch may add to it.

        A cell with a cached move takes it at once, and takes it back if the step names the cell again.
        Only what is left in `touched` or `awake` waits for the end of the step.
        """
        world = self.world
        routes, touched, awake = world.routes, world.touched, world.awake
        now, previous = self.now, self.previous
        if self._gaps.learn(now, batch.records):
            self._doubt_sleepers()
        due = self._due
        alert = due < math.inf
        for record in batch.records:
            t = record.t
            if t != now:
                if alert and t >= due:
                    if touched or awake:
                        self._close(previous, now)
                    self._open(t)
                    due = self._due
                    alert = due < math.inf
                previous = now
                now = t
            # This is `World.apply_quickly`, without the cost of a call.
            try:
                cell, effects = routes[record.agent][record.what]
                held = cell.held = effects[record.op][cell.held]
            except KeyError:
                cell = world.apply(record, batch)
                held = cell.held
                due = self._due = -math.inf if touched or awake or world.pulsed else self._due
                alert = due < math.inf
            if cell.moved_at != t:
                cell.moved_at = t
                cell.before = cell.state
            target = cell.before.quick.get(held)
            if target is not None:
                cell.state = target
            elif move := cell.before.starts.get(held):
                cell.state, cell.clocks = move.target, move.pick((previous, now))
                if previous + move.wait < self._review_at:
                    self._time(cell, previous + move.wait)
                    due, alert = self._due, True
                else:
                    self._timed.add(cell)
            elif (
                held & _ANY_LINK and not cell.readers and (target := cell.own_moves.get((cell.before, held)))
            ):
                cell.state, cell.settled = target, held
            else:
                touched.add(cell)
                due = self._due = -math.inf
                alert = True
        self.now, self.previous = now, previous

    def flush(self) -> None:
        """Close the open step."""
        self._close(self.previous, self.now)

    def release(self) -> None:
        """Free the cells now. The collector would take several times as long to find their cycles."""
        self._timed.clear()
        self._alarms.clear()
        self.decided.clear()
        for mind in self.world.minds.values():
            mind.routes.clear()
            mind.cells.clear()

    def _open(self, now: float) -> None:
        if self.world.pulsed:
            self.world.begin_step()
        if self._restless:
            for tracker in self._restless:
                self._wake(tracker)
            self._restless.clear()
        alarms = self._alarms
        if self._review_at <= now or (alarms and alarms[0][0] <= now):
            self._ring(now)
        if self.world.touched or self.world.awake:
            self._due = -math.inf
        else:
            self._due = alarms[0][0] if alarms and alarms[0][0] < self._review_at else self._review_at

    def _ring(self, now: float) -> None:
        alarms, rung = self._alarms, set[Tracker]()
        if self._review_at <= now:
            rung, self._timed, self._review_at = self._timed, rung, math.inf
        while alarms and (alarms[0][0] <= now or not alarms[0][2].state.phases):
            time, _, tracker = heapq.heappop(alarms)
            if tracker.alarm == time:
                tracker.alarm = math.inf
                rung.add(tracker)
        for tracker in rung:
            if tracker.state.phases:
                self._age(tracker, now)

    def _doubt_sleepers(self) -> None:
        """They were sure of their states only across the kinds of gap seen until now."""
        for automaton in self._automata.values():
            automaton.forget_moves()
        cells = [
            cell for mind in self.world.minds.values() for cell in mind.cells.values() if cell.held & MET
        ]
        trackers: list[Tracker] = [self.blank, *self._instances, *cells]
        self._restless += [tracker for tracker in trackers if tracker.state.minds_gaps]
        self._due = -math.inf

    def _wake(self, tracker: Tracker) -> None:
        if type(tracker) is Cell:
            self.world.touched.add(tracker)
        else:
            self.world.awake.add(tracker)

    def _age(self, tracker: Tracker, now: float) -> None:
        state, clocks = tracker.state, tracker.clocks
        windows, soon = state.outlook.windows, now + abs(now) * 2 * _HASTE
        near = [clock for clock, edge in enumerate(map(add, clocks, state.edges)) if edge <= soon]
        changes = tuple([(clock, Phase.of(windows[clock], elapsed(clocks[clock], now))) for clock in near])
        if any(phase is not state.phases[clock] for clock, phase in changes):
            automaton = tracker.automaton if isinstance(tracker, Instance) else self._of_cells
            state = tracker.state = automaton.aged(state, changes)
            self._wake(tracker)
        edge = min(map(add, clocks, state.edges))
        if edge < math.inf and (time := edge - abs(edge) * _HASTE) < tracker.alarm:
            tracker.alarm = time
            heapq.heappush(self._alarms, (time, id(tracker), tracker))

    def _time(self, tracker: Tracker, edge: float) -> None:
        """None of its new clocks reaches the edge of a window before this time."""
        self._timed.add(tracker)
        if edge < self._review_at:
            self._review_at = edge - abs(edge) * _HASTE
            self._due = min(self._due, self._review_at)

    def _close(self, previous: float, now: float) -> None:
        """End a step for the cells that no cached move served, and for all that their changes wake."""
        observer, touched, awake = self.observer, self.world.touched, self.world.awake
        if self.world.new_rules:
            observer.settle_rules(now)
        linked = []
        for cell in touched:
            if cell.moved_at == now:
                cell.state = cell.before
            is_plain = observer.settle(cell, now)
            if cell.held & _ANY_LINK:
                linked.append(cell)
            elif is_plain or self._cell_questions:
                self._move_alone(cell, previous, now, is_plain)
        for tracker in awake:
            if type(tracker) is Instance:
                self._move(tracker, tracker.automaton, tracker.reading, previous, now)
            elif tracker.held & _ANY_LINK:
                tracker.own_moves.clear()
                linked += [tracker] * (tracker not in touched)
        if linked and self._cell_questions:
            for cell in linked:
                self._move_linked(cell, previous, now)
        touched.clear()
        awake.clear()

    def _move(
        self, tracker: Tracker, automaton: Automaton, reading: Reading, previous: float, now: float
    ) -> Move:
        state, (own, shared, mask), letter = tracker.state, reading, 0
        for bit, leaf in own:
            if leaf(tracker):
                letter |= bit
        gap = self._gaps.like(previous, now) if state.minds_gaps else 0
        move = state.moves.get((letter, gap, mask))
        if move is None and mask:
            move = automaton.regardless(state, letter, gap, mask)
        if move is None:
            for bit, leaf in shared:
                if leaf(tracker):
                    letter |= bit
            move = automaton.move(state, letter, gap)
        self._take(tracker, move, previous, now)
        return move

    def _move_linked(self, cell: Cell, previous: float, now: float) -> None:
        """The move is cached in the cell, until a change to one of the others that it rests on wakes it."""
        state = cell.state = cell.before if cell.moved_at == now else cell.state
        move = self._move(cell, self._of_cells, self._reading(cell), previous, now)
        is_plain = not (
            move.restless or move.decides or move.clocks or state.minds_gaps or move.target.minds_gaps
        )
        if is_plain and cell.moved_at == now and self.observer.stays_sound(cell):
            cell.own_moves[state, cell.held] = move.target
        cell.readers.discard(cell)

    def _move_alone(self, cell: Cell, previous: float, now: float, for_others: bool) -> None:
        """Move a cell that no rule links, and perhaps cache the move for others that hold the same."""
        state, held, automaton = cell.state, cell.held, self._of_cells
        letter = self._letters.get(held)
        if letter is None:
            answers = [self.observer.table(*question)[held] for question in self._cell_questions]
            letter = self._letters[held] = sum([1 << index for index, answer in enumerate(answers) if answer])
        move = automaton.move(state, letter, self._gaps.like(previous, now) if state.minds_gaps else 0)
        if for_others and not (move.restless or move.decides or (move.clocks and state.phases)):
            gaps = self._gaps.examples() if state.minds_gaps else ()
            if all(automaton.move(state, letter, gap)[:4] == move[:4] for gap in gaps):
                if move.clocks:
                    state.starts[held] = move
                else:
                    state.quick[held] = move.target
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
        tracker.state, restless, decides, clocks, wait, pick = move
        if clocks:
            tracker.clocks = pick((*tracker.clocks, previous, now))
            if wait < math.inf:
                self._time(tracker, previous + wait)
        if restless:
            self._restless.append(tracker)
            self._due = -math.inf
        if decides:
            self.decided.setdefault(tracker, {}).update(dict.fromkeys(decides, now))
            self.news.append((tracker, decides))
