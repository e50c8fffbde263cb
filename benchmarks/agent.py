"""The reference agent's speed: on single runs, when every run is explored, and when runs are sampled.

python benchmarks/agent.py [single_runs] [every_run] [samples]
"""

import sys
import time
from functools import partial

import intently
from intently.agent import World, at_random, load_world, run
from intently.case_studies import find_study


def sweepers(side, robots, sight=False, schedule=at_random):
    """Robots that clean a square floor, a fifth of which is dirty. Each has a strip of its own."""
    dirty = [(x, y) for x in range(side) for y in range(side) if (3 * x + 7 * y) % 5 == 1]
    world = World(
        [f"at(r{n}, {n * side // robots}, 0)" for n in range(robots)],
        [f"dirty({x}, {y})" for x, y in dirty],
        [f"strip(r{x * robots // side}, {x})" for x in range(side)],
        schedule=schedule,
    )
    world.action("go(X, Y)", then="!at(Me, _, _) & at(Me, X, Y)")
    world.action("sweep", when="at(Me, X, Y)", then="!dirty(X, Y)")
    for n in range(robots):
        robot = world.agent(f"r{n}", capacity=1)
        if sight:
            robot.see("at(Me, _, _)", "strip(Me, _)")
            robot.see("dirty(X, _)", when="strip(Me, X)")
        robot.desire("!dirty(X, Y)", when="strip(Me, X) & dirty(X, Y)", priority=nearness)
        robot.plan("!dirty(X, Y)")(route)
    return world


def nearness(beliefs, x, y):
    here_x, here_y = beliefs.one("at(Me, HereX, HereY)")
    return -abs(x - here_x) - abs(y - here_y)


def route(beliefs, x, y):
    here_x, here_y = beliefs.one("at(Me, HereX, HereY)")
    across = [f"go({column}, {here_y})" for column in between(here_x, x)]
    return [*across, *[f"go({x}, {row})" for row in between(here_y, y)], "sweep"]


def between(start, end):
    return range(start + 1, end + 1) if start < end else range(start - 1, end - 1, -1)


def quickest(work, prepare=lambda: None):
    """The least processor time of the rounds that fit in a second, and what the work gives.

    Each round is prepared anew, as a world remembers what it has worked out.
    """
    times = []
    while sum(times) < 1:
        given, start = prepare(), time.process_time()
        result = work(given)
        times.append(time.process_time() - start)
    return min(times), result


def study(name, schedule=None, **constants):
    world = load_world(find_study(name).agent, constants=constants)
    world.schedule = schedule or world.schedule
    return world


def row(*cells):
    print("|", " | ".join(cells), "|")


def header(*cells):
    print()
    row(*cells)
    print("|---" * len(cells) + "|")


def single_runs():
    header("One run", "Steps", "Steps a second")
    for label, prepare in {
        "`willie`": partial(study, "willie"),
        "1 robot on 10 by 10 cells": partial(sweepers, 10, 1),
        "1 robot on 40 by 40, with 320 goals": partial(sweepers, 40, 1),
        "80 robots on 80 by 80, each of which sees a strip": partial(sweepers, 80, 80, sight=True),
        "`air-traffic`, 80 aircraft": partial(study, "air-traffic"),
    }.items():
        spent, ran = quickest(run, prepare)
        row(label, f"{ran.steps:,}", f"{round(ran.steps / spent, -1):,.0f}")


def every_run():
    header("Every run", "States", "Steps", "States a second", "Its spec is checked in")
    for name, remark, constants in [
        ("willie", ", any interleaving", {"schedule": at_random}),
        ("convoy", "", {}),
        ("teamwork", ", any interleaving", {"schedule": at_random}),
        ("blocks", ", 4 pranks", {"PRANKS": 4}),
        ("air-traffic", ", 5 aircraft, any interleaving", {"AIRCRAFT": 5, "ANY_ORDER": True}),
    ]:
        spent, model = quickest(intently.every_run, partial(study, name, **constants))
        checking, _ = quickest(partial(intently.check_all, spec=find_study(name).spec), model.variant)
        states, steps = len(model.minds), len(model.sources)
        rate = f"{round(states / spent, -2):,.0f}"
        row(f"`{name}`{remark}", f"{states:,}", f"{steps:,}", rate, f"{checking:.2f} s")


def samples():
    header("Sampled", "Runs", "Runs made and checked a second")
    for name, runs in {"willie": 1000, "blocks": 300, "convoy": 100, "air-traffic": 4}.items():
        found = find_study(name)
        spent, _ = quickest(partial(intently.sample, spec=found.spec, runs=runs), lambda s=found: s.agent)
        row(f"`{name}`", f"{runs:,}", f"{runs / spent:,.{int(runs < 10 * spent)}f}")


if __name__ == "__main__":
    for part in (single_runs, every_run, samples):
        if part.__name__ in sys.argv or len(sys.argv) == 1:
            part()
