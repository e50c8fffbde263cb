"""The audit: it follows each intention from its adoption to its end, and needs no spec."""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable, Mapping
from enum import StrEnum
from typing import NamedTuple

from ...logic.errors import InputError
from ...logic.nodes import Formula, Op, negation, node
from ...models.traces.notes import Aspect
from ...models.traces.records import Batch, Entry, standard_op
from .claims import ASSERTED, Claim, claim_of
from .goal_rules import GoalRules, is_for_belief
from .observer import Leaf, Observer
from .skeleton import observations
from .world import BASES, EFFECTS, MET, World

GRACE = 10
"""The steps that a platform may take to act on what its agent has learnt."""
MAX_KEPT = 1000

_LARGEST_STEP_NUMBER = 10**9


class Ending(StrEnum):
    ACHIEVED = "achieved"
    IMPOSSIBLE = "impossible"
    REASON_GONE = "reason gone"
    NO_REASON = "no reason"
    UNTOLD = "cannot tell"
    OPEN = "open"


class Instant(NamedTuple):
    entry: Entry
    step: int
    """Among the steps in which the agent has a record."""

    @property
    def t(self) -> float:
        t: float = self.entry[0].t
        return t


def lag(earlier: Instant, t: float, step: int) -> float:
    """In steps. If t is a clock's reading and not a count, they are the agent's own."""
    counts = not (t % 1 or earlier.t % 1) and abs(t) < _LARGEST_STEP_NUMBER
    return t - earlier.t if counts else step - earlier.step


class Commitment:
    __slots__ = (
        *("actions", "clings", "drop", "ending", "ground", "had_reason"),
        *("is_final", "lapsed", "learnt", "pursuit", "start", "undesired"),
    )

    def __init__(self, pursuit: Pursuit, start: Entry) -> None:
        self.pursuit = pursuit
        self.start = start
        self.drop: Entry | None = None
        self.ending = Ending.OPEN
        self.ground: Ending | None = None
        """Why the agent may drop it."""
        self.learnt: Instant | None = None
        self.lapsed: Instant | None = None
        """The ground has gone again. It still excuses a drop that was under way."""
        self.actions: tuple[Entry, ...] = ()
        """Those for it since the agent had a ground to drop it."""
        self.undesired: Instant | None = None
        """Its desire was dropped. That allows a drop, and does not demand one."""
        self.had_reason = False
        self.clings = False
        self.is_final = False
        """Its ground is an event, which cannot be taken back."""


class Pursuit:
    """One agent and one goal."""

    __slots__ = ("conditions", "conduct", "goal", "grounds", "lasting", "open", "reason")

    def __init__(self, conduct: Conduct, goal: Claim, conditions: Mapping[str, Formula]) -> None:
        self.conduct = conduct
        self.goal = goal
        self.conditions = conditions
        self.grounds: list[tuple[Ending, Leaf]] = []
        self.lasting: tuple[Leaf, ...] = ()
        """The grounds that rest on an event."""
        self.reason: Leaf | None = None
        self.open: Commitment | None = None


class Conduct:
    def __init__(self, agent: str) -> None:
        self.agent = agent
        self.pursuits: dict[Claim, Pursuit | None] = {}
        """None for a procedure, which is not audited."""
        self.by_text: dict[str, Pursuit | None] = {}
        self.open: dict[Commitment, None] = {}
        self.grounded: dict[Commitment, None] = {}
        """The open ones that it may drop, and has not yet been faulted for keeping."""
        self.endings: Counter[Ending] = Counter()
        self.clung_despite: Counter[Ending] = Counter()
        self.clinging = 0
        self.steps = 0
        self.latest: Entry | None = None
        self.end: Entry | None = None


class Fault(NamedTuple):
    commitment: Commitment
    entry: Entry
    ground: Ending | None
    """None if it was dropped with no reason; else why it should have been."""
    learnt: Entry | None = None
    actions: tuple[Entry, ...] = ()


class Audit:
    def __init__(self, rules: GoalRules, closed_world: bool, cannot_show: Mapping[Aspect, str]) -> None:
        self.rules = rules
        self.cannot_show = cannot_show
        self.world = World(closed_world)
        self.observer = Observer(self.world)
        self.observer.guarded = BASES
        self.of_goals = True
        """Until a log shows an intention, its goals stand in."""
        self.last: Entry | None = None
        self.believed: set[str] = set()
        """The atoms that some belief has been about."""
        self.news: list[Fault] | None = None
        """If set, it gets every fault."""
        self.on_commitment: Callable[[Commitment], None] | None = None
        """It is told of each as it begins."""
        self._forget_commitments()
        self._beliefs: dict[tuple[str | None, str | None], Entry] = {}
        self._desires: set[tuple[str, Claim]] = set()
        self._actions: list[tuple[Conduct, Entry]] = []
        self._drops: dict[Commitment, None] = {}
        self._ends: list[Conduct] = []

    def _forget_commitments(self) -> None:
        self.news = None if self.news is None else []
        self.conducts: dict[str, Conduct] = {}
        self.commitments: list[Commitment] = []
        self.faults: list[Fault] = []
        """The first of each kind, as for `commitments`."""
        self.fault_counts: Counter[bool] = Counter()
        """By whether the fault is to keep an intention."""

    def feed(self, batch: Batch) -> None:
        world = self.world
        for entry in batch.entries():
            record = entry[0]
            if self.last and record.t != self.last[0].t:
                self.flush()
                world.begin_step()
            self.last = entry
            op = record.op if record.op in EFFECTS else self._standard(entry, batch)
            if op == "do" or not world.apply_quickly(record):
                world.touched.add(world.apply(record, batch))
            if op == "intend" and self.of_goals:
                self.of_goals = False
                self._forget_commitments()
                self._drops.clear()
                self._actions.clear()
                world.awake.clear()
            if name := world.spellings[record.agent].name:
                self._follow(
                    self.conducts.get(name) or self.conducts.setdefault(name, Conduct(name)), op, entry
                )
            elif op == "end":
                for conduct in self.conducts.values():
                    self._follow(conduct, op, entry)

    def _standard(self, entry: Entry, batch: Batch) -> str:
        try:
            return standard_op(entry[0].op)
        except InputError as error:
            raise InputError(error.message, batch.where(entry[0])) from None

    def _follow(self, conduct: Conduct, op: str, entry: Entry) -> None:
        record = entry[0]
        if conduct.latest is None or conduct.latest[0].t != record.t:
            conduct.steps += 1
        conduct.latest = entry
        if op == "believe" or op == "forget":
            atom = self.world.claims[record.what or ""].atoms[0]
            self._beliefs[conduct.agent, atom] = entry
            self.believed.add(atom)
        elif op == ("adopt" if self.of_goals else "intend"):
            if pursuit := self._pursuit(conduct, record.what or ""):
                self._begin(pursuit, entry)
        elif op == ("drop_goal" if self.of_goals else "drop_intention"):
            pursuit = self._pursuit(conduct, record.what or "")
            if pursuit and pursuit.open and not pursuit.open.drop:
                pursuit.open.drop = entry
                self._review(pursuit.open)
        elif op == "desire" or op == "drop_desire":
            self._follow_desire(conduct, entry, op == "desire")
        elif op == "do" and conduct.grounded:
            self._actions.append((conduct, entry))
        elif op == "end":
            conduct.end = entry
            self._ends.append(conduct)

    def _follow_desire(self, conduct: Conduct, entry: Entry, is_held: bool) -> None:
        """A logged desire is the reason for a goal whose reason the spec does not give."""
        goal = self._goal(entry[0].what or "")
        was_held, pursuit = (conduct.agent, goal) in self._desires, conduct.pursuits.get(goal)
        (self._desires.add if is_held else self._desires.discard)((conduct.agent, goal))
        if pursuit and pursuit.open and not pursuit.reason and is_held != was_held:
            # Some agents use up a desire as they commit to it.
            lapses = not is_held and entry[0].t > pursuit.open.start[0].t
            pursuit.open.undesired = Instant(entry, conduct.steps) if lapses else None

    def _pursuit(self, conduct: Conduct, text: str) -> Pursuit | None:
        if text not in conduct.by_text:
            goal = self._goal(text)
            if goal not in conduct.pursuits:
                conduct.pursuits[goal] = self._new_pursuit(conduct, goal)
            conduct.by_text[text] = conduct.pursuits[goal]
        return conduct.by_text[text]

    def _goal(self, text: str) -> Claim:
        shape, atoms = self.world.claim(text)
        return Claim(shape.as_aim.target, atoms)

    def _new_pursuit(self, conduct: Conduct, goal: Claim) -> Pursuit | None:
        agent, (shape, atoms), observer = conduct.agent, goal, self.observer
        conditions = self.rules.conditions(agent, atoms[0]) if self.rules and shape is ASSERTED else {}
        if conditions is None:
            return None
        pursuit = Pursuit(conduct, goal, conditions)
        hopeless = shape.opposite if shape.formula.looks_ahead else shape.never
        pursuit.grounds = [
            (Ending.ACHIEVED, observer.question(Op.BEL, agent, goal)),
            (Ending.IMPOSSIBLE, observer.question(Op.BEL, agent, Claim(hopeless, atoms))),
        ]
        if shape.mock_atoms and (done := goal.formula).op is Op.DONE and done.args[0].op is Op.EVENT:
            self._add_ground(pursuit, Ending.ACHIEVED, done)
        for key, condition in conditions.items():
            if key == "reason":
                pursuit.reason = observer.leaf(self._as_seen(agent, condition))
                self._add_ground(pursuit, Ending.REASON_GONE, self._as_seen(agent, negation(condition)))
            else:
                self._add_ground(pursuit, Ending(key), self._as_seen(agent, condition))
        return pursuit

    def _as_seen(self, agent: str, condition: Formula) -> Formula:
        """In a log that cannot show beliefs, facts take their place."""
        as_fact = "beliefs" in self.cannot_show and condition.is_propositional
        return node(Op.BEL, condition, data=agent) if is_for_belief(condition) and not as_fact else condition

    def _add_ground(self, pursuit: Pursuit, ending: Ending, condition: Formula) -> None:
        leaf = self.observer.leaf(condition)
        pursuit.grounds.append((ending, leaf))
        if any(part.op is Op.DONE for part in observations(condition)):
            pursuit.lasting += (leaf,)

    def _begin(self, pursuit: Pursuit, entry: Entry) -> None:
        earlier = pursuit.open
        if earlier and earlier.drop and earlier.ground:
            self._finish(earlier)
        elif earlier:
            earlier.drop = None
            return
        pursuit.open = commitment = Commitment(pursuit, entry)
        pursuit.conduct.open[commitment] = None
        self.world.awake.add(pursuit)
        if len(self.commitments) < MAX_KEPT:
            self.commitments.append(commitment)
        if self.on_commitment:
            self.on_commitment(commitment)

    def flush(self) -> None:
        """Close the open step."""
        world, observer = self.world, self.observer
        if self.last is None:
            return
        t = self.last[0].t
        if world.new_rules:
            observer.settle_rules(t)
        for cell in world.touched:
            if cell.held & MET:
                observer.settle(cell, t)
        world.touched.clear()
        if world.awake:
            for pursuit in world.awake:
                if pursuit.open and self.conducts.get(pursuit.conduct.agent) is pursuit.conduct:
                    self._review(pursuit.open)
            world.awake.clear()
        if self._actions or self._drops or self._ends:
            self._judge_step()
        self._beliefs.clear()

    def _review(self, commitment: Commitment) -> None:
        pursuit, ground = commitment.pursuit, None
        conduct = pursuit.conduct
        if commitment.drop:
            self._drops[commitment] = None
        if commitment.is_final:
            return
        for ending, leaf in pursuit.grounds:
            if leaf(pursuit):
                ground, commitment.is_final = ending, leaf in pursuit.lasting
                break
        if pursuit.reason:
            stands = pursuit.reason(pursuit)
            ground = ground or (Ending.REASON_GONE if commitment.had_reason and not stands else None)
            commitment.had_reason |= stands
        if ground and (commitment.lapsed or not commitment.ground):
            commitment.learnt, commitment.lapsed, commitment.actions = self._cause(pursuit), None, ()
            if not commitment.clings:
                conduct.grounded[commitment] = None
        elif not ground and commitment.ground and not commitment.lapsed:
            commitment.lapsed = self._cause(pursuit)
            # What it believed before it began is no news, and explains no later drop.
            learnt = commitment.learnt and commitment.learnt.entry[0]
            if learnt and learnt.t == commitment.start[0].t and learnt.op != "believe":
                self._withdraw_ground(commitment)
        commitment.ground = ground or commitment.ground

    def _withdraw_ground(self, commitment: Commitment) -> None:
        commitment.ground = commitment.learnt = commitment.lapsed = None
        commitment.pursuit.conduct.grounded.pop(commitment, None)

    def _cause(self, pursuit: Pursuit) -> Instant:
        """The record of this step that most likely changed what the agent thinks of the goal."""
        conduct = pursuit.conduct
        atoms = [*pursuit.goal.atoms, *[p for c in pursuit.conditions.values() for p in claim_of(c).atoms]]
        assert self.last is not None
        for name in atoms:
            if entry := self._beliefs.get((conduct.agent, name)):
                return Instant(entry, conduct.steps)
        own = conduct.latest and conduct.latest[0].t == self.last[0].t
        return Instant(conduct.latest if own and conduct.latest else self.last, conduct.steps)

    def _judge_step(self) -> None:
        for conduct, entry in self._actions:
            for commitment in self._served(conduct, entry):
                self._act(commitment, entry)
        for commitment in self._drops:
            if commitment.drop and commitment.pursuit.open is commitment:
                self._finish(commitment)
        for conduct in self._ends:
            for commitment in list(conduct.grounded):
                assert conduct.end and commitment.learnt
                if not commitment.lapsed and commitment.learnt.t < conduct.end[0].t:
                    self._cling(commitment, conduct.end)
        self._actions, self._drops, self._ends = [], {}, []

    def _served(self, conduct: Conduct, entry: Entry) -> list[Commitment]:
        """An action that names no goal is for those that should be gone only if the agent has no other."""
        if text := entry[0].serves:
            try:
                pursuit = conduct.pursuits.get(self._goal(text))
            except InputError:
                return []
            return [pursuit.open] if pursuit and pursuit.open and pursuit.open in conduct.grounded else []
        return list(conduct.grounded) if len(conduct.grounded) + conduct.clinging == len(conduct.open) else []

    def _act(self, commitment: Commitment, entry: Entry) -> None:
        t, since = entry[0].t, commitment.lapsed or commitment.learnt
        if since is None or since.t == t:
            return
        if commitment.lapsed:
            self._withdraw_ground(commitment)
            return
        # One action may have been under way when the news came.
        repeated = bool(commitment.actions) and commitment.actions[0][0].t < t
        late = lag(since, t, commitment.pursuit.conduct.steps) > GRACE
        commitment.actions = (*commitment.actions[:2], entry)
        if (repeated or late) if entry[0].serves else (repeated and late):
            self._cling(commitment, entry)

    def _cling(self, commitment: Commitment, entry: Entry) -> None:
        conduct = commitment.pursuit.conduct
        assert commitment.ground
        commitment.clings = True
        del conduct.grounded[commitment]
        conduct.clinging += 1
        conduct.clung_despite[commitment.ground] += 1
        self._fault(clinging_fault(commitment, entry))

    def _finish(self, commitment: Commitment) -> None:
        pursuit, drop = commitment.pursuit, commitment.drop
        conduct = pursuit.conduct
        assert drop is not None
        if commitment.lapsed and lag(commitment.lapsed, drop[0].t, conduct.steps) > GRACE:
            self._withdraw_ground(commitment)
        if commitment.undesired:
            commitment.ground = commitment.ground or Ending.REASON_GONE
            if lag(commitment.undesired, drop[0].t, conduct.steps) > GRACE:
                conduct.clung_despite[Ending.REASON_GONE] += 1
        if not commitment.ground and self._is_still_entailed(pursuit):
            return
        pursuit.open = None
        del conduct.open[commitment]
        conduct.grounded.pop(commitment, None)
        conduct.clinging -= commitment.clings
        if not commitment.ground and commitment.start[0].t == drop[0].t:
            # No step shows it held.
            if commitment in self.commitments[-MAX_KEPT // 10 :]:
                self.commitments.remove(commitment)
            return
        unseen = "beliefs" in self.cannot_show and not pursuit.conditions
        commitment.ending = commitment.ground or (Ending.UNTOLD if unseen else Ending.NO_REASON)
        conduct.endings[commitment.ending] += 1
        if commitment.ending is Ending.NO_REASON:
            assert self.last is not None
            self._fault(
                Fault(commitment, drop if drop[0].t == self.last[0].t else self._cause(pursuit).entry, None)
            )

    def _is_still_entailed(self, pursuit: Pursuit) -> bool:
        """As `p` is after its drop, while `p & q` is intended."""
        shape, atoms = pursuit.goal
        kind = Op.GOAL if self.of_goals else Op.INT
        return bool(
            self.observer.question(kind, pursuit.conduct.agent, Claim(shape.in_the_end, atoms))(pursuit)
        )

    def _fault(self, fault: Fault) -> None:
        self.fault_counts[fault.ground is not None] += 1
        if self.fault_counts[fault.ground is not None] <= MAX_KEPT:
            self.faults.append(fault)
        if self.news is not None:
            self.news.append(fault)


def clinging_fault(commitment: Commitment, entry: Entry) -> Fault:
    learnt = commitment.learnt and commitment.learnt.entry
    return Fault(commitment, entry, commitment.ground, learnt, commitment.actions)
