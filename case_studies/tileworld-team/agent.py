"""Tileworld, 45 by 30. On its way to a tile, g0 sees g1 near it, and they fill g0's hole together."""

from collections import deque

from intently.agent import Scene, View, World, achieve, constant, parallel, part

VERSION = constant("VERSION", "team", choices=["team", "reciter", "alone"])
SIGHT = constant("SIGHT", 12)
WIDTH, HEIGHT = 45, 30

Cell = tuple[int, int]

# Each agent's place, the heaviest obstacle that it can move, and the tile and hole that it has chosen.
AGENTS = {"g0": ((10, 4), 2, (10, 16), (19, 11)), "g1": ((5, 19), 9, (19, 19), (23, 19))}
OBSTACLES = {(x, 13): 7 for x in range(4, 17)} | {(15, y): 5 for y in range(9, 13)} | {(10, 6): 1}

world = World(
    f"size({WIDTH}, {HEIGHT})",
    [f"obstacle({x}, {y}, {weight})" for (x, y), weight in OBSTACLES.items()],
    *[
        (f"at({name}, {x}, {y})", f"strength({name}, {strength})", f"tile{tile}", f"hole{hole}")
        for name, ((x, y), strength, tile, hole) in AGENTS.items()
    ],
)


def around(x: int, y: int) -> list[Cell]:
    cells = [(x, y + 1), (x, y - 1), (x + 1, y), (x - 1, y)]
    return [(x, y) for x, y in cells if 0 <= x < WIDTH and 0 <= y < HEIGHT]


def is_next(view: View, a: int, b: int, x: int, y: int) -> bool:
    return (x, y) in around(a, b)


def in_sight(view: View, a: int, b: int, x: int, y: int) -> bool:
    return max(abs(a - x), abs(b - y)) <= SIGHT


STEP = ("at(Me, A, B) & !obstacle(X, Y, _)", is_next)
world.action("move(X, Y)", when=STEP, then="!at(Me, A, B) & at(Me, X, Y)")
world.action(
    "push(X, Y)", when=(*STEP, "tile(A, B)"), then="!at(Me, A, B) & !tile(A, B) & at(Me, X, Y) & tile(X, Y)"
)
world.action("pick", when="at(Me, X, Y) & tile(X, Y) & !carrying(Me)", then="!tile(X, Y) & carrying(Me)")
world.action(
    "drop", when="at(Me, X, Y) & hole(X, Y) & carrying(Me)", then="!carrying(Me) & !hole(X, Y) & filled(X, Y)"
)


@world.action(
    "shove(X, Y)", when=["at(Me, A, B) & obstacle(X, Y, Load) & strength(Me, Most) & Load <= Most", is_next]
)
def shove(scene: Scene, a: int, b: int, x: int, y: int, load: int) -> bool:
    """To the nearest free cell on its left or right."""
    for far in range(1, max(WIDTH, HEIGHT)):
        for side in (far, -far):
            p, q = x + side * (y - b), y + side * (x - a)
            if 0 <= p < WIDTH and 0 <= q < HEIGHT and f"obstacle({p}, {q}, _)" not in scene:
                scene.make(f"!obstacle({x}, {y}, {load})", f"obstacle({p}, {q}, {load})")
                return True
    return False


def step_towards(beliefs: View, target: Cell, verb: str) -> list[str] | None:
    """The first step of a shortest way round the obstacles that it knows of and cannot move."""
    weights = {(x, y): load for x, y, load in beliefs.all("obstacle(P, Q, Load)")}
    here, most = beliefs.one("at(Me, P, Q)"), beliefs.one("strength(Me, Most)")
    reached, frontier = {target}, deque([target])
    while frontier:
        cell = frontier.popleft()
        if here in around(*cell):
            return [f"{'shove' if cell in weights else verb}{cell}"]
        fresh = [other for other in around(*cell) if other not in reached and weights.get(other, 0) <= most]
        reached.update(fresh)
        frontier += fresh
    return None


def walk(beliefs: View, x: int, y: int) -> list[str] | None:
    return step_towards(beliefs, (x, y), "move")


def push(beliefs: View, x: int, y: int) -> list[str] | None:
    return step_towards(beliefs, (x, y), "push")


for name, setting in AGENTS.items():
    tile, hole = setting[2:]
    fault = "reciter" if (VERSION, name) == ("reciter", "g1") else None
    agent = world.agent(name, beliefs=[f"chosen{tile}", f"tile{tile}", f"hole{hole}"], fault=fault)
    agent.see("carrying(Me)", "strength(Me, _)")
    nearby = ("at(Me, A, B)", in_sight)
    agent.see("at(_, X, Y)", "tile(X, Y)", "hole(X, Y)", "filled(X, Y)", "obstacle(X, Y, _)", when=nearby)
    agent.update("at(Who, _, _)", forget="at(Who, _, _)")
    agent.desire(f"filled{hole}")

    agent.recipe(
        "filled(X, Y)", [achieve("carrying(Me)"), achieve("at(Me, X, Y)"), "drop"], during="hole(X, Y)"
    )
    agent.plan("carrying(Me)", ["pick"], when="at(Me, X, Y) & tile(X, Y)")
    agent.plan("carrying(Me)", [achieve("at(Me, X, Y)"), "pick"], when="chosen(X, Y) & tile(X, Y)")
    agent.plan("at(Me, X, Y)", when="at(Me, A, B)", during="at(Me, A, B)")(walk)
    agent.plan("tile(X, Y)", when="at(Me, X, B) & tile(X, B)", during="at(Me, X, B)")(push)
    agent.plan("tile(X, Y)", [achieve("at(Me, X, B)")], when="tile(X, B) & !chosen(X, B)")


def is_much_nearer(view: View, a: int, b: int, p: int, q: int) -> bool:
    here: Cell = view.one("at(Me, Column, Row)")
    x, y = here
    return 2 * (abs(p - a) + abs(q - b)) < abs(x - a) + abs(y - b)


if VERSION != "alone":
    HELPER = "chosen(A, B) & tile(A, B) & at(Other, P, Q) & Other != Me"
    team = world.team("filled(X, Y)", world.agents, when=[HELPER, "!carrying(Me)", is_much_nearer])
    # The helper pushes the tile as far as the hole's row, and the other meets it there.
    meet = parallel(part("tile(A, Y)", by="Other"), part("at(Me, A, Y)", by="Me"))
    team.recipe([meet, part("carrying(Me)", by="Me"), part("filled(X, Y)", by="Me")], when=HELPER)
