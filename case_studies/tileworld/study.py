"""One run of each kind of robot, checked; and a small sample of how many holes each fills."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

import intently
from intently.case_studies import Case

VERSIONS = {
    "bold": ("carries each plan out, whatever happens meanwhile", ["lets_go"]),
    "reactive": ("thinks again whenever a hole opens or closes", []),
}
RUNS = 8


def cases(folder: Path) -> Iterator[Case]:
    agent = folder / "agent.py"
    spec: Any = intently.load(folder / "spec.bdi", constants={"SIDE": 2})
    for name, (about, fails) in VERSIONS.items():
        small = {"VERSION": name, "SIDE": 2, "HOLES": 2}
        model = intently.every_run(agent, constants=small)
        report = intently.check_all(model, spec)
        yield Case(name, about, report.results, fails=fails, subject="Every run, on 2 by 2")
    rows = [["dynamism", "bold", "cautious", "reactive"]]
    for dynamism in (1, 4, 16):
        rows.append([str(dynamism)])
        for name in rows[0][1:]:
            constants = {"VERSION": name, "DYNAMISM": dynamism, "COST": 2}
            share = intently.sample(agent, runs=RUNS, constants=constants).details["utilities"][
                "effectiveness"
            ]
            rows[-1].append(f"{share['value']:.2f} ± {share['high'] - share['value']:.2f}")
    title = f"The share of holes filled when a plan takes 2 steps to make ({RUNS} runs each, 95% intervals)"
    yield Case("effectiveness", "a small sample of what plot.py measures", tables={title: rows})
