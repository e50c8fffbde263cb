"""What a user declares of an agent: what it sees, infers and desires, and its library of plans."""

from __future__ import annotations

import sys
from collections.abc import Callable, Collection, Iterable
from dataclasses import dataclass
from typing import Any, NamedTuple, TypeVar

from ..logic.errors import InputError, Span
from .conditions import Condition, Function, Watch, When, require_function
from .facts import Facts
from .patterns import ME, Bindings, Pattern, conjuncts, pattern
from .state import ACHIEVE, ACT, NOTE, Task
from .strategies import Commitment, Reconsider

MAX_PLAN_STEPS = 100_000

Body = TypeVar("Body", bound=Callable[..., Any])
Steps = str | Task | Iterable[str | Task]


def achieve(goal: str) -> Task:
    """A step of a plan: intend the subgoal, and go on once it is believed."""
    return Task(ACHIEVE, goal)


def note(literal: str) -> Task:
    """A step of a plan: believe the literal from now on, whatever is seen."""
    return Task(NOTE, literal)


def read_steps(steps: Steps, known: Collection[str]) -> list[tuple[str, Pattern]]:
    if not isinstance(steps, Iterable) or isinstance(steps, set | frozenset):
        raise InputError(f"a plan's steps are a list, such as ['go(hall)', 'sweep'], not {steps!r}")
    read = []
    for step in [steps] if isinstance(steps, str | Task) else steps:
        kind, text = step if isinstance(step, Task) else (ACT, step)
        what = pattern(text).given(known)
        if kind == ACT and not what.positive:
            raise InputError(f"{what.text} is not an action; for a subgoal, write achieve({what.text!r})")
        read.append((kind, what))
        if len(read) > MAX_PLAN_STEPS:
            raise InputError(f"a plan may have at most {MAX_PLAN_STEPS:,} steps, all known when it is chosen")
    return read


def read_literals(texts: str | Iterable[str]) -> list[Pattern]:
    listed = [texts] if isinstance(texts, str) else texts
    return [
        pattern(part) for text in listed for part in (conjuncts(text) if isinstance(text, str) else [text])
    ]


def place_of_call() -> Span:
    """Where the user's code called the function that calls this one."""
    frame = sys._getframe(2)
    return Span(frame.f_code.co_filename, frame.f_lineno)


class Rule(NamedTuple):
    head: Pattern
    when: Condition

    @classmethod
    def read(cls, head: str, when: When) -> Rule:
        condition = Condition(when)
        return cls(pattern(head).given(condition.known), condition)

    def instances(self, facts: Facts, me: Bindings) -> list[str]:
        return [self.head.ground(found) for found in self.when.solutions(facts, me)]


class Desire(NamedTuple):
    rule: Rule
    priority: float | Function


@dataclass
class Plan:
    goal: Pattern
    when: Condition
    during: Condition | None
    steps: list[tuple[str, Pattern]]
    place: Span
    body: Function | None = None


class Agent:
    """Make one with `World.agent`. It holds the program alone; what changes in a run is in a `Mind`."""

    def __init__(
        self,
        name: str,
        beliefs: str | Iterable[str],
        commitment: Commitment,
        reconsider: Reconsider,
        capacity: int | None,
    ) -> None:
        require_function("commitment", commitment, "intention")
        require_function("reconsider", reconsider, "beliefs", "come", "gone")
        if capacity is not None and (not isinstance(capacity, int) or capacity < 1):
            raise InputError(f"capacity is a number of intentions, at least 1, not {capacity!r}")
        self.name = name
        self.me: Bindings = {ME: name}
        self.first_beliefs = [literal.given(self.me).ground(self.me) for literal in read_literals(beliefs)]
        self.commitment = commitment
        self.reconsider = reconsider
        self.capacity = capacity
        self.sight: list[Rule] = []
        self.inferences: list[Rule] = []
        self.impossibilities: list[Rule] = []
        self.side_effects: list[tuple[Rule, Pattern]] = []
        self.desires: list[Desire] = []
        self.plans: list[Plan] = []
        self.sights = Watch(self.me)
        self.reasons = Watch(self.me)

    def see(self, *atoms: str, when: When = None) -> None:
        """It sees whether these atoms are true, when the condition is true of the world.

        An agent for which this is never called sees everything.
        """
        for atom in read_literals(atoms):
            if not atom.positive:
                raise InputError(f"write {atom.atom}: to see an atom is to see whether it is true")
            # Each `_` gets a name, so that a solution tells which atom was seen.
            args = [f"Any_{at}" if arg == "_" else str(arg) for at, arg in enumerate(atom.args)]
            named = pattern(f"{atom.name}({', '.join(args)})")
            self.sight.append(Rule(named, Condition(when, tuple(dict.fromkeys([ME, *named.variables])))))
            self.sights.add(self.sight[-1].when, named)

    def infer(self, literal: str, *, when: When = None) -> None:
        """It believes the literal for as long as it believes the condition."""
        self.inferences.append(Rule.read(literal, when))

    def rule_out(self, goal: str, *, when: When) -> None:
        """It believes the goal impossible, `G !goal`, for as long as it believes the condition."""
        self.impossibilities.append(Rule.read(goal, when))

    def expect(self, effect: str, *, of: str, when: When = None) -> None:
        """It believes that the goal `of` brings the effect along, and accepts that without intending it."""
        rule = Rule.read(of, when)
        self.side_effects.append((rule, pattern(effect).given(rule.when.known)))

    def desire(self, goal: str, *, when: When = None, priority: float | Callable[..., float] = 0) -> None:
        """It desires the goal for as long as it believes the condition, which is the goal's reason."""
        rule = Rule.read(goal, when)
        self.reasons.add(rule.when)
        if not callable(priority) and not isinstance(priority, int | float):
            raise InputError(f"a priority is a number or a function, not {priority!r}")
        self.desires.append(
            Desire(rule, Function(priority, rule.when.known) if callable(priority) else priority)
        )

    def plan(
        self, goal: str, steps: Steps = (), *, when: When = None, during: When = None
    ) -> Callable[[Body], Body]:
        """A way to the goal. It applies if `when` is believed, and fails as soon as `during` is not.

        As a decorator, the function returns the steps, or None if the plan does not apply.
        """
        head = pattern(goal)
        applies = Condition(when, tuple(dict.fromkeys([ME, *head.variables])))
        lasts = None if during is None else Condition(during, applies.known)
        plan = Plan(head, applies, lasts, read_steps(steps, applies.known), place_of_call())
        self.plans.append(plan)

        def with_body(function: Body) -> Body:
            if plan.steps:
                raise InputError("a plan has either a list of steps or a function, not both")
            plan.body = Function(function, applies.known, may_choose=True)
            return function

        return with_body
