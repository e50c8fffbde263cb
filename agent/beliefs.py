"""Perception, and the revision of beliefs."""

from .facts import Facts
from .patterns import opposite
from .program import Agent
from .state import Mind


def percepts(agent: Agent, seen: Facts, world: Facts) -> list[str]:
    """The literals that the agent sees to be true, and had not."""
    if not agent.sight:
        return [*(world - seen), *["!" + atom for atom in seen - world if atom[0] != "!"]]
    news = []
    for head, when in agent.sight:
        for here, there, sign in ((world, seen, ""), (seen, world, "!")):
            visible = [head.ground(found) for found in when.solutions(world, agent.me, (head, here))]
            news += [sign + atom for atom in visible if atom not in there]
    return news


def sees_absence(agent: Agent, atom: str, world: Facts) -> bool:
    if atom in world:
        return False
    matches = [(head.match(atom, agent.me), when) for head, when in agent.sight]
    return not matches or any(found is not None and when.solutions(world, found) for found, when in matches)


def revise(agent: Agent, mind: Mind, news: list[str]) -> Mind:
    """Take in the percepts, and draw the conclusions anew."""
    seen = mind.seen.revised(news)
    beliefs = seen.revised(mind.notes)
    for rule in agent.inferences:
        beliefs = beliefs.revised(rule.instances(beliefs, agent.me))
    if agent.inferences:
        # An atom that no rule supports any longer is believed false, so that a lost reason is seen as lost.
        lapsed = [opposite(p) for p in mind.beliefs - beliefs if p[0] != "!" and opposite(p) not in beliefs]
        seen, beliefs = seen.revised(lapsed), beliefs.revised(lapsed)
    ruled_out = [goal for rule in agent.impossibilities for goal in rule.instances(beliefs, agent.me)]
    impossible = frozenset(ruled_out) - beliefs
    expected = [
        (head.ground(found), effect.ground(found))
        for (head, when), effect in agent.side_effects
        for found in when.solutions(beliefs, agent.me)
    ]
    ahead = [(goal, effect) for goal, effect in expected if goal not in beliefs and effect not in impossible]
    return Mind(seen, mind.notes, beliefs, impossible, frozenset(ahead), *mind[5:])


class Outlook:
    """An agent's beliefs while it thinks.

    Nobody can list all that is false, so it comes to believe that a goal is not yet true by looking.
    """

    def __init__(self, agent: Agent, mind: Mind, world: Facts) -> None:
        self.agent = agent
        self.beliefs = mind.beliefs
        self.impossible = mind.impossible
        self.noticed: set[str] = set()
        self._world = world

    def believes(self, literal: str) -> bool:
        if literal in self.beliefs:
            return True
        atom = literal.removeprefix("!")
        if opposite(literal) in self.beliefs or not sees_absence(self.agent, atom, self._world):
            return False
        self.noticed.add("!" + atom)
        return literal != atom

    def is_open(self, goal: str) -> bool:
        return not self.believes(goal) and goal not in self.impossible

    def open_among(self, goals: frozenset[str]) -> frozenset[str]:
        return frozenset([goal for goal in goals - self.beliefs if self.is_open(goal)])
