"""The state that records build up: the facts, each agent's bases, and the events of the current step."""

from __future__ import annotations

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

    __slots__ = ("atom", "held", "mind", "readers", "settled")
    readers: set[Any]
    """Once it is WATCHED: whoever must look again when it changes."""
    settled: int

    def __init__(self, mind: Mind, atom: str) -> None:
        self.mind = mind
        self.atom = atom
        self.held = 0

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
_NOWHERE.state = State(Outlook((), (), ()), ())
_NOWHERE.state.quick[0] = _NOWHERE.state
_IDLE_ROUTE = (_NOWHERE, {"do": {0: 0}})


class World:
    def __init__(self, closed: bool = False) -> None:
        self.closed = closed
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
        self.on_agent: list[Callable[[str], None]] = []
        self.on_cell: list[Callable[[Cell], None]] = []

        self.stray_drops: list[str] = []
        self.stray_count = 0

        self.masks = dict.fromkeys(LINKED, 0)
        self._bits: dict[tuple[Op, Shape], int] = {}
        self._shapes: dict[int, Shape] = {}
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

    def apply(self, record: Record, batch: Batch) -> None:
        """Make the record's change, and leave a route by which its like can do without this call."""
        try:
            op = record.op if record.op in EFFECTS else standard_op(record.op)
            mind = self.spellings.get(record.agent) or self._introduce(record.agent)
            if op == "end":
                if mind.name:
                    self.finished.add(mind.name)
                else:
                    self.end = record.t
            elif not mind.name and op != "fact":
                raise InputError(f'a record whose op is {op} needs an "agent"')
            elif op == "send":
                pass
            elif not record.what:
                raise InputError(f'a record whose op is {op} needs a "what"')
            elif op == "do":
                self._carry(mind, record.what)
            elif not self._change(mind, record, op, record.what):
                self.stray_count += 1
                if len(self.stray_drops) < MAX_LISTED:
                    where = batch.where(record)
                    self.stray_drops.append(f"{where}: {op} {record.what}, which {mind.name} does not hold")
        except InputError as error:
            raise InputError(error.message, batch.where(record)) from None

    def _introduce(self, spelling: str | None) -> Mind:
        mind = self.spellings[spelling] = self.mind(canonical(spelling.strip()) if spelling else "")
        self.routes[spelling] = mind.routes
        if mind.name and mind.name not in self.agents:
            self.agents[mind.name] = mind
            for notify in self.on_agent:
                notify(mind.name)
        return mind

    def _carry(self, mind: Mind, text: str) -> None:
        name = canonical(text.strip())
        cells = [mind.listens[key] for key in (name, ANY_EVENT) if key in mind.listens]
        if len(mind.events) < MAX_EVENT_NAMES or name in mind.listens:
            mind.events[name] = None
        for cell in cells:
            cell.held |= CARRIED
            self.pulsed.append(cell)
            self.wake(cell)
        if not cells and len(mind.events) < MAX_EVENT_NAMES:
            mind.routes.setdefault(text, _IDLE_ROUTE)

    def _change(self, mind: Mind, record: Record, op: str, text: str) -> bool:
        """False if it drops what is not held."""
        kind, adds = EFFECTS[op]
        written, atoms = self.claims.get(text) or self.claim(text)
        aims = kind is Op.GOAL or kind is Op.INT
        shape = written.as_aim if aims else written
        owner, repeatable = mind, True
        if kind is FACT:
            if shape is not ASSERTED and shape is not DENIED:
                raise InputError(f"a fact is an atom or its negation, not {text[:200]}")
            owner = self.mind("")
        elif aims and adds and shape.target is not ASSERTED:
            self.compound_goals[Claim(shape.target, atoms)] = None
            repeatable = False
        if not shape.solitary:
            return self._change_rule(mind, kind, Claim(shape, atoms), adds)
        cell = self._touch(owner, atoms[0])
        before, bit = cell.held, self.bit(kind, shape)
        if not adds:
            cell.held &= ~bit
        elif kind is Op.BEL or kind is FACT:
            cell.held = (before | bit) & ~self.bit(kind, shape.opposite)
        elif aims and repeatable and not before & AIMED_AT:
            self.goals[cell.atom] = None
            cell.held |= bit | AIMED_AT
            repeatable = False
        else:
            cell.held |= bit
        changed_rightly = adds or cell.held != before
        if owner is mind:
            effects = self._effects.setdefault((written, kind is FACT), {})
            mind.routes[text] = (cell, effects)
            if repeatable and changed_rightly:
                effects.setdefault(record.op, {})[before] = cell.held
        return changed_rightly

    def _touch(self, mind: Mind, atom: str) -> Cell:
        cell = mind.cell(atom)
        if not cell.held & MET:
            cell.held |= MET
            for notify in self.on_cell:
                notify(cell)
        self.touched.add(cell)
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
            cell = self._touch(mind, atom).watched()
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
