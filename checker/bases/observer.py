"""The value of a leaf in the state as it is now. Whoever reads one is woken when it may have changed."""

from __future__ import annotations

import functools
from collections.abc import Callable, Collection, Hashable
from typing import Any, NamedTuple

from ...logic.formulas.evaluation import evaluate
from ...logic.formulas.nodes import Formula, Op, node, walk
from ...logic.formulas.normal_form import ATOMS
from ...logic.formulas.operators import ARITHMETIC, ATTITUDES
from ...logic.formulas.variables import TESTS, event_pattern, is_instance, is_rigid, is_true
from ...logic.resolve.grounding import grounded
from ...logic.resolve.universe import Universe
from ..budget import OutOfBudget, tick
from ..memo import Memo
from .atoms import LINKED, WATCHED, AgentBases, AtomState
from .bits import Form, filled_in
from .bundles import BundledShape
from .claims import ASSERTED, DENIED, EVENTS, MOMENT, Claim, as_desire, claim_of, composed
from .effects import FACT
from .entailment import Base
from .listeners import Key, Listener
from .recalled import MAX_PATTERNS, LocalQuery, Recalled
from .state import TraceState
from .wildcards import Matches, patterns_in

_TRANSPARENT = ARITHMETIC | TESTS | {Op.IF, Op.FIELD, Op.SIZE, Op.LIST}
"""`compute` works these out itself, and asks only for what is below them."""

Leaf = Callable[[Any], Any]
"""Its argument is the reader."""


class Clash(NamedTuple):
    """A base was inconsistent."""

    t: int
    members: list[Claim]


class Observer:
    """The reader of a trace's state, which also tests its bases for consistency."""

    def __init__(self, state: TraceState) -> None:
        self.state = state
        self.tested_bases: Collection[Op] = ()
        """Those that are tested for consistency."""
        self.clashes: dict[tuple[Op, str], Clash] = {}
        self.undecided: dict[Op, str] = {}
        """Why the prover gave no answer. That spoils only the checks that mention the attitude."""
        self._matches = Matches(state)
        self._tables: dict[tuple[Op, Form], Memo[int, bool]] = {}
        self._islands: dict[Hashable, dict[Hashable, Any]] = {}
        """The answers to each kind of question, by the pattern of its island."""
        self._sound_islands: set[Hashable] = set()
        self._sound: set[int] = set()

    def leaf(self, formula: Formula) -> Leaf:
        """For a formula with no free variable and no look at other steps."""
        op, args = formula.op, formula.args
        if op is Op.DONE:
            return event_leaf(*self.state.events.shared(*event_pattern(args[0])))
        if op is Op.MB:
            return self.leaf(node(Op.AND, *[node(Op.BEL, formula, data=member) for member in formula.agents]))
        if op in ATOMS or op in ATTITUDES:
            kind, agent, content = (FACT, "", formula) if op in ATOMS else (op, formula.agent, args[0])
            if content.is_ground:
                return self.question(kind, agent, claim_of(content))
            return self._with_wildcards(kind, agent, content)
        return combined(formula, self.leaf)

    def _with_wildcards(self, kind: Op, agent: str, content: Formula) -> Leaf:
        """A pattern stands for the atoms of the base that match it, and for one more."""
        holder, (atom_patterns, has_events) = self.state.holder(agent), patterns_in(content)
        groups = [self._matches.group(kind, holder, pattern) for pattern in atom_patterns]
        timely = [holder.atom(name).watched() for name in (EVENTS, MOMENT) if has_events]
        single = content.args[0] if content.op is Op.EVENTUALLY and not content.window else content
        shape = ASSERTED if single is content else ASSERTED.in_the_end
        table = self.table(kind, shape) if single.op is Op.ATOM_PATTERN and kind is not Op.DES else None
        asked: list[Leaf] = []

        def read(reader: object) -> bool:
            for source in (*groups, *timely):
                source.readers.add(reader)  # type: ignore[attr-defined]
            if table is not None and not groups[0].linked:
                return any(table[atom.held] for atom in groups[0].atoms)
            names = [atom.name for group in groups for atom in group.atoms]
            if kind is Op.DES:
                desires = [
                    each
                    for name in (*names, EVENTS, MOMENT)
                    for each in self.state.base(holder, kind).about(name)
                ]
                return any(is_instance(desire.formula, content) for desire in desires)
            universe = Universe(names)
            for atom in timely:
                universe.add_names_in(*[each.formula for each in holder.rules.get((kind, atom.name), ())])
            whole = grounded(content, universe, is_complete=False)
            # An atom that is forgotten wakes its readers only for as long as a leaf holds it.
            asked[:] = [self.question(kind, agent, claim_of(whole))]
            return bool(asked[0](reader))

        return read

    def question(self, kind: Op, agent: str, claim: Claim) -> Leaf:
        """Whether the holder's base entails the claim; for a fact or a desire, whether it is there."""
        state = self.state
        holder, claim = state.holder(agent), as_desire(claim) if kind is Op.DES else claim
        form, name = state.placed(claim)
        atom = holder.atom(name).watched()
        is_alone = claim.shape.solitary or state.is_bundled(claim)
        if is_alone and not (kind is Op.BEL and state.is_closed_alone(agent)):
            return _AtomQuery(self, atom, kind, claim, self.table(kind, form)).read
        if kind is not Op.DES:
            return self.entailed(holder, kind, claim)

        def read(reader: object) -> bool:
            atom.readers.add(reader)
            return state.bits.holds(holder, kind, claim)

        return read

    def entailed(self, holder: AgentBases, kind: Op, claim: Claim) -> Leaf:
        is_typical = not claim.shape.modal and len({*claim.atoms}) == len(claim.atoms)
        is_typical &= not self.state.is_closed_alone(holder.name)
        alike = self._alike(kind, claim.shape) if is_typical else None
        in_general = Recalled(
            self.state, holder, kind, claim.atoms, lambda base: self._entails(base, claim), alike
        ).read
        if alike is None or claim.shape.mock_atoms:
            return in_general

        def work(base: Base, name: str) -> bool | None:
            try:
                return base.entails_by(name, claim, self.state.closed is True)
            except OutOfBudget:
                tick()
                return None

        answers = self._alike(kind, claim.shape, LocalQuery)
        return LocalQuery(self.state, holder, kind, claim.atoms, work, answers, in_general).read

    def _alike(self, *question: Hashable) -> dict[Hashable, Any]:
        return self._islands.get(question) or self._islands.setdefault(question, {})

    def table(self, kind: Op, form: Form) -> Memo[int, bool]:
        """The answers to a question about one atom, by what it holds, while no rule links it to others.

        To a bundle, a question about one atom is about its goal.
        """
        if (kind, form) not in self._tables:
            self._tables[kind, form] = Memo(functools.partial(self._alone, kind, form))
        return self._tables[kind, form]

    def _alone(self, kind: Op, form: Form, held: int) -> bool:
        goals = [
            each.goal for each in (form, *self.state.bits.forms(held, kind)) if isinstance(each, BundledShape)
        ]
        names = tuple([f"p{at}" for at in range(len(goals[0].slots) if goals else 1)])
        members = self._lone_members(held, kind, names)
        if goals and not isinstance(form, BundledShape):
            form = composed(form, goals[0])
        query = filled_in(form, names)
        if kind is FACT:
            return bool(evaluate(query.formula, {m.atoms[0]: m.shape is not DENIED for m in members}))
        return self._entails(Base.of(kind, "", members), query)

    def _lone_members(self, held: int, kind: Op, names: tuple[str, ...]) -> list[Claim]:
        state = self.state
        return [
            *dict.fromkeys(state.bits.solitary(held, kind, names) + state.bits.followed(held, kind, names[0]))
        ]

    def _entails(self, base: Base, claim: Claim) -> bool:
        try:
            return base.has_attitude(
                claim, self.state.closed is True or self.state.is_closed_alone(base.holder)
            )
        except OutOfBudget as error:
            self._give_up(base, error)
            return False

    def _clash(self, base: Base, suspects: list[Claim]) -> list[Claim]:
        try:
            return base.smallest_clash(base.clash(suspects)) if suspects else []
        except OutOfBudget as error:
            self._give_up(base, error)
            return []

    def _give_up(self, base: Base, error: OutOfBudget) -> None:
        tick()
        self.undecided.setdefault(base.attitude, str(error))

    def settle(self, atom: AtomState, t: int) -> bool:
        """At the end of a step that touched it. True if another atom that holds the same needs no call."""
        held, state = atom.held, self.state
        if held & WATCHED:
            self._matches.update(atom)
        if held & WATCHED and held != atom.settled:
            if atom.readers or atom.base_readers:
                state.wake(atom, held ^ atom.settled if atom.settled else ~0)
            added, atom.settled = held & ~atom.settled, held
            for kind in self.tested_bases:
                if (
                    held & LINKED[kind]
                    and added & state.bits.masks[kind]
                    and (kind, atom.holder.name) not in self.clashes
                ):
                    self._note(kind, atom.holder, t, self._clash_at(atom, kind))
        if held not in self._sound:
            sound = True
            for kind in self.tested_bases:
                members = self._lone_members(held, kind, state.names_in(atom))
                clash = self._clash(Base.of(kind, "", members), members)
                if kind is Op.BEL and (kind, atom.holder.name) not in self.clashes:
                    clash = [*{each: None for claim in clash for each in state.rules.stated_for(atom, claim)}]
                sound &= self._note(kind, atom.holder, t, clash)
            if not sound:
                return False
            self._sound.add(held)
        return not held & WATCHED

    def settle_rules(self, t: int) -> None:
        """At the end of a step, before `settle`."""
        state = self.state
        state.rules.follow_chains()
        if not state.rules.new:
            return
        added: dict[tuple[AgentBases, Op], list[Claim]] = {}
        for holder, kind, claim in state.rules.new:
            if kind in self.tested_bases and state.bits.holds(holder, kind, claim):
                added.setdefault((holder, kind), []).append(claim)
        state.rules.new.clear()
        for (holder, kind), claims in added.items():
            if (kind, holder.name) not in self.clashes:
                self._settle_rules_of(holder, kind, claims, t)

    def _settle_rules_of(self, holder: AgentBases, kind: Op, new: list[Claim], t: int) -> None:
        island = self.state.islands.around(
            holder, kind, tuple([name for claim in new for name in claim.atoms])
        )
        if island and (kind, island[0]) in self._sound_islands:
            return
        base = self.state.base(holder, kind)
        suspects = (
            [*{claim: None for atom in island[1] for claim in base.about(atom.name)}] if island else new
        )
        is_sound = self._note(kind, holder, t, self._clash(base, suspects))
        if is_sound and island and len(self._sound_islands) < MAX_PATTERNS:
            self._sound_islands.add((kind, island[0]))

    def _clash_at(self, atom: AtomState, kind: Op) -> list[Claim]:
        def work(base: Base) -> list[Claim]:
            return self._clash(base, [claim for claim in base.about(atom.name) if claim.shape.solitary])

        found: list[Claim] = Recalled(
            self.state, atom.holder, kind, (atom.name,), work, self._alike(kind)
        ).answer()
        return found

    def catch_up(self) -> None:
        """For a reader who cannot wait for the end of the step."""
        self.state.rules.follow_chains()
        for atom in self.state.touched:
            self._matches.update(atom)

    def forget(self) -> None:
        """After the state has forgotten atoms."""
        self._matches.forget()

    def _note(self, kind: Op, holder: AgentBases, t: int, clash: list[Claim]) -> bool:
        if clash:
            self.clashes.setdefault((kind, holder.name), Clash(t, clash))
        return not clash


def event_leaf(listener: Listener, key: Key) -> Leaf:
    readers, current = listener.readers, listener.current

    def read(reader: object) -> bool:
        readers.setdefault(key, set()).add(reader)
        return key in current

    return read


def combined(formula: Formula, leaf: Callable[[Formula], Leaf]) -> Leaf:
    """A connective or a test on terms, from the leaves of its parts."""
    if formula.op in TESTS or is_rigid(formula):
        inside = walk(*formula.args, enter=lambda part: part.op in _TRANSPARENT)
        parts = {part: leaf(part) for part in inside if part.op not in _TRANSPARENT and not is_rigid(part)}
        return lambda reader: is_true(formula, {}, lambda part, _: parts[part](reader))
    operands = [*map(leaf, formula.args)]
    match formula.op:
        case Op.NOT:
            return lambda reader: not operands[0](reader)
        case Op.IMPLIES:
            return lambda reader: not operands[0](reader) or operands[1](reader)
        case Op.IFF:
            return lambda reader: bool(operands[0](reader)) == bool(operands[1](reader))
        case Op.IF:
            return lambda reader: operands[1 if operands[0](reader) else 2](reader)
    return functools.partial(_junction, operands, formula.op in (Op.OR, Op.EXISTS, Op.UNDEFINED))


def _junction(parts: list[Leaf], decisive: bool, reader: object) -> bool:
    for part in parts:
        if bool(part(reader)) is decisive:
            return decisive
    return not decisive


class _AtomQuery:
    """A leaf that asks about one atom and nothing else."""

    __slots__ = ("atom", "claim", "kind", "linked", "observer", "recalled", "table")

    def __init__(
        self, observer: Observer, atom: AtomState, kind: Op, claim: Claim, table: Memo[int, bool]
    ) -> None:
        self.observer = observer
        self.atom = atom
        self.kind = kind
        self.claim = claim
        self.linked = LINKED[kind]
        self.table = table
        self.recalled: Leaf | None = None

    def read(self, reader: object) -> Any:
        atom = self.atom
        if not atom.held & self.linked:
            atom.readers.add(reader)
            return self.table[atom.held]
        if self.recalled is None:
            self.recalled = self.observer.entailed(atom.holder, self.kind, self.claim)
        return self.recalled(reader)
