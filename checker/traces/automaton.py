"""A skeleton's deterministic automaton with clocks, built only as far as a trace leads into it.

Its moves say whether the same letter would leave the new state as it is. If so, whoever is in that
state can sleep until a leaf changes or a clock reaches the edge of its window.
"""

from __future__ import annotations

import math
from collections.abc import Callable, Collection, Sequence
from operator import itemgetter
from typing import NamedTuple

from ...logic.nodes import Window
from ..budget import tick
from .progression import NOW, Outlook, Phase, Progression
from .residuals import at_the_end
from .skeleton import Skeleton

MAX_CACHED_MOVES = 30_000
MAX_IGNORED_LEAVES = 5

PREVIOUS = -2


class State:
    """`phases` has one for each running clock. Any clocks after those restart at each step, so need no time."""

    __slots__ = ("at_the_end", "moves", "outlook", "phases", "quick", "shortcuts")

    def __init__(self, outlook: Outlook, phases: tuple[Phase, ...]) -> None:
        self.outlook = outlook
        self.phases = phases
        self.at_the_end = tuple(map(at_the_end, outlook.roots))
        self.forget_moves()

    def forget_moves(self) -> None:
        self.moves: dict[tuple[int, float, int], Move | None] = {}
        # The engine fills these two, keyed by what a cell holds.
        self.quick: dict[int, State] = {}
        self.shortcuts: dict[tuple[int, float], Move] = {}

    @property
    def minds_gaps(self) -> bool:
        return len(self.phases) < len(self.outlook.windows)


class Move(NamedTuple):
    target: State
    restless: bool
    decides: tuple[int, ...]
    """The reported roots that have just become true or false."""
    clocks: tuple[int, ...] | None
    """Where each running clock of the target gets its time; None if they stay as they are."""
    after_now: float
    after_previous: float
    """How long after that time the first of the new clocks reaches an edge."""
    pick: Callable[[tuple[float, ...]], tuple[float, ...]] | None = None


class Tracker:
    """One run through an automaton."""

    __slots__ = ("alarm", "clocks", "state")
    state: State
    clocks: tuple[float, ...]
    alarm: float


def next_edge(window: Window, phase: Phase) -> float:
    return window.low if phase is Phase.EARLY else window.high if phase is Phase.OPEN else math.inf


class Automaton:
    def __init__(self, skeleton: Skeleton, reported: Collection[int], gaps: Sequence[float]) -> None:
        """`gaps` has one example of each kind of gap between steps so far. Call `forget_moves` when it grows."""
        self.progression = Progression(skeleton)
        self._reported = reported
        self._gaps = gaps
        self._states: dict[tuple[Outlook, tuple[Phase, ...]], State] = {}
        self._cached = 0
        self.start = self.state(self.progression.start, ())

    def state(self, outlook: Outlook, phases: tuple[Phase, ...]) -> State:
        key = (outlook, phases)
        return self._states.get(key) or self._states.setdefault(key, State(outlook, phases))

    def forget_moves(self) -> None:
        for state in self._states.values():
            state.forget_moves()
        self._states.clear()
        self._cached = 0

    def move(self, state: State, letter: int, gap: float) -> Move:
        move = state.moves.get((letter, gap, 0))
        if move is None:
            tick()
            self._cached += 1 + len(state.phases)
            if self._cached > MAX_CACHED_MOVES:
                self.forget_moves()
            move = state.moves[letter, gap, 0] = self._move(state, letter, gap)
        return move

    def regardless(self, state: State, letter: int, gap: float, ignored: int) -> Move | None:
        """The move, if neither it nor the sleep after it depends on the leaves of a mask."""
        key = (letter, gap, ignored)
        if key not in state.moves:
            letters = [letter]
            for index in range(ignored.bit_length()):
                if ignored >> index & 1 and len(letters) <= 1 << MAX_IGNORED_LEAVES:
                    letters += [other | 1 << index for other in letters]
            move = self.move(state, letter, gap)
            few = len(letters) <= 1 << MAX_IGNORED_LEAVES
            same = few and all(self.move(state, other, gap)[:4] == move[:4] for other in letters)
            state.moves[key] = move if same else None
        return state.moves[key]

    def _step(
        self, outlook: Outlook, running: Sequence[Phase], letter: int, gap: float
    ) -> tuple[Outlook, list[int], list[Phase]]:
        phases = [*running, *[Phase.of(window, gap) for window in outlook.windows[len(running) :]]]
        after, sources = self.progression.step(outlook, phases, letter)
        pairs = zip(sources, after.windows, strict=True)
        return after, sources, [Phase.of(window, 0) if at == NOW else phases[at] for at, window in pairs]

    def _rests(self, outlook: Outlook, running: Sequence[Phase], letter: int) -> bool:
        restarted = len(outlook.windows) - len(running)
        unchanged = (outlook, [*range(len(running)), *[NOW] * restarted])
        gaps = self._gaps if restarted else [0]
        return all(self._step(outlook, running, letter, gap)[:2] == unchanged for gap in gaps)

    def _move(self, state: State, letter: int, gap: float) -> Move:
        after, sources, phases = self._step(state.outlook, state.phases, letter, gap)
        older = len(sources) - sources.count(NOW)
        rests = self._rests(after, phases, letter)
        if not rests and older < len(sources) and self._rests(after, phases[:older], letter):
            rests, sources, phases = True, sources[:older], phases[:older]
        sources = [PREVIOUS if source >= len(state.phases) else source for source in sources]
        waits = {NOW: math.inf, PREVIOUS: math.inf}
        for source, window, phase in zip(sources, after.windows, phases, strict=False):
            if source in waits:
                waits[source] = min(waits[source], next_edge(window, phase))
        roots = state.outlook.roots
        decides = [
            i for i in self._reported if isinstance(after.roots[i], bool) and after.roots[i] != roots[i]
        ]
        clocks = None if sources == [*range(len(sources))] else tuple(sources)
        # The extra index makes the result a tuple even for one clock.
        pick = itemgetter(*clocks, NOW) if clocks else None
        target = self.state(after, tuple(phases))
        return Move(target, not rests, tuple(decides), clocks, waits[NOW], waits[PREVIOUS], pick)
