"""One turn of the loop, after perception: review commitments, weigh the options, and plan."""

from functools import cached_property
from typing import NamedTuple

from .beliefs import Outlook, revise
from .choice import Chooser
from .conditions import Function, View
from .facts import Facts
from .patterns import opposite
from .planning import elaborated, pruned
from .program import Agent
from .state import Frame, Intention, Mind
from .strategies import Standing, cautious


class Rank(NamedTuple):
    """The greatest is the best."""

    priority: float
    seniority: int
    """Greater for a desire that was declared earlier."""


def think(
    agent: Agent, mind: Mind, news: list[str], world: Facts, choose: Chooser, pause: bool = False
) -> Mind:
    """With `pause`, it takes on nothing and plans nothing, because it is about to see more."""
    cycle = _Cycle(agent, revise(agent, mind, news), world, choose)
    changed = cycle.outlook.beliefs ^ mind.beliefs
    reconsidering = agent.reconsider is cautious or not cycle.is_busy()
    if not reconsidering:
        views = (cycle.outlook.beliefs, Facts(changed - mind.beliefs), Facts(changed & mind.beliefs))
        reconsidering = agent.reconsider(*[View(facts, agent.me) for facts in views])
    # An agent that always reconsiders has desires that are up to date, unless their reasons have changed.
    up_to_date = agent.reconsider is cautious and mind.desires and not agent.reasons.concern(changed)
    if reconsidering and not up_to_date:
        cycle.weigh_desires()
    cycle.deliberate(reconsidering, may_adopt=not pause)
    focus = None if pause else cycle.plan()
    if focus is None and not reconsidering and not pause:
        cycle.weigh_desires()
        cycle.deliberate(True, may_adopt=True)
        focus = cycle.plan()
    return cycle.mind(focus)


class _Cycle:
    def __init__(self, agent: Agent, mind: Mind, world: Facts, choose: Chooser) -> None:
        self.agent = agent
        self.choose = choose
        self._revised = mind
        self.outlook = outlook = Outlook(agent, mind, world)
        self.desires = mind.desires
        self.goals = mind.goals
        self.intentions = [
            Intention(pruned(held.frames, outlook), held.priority) if held.frames[0].tasks else held
            for held in mind.intentions
        ]
        self.dropped: set[str] = set()

    def mind(self, focus: int | None) -> Mind:
        seen, notes, beliefs, impossible, expected, *_ = self._revised
        # It also looks whether the side effects that it expects have come about.
        for _, effect in expected:
            self.outlook.believes(effect)
        if noticed := self.outlook.noticed:
            seen, beliefs = seen.changed(noticed, ()), beliefs.changed(noticed, ())
            impossible -= noticed
        intentions = tuple(self.intentions)
        return Mind(seen, notes, beliefs, impossible, expected, self.desires, self.goals, intentions, focus)

    def is_busy(self) -> bool:
        return any(held.frames[0].tasks and self.outlook.is_open(held.goal) for held in self.intentions)

    def weigh_desires(self) -> None:
        beliefs, me = self.outlook.beliefs, self.agent.me
        rules = [desire.rule for desire in self.agent.desires]
        self.desires = frozenset([goal for rule in rules for goal in rule.instances(beliefs, me)])

    @cached_property
    def ranks(self) -> dict[str, Rank]:
        """Priorities can be costly, and most steps need none."""
        beliefs, ranks = self.outlook.beliefs, dict[str, Rank]()
        for index, ((head, when), priority) in enumerate(self.agent.desires):
            for found in when.solutions(beliefs, self.agent.me):
                value = priority.number(View(beliefs, found)) if isinstance(priority, Function) else priority
                goal, rank = head.ground(found), Rank(value, -index)
                ranks[goal] = max(rank, ranks.get(goal, rank))
        return ranks

    def deliberate(self, reconsidering: bool, may_adopt: bool) -> None:
        """Goals are the desires that are open, and do not contradict a better one."""
        goals = self.outlook.open_among(self.desires if reconsidering else self.goals)
        if goals != self.goals:
            clashing = [goal for goal in goals if opposite(goal) in goals]
            self.goals = goals.difference([g for g in clashing if self.ranks[g] < self.ranks[opposite(g)]])
        intended = [held.frames[0].goal for held in self.intentions]
        waiting = self.goals.difference(intended, self.dropped) if reconsidering else frozenset()
        self._review(waiting)
        if may_adopt and waiting and len(self.intentions) != self.agent.capacity:
            self._adopt(waiting)

    def _review(self, waiting: frozenset[str]) -> None:
        outlook, kept = self.outlook, []
        beliefs = View(outlook.beliefs, self.agent.me)

        def rival_priorities() -> list[float]:
            return [self.ranks[goal].priority for goal in waiting]

        for held in self.intentions:
            goal = held.frames[0].goal
            achieved, impossible = outlook.believes(goal), goal in outlook.impossible
            wanted = goal in self.desires
            standing = Standing(goal, achieved, impossible, wanted, beliefs, held.priority, rival_priorities)
            if self.agent.commitment(standing):
                self.dropped.add(goal)
            else:
                kept.append(held)
        self.intentions = kept

    def _adopt(self, waiting: frozenset[str]) -> None:
        """The best first, while there is room. Among equals it is a choice."""
        intended = {frame.goal for held in self.intentions for frame in held.frames}
        equals: dict[Rank, list[str]] = {}
        for goal in sorted(waiting):
            if opposite(goal) not in intended:
                equals.setdefault(self.ranks[goal], []).append(goal)
        for rank, goals in sorted(equals.items(), reverse=True):
            while goals and len(self.intentions) != self.agent.capacity:
                chosen = goals.pop(self.choose(range(len(goals))))
                self.intentions.append(Intention((Frame(chosen),), rank.priority))
        self.intentions.sort(key=lambda held: -held.priority)

    def plan(self) -> int | None:
        """The first intention that comes to a task. Those before it wait for a plan to apply."""
        for index, (frames, priority) in enumerate(self.intentions):
            frames = elaborated(frames, self.outlook, self.choose)
            self.intentions[index] = Intention(frames, priority)
            if frames[-1].tasks:
                return index
        return None
