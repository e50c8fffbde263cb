"""The reference agent's speed: on single runs, when every run is explored, and when runs are sampled.

python benchmarks/agent.py [single_runs] [every_run] [samples]
"""

import sys
import time

import intently
from intently.agent import World, at_random, load_world, run
from intently.case_studies import find_study, studies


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


def seconds(work):
    """The processor time of one round, from as many as fit in a second; and what the work gives."""
    start, rounds = time.process_time(), 0
    while (spent := time.process_time() - start) < 1:
        result = work()
        rounds += 1
    return spent / rounds, result


def study(name, **constants):
    return load_world(find_study(name).agent, constants=constants)


def single_runs():
    for label, world in {
        "Willie": study("willie"),
        "1 robot, 10 by 10": sweepers(10, 1),
        "1 robot, 40 by 40 (320 goals at once)": sweepers(40, 1),
        "10 robots that see all, 40 by 40": sweepers(40, 10),
        "80 robots that see a strip, 80 by 80": sweepers(80, 80, sight=True),
        "80 aircraft and a sequencer": study("air-traffic"),
    }.items():
        spent, ran = seconds(lambda world=world: run(world))
        print(f"run: {label:<42}{ran.steps:>8,} steps {ran.steps / spent:>8,.0f} steps/s")


def every_run():
    willie = study("willie")
    willie.schedule = at_random
    worlds = {"willie": willie, "blocks": study("blocks", PRANKS=4)}
    if "convoy" in studies():
        worlds["convoy"] = study("convoy")
    worlds["air-traffic"] = study("air-traffic", AIRCRAFT=5, ANY_ORDER=True)
    for name, world in worlds.items():
        spent, model = seconds(lambda world=world: intently.every_run(world))
        states, steps, spec = len(model.minds), len(model.sources), find_study(name).folder / "spec.bdi"
        intently.check_all(model, spec)
        checking, report = seconds(lambda model=model, spec=spec: intently.check_all(model, spec))
        print(
            f"explore: {name:<12}{states:>8,} states {steps:>8,} steps {states / spent:>8,.0f} states/s "
            f"{steps / spent:>8,.0f} steps/s; {len(report.results)} checks in {checking:.2f} s"
        )


def samples():
    for name, runs in {"willie": 1000, "blocks": 300, "air-traffic": 4}.items():
        found = find_study(name)
        spent, _ = seconds(lambda s=found, n=runs: intently.sample(s.agent, s.folder / "spec.bdi", runs=n))
        print(f"sample: {name:<12}{runs / spent:>8,.1f} checked runs/s")


if __name__ == "__main__":
    for part in (single_runs, every_run, samples):
        if part.__name__ in sys.argv or len(sys.argv) == 1:
            part()
