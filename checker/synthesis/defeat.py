"""Why a task cannot be done, even by a coalition that sees everything."""

from __future__ import annotations

from collections.abc import Collection, Sequence
from typing import NamedTuple

from ...models.model import Step
from ..bdd import Bdd
from ..evidence import _moments
from ..games import NativeGame
from ..graph import Node
from ..results import Evidence
from ..symbolic.arena import Arena, only_in
from ..witness import Trail
from .plans import Task


class Defeat(NamedTuple):
    reason: str
    title: str
    play: list[Node]
    last_word: str = ""
    hints: Sequence[str] = ()


def explain_defeat(task: Task, who: str, relevant: Collection[str]) -> tuple[list[str], Evidence]:
    kept, _ = task.maintainable(task.arena.available)
    lost = task.initial & ~kept
    defeat = _cannot_maintain(task, who, lost) if lost.satisfiable() else _cannot_achieve(task, who)
    trail = Trail[Bdd]()
    trail.follow(task.arena.graph, defeat.play)
    *earlier, last = _moments(task.arena.encoding.program, [Step((), trail.first), *trail.steps], relevant)
    if defeat.last_word:
        last = last._replace(reasons=(defeat.last_word,), broken=True)
    return [f"no strategy does this: {defeat.reason}", *defeat.hints], Evidence(
        defeat.title, (*earlier, last)
    )


def _steps(count: int) -> str:
    return f"{count:,} step{'s' * (count != 1)}"


def _cannot_maintain(task: Task, who: str, lost: Bdd) -> Defeat:
    arena, game = task.arena, NativeGame(task.arena)
    graph = arena.graph
    # Where the others can force a breach within 0, 1, … steps.
    rings = [game.all & ~task.maintained]
    while not (rings[-1] & lost).satisfiable():
        rings.append(rings[-1] | (game.all & ~game.next(~rings[-1])))
        if rings[-1] == rings[-2]:
            return Defeat(
                "it can be maintained only by leaving no run that is `fair`", "From here", [graph.pick(lost)]
            )
    play = [graph.pick(rings.pop() & lost)]
    if not rings:
        return Defeat("what is to be maintained is false at the start", "An initial state", play)
    reason = f"whatever {who} may do, what is to be maintained can be made false within {_steps(len(rings))}"
    while rings:
        nearer = rings.pop()
        holding_out = game.staying_in(~rings[-1]) if rings else game.choices
        play.append(graph.pick(arena.after(holding_out, play[-1]) & nearer))
    return Defeat(reason, "Holding out for as long as possible", play, "What was to be maintained is false.")


def _cannot_achieve(task: Task, who: str) -> Defeat:
    arena, graph = task.arena, task.arena.graph
    kept, safe = task.maintainable(arena.available)
    won, start = arena.manager.false, graph.pick(task.initial)
    for count, layer in enumerate(task._replace(within=None).layers(kept, safe)):
        start = graph.pick(task.initial & ~won)
        won |= layer.states
        if not (task.initial & ~won).satisfiable():
            return Defeat(_too_slow(task, kept, count), "From here", [start])
    start = graph.pick(task.initial & ~won)
    if graph.is_empty(graph.reach(start) & task.achieved):
        return Defeat("no run achieves it, even if all others help", "From here", [start])
    rings = [start]
    seen = start
    while not (rings[-1] & won).satisfiable():
        rings.append(arena.after(safe, rings[-1]) & ~seen)
        seen |= rings[-1]
        if not rings[-1].satisfiable():
            return Defeat("each way to achieve it risks what is to be maintained", "From here", [start])
    play = [graph.pick(rings.pop() & won)]
    while rings:
        play.insert(0, graph.pick(arena.before(safe, play[0]) & rings.pop()))
    hoped = play.pop()
    attempt = only_in(arena.heading(safe, hoped), play[-1])
    play.append(graph.pick(arena.after(attempt, play[-1]) & ~won))
    step = graph.step(play[-2], hoped)
    changes = graph.encoding.program.changes(graph.state(play[-2]), step.target)
    instead = f"{', '.join(map(str, step.events))} ({', '.join(changes)})"
    reason = f"some runs achieve it, but whatever {who} may do, others never do"
    return Defeat(
        reason,
        "One try",
        play,
        f"The step hoped for was {instead}; but that is not up to {who}.",
        _starvation(arena),
    )


def _too_slow(task: Task, kept: Bdd, count: int) -> str:
    assert task.within is not None
    _, safe = task.maintainable(task.arena.available)
    sure = task.arena.manager.any_of(layer.states for layer in task._replace(within=count).layers(kept, safe))
    if (task.initial & ~sure).satisfiable():
        return f"it can be achieved, but it may take more than {_steps(task.within)}: that rests on `fair`, which sets no deadline"
    return f"it can be achieved, but it may take {_steps(count)}"


def _starvation(arena: Arena) -> list[str]:
    """The commonest cause of all."""
    promised = {event.agent for events in arena.graph.fair_events for event in events}
    starved = [agent for agent in arena.coalition if agent not in promised and not arena.is_joint]
    return [
        f"the others choose who moves, and nothing promises {a} a turn; `fair done({a}:_)` would"
        for a in starved[:1]
    ]
