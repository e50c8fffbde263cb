"""Measures effectiveness against dynamism, prints it, and draws it: python plot.py [RUNS] [FILE.svg]"""

import math
import sys
from collections.abc import Iterator, Mapping
from pathlib import Path

import intently

COSTS = (0, 1, 4)
DYNAMISMS = (0.5, 1, 2, 4, 8, 16)
ROBOTS = {"bold": "#0072b2", "cautious": "#d55e00", "reactive": "#009e73"}
WIDTH, HEIGHT, MARGIN = 240, 220, 50

Share = Mapping[str, float]


def measure(robot: str, cost: int, dynamism: float, runs: int) -> Share:
    constants = {"VERSION": robot, "COST": cost, "DYNAMISM": dynamism}
    report = intently.sample(Path(__file__).with_name("agent.py"), runs=runs, constants=constants)
    share: Share = report.details["utilities"]["effectiveness"]
    return share


def x_of(dynamism: float) -> float:
    return round(WIDTH * math.log(dynamism / DYNAMISMS[0], DYNAMISMS[-1] / DYNAMISMS[0]), 1)


def y_of(share: float) -> float:
    return round(HEIGHT * (1 - share), 1)


def panel(cost: int, curves: Mapping[str, list[Share]]) -> Iterator[str]:
    yield f'<text x="{WIDTH / 2}" y="-14" font-weight="bold">steps to make a plan: {cost}</text>'
    yield f'<text x="{WIDTH / 2}" y="{HEIGHT + 36}">dynamism</text>'
    yield from [f'<text x="{x_of(each)}" y="{HEIGHT + 18}">{each}</text>' for each in DYNAMISMS]
    for level in (0, 0.25, 0.5, 0.75, 1):
        yield f'<path d="M0 {y_of(level)}h{WIDTH}" stroke="#ddd"/>'
        yield f'<text x="-18" y="{y_of(level) + 4}">{level}</text>'
    for robot, shares in curves.items():
        points = list(zip(map(x_of, DYNAMISMS), shares, strict=True))
        line = "L".join(f"{x} {y_of(share['value'])}" for x, share in points)
        bars = "".join(f"M{x} {y_of(share['low'])}V{y_of(share['high'])}" for x, share in points)
        yield f'<path d="M{line}{bars}" fill="none" stroke="{ROBOTS[robot]}" stroke-width="2"/>'


def drawing(results: Mapping[int, Mapping[str, list[Share]]]) -> Iterator[str]:
    size = f'width="{len(results) * (WIDTH + MARGIN) + MARGIN}" height="{HEIGHT + 2 * MARGIN}"'
    text = 'font-family="sans-serif" font-size="12" text-anchor="middle"'
    yield f'<svg xmlns="http://www.w3.org/2000/svg" {size} {text}>'
    yield '<rect width="100%" height="100%" fill="white"/>'
    yield f'<text transform="translate(18 {MARGIN + HEIGHT / 2}) rotate(-90)">share of holes filled</text>'
    for place, (cost, curves) in enumerate(results.items()):
        yield f'<g transform="translate({MARGIN * 1.3 + place * (WIDTH + MARGIN)} {MARGIN})">'
        yield from (*panel(cost, curves), "</g>")
    for place, (robot, colour) in enumerate(ROBOTS.items()):
        yield f'<text x="{MARGIN * 2.2}" y="{HEIGHT + 16 * place}" fill="{colour}">{robot}</text>'
    yield "</svg>\n"


def main(runs: str = "100", file: str = "plot.svg") -> None:
    results: dict[int, dict[str, list[Share]]] = {cost: {} for cost in COSTS}
    print("cost", f"{'robot':<8}", *[f"{each:>11}" for each in DYNAMISMS])
    for cost, curves in results.items():
        for robot in ROBOTS:
            curves[robot] = [measure(robot, cost, dynamism, int(runs)) for dynamism in DYNAMISMS]
            cells = [f"{s['value']:.2f} ± {s['high'] - s['value']:.2f}" for s in curves[robot]]
            print(f"{cost:>4} {robot:<8}", *cells, flush=True)
    Path(file).write_text("\n".join(drawing(results)), encoding="utf-8")


if __name__ == "__main__":
    main(*sys.argv[1:])
