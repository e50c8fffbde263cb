"""Means-end reasoning: a plan is chosen for each goal and subgoal only when its turn comes."""

from ..logic.errors import InputError
from .beliefs import Outlook
from .choice import Chooser
from .conditions import View
from .patterns import Bindings
from .program import Plan, read_steps
from .state import ACHIEVE, Frame, Means, Task

MAX_SUBGOALS = 2_000
"""One within another."""
MAX_CHOICES_OF_PLAN = 100_000
"""Between one action and the next."""

Stack = tuple[Frame, ...]


def failing(frames: Stack) -> Stack:
    """The innermost plan is given up, and its goal needs another."""
    goal, means, _, failed = frames[-1]
    return (*frames[:-1], Frame(goal, None, (), failed if means is None else failed | {means}))


def advanced(frames: Stack) -> Stack:
    """The innermost plan has done its next task."""
    goal, means, tasks, failed = frames[-1]
    rest = Frame(goal, means, tasks[1:], failed) if len(tasks) > 1 else Frame(goal, None, (), failed)
    return (*frames[:-1], rest)


def pruned(frames: Stack, outlook: Outlook) -> Stack:
    """Without the subgoals that are achieved or impossible, and the plans that are no longer sound."""
    for depth, (goal, means, _, _) in enumerate(frames):
        if depth and outlook.believes(goal):
            return advanced(frames[:depth])
        if depth and goal in outlook.impossible:
            return failing(frames[:depth])
        during = None if means is None else outlook.agent.plans[means.plan].during
        if means and during and not during.solutions(outlook.beliefs, dict(means.bindings)):
            # The plan has not failed, so it may serve again when its condition is back.
            return (*frames[:depth], Frame(goal, failed=frames[depth].failed))
    return frames


def elaborated(frames: Stack, outlook: Outlook, choose: Chooser) -> Stack:
    """Worked out as far as a task that can be done. If there is none, the last frame has no tasks."""
    afresh = (Frame(frames[0].goal),)
    may_start_over = frames != afresh
    # How many of the outer plans were under way before; the others have done nothing yet.
    under_way = len(frames)
    for _ in range(MAX_CHOICES_OF_PLAN):
        frame = frames[-1]
        if not frame.tasks:
            under_way = min(under_way, len(frames) - 1)
            if planned := _with_plan(frame, outlook, choose):
                frames = (*frames[:-1], planned)
            elif len(frames) > 1:
                frames = failing(frames[:-1])
            elif may_start_over:
                frames, may_start_over = afresh, False
            else:
                return afresh
            continue
        kind, what = frame.tasks[0]
        is_last = len(frame.tasks) == 1
        if kind != ACHIEVE:
            return frames
        if outlook.believes(what) or (is_last and what == frame.goal):
            frames = failing(frames) if is_last and len(frames) > under_way else advanced(frames)
        elif what in outlook.impossible or any(what == outer.goal for outer in frames):
            frames = failing(frames)
        elif len(frames) > MAX_SUBGOALS:
            assert frame.means is not None
            message = (
                f"the subgoals of {frames[0].goal} are nested more than {MAX_SUBGOALS:,} deep, at {what}"
            )
            raise InputError(message, outlook.agent.plans[frame.means.plan].place)
        else:
            frames = (*frames, Frame(what))
    raise InputError(
        f"{outlook.agent.name} went through {MAX_CHOICES_OF_PLAN:,} plans and subgoals for {frames[0].goal} "
        "without coming to an action"
    )


def _with_plan(frame: Frame, outlook: Outlook, choose: Chooser) -> Frame | None:
    """The first plan in the library that applies and has not failed. Among its instances, it is a choice."""
    agent, beliefs = outlook.agent, outlook.beliefs
    for index, plan in enumerate(agent.plans):
        relevant = plan.goal.match(frame.goal, agent.me)
        if relevant is None:
            continue
        instances = [
            Means(index, tuple(found.items()))
            for found in plan.when.solutions(beliefs, relevant)
            if plan.during is None or plan.during.solutions(beliefs, found)
        ]
        untried = [means for means in instances if means not in frame.failed]
        while untried:
            means = choose(untried)
            if tasks := _tasks(plan, dict(means.bindings), outlook, choose):
                return Frame(frame.goal, means, tasks, frame.failed)
            untried.remove(means)
    return None


def _tasks(plan: Plan, bindings: Bindings, outlook: Outlook, choose: Chooser) -> tuple[Task, ...]:
    steps = plan.steps
    if plan.body:
        given = plan.body(View(outlook.beliefs, bindings), choose)
        try:
            steps = read_steps(given or (), bindings)
        except InputError as error:
            error.span = error.span or plan.place
            raise
    return tuple([Task(kind, what.ground(bindings)) for kind, what in steps])
