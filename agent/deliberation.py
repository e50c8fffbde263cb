"""One turn of the loop, after perception: review commitments, weigh the options, and plan."""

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


class Option(NamedTuple):
    """The least is the best: by priority, and then by the order in which the desires were declared."""

    rank: tuple[float, int]
    goal: str

    @property
    def priority(self) -> float:
        return -self.rank[0]


def think(
    agent: Agent, mind: Mind, news: list[str], world: Facts, choose: Chooser, pause: bool = False
) -> Mind:
    """With `pause`, it takes on nothing and plans nothing, because it is about to see more."""
    revised = revise(agent, mind, news)
    cycle = _Cycle(agent, revised, world, choose)
    reconsidering = agent.reconsider is cautious or not cycle.is_busy()
    if not reconsidering:
        fresh = Facts(revised.beliefs - mind.beliefs)
        reconsidering = agent.reconsider(View(revised.beliefs, agent.me), View(fresh, agent.me))
    cycle.deliberate(reconsidering, may_adopt=not pause)
    focus = None if pause else cycle.plan()
    if focus is None and not reconsidering and not pause:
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
            seen, beliefs, impossible = (
                seen.changed(noticed, ()),
                beliefs.changed(noticed, ()),
                impossible - noticed,
            )
        intentions = tuple(self.intentions)
        return Mind(seen, notes, beliefs, impossible, expected, self.desires, self.goals, intentions, focus)

    def is_busy(self) -> bool:
        return any(held.frames[0].tasks and self._is_open(held.goal) for held in self.intentions)

    def _is_open(self, goal: str) -> bool:
        return not self.outlook.believes(goal) and goal not in self.outlook.impossible

    def deliberate(self, reconsidering: bool, may_adopt: bool) -> None:
        """Goals are the desires that are open, and do not contradict a better one."""
        options = self._options() if reconsidering else {}
        if reconsidering:
            self.desires = frozenset(options)
        goals: set[str] = set()
        for goal in options if reconsidering else self.goals:
            if self._is_open(goal) and opposite(goal) not in goals:
                goals.add(goal)
        self.goals = frozenset(goals)
        goals.difference_update([held.goal for held in self.intentions], self.dropped)
        waiting = [option for goal, option in options.items() if goal in goals]
        self._review(waiting[0].priority if waiting else None)
        if may_adopt and waiting:
            self._adopt(waiting)

    def _options(self) -> dict[str, Option]:
        beliefs, options = self.outlook.beliefs, []
        for index, ((head, when), priority) in enumerate(self.agent.desires):
            for found in when.solutions(beliefs, self.agent.me):
                value = priority.number(View(beliefs, found)) if isinstance(priority, Function) else priority
                options.append(Option((-value, index), head.ground(found)))
        best: dict[str, Option] = {}
        for option in sorted(options):
            best.setdefault(option.goal, option)
        return best

    def _review(self, best_waiting: float | None) -> None:
        outlook, kept = self.outlook, []
        beliefs = View(outlook.beliefs, self.agent.me)
        for held in self.intentions:
            goal = held.frames[0].goal
            outranked = best_waiting is not None and best_waiting > held.priority
            achieved, impossible = outlook.believes(goal), goal in outlook.impossible
            if self.agent.commitment(
                Standing(goal, achieved, impossible, goal in self.desires, outranked, beliefs)
            ):
                self.dropped.add(goal)
            else:
                kept.append(held)
        self.intentions = kept

    def _adopt(self, waiting: list[Option]) -> None:
        """The best first, while there is room. Among equals it is a choice."""
        intended = {frame.goal for held in self.intentions for frame in held.frames}
        equals: dict[tuple[float, int], list[Option]] = {}
        for option in waiting:
            if opposite(option.goal) not in intended:
                equals.setdefault(option.rank, []).append(option)
        for options in equals.values():
            while options and len(self.intentions) != self.agent.capacity:
                chosen = options.pop(self.choose(range(len(options))))
                self.intentions.append(Intention((Frame(chosen.goal),), chosen.priority))
        self.intentions.sort(key=lambda held: -held.priority)

    def plan(self) -> int | None:
        """The first intention that comes to a task. Those before it wait for a plan to apply."""
        for index, (frames, priority) in enumerate(self.intentions):
            frames = elaborated(frames, self.outlook, self.choose)
            self.intentions[index] = Intention(frames, priority)
            if frames[-1].tasks:
                return index
        return None
