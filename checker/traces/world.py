"""The state that records build up: the facts, each agent's bases, and the events of the current step."""

from __future__ import annotations

import sys
import unicodedata
from collections.abc import Callable
from typing import Any

from ...logic.errors import InputError
from ...logic.names import canonical
from ...logic.nodes import ANY_EVENT, Op
from ...models.traces.records import Batch, Record, standard_op
from .automaton import State, Tracker
from .claims import ASSERTED, DENIED, Claim, Shape, read_claim
from .entailment import Base
from .progression import Outlook

MAX_EVENT_NAMES = 10_000
MAX_LISTED = 3

FACT = Op.ATOM
BASES = (Op.BEL, Op.GOAL, Op.INT)

# The low bits of what a cell holds. Each higher bit is one solitary shape in one base.
MET, AIMED_AT, WATCHED, CARRIED = 1, 2, 4, 8
LINKED = {Op.BEL: 16, Op.GOAL: 32, Op.INT: 64, Op.DES: 0, FACT: 0}
_FIRST_SHAPE = 128

EFFECTS = {
    **{"believe": (Op.BEL, True), "forget": (Op.BEL, False), "fact": (FACT, True)},
    **{"desire": (Op.DES, True), "drop_desire": (Op.DES, False)},
    **{"adopt": (Op.GOAL, True), "drop_goal": (Op.GOAL, False)},
    **{"intend": (Op.INT, True), "drop_intention": (Op.INT, False)},
}

Effects = dict[str, dict[int, int]]
"""For each op, what a cell holds after it, by what it held before. It lists only what needs no more work."""


class Cell(Tracker):
    """All that one agent holds about one atom. It also runs the checks that speak of nothing else."""

    __slots__ = ("atom", "before", "held", "mind", "moved_at", "own_moves", "readers", "settled")
    readers: set[Any]
    """Once it is WATCHED: whoever must look again when it changes."""
    settled: int
    own_moves: dict[tuple[State, int], State]
    """Once a rule links it to others."""
    before: State
    """Its state before the step at `moved_at`."""

    def __init__(self, mind: Mind, atom: str) -> None:
        self.mind = mind
        self.atom = atom
        self.held = 0
        self.moved_at: float | None = None

    def watched(self) -> Cell:
        if not self.held & WATCHED:
            self.held |= WATCHED
            self.readers = set()
            self.settled = 0
        return self


class Mind:
    """An agent's part of the world. The facts belong to a mind with no name."""

    def __init__(self, name: str) -> None:
        self.name = name
        self.cells: dict[str, Cell] = {}
        self.rules: dict[tuple[Op, str], dict[Claim, None]] = {}
        """The members that are not solitary, under each of their atoms."""
        self.version = 0
        """Counts the changes to `rules`."""
        self.routes: dict[str | None, tuple[Cell, Effects]] = {}
        self.listens: dict[str, Cell] = {}
        """The events that someone asks about."""
        self.events: dict[str, None] = {}

    def cell(self, atom: str) -> Cell:
        return self.cells.get(atom) or self.cells.setdefault(atom, Cell(self, atom))


# Events that nobody asks about are routed to this cell, so that they too take the short way.
_NOWHERE = Cell(Mind(""), "")
_NOWHERE.state = _NOWHERE.before = State(Outlook((), (), ()), ())
_NOWHERE.state.quick[0] = _NOWHERE.state
_IDLE_ROUTE = (_NOWHERE, {"do": {0: 0}})


def standard_name(text: str) -> str:
    return canonical(unicodedata.normalize("NFC", text.strip()))


def names_of(action: str) -> set[str]:
    """The names by which a formula can ask about it: `go(hall)` is also `go`, and `_`."""
    return {action, action.partition("(")[0], ANY_EVENT}


class World:
    def __init__(self, closed: bool = False, is_procedure: Callable[[str], bool] | None = None) -> None:
        self.closed = closed
        self._is_procedure = is_procedure
        self.minds: dict[str, Mind] = {}
        self.agents: dict[str, Mind] = {}
        """Those that have a record."""
        self.goals: dict[str, None] = {}
        self.compound_goals: dict[Claim, None] = {}
        self.claims: dict[str, Claim] = {}
        self.routes: dict[str | None, dict[str | None, tuple[Cell, Effects]]] = {}
        self.spellings: dict[str | None, Mind] = {}
        self.finished: set[str] = set()
        self.end: float | None = None

        self.touched: set[Cell] = set()
        self.awake: set[Any] = set()
        self.pulsed: list[Cell] = []
        self.new_rules: list[tuple[Mind, Op, Claim]] = []
        self.on_agent: list[Callable[[str], object]] = []
        self.on_cell: list[Callable[[Cell], None]] = []

        self.stray_drops: list[str] = []
        self.stray_count = 0

        self.masks = dict.fromkeys(LINKED, 0)
        self._bits: dict[tuple[Op, Shape], int] = {}
        self._shapes: dict[int, Shape] = {}
        self._firsts: dict[tuple[str, Shape], tuple[int, Effects]] = {}
        self._effects: dict[tuple[Shape, bool], Effects] = {}

    @property
    def ended(self) -> bool:
        return self.end is not None or (bool(self.finished) and len(self.finished) == len(self.agents))

    def mind(self, name: str) -> Mind:
        return self.minds.get(name) or self.minds.setdefault(name, Mind(name))

    def bit(self, kind: Op, shape: Shape) -> int:
        if (kind, shape) not in self._bits:
            self._bits[kind, shape] = bit = _FIRST_SHAPE << len(self._bits)
            self._shapes[bit] = shape
            self.masks[kind] |= bit
        return self._bits[kind, shape]

    def solitary(self, held: int, kind: Op, atom: str) -> list[Claim]:
        claims, bits = [], held & self.masks[kind]
        while bits:
            claims.append(Claim(self._shapes[bits & -bits], (atom,)))
            bits &= bits - 1
        return claims

    def base(self, mind: Mind, kind: Op, consulted: dict[Cell, None] | None = None) -> Base:
        def about(atom: str) -> list[Claim]:
            cell = mind.cell(atom)
            if consulted is not None:
                consulted[cell] = None
            return [*self.solitary(cell.held, kind, atom), *mind.rules.get((kind, atom), ())]

        return Base(kind, mind.name, about)

    def holds(self, mind: Mind, kind: Op, claim: Claim) -> bool:
        """It is itself a member."""
        if claim.shape.solitary:
            return bool(mind.cell(claim.atoms[0]).held & self.bit(kind, claim.shape))
        return claim in mind.rules.get((kind, claim.atoms[0]), ())

    def claim(self, text: str) -> Claim:
        return self.claims.get(text) or self.claims.setdefault(text, read_claim(text))

    def apply_quickly(self, record: Record) -> bool:
        """False if the record needs `apply`."""
        try:
            cell, effects = self.routes[record.agent][record.what]
            cell.held = effects[record.op][cell.held]
        except KeyError:
            return False
        self.touched.add(cell)
        return True

    def apply(self, record: Record, batch: Batch) -> Cell:
        """Make the record's change, and leave a route by which its like can do without this call.

        The cell that it returns has changed too, but is the caller's to put in `touched`.
        """
        try:
            op, text = record.op, record.what
            mind = self.spellings.get(record.agent) or self._introduce(record.agent)
            if op in EFFECTS and text and mind.name:
                return self._first_change(mind, op, text) or self._change(mind, record, op, text, batch)
            op = standard_op(op)
            if op == "end":
                if mind.name:
                    self.finished.add(mind.name)
                else:
                    self.end = record.t
            elif not mind.name and op != "fact":
                raise InputError(f'a record whose op is {op} needs an "agent"')
            elif op == "send":
                pass
            elif not text:
                raise InputError(f'a record whose op is {op} needs a "what"')
            elif op == "do":
                self._carry(mind, text)
            else:
                return self._change(mind, record, op, text, batch)
        except InputError as error:
            raise InputError(error.message, batch.where(record)) from None
        return _NOWHERE

    def _introduce(self, spelling: str | None) -> Mind:
        mind = self.spellings[spelling] = self.mind(standard_name(spelling or ""))
        self.routes[spelling] = mind.routes
        if mind.name and mind.name not in self.agents:
            self.agents[mind.name] = mind
            for notify in self.on_agent:
                notify(mind.name)
        return mind

    def _carry(self, mind: Mind, text: str) -> None:
        name = standard_name(text)
        cells = [mind.listens[key] for key in names_of(name) if key in mind.listens]
        if len(mind.events) < MAX_EVENT_NAMES or name in mind.listens:
            mind.events[name] = None
        for cell in cells:
            cell.held |= CARRIED
            self.pulsed.append(cell)
            self.wake(cell)
        if not cells and len(mind.events) < MAX_EVENT_NAMES:
            mind.routes.setdefault(text, _IDLE_ROUTE)

    def _first_change(self, mind: Mind, op: str, text: str) -> Cell | None:
        """A short way for a record that names a new cell, if one of its op and shape has done so before."""
        shape, atoms = self.claims.get(text) or self.claim(text)
        first, name = self._firsts.get((op, shape)), atoms[0]
        if first is None or name in mind.cells:
            return None
        cell = mind.cells[name] = Cell(mind, name)
        cell.held, effects = first
        # Agents share one copy of the text, which keeps it in the processor's cache.
        mind.routes[sys.intern(text)] = (cell, effects)
        if cell.held & AIMED_AT and name not in self.goals:
            self._add_goal(name)
        for notify in self.on_cell:
            notify(cell)
        return cell

    def _change(self, mind: Mind, record: Record, op: str, text: str, batch: Batch) -> Cell:
        kind, adds = EFFECTS[op]
        written, atoms = self.claim(text)
        aims = kind is Op.GOAL or kind is Op.INT
        shape = written.as_aim if aims else written
        owner = self.mind("") if kind is FACT else mind
        if kind is FACT and shape is not ASSERTED and shape is not DENIED:
            raise InputError(f"a fact is an atom or its negation, not {text[:200]}")
        if is_compound := aims and adds and shape.target is not ASSERTED:
            self.compound_goals[Claim(shape.target, atoms)] = None
        if not shape.solitary:
            if not self._change_rule(mind, kind, Claim(shape, atoms), adds):
                self._note_stray(record, batch)
            return _NOWHERE
        cell = self._meet(owner, atoms[0])
        before, bit = cell.held, self.bit(kind, shape)
        if not adds:
            cell.held &= ~bit
        elif kind is Op.BEL or kind is FACT:
            cell.held = (before | bit) & ~self.bit(kind, shape.opposite)
        else:
            cell.held |= bit | (AIMED_AT if aims and not is_compound else 0)
        if is_new_goal := (cell.held ^ before) & AIMED_AT:
            self._add_goal(cell.atom)
        if not adds and cell.held == before:
            self._note_stray(record, batch)
        elif owner is mind and not is_compound:
            effects = self._effects.setdefault((written, kind is FACT), {})
            mind.routes[text] = (cell, effects)
            if not is_new_goal:
                effects.setdefault(record.op, {})[before] = cell.held
            if before == MET and mind.name:
                self._firsts[op, written] = (cell.held, effects)
        return cell

    def _add_goal(self, name: str) -> None:
        if not (self._is_procedure and self._is_procedure(name)):
            self.goals[name] = None

    def _note_stray(self, record: Record, batch: Batch) -> None:
        self.stray_count += 1
        if len(self.stray_drops) < MAX_LISTED:
            what = f"{record.op} {record.what}, which {record.agent} does not hold"
            self.stray_drops.append(f"{batch.where(record)}: {what}")

    def _meet(self, mind: Mind, atom: str) -> Cell:
        cell = mind.cell(atom)
        if not cell.held & MET:
            cell.held |= MET
            for notify in self.on_cell:
                notify(cell)
        return cell

    def _change_rule(self, mind: Mind, kind: Op, claim: Claim, adds: bool) -> bool:
        if self.holds(mind, kind, claim) == adds:
            return adds
        if adds and kind is Op.BEL:
            self._change_rule(mind, kind, Claim(claim.shape.opposite, claim.atoms), False)
        if adds:
            self.new_rules.append((mind, kind, claim))
        mind.version += 1
        for atom in claim.atoms:
            cell = self._meet(mind, atom).watched()
            cell.own_moves = {}
            self.touched.add(cell)
            rules = mind.rules.setdefault((kind, atom), {})
            if adds:
                rules[claim] = None
            else:
                del rules[claim]
            cell.held = cell.held | LINKED[kind] if rules else cell.held & ~LINKED[kind]
            self.wake(cell)
        return True

    def wake(self, cell: Cell) -> None:
        self.awake |= cell.readers
        cell.readers.clear()

    def begin_step(self) -> None:
        for cell in self.pulsed:
            cell.held &= ~CARRIED
            self.wake(cell)
        self.pulsed.clear()
