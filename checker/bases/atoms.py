"""Where the state of a trace keeps what is held: for each agent, one record for each atom."""

from __future__ import annotations

from typing import Any
from weakref import WeakValueDictionary

from ...logic.formulas.nodes import Op
from ...logic.terms.names import agent_value
from ..automata.automaton import Location, Tracker
from .claims import ASSERTED, DENIED, NEVER, Claim
from .effects import FACT

# The low bits of what is held of an atom. Each higher bit is one solitary shape in one base.
MET, AIMED_AT, WATCHED = 1, 2, 4
OF_FACTS = 8
"""So that no cached effect on an agent's atom applies to a fact, or the reverse."""
MARKS = MET | AIMED_AT | WATCHED | OF_FACTS
LINKED = {Op.BEL: 16, Op.GOAL: 32, Op.INT: 64, Op.DES: 0, FACT: 0}
"""The atom is in a member of the base that is not solitary, so a question about it needs `entailment`."""
ANY_LINK = sum(LINKED.values())
CHAINED = 128
"""The atom is in rules that `chaining` follows."""
FOLLOWS = {ASSERTED: 256, DENIED: 512, NEVER: 1024}
"""By those rules, the atom is believed true, false, or never to be true."""
DESIRED_WITH_OTHERS = 2048
FIRST_SHAPE = 4096

Transitions = dict[str, dict[int, int]]
"""For each op, what is held after it, by what was held before. It lists only what needs no more work."""


class AtomState(Tracker):
    """All that one agent holds about one atom. It also runs the checks that speak of nothing else."""

    __slots__ = (
        "__weakref__",
        "base_readers",
        "before",
        "held",
        "holder",
        "moved_at",
        "name",
        "readers",
        "settled",
    )
    readers: set[Any]
    """Once it is WATCHED: whoever must look again when it changes."""
    base_readers: dict[Op, set[Any]] | None
    """Likewise, those who need look again only when one base changes what it says of the atom."""
    settled: int
    """What was held when its readers were last woken."""
    before: Location
    """Its place in the automaton before the step at `moved_at`."""

    def __init__(self, holder: AgentBases, name: str) -> None:
        self.holder = holder
        self.name = name
        self.held = 0
        self.moved_at: int | None = None

    def watched(self) -> AtomState:
        if not self.held & WATCHED:
            self.held |= WATCHED
            self.readers, self.base_readers = set(), None
            self.settled = 0
        return self


class AgentBases:
    """One agent's beliefs, desires, goals and intentions. The facts belong to an agent with no name."""

    def __init__(self, name: str) -> None:
        self.name = name
        self.value = agent_value(name)
        self.atoms: dict[str, AtomState] = {}
        self.forgotten: WeakValueDictionary[str, AtomState] | None = None
        """Atoms of which nothing is held. Each stays only while someone may still read it."""
        self.rules: dict[tuple[Op, str], dict[Claim, None]] = {}
        """The members that are not solitary, under each of their atoms."""
        self.version = 0
        """Counts the changes to `rules`."""
        self.routes: dict[str | None, AtomState] = {}
        """The atom that a record with this text changes."""

    def keep_while_read(self, atom: AtomState) -> None:
        if self.forgotten is None:
            self.forgotten = WeakValueDictionary()
        self.forgotten[atom.name] = atom

    def atom(self, name: str) -> AtomState:
        found = self.atoms.get(name)
        if found is None:
            found = self.forgotten.pop(name, None) if self.forgotten else None
            found = self.atoms[name] = found or AtomState(self, name)
        return found
