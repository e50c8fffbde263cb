"""A robot on a grid whose holes come and go. To plan takes time, and the world does not wait."""

from intently.agent import Chooser, Scene, Standing, View, World, bold, constant, open_minded

VERSION = constant("VERSION", "reactive", choices=["bold", "cautious", "reactive"])
DYNAMISM = constant("DYNAMISM", 2.0)  # how many times faster than at 1 the holes come and go
COST = constant("COST", 1)  # the steps that it takes to make a plan
SIDE = constant("SIDE", 10)
HOLES = constant("HOLES", 8)  # the run is over when so many have come and gone

GAP, LIFE = 20, 60  # at dynamism 1, the mean number of steps between holes, and that a hole lasts

world = World(f"size({SIDE}, {SIDE})", f"at(robot, {SIDE // 2}, {SIDE // 2})", f"to_come({HOLES})")

world.action("think")
world.action("move(X, Y)", then="!at(Me, _, _) & at(Me, X, Y)")
world.action("fill", when="at(Me, X, Y) & hole(X, Y)", then="!hole(X, Y) & filled(X, Y)")


@world.event("change", when="hole(_, _) | to_come(_)")
def change(scene: Scene, choose: Chooser) -> bool:
    before, holes, left = scene.facts, scene.all("hole(X, Y)"), scene.one("to_come(N)")
    for x, y in holes:
        if choose.chance(DYNAMISM / LIFE):
            scene.make(f"!hole({x}, {y})")
    if left and choose.chance(DYNAMISM / GAP):
        used = {*holes, *scene.all("filled(X, Y)")}
        x, y = choose([(x, y) for x in range(SIDE) for y in range(SIDE) if (x, y) not in used])
        scene.make(f"hole({x}, {y})", "!to_come(_)", [f"to_come({left - 1})"] * (left > 1))
    return scene.facts != before


@world.utility
def effectiveness(facts: View) -> float:
    return len(facts.all("filled(X, Y)")) / HOLES


def nearness(beliefs: View, x: int, y: int) -> int:
    here_x, here_y = beliefs.one("at(Me, HereX, HereY)")
    return -int(abs(x - here_x) + abs(y - here_y))


def nearest_first(intention: Standing) -> bool:
    """Rivals are weighed only when the robot reconsiders."""
    if open_minded(intention):
        return True
    rivals = intention.rival_priorities()
    return bool(rivals) and max(rivals) > nearness(intention.beliefs, *target(intention))


def target(intention: Standing) -> list[int]:
    return [int(number) for number in intention.goal.removeprefix("filled(").rstrip(")").split(",")]


def on_holes(beliefs: View, come: View, gone: View) -> bool:
    return "hole(_, _)" in come or "hole(_, _)" in gone


robot = world.agent(
    "robot",
    commitment=nearest_first,
    # The cautious robot too thinks only between plans, but its plans are one move long.
    reconsider=bold if VERSION in ("bold", "cautious") else on_holes,
    capacity=1,
)
robot.desire("filled(X, Y)", when="hole(X, Y)", priority=nearness)


@robot.plan("filled(X, Y)", when="at(Me, HereX, HereY)")
def route(beliefs: View, x: int, y: int, here_x: int, here_y: int) -> list[str]:
    steps = [f"move({column}, {here_y})" for column in between(here_x, x)]
    steps += [*[f"move({x}, {row})" for row in between(here_y, y)], "fill"]
    return ["think"] * COST + (steps[:1] if VERSION == "cautious" else steps)


def between(start: int, end: int) -> range:
    return range(start + 1, end + 1) if start < end else range(start - 1, end - 1, -1)
