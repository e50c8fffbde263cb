"""Why a run did less than its author may have meant."""

from collections.abc import Iterable, Iterator

from ..logic.errors import did_you_mean
from .patterns import Pattern, pattern
from .state import NOTE, State
from .world import World

Signature = tuple[str, int]


def _signature(literal: Pattern) -> Signature:
    return literal.name, len(literal.args)


class Misspellings:
    """Predicates that are asked about, and that nothing declared or done ever makes true."""

    def __init__(self, world: World) -> None:
        changes = [change for ways in world.actions.values() for change in ways]
        changes += [event.change for event in world.events]
        made = [effect for change in changes for effect in change.effects]
        conditions = [change.when for change in changes]
        asked = []
        for agent in world.agents:
            made += [rule.head for rule in agent.inferences]
            made += [what for plan in agent.plans for kind, what in plan.steps if kind == NOTE]
            rules = [*agent.sight, *agent.inferences, *agent.impossibilities]
            rules += [rule for rule, _ in (*agent.desires, *agent.side_effects)]
            asked += [rule.head for rule in rules]
            conditions += [rule.when for rule in rules]
            conditions += [each for plan in agent.plans for each in (plan.when, plan.during) if each]
        asked += [literal for condition in conditions for literal in condition.literals]
        self._known = {_signature(literal): literal for literal in made if literal.positive}
        self._suspects = {_signature(each): each for each in asked if _signature(each) not in self._known}

    def observe(self, state: State, before: State) -> None:
        if self._suspects:
            self._clear(state.facts - before.facts)
            for mind, earlier in zip(state.minds, before.minds, strict=True):
                if mind is not earlier:
                    self._clear(mind.beliefs - earlier.beliefs)

    def _clear(self, literals: Iterable[str]) -> None:
        for literal in map(pattern, sorted(literals)):
            if literal.positive:
                self._known.setdefault(_signature(literal), literal)
                self._suspects.pop(_signature(literal), None)

    def notes(self) -> Iterator[str]:
        for suspect in self._suspects.values():
            namesakes = [known.atom for known in self._known.values() if known.name == suspect.name]
            hint = did_you_mean(suspect.name, [name for name, _ in self._known])
            hint = f"; elsewhere it is like {namesakes[0]}" if namesakes else hint
            yield f"nothing ever made {suspect.atom} true{hint}"


def left_undone(world: World, state: State) -> Iterator[str]:
    for agent, mind in zip(world.agents, state.minds, strict=True):
        if mind.intentions and mind.focus is None and state.looking is None:
            goal, others = mind.intentions[0].goal, len(mind.intentions) - 1
            if goal in mind.impossible:
                why = "it believes that impossible"
            elif any(plan.goal.match(goal, agent.me) is not None for plan in agent.plans):
                why = "none of its plans for that applies"
            else:
                why = f"it has no plan for that{did_you_mean(goal, [plan.goal.text for plan in agent.plans])}"
            yield f"{agent.name} still intends {goal}{f' and {others:,} more' * bool(others)}, but {why}"
