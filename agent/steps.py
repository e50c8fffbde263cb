"""The transition function: the next state depends on the last one and on the chooser's answers alone.

A step carries one event at most. In it every agent perceives, revises, deliberates and plans, so an agent
intends a goal one step before it first acts for it.
"""

from typing import NamedTuple

from ..logic.nodes import Event
from .beliefs import percepts
from .choice import Chooser
from .deliberation import think
from .facts import Facts
from .patterns import Bindings, pattern
from .planning import advanced, failing
from .program import Agent
from .state import NOTE, Frame, Intention, Mind, State
from .world import World


class Step(NamedTuple):
    state: State
    event: Event | None = None
    serves: str | None = None
    """The goal that an action is done for."""
    failed: bool = False


def first_step(world: World, choose: Chooser) -> Step:
    world.validate()
    minds = []
    for agent in world.agents:
        mind = Mind(Facts().revised(agent.first_beliefs))
        minds.append(think(agent, mind, percepts(agent, mind.seen, world.facts), world.facts, choose))
    return Step(State(world.facts, tuple(minds)))


def next_step(world: World, state: State, choose: Chooser) -> Step | None:
    """None if nobody has anything to do, and nothing can happen."""
    if state.looking is not None:
        return _look(world, state, state.looking, choose)
    ready = [index for index, mind in enumerate(state.minds) if mind.focus is not None]
    due = {len(world.agents) + index: _due(world, state, index) for index in range(len(world.events))}
    ready += [mover for mover, instances in due.items() if instances]
    if not ready:
        return None
    mover, turn = world.schedule(ready, state.turn, choose)
    state = State(state.facts, state.minds, state.spent, turn)
    if mover in due:
        return _happen(world, state, mover - len(world.agents), choose(due[mover]), choose)
    return _act(world, state, mover, choose)


def _due(world: World, state: State, index: int) -> list[Bindings]:
    event = world.events[index]
    head = event.change.head
    if not head.variables and (index, head.text) in state.spent:
        return []
    instances = event.change.when.solutions(state.facts, event.me)
    return [each for each in instances if (index, head.ground(each)) not in state.spent]


def _happen(world: World, state: State, index: int, bindings: Bindings, choose: Chooser) -> Step:
    event = world.events[index]
    facts = event.change.outcome(state.facts, bindings, choose)
    if facts is None:
        return Step(state)
    name = event.change.head.ground(bindings)
    spent = state.spent | {(index, name)} if event.once else state.spent
    minds = _onlookers(world, state, facts, None, choose)
    return Step(State(facts, tuple(minds), spent, state.turn), Event(str(*event.me.values()), name))


def _act(world: World, state: State, index: int, choose: Chooser) -> Step:
    agent, mind = world.agents[index], state.minds[index]
    assert mind.focus is not None
    frames = mind.intentions[mind.focus].frames
    (kind, what), is_last = frames[-1].tasks[0], len(frames[-1].tasks) == 1
    if kind == NOTE:
        noted = _after_task(mind, is_last and what in mind.beliefs)._replace(notes=mind.notes.revised([what]))
        return Step(_with_mind(state, index, think(agent, noted, [], state.facts, choose)))
    outcome = _attempt(world, agent, frames[-1], state.facts, choose)
    facts = state.facts if outcome is None else outcome
    # What the action did is perceived with it. What else it brought into view gets a step of its own,
    # or an agent that walks in on a disaster would seem to have caused it.
    news = in_view = percepts(agent, mind.seen, facts)
    if agent.sight:
        changed = facts ^ state.facts
        news = [literal for literal in in_view if literal.removeprefix("!") in changed]
    sees_more = len(news) < len(in_view)
    in_vain = outcome is None or (is_last and not in_view)
    minds = _onlookers(world, state, facts, index, choose)
    minds[index] = think(agent, _after_task(mind, in_vain), news, facts, choose, pause=sees_more)
    after = State(facts, tuple(minds), state.spent, state.turn, index if sees_more else None)
    return Step(after, Event(agent.name, what), frames[0].goal, outcome is None)


def _attempt(world: World, agent: Agent, frame: Frame, facts: Facts, choose: Chooser) -> Facts | None:
    """The first declaration of the action whose condition holds decides what it does."""
    assert frame.means is not None
    action = pattern(frame.tasks[0].what)
    for change in world.ways_to_do(action, agent.plans[frame.means.plan].place):
        bindings = change.head.match_args(action.args, agent.me)
        if bindings is not None and (instances := change.when.solutions(facts, bindings)):
            return change.outcome(facts, choose(instances), choose)
    return None


def _after_task(mind: Mind, in_vain: bool) -> Mind:
    assert mind.focus is not None
    intentions = list(mind.intentions)
    frames, priority = intentions[mind.focus]
    if in_vain:
        # It goes behind its equals, so that trying again and again does not starve them.
        del intentions[mind.focus]
        intentions.append(Intention(failing(frames), priority))
        intentions.sort(key=lambda held: -held.priority)
    else:
        intentions[mind.focus] = Intention(advanced(frames), priority)
    return mind._replace(intentions=tuple(intentions))


def _onlookers(world: World, state: State, facts: Facts, actor: int | None, choose: Chooser) -> list[Mind]:
    """An agent that sees nothing new has no cause to think again."""
    minds = list(state.minds)
    if changed := facts ^ state.facts:
        in_plain_sight = [atom if atom in facts else "!" + atom for atom in changed]
        for index, agent in enumerate(world.agents):
            if index != actor and (not agent.sight or agent.sights.concern(changed)):
                news = percepts(agent, minds[index].seen, facts) if agent.sight else in_plain_sight
                if news or (agent.sight and minds[index].is_unsure()):
                    minds[index] = think(agent, minds[index], news, facts, choose)
    return minds


def _look(world: World, state: State, index: int, choose: Chooser) -> Step:
    agent, mind = world.agents[index], state.minds[index]
    news = percepts(agent, mind.seen, state.facts)
    return Step(_with_mind(state, index, think(agent, mind, news, state.facts, choose)))


def _with_mind(state: State, index: int, mind: Mind) -> State:
    return State(
        state.facts, (*state.minds[:index], mind, *state.minds[index + 1 :]), state.spent, state.turn
    )
