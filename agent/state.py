"""All that changes during a run. It is immutable data, so a state is its own snapshot and its own key."""

from typing import NamedTuple

from .facts import Facts
from .patterns import Value, opposite

ACT, ACHIEVE, NOTE = "act", "achieve", "note"


class Task(NamedTuple):
    """One step of a plan."""

    kind: str
    what: str


class Means(NamedTuple):
    """A plan, by its place in the agent's library, with values for its variables."""

    plan: int
    bindings: tuple[tuple[str, Value], ...]


class Frame(NamedTuple):
    """A goal, and how far the work on it has come."""

    goal: str
    means: Means | None = None
    tasks: tuple[Task, ...] = ()
    failed: frozenset[Means] = frozenset()


class Intention(NamedTuple):
    frames: tuple[Frame, ...]
    """The goal itself, then each subgoal that the frame before it is waiting for."""
    priority: float

    @property
    def goal(self) -> str:
        return self.frames[0].goal


class Bases(NamedTuple):
    """An agent's attitudes, as formulas with the meaning that a trace gives them."""

    beliefs: frozenset[str]
    desires: frozenset[str]
    goals: frozenset[str]
    intentions: frozenset[str]


class Mind(NamedTuple):
    seen: Facts = Facts()
    """What it last saw of each atom, or believed from the start."""
    notes: Facts = Facts()
    beliefs: Facts = Facts()
    """What it has seen, overruled by its notes and then by what it infers."""
    impossible: frozenset[str] = frozenset()
    expected: frozenset[tuple[str, str]] = frozenset()
    """Pairs of a goal and a side effect that it would have."""
    desires: frozenset[str] = frozenset()
    goals: frozenset[str] = frozenset()
    intentions: tuple[Intention, ...] = ()
    """Most urgent first."""
    focus: int | None = None
    """The intention whose next task is ready to be done."""

    def is_unsure(self) -> bool:
        """It has no belief either way about one of its goals."""
        subgoals = [frame.goal for intention in self.intentions for frame in intention.frames[1:]]
        return any(opposite(goal) not in self.beliefs for goal in (*self.goals, *subgoals))

    def bases(self) -> Bases:
        outlook = [f"G {opposite(goal)}" for goal in self.impossible]
        outlook += [f"F {goal} -> F {effect}" for goal, effect in self.expected]
        frames = [intention.frames for intention in self.intentions]
        goals = self.goals.union([frame.goal for stack in frames for frame in stack[1:]])
        # To choose a goal is to choose what comes with it, which is not to intend that.
        accepted = [
            effect
            for goal, effect in self.expected
            if goal in goals and effect not in self.beliefs and opposite(effect) not in goals
        ]
        intended = frozenset([frame.goal for stack in frames for frame in stack])
        beliefs = self.beliefs.union(outlook) if outlook else self.beliefs
        return Bases(beliefs, self.desires, goals.union(accepted), intended)


class State(NamedTuple):
    facts: Facts
    minds: tuple[Mind, ...]
    spent: frozenset[tuple[int, str]] = frozenset()
    """The events that happen only once, and have."""
    turn: int = 0
    """The schedule's own memory."""
    looking: int | None = None
    """An agent whose last action brought more into view than it changed."""
