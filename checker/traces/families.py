"""The trackers of one template. One stands for all the agents or goals that no record has told apart."""

from __future__ import annotations

import functools
from collections import Counter
from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from typing import NamedTuple

from ...logic.names import spell
from ...logic.nodes import ATTITUDES, Formula, Op, atom, names_in
from ..budget import tick
from ..vacuity import premises
from .automaton import State, Tracker
from .claims import Claim, claim_of, is_mock
from .engine import Engine, Instance, Reading
from .observer import Leaf
from .skeleton import Skeleton, observations, split
from .templates import AGENT, GOAL, Template, goes_by_goal, instantiated, reach
from .world import MET, Cell, World


class Case(NamedTuple):
    tracker: Tracker
    root: int
    """Where the template's formula is among the tracker's roots. Its premises follow it."""
    agent: str
    goal: str | Claim


class Family:
    def __init__(self, template: Template, engine: Engine, known: World) -> None:
        """`known` is the world after an earlier pass, or an empty one."""
        self.template = template
        self.engine = engine
        self.premises = premises(template.formula)
        self.roots = [template.formula, *[premise.occurs for premise in self.premises]]
        self.cell_root: int | None = None
        self._by_goal = False
        self._majors: dict[str, Instance] = {}
        self._minors: dict[str, dict[str, Instance]] = {}
        self._named: Collection[str] = ()
        self._apart: list[Case] = []
        self._planned = (0, 0)
        if template.goal_variable:
            self._named = {*names_in(template.formula)} - {GOAL}
            self._start_apart(known)

    @property
    def fits_in_cells(self) -> bool:
        if not (self.template.agent_variable and self.template.goal_variable):
            return False
        return all(leaf.op in ATTITUDES and reach(leaf).solitary for leaf in split(self.roots)[1])

    def start(self) -> None:
        """For a family that does not run in cells."""
        template, engine = self.template, self.engine
        if not (template.agent_variable or template.goal_variable):
            self._apart = [self._ground(*split(self.roots), "", "")]
            return
        skeleton, leaves = split(self.roots)
        self._automaton = engine.automaton(skeleton)
        self._by_goal = goes_by_goal(template)
        self._makers = [self._maker(leaf) for leaf in leaves]
        self._mask = sum([1 << index for index, leaf in enumerate(leaves) if self._is_shared(leaf)])
        self._blank = self._instance(AGENT, GOAL)
        engine.start(self._blank, self._automaton)
        if not self._by_goal:
            engine.world.on_agent.append(self._major)
        if template.goal_variable:
            engine.world.on_cell.append(self._meet)

    def _ground(self, skeleton: Skeleton, leaves: list[Formula], agent: str, goal: str | Claim) -> Case:
        mask = sum([1 << index for index, leaf in enumerate(leaves) if leaf.op is Op.DONE])
        reading = Reading.of([*map(self.engine.observer.leaf, leaves)], mask)
        instance = Instance(self.engine.automaton(skeleton), reading, self, (agent, goal))
        self.engine.start(instance, instance.automaton)
        return Case(instance, 0, agent, goal)

    def _goals_apart(self, world: World) -> list[str | Claim]:
        """Those that the stand-in cannot stand for: it is an atom that nothing else mentions."""
        return [*sorted(name for name in self._named if name in world.goals), *world.compound_goals]

    def _start_apart(self, known: World) -> None:
        goals = self._goals_apart(known)
        agents = list(known.agents) if self.template.agent_variable else [""]
        self._planned = (len(goals), len(agents))
        for goal in goals:
            for agent in agents:
                tick()
                self._apart.append(self._ground(*_split_for(tuple(self.roots), agent, goal), agent, goal))

    @property
    def is_stale(self) -> bool:
        """The trace has named a goal whose trackers should have run from the start."""
        if not self.template.goal_variable:
            return False
        world, (goals, agents) = self.engine.world, self._planned
        more_agents = bool(self.template.agent_variable) and len(world.agents) > agents
        apart = len(world.compound_goals) + sum(name in world.goals for name in self._named)
        return apart > goals or (more_agents and goals > 0)

    def _is_shared(self, leaf: Formula) -> bool:
        both = bool(self.template.agent_variable and self.template.goal_variable)
        reaches = [reach(observation) for observation in observations(leaf)]
        return not all(each.solitary if both else each.agent or each.goal for each in reaches)

    def _maker(self, leaf: Formula) -> Callable[[str, str], Leaf]:
        observer = self.engine.observer
        claim = claim_of(leaf.args[0]) if leaf.op in ATTITUDES and leaf.op is not Op.MB else None
        if claim and GOAL in claim.atoms and not (claim.shape.modal or claim.shape.mock_atoms):
            shape, atoms = claim
            # Building formulas for each pair would take many times as long.
            return lambda agent, goal: observer.question(
                leaf.op,
                agent if leaf.data == AGENT else leaf.data,
                Claim(shape, tuple([goal if name == GOAL else name for name in atoms])),
            )
        reaches = [reach(observation) for observation in observations(leaf)]
        by_agent, by_goal = any(each.agent for each in reaches), any(each.goal for each in reaches)
        made: dict[tuple[str, str], Leaf] = {}

        def make(agent: str, goal: str) -> Leaf:
            key = (agent * by_agent, goal * by_goal)
            if key not in made:
                made[key] = observer.leaf(instantiated(leaf, agent, atom(goal)))
            return made[key]

        return make

    def _instance(self, agent: str, goal: str) -> Instance:
        reading = Reading.of([make(agent, goal) for make in self._makers], self._mask)
        return Instance(self._automaton, reading, self, (agent, goal))

    def _major(self, name: str) -> Instance:
        if name not in self._majors:
            self._majors[name] = self._instance(*((AGENT, name) if self._by_goal else (name, GOAL)))
            self._minors[name] = {}
            self.engine.branch(self._majors[name], self._blank)
        return self._majors[name]

    def _meet(self, cell: Cell) -> None:
        agent, goal = cell.mind.name, cell.atom
        if is_mock(goal) or goal in self._named or not (agent or self._by_goal):
            return
        major, minor = (goal, agent) if self._by_goal else (agent, goal)
        source = self._major(major)
        if agent and self.template.agent_variable:
            self._minors[major][minor] = instance = self._instance(agent, goal)
            self.engine.branch(instance, source)

    def _groups(self) -> Iterator[tuple[str, Mapping[str, Tracker], Tracker, Collection[str]]]:
        """Each agent, the trackers of the goals that it has told apart, that of the rest, and all the goals.

        If the family goes by goal, agents and goals change places.
        """
        world, template = self.engine.world, self.template
        if not (template.agent_variable or template.goal_variable):
            return
        agents: Collection[str] = world.agents if template.agent_variable else [""]
        goals: Collection[str] = world.goals if template.goal_variable else [""]
        if self._named:
            goals = {goal: None for goal in goals if goal not in self._named}
        majors, minors = (goals, agents) if self._by_goal else (agents, goals)
        for major in majors:
            if self.cell_root is None:
                own = {name: each for name, each in self._minors[major].items() if name in minors}
                yield major, own, self._majors[major], minors
            else:
                cells = world.minds[major].cells.items()
                met = {name: cell for name, cell in cells if cell.held & MET and name in minors}
                yield major, met, self.engine.blank, minors

    def tally(self) -> Counter[tuple[State, int]]:
        """How many bindings are in each state. The number is where the family's roots begin in that state."""
        states: Counter[State] = Counter()
        for _, own, rest, minors in self._groups():
            states.update([tracker.state for tracker in own.values()])
            states[rest.state] += len(minors) - len(own)
        tally = Counter([(case.tracker.state, 0) for case in self._apart])
        return tally + Counter({(state, self.cell_root or 0): count for state, count in states.items()})

    def cases(self, states: Collection[State]) -> Iterator[Case]:
        """A binding for each tracker that is in one of the states."""
        yield from [case for case in self._apart if case.tracker.state in states]
        for major, own, rest, minors in self._groups():
            found = [(minor, tracker) for minor, tracker in own.items() if tracker.state in states]
            if rest.state in states and len(own) < len(minors):
                found.append((next(name for name in minors if name not in own), rest))
            for minor, tracker in found:
                yield Case(
                    tracker, self.cell_root or 0, *((minor, major) if self._by_goal else (major, minor))
                )

    def case_of(self, tracker: Tracker) -> Case | None:
        """If the tracker is this family's, whether or not its agent and goal are real."""
        if isinstance(tracker, Cell):
            if not tracker.mind.name and tracker is not self.engine.blank:
                return None
            return (
                None
                if self.cell_root is None
                else Case(tracker, self.cell_root, tracker.mind.name, tracker.atom)
            )
        return (
            Case(tracker, 0, *tracker.binding)
            if isinstance(tracker, Instance) and tracker.owner is self
            else None
        )

    def stands_in(self, case: Case) -> bool:
        """The tracker is that of all the agents, or all the goals, that no record has told apart."""
        if case.tracker is self.engine.blank:
            return True
        template = self.template
        return (case.agent == AGENT and bool(template.agent_variable)) or (
            case.goal == GOAL and bool(template.goal_variable)
        )

    def binding(self, case: Case) -> dict[str, str]:
        pairs = [(self.template.agent_variable, spell(case.agent))]
        pairs += [(self.template.goal_variable, str(goal_formula(case.goal)))]
        return {variable: value for variable, value in pairs if variable}

    def formula(self, case: Case) -> Formula:
        return instantiated(self.template.formula, case.agent, goal_formula(case.goal))


_split = functools.lru_cache(maxsize=64)(split)


@functools.lru_cache(maxsize=1 << 14)
def _split_for(roots: tuple[Formula, ...], agent: str, goal: str | Claim) -> tuple[Skeleton, list[Formula]]:
    """A monitor asks again each time that it meets such a goal."""
    skeleton, leaves = _split(roots)
    formula = goal_formula(goal)
    if all(leaf.op in ATTITUDES or leaf.op is Op.DONE for leaf in leaves):
        return skeleton, [instantiated(leaf, agent, formula) for leaf in leaves]
    return split([instantiated(root, agent, formula) for root in roots])


def goal_formula(goal: str | Claim) -> Formula:
    return atom(goal) if isinstance(goal, str) else goal.formula


def start_families(families: Sequence[Family], engine: Engine) -> None:
    """All those that fit in cells share one automaton, so that ten such checks cost as much as one."""
    roots: list[Formula] = []
    for family in families:
        if family.fits_in_cells:
            family.cell_root = len(roots)
            roots += family.roots
        else:
            family.start()
    engine.run_in_cells(roots, [family.cell_root for family in families if family.cell_root is not None])
