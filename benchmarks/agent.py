"""Steps a second of the reference agent: on seeded runs, and when every choice is followed from saved states.

python benchmarks/agent.py
"""

import time

from intently.agent import World, at_random, load_world, run
from intently.agent.choice import Chooser
from intently.agent.steps import first_step, next_step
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


class Scripted(Chooser):
    """Gives the answers of its script and then the first option, and lists the scripts that it passed by."""

    def __init__(self, script):
        self.script, self.asked, self.others = list(script), 0, []

    def pick(self, weights):
        if self.asked == len(self.script):
            self.others += [[*self.script, other] for other in range(1, len(weights))]
            self.script.append(0)
        self.asked += 1
        return self.script[self.asked - 1]


def outcomes(function, *arguments):
    scripts = [[]]
    while scripts:
        choose = Scripted(scripts.pop())
        if step := function(*arguments, choose):
            yield step.state
        scripts += choose.others


def explore(world):
    pending = list(set(outcomes(first_step, world)))
    seen, steps = set(pending), 0
    while pending:
        for state in outcomes(next_step, world, pending.pop()):
            steps += 1
            if state not in seen:
                seen.add(state)
                pending.append(state)
    return steps, len(seen)


def measure(label, work):
    """Repeats the work for a second of processor time."""
    start, rounds = time.process_time(), 0
    while (spent := time.process_time() - start) < 1:
        steps, states = work()
        rounds += 1
    explored = f"{states:>8,} states {states * rounds / spent:>8,.0f} states/s" if states else ""
    print(f"{label:<52}{steps:>8,} steps {steps * rounds / spent:>8,.0f} steps/s {explored}")


def main():
    willie = load_world(find_study("willie").agent)
    for label, world in {
        "Willie": willie,
        "1 robot, 10 by 10": sweepers(10, 1),
        "1 robot, 40 by 40 (320 goals at once)": sweepers(40, 1),
        "10 robots that see all, 40 by 40": sweepers(40, 10),
        "80 robots that see a strip, 80 by 80": sweepers(80, 80, sight=True),
    }.items():
        measure(f"run: {label}", lambda world=world: (run(world).steps, 0))
    willie.schedule = at_random
    measure("every choice: Willie, any interleaving", lambda: explore(willie))
    measure("every choice: 2 robots, 6 by 6", lambda: explore(sweepers(6, 2)))


if __name__ == "__main__":
    main()
