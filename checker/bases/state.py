"""The state that records build up: the facts, each agent's bases, and the events of the current step."""

from __future__ import annotations

import sys
from collections.abc import Callable, Container, Iterator
from typing import Any

from ...logic.errors import InputError, Span
from ...logic.formulas.nodes import Op
from ...logic.terms.matching import Bindings, functor_of
from ...models.traces.messages import Sending
from ...models.traces.records import Batch, Record, ToolCall, Unfinished
from ..automata.automaton import Location
from ..automata.progression import MonitorState
from .atoms import AIMED_AT, LINKED, MARKS, MET, OF_FACTS, WATCHED, AgentBases, AtomState, Transitions
from .bits import Form, MemberBits
from .bundles import BundledShape, CompoundGoals
from .claims import ASSERTED, DENIED, Claim, read_claim
from .effects import CHANGES, Effect, effect_of, goal_of
from .entailment import Base
from .islands import Islands
from .listeners import Key, Listener, Listeners
from .rules import BaseRules

ClosedWorld = bool | Container[str]
"""Whether what is not believed is believed false; or the agents of which alone that is so."""

MAX_LISTED = 3
FEW_ATOMS = 40_000
"""Below this many, none is forgotten: it may well be needed again."""
_MAX_HEARD = 10_000

# Events that nobody asks about are routed to this atom, so that they too take the short way.
NOWHERE = AtomState(AgentBases(""), "")
NOWHERE.state = NOWHERE.before = Location(MonitorState((), (), ()), ())
NOWHERE.state.quick[0] = NOWHERE.state
_IDLE: Transitions = {"do": {0: 0}}


class TraceState:
    """What is so after the records that it has been given. Those must be in standard form."""

    def __init__(
        self, closed: ClosedWorld = False, is_procedure: Callable[[str], bool] | None = None
    ) -> None:
        self.closed = closed
        self._is_procedure = is_procedure
        self.holders: dict[str, AgentBases] = {}
        """Also those that someone has only asked about."""
        self.agents: dict[str, AgentBases] = {}
        """Those that have a record."""
        self.goals: dict[str, None] = {}
        self.compound_goals: dict[Claim, None] = {}
        self.bundles: dict[str, Claim] = {}
        self.has_disbelief = False
        """Some record has said `believe !p`."""
        self.finished: set[str] = set()
        self.end: int | None = None
        self._is_unfinished = False

        self.claims: dict[str, Claim] = {}
        self.routes: dict[str | None, dict[str | None, AtomState]] = {}
        self.transitions: dict[str | None, Transitions] = {}
        """By a record's agent and text, and by its text. With these two, most records need no `apply`."""

        self.touched: set[AtomState] = set()
        self.awake: set[Any] = set()
        """The readers that must look again at the end of this step."""
        self.events = Listeners(of_actions=True)
        self.pulsed: list[Listener] = []
        """Those that have heard an event in this step."""
        self.has_rules = False
        self.on_atom: list[Callable[[AtomState], None]] = []
        """They are told when a record names an atom of which nothing was held."""
        self.on_compound_goal: list[Callable[[Claim], None]] = []
        self.stray_drops: list[tuple[Span, str]] = []
        self.stray_count = 0

        self.bits = MemberBits()
        self.rules = BaseRules(self.bits, self.touched, self.wake)
        self.islands = Islands(self.bits)
        self._firsts: dict[tuple[str, Form], tuple[int, Transitions]] = {}
        self._transitions: dict[Form, Transitions] = {}
        self._heard: dict[tuple[str, str | None], list[tuple[Listener, Bindings, Key]]] = {}
        self._ignored: list[tuple[AgentBases, str | None]] = []
        self._met = 0
        self._crowded_at = FEW_ATOMS
        self.events.on_new.append(self._listen_afresh)

    @property
    def ended(self) -> bool:
        have_all = bool(self.finished) and len(self.finished) == len(self.agents)
        return self.end is not None or (have_all and not self._is_unfinished)

    def is_closed_alone(self, agent: str) -> bool:
        """Its world is closed, and that of others is not."""
        return not isinstance(self.closed, bool) and agent in self.closed

    def holder(self, name: str) -> AgentBases:
        return self.holders.get(name) or self.holders.setdefault(name, AgentBases(name))

    def met_atoms(self) -> Iterator[AtomState]:
        return (atom for holder in self.holders.values() for atom in holder.atoms.values() if atom.held & MET)

    def names_in(self, atom: AtomState) -> tuple[str, ...]:
        return self.bundles[atom.name].atoms if atom.name in self.bundles else (atom.name,)

    def placed(self, claim: Claim) -> tuple[Form, str]:
        """For one that is solitary or in a bundle: what it is to its `AtomState`, and the name of that."""
        if goal := self.bundles.get(claim.atoms[0]):
            return BundledShape.of(claim, goal), goal.atoms[0]
        return claim.shape, claim.atoms[0]

    def is_bundled(self, claim: Claim) -> bool:
        return claim.atoms[0] in self.bundles

    def base(self, holder: AgentBases, kind: Op, consulted: dict[AtomState, None] | None = None) -> Base:
        def about(name: str) -> list[Claim]:
            atom = holder.atom(name)
            if consulted is not None:
                consulted[atom] = None
            return [*self.bits.solitary(atom.held, kind, (name,)), *holder.rules.get((kind, name), ())]

        return Base(kind, holder.name, about)

    def claim(self, text: str) -> Claim:
        return self.claims.get(text) or self.claims.setdefault(text, read_claim(text))

    def introduce(self, batch: Batch) -> None:
        """Its agents, in order. Call it before the batch's records are applied."""
        for name in batch.agents:
            if name not in self.routes:
                holder = self.holder(name or "")
                self.routes[name] = holder.routes
                if name:
                    self.agents[name] = holder

    def apply(self, record: Record, batch: Batch) -> AtomState:
        """Make the record's change, and leave a route by which its like can do without this call.

        The atom that it returns has changed too, but is the caller's to put in `touched`.
        """
        op, holder = record.op, self.holders[record.agent or ""]
        if op in CHANGES:
            try:
                return self._first_change(holder, op, record.what or "") or self._change(
                    holder, record, batch
                )
            except InputError as error:
                raise InputError(error.message, batch.where(record)) from None
        if op == "do":
            self._carry(holder, record)
        elif op == "end" and holder.name:
            self.finished.add(holder.name)
        elif op == "end":
            self.end = record.t
        elif isinstance(record, Unfinished):
            self._is_unfinished = True
        return NOWHERE

    def repeat(self, record: Record) -> None:
        """Apply a change that another state has had, and whose faults it has reported."""
        self.holder(record.agent or "")
        self.touched.add(self.apply(record, Batch([record], "", [0])))

    def _carry(self, holder: AgentBases, record: Record) -> None:
        text = record.what
        is_message = isinstance(record, Sending)
        heard = None if is_message else self._heard.get((holder.name, text))
        if heard is None:
            is_wanted = self.events.may_hear((text or "").partition("(")[0].strip())
            hearers = self.events.hearing(holder.value, record.action) if is_wanted else []
            heard = [(each, values, tuple([values[v] for v in each.variables])) for each, values in hearers]
            if is_message:
                heard = [each for each in heard if functor_of(each[0].term)]
            elif len(self._heard) < _MAX_HEARD and not (is_wanted and isinstance(record, ToolCall)):
                self._heard[holder.name, text] = heard
                if not heard and holder.routes.setdefault(text, NOWHERE) is NOWHERE:
                    self.transitions.setdefault(text, _IDLE)
                    self._ignored.append((holder, text))
        for listener, values, key in heard:
            if not listener.current:
                self.pulsed.append(listener)
            listener.current.add(key)
            for notify in listener.on_match:
                notify(values)
            if key in listener.readers:
                self.awake |= listener.readers.pop(key)

    def _listen_afresh(self, _: object = None) -> None:
        for holder, text in self._ignored:
            if holder.routes.get(text) is NOWHERE:
                del holder.routes[text]
        self._ignored.clear()
        self._heard.clear()

    def begin_step(self) -> None:
        for listener in self.pulsed:
            for key in listener.current:
                if key in listener.readers:
                    self.awake |= listener.readers.pop(key)
            listener.current.clear()
        self.pulsed.clear()

    def _first_change(self, holder: AgentBases, op: str, text: str) -> AtomState | None:
        """A short way for a record that names a new atom, if one of its op and shape has done so before."""
        claim = self.claims.get(text) or self.claim(text)
        form, name = self.placed(claim) if self.bundles else (claim.shape, claim.atoms[0])
        first = self._firsts.get((op, form))
        is_forgotten = holder.forgotten is not None and name in holder.forgotten
        if first is None or name in holder.atoms or not holder.name or is_forgotten:
            return None
        atom = holder.atoms[name] = AtomState(holder, name)
        atom.held, self.transitions[text] = first
        # Agents share one copy of the text, which keeps it in the processor's cache.
        holder.routes[sys.intern(text)] = atom
        if atom.held & AIMED_AT and name not in self.goals:
            self._add_goal(name)
        self._met += 1
        for notify in self.on_atom:
            notify(atom)
        return atom

    def _change(self, author: AgentBases, record: Record, batch: Batch) -> AtomState:
        written = self.claim(text := record.what or "")
        effect = effect_of(record, written)
        assert effect
        kind, _, (shape, names), adds = effect
        holder, aims = self.holder(effect.holder), adds and kind in (Op.GOAL, Op.INT)
        if is_compound := aims and shape.target is not ASSERTED:
            self._add_compound_goal(goal_of(effect.member))
        self.has_disbelief |= record.op == "believe" and shape is DENIED
        is_bundled = self.is_bundled(effect.member)
        if not (shape.solitary or is_bundled):
            if not self._change_rule(holder, effect):
                self._note_stray(record, batch)
            return NOWHERE
        form, name = self.placed(effect.member)
        atom = self._meet(holder, name)
        before, bit = atom.held, self.bits.of(kind, form)
        atom.held = before | bit | (AIMED_AT if aims and not is_compound else 0) if adds else before & ~bit
        if displaced := effect.displaced:
            atom.held &= ~self.bits.of(kind, self.placed(displaced)[0])
        if is_new_goal := (atom.held ^ before) & AIMED_AT:
            self._add_goal(atom.name)
        if not adds and atom.held == before:
            self._note_stray(record, batch)
        elif holder is author and (is_bundled or not is_compound) and names == written.atoms:
            form = self.placed(written)[0]
            transitions = self.transitions[text] = self._transitions.setdefault(form, {**_IDLE})
            holder.routes[text] = atom
            if not is_new_goal:
                transitions.setdefault(record.op, {})[before] = atom.held
            if before == MET and holder.name:
                self._firsts[record.op, form] = (atom.held, transitions)
        return atom

    def was_aimed_at(self, name: str) -> bool:
        """The atom has been a goal, or may have been a procedure."""
        return name in self.goals or bool(self._is_procedure and self._is_procedure(name))

    def expect(self, known: TraceState) -> None:
        """Before the first record: take the agents and goals that an earlier pass found."""
        self.agents = {name: self.holder(name) for name in known.agents}
        self.goals, self.compound_goals = dict(known.goals), dict(known.compound_goals)

    def expect_compounds(self, known: CompoundGoals) -> None:
        """Before the first record."""
        self.compound_goals, self.bundles = dict.fromkeys(known.goals), known.bundles
        self.rules.linked = {name: {*goal.atoms} for name, goal in known.bundles.items()}

    def _add_goal(self, name: str) -> None:
        if not (self._is_procedure and self._is_procedure(name)):
            self.goals[name] = None

    def _add_compound_goal(self, goal: Claim) -> None:
        if goal not in self.compound_goals:
            for notify in self.on_compound_goal:
                notify(goal)
            self.compound_goals[goal] = None

    def _note_stray(self, record: Record, batch: Batch) -> None:
        self.stray_count += 1
        if len(self.stray_drops) < MAX_LISTED:
            what = f"{record.op} {record.what}, which {record.agent} does not hold"
            self.stray_drops.append((batch.where(record), what))

    def _meet(self, holder: AgentBases, name: str) -> AtomState:
        atom = holder.atom(name)
        if not atom.held & MET:
            atom.held |= MET if holder.name else MET | OF_FACTS
            self._met += 1
            for notify in self.on_atom:
                notify(atom)
        return atom

    def _change_rule(self, holder: AgentBases, effect: Effect) -> bool:
        """False if it takes away one that is not there."""
        kind, _, claim, adds = effect
        if self.bits.holds(holder, kind, claim) == adds:
            return adds
        if displaced := effect.displaced:
            self._change_rule(holder, Effect(kind, holder.name, displaced, False))
        atoms = [self._meet(holder, name) for name in claim.atoms]
        self.rules.change(holder, kind, claim, atoms, adds)
        self.has_rules = True
        return True

    def wake(self, atom: AtomState, changed: int) -> None:
        """`changed` has the bits of the members that came or went, or for a rule, its base's `LINKED`."""
        self.awake |= atom.readers
        atom.readers.clear()
        for kind, readers in atom.base_readers.items() if atom.base_readers else ():
            if changed & (self.bits.masks[kind] | LINKED[kind]):
                self.awake |= readers
                readers.clear()

    @property
    def is_crowded(self) -> bool:
        """So much is new since `forget` was last called that calling it costs little in comparison."""
        return self._met + len(self.claims) // 2 > self._crowded_at

    def forget(self, may_forget: Callable[[AtomState], bool]) -> None:
        """Between steps. An atom of which nothing is held becomes as one that no record has named."""
        self._listen_afresh()
        self.islands.forget()
        for holder in self.holders.values():
            blank = [
                a
                for a in holder.atoms.values()
                if not a.held & ~MARKS and (not a.held & MET or may_forget(a))
            ]
            for atom in blank:
                del holder.atoms[atom.name]
                atom.held &= WATCHED
                if atom.held:
                    holder.keep_while_read(atom)
            if blank:
                kept = {text: atom for text, atom in holder.routes.items() if atom.held & MET}
                holder.routes.clear()
                holder.routes.update(kept)
        routed = {text for holder in self.holders.values() for text in holder.routes}
        for text in self.transitions.keys() - routed:
            del self.transitions[text]
        self.claims = {text: claim for text, claim in self.claims.items() if text in routed}
        self._met = sum(len(holder.atoms) for holder in self.holders.values())
        self._crowded_at = max(FEW_ATOMS, 2 * self._met + len(self.claims))
