"""A random listed model beside pyModelChecking: `python benchmarks/explicit.py [STATES...]`.

PYMODELCHECKING names a Python that has pyModelChecking, which cannot share an environment with intently.
Each process loads the same JSON file and checks the formulas of one row.
"""

import json
import os
import random
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path

from measure import INTENTLY, best, compile_sources

LIMIT = 30
FORMULAS = {
    "CTL": ["A G (p --> A F q)", "A G (E F r)", "E (p U q)", "E G (not r)", "A (p U r)"],
    "LTL": ["A G (p --> F q)"],
}
PEER = """
import importlib, json, sys
from pyModelChecking import Kripke
logic = importlib.import_module("pyModelChecking." + sys.argv[2])
model = json.load(open(sys.argv[1]))
steps = [(step["from"], step["to"]) for step in model["transitions"]]
structure = Kripke(S0=model["initial"], R=steps, L={s: set(atoms) for s, atoms in model["states"].items()})
print(json.dumps([model["initial"][0] in logic.modelcheck(structure, text) for text in sys.argv[3:]]))
"""


def random_model(size: int) -> dict[str, object]:
    rng = random.Random(size)
    targets = [[(state + 1) % size, *rng.sample(range(size), 4)] for state in range(size)]
    return {
        "states": {f"s{state}": [atom for atom in "pqr" if rng.random() < 0.4] for state in range(size)},
        "transitions": [{"from": f"s{s}", "to": f"s{t}"} for s, row in enumerate(targets) for t in row],
        "initial": ["s0"],
    }


def rows(size: int, path: Path) -> Iterator[str]:
    path.write_text(json.dumps(random_model(size)), encoding="utf-8")
    for logic, formulas in FORMULAS.items():
        options = [part for formula in formulas for part in ("-f", formula.replace("-->", "->"))]
        ours = best([*INTENTLY, "check", str(path), "--json", *options])
        verdicts = [result["verdict"] == "holds" for result in json.loads(ours.output)["results"]]
        peer = "not run | |"
        if python := os.environ.get("PYMODELCHECKING"):
            theirs = best([python, "-c", PEER, str(path), logic, *formulas], limit=LIMIT)
            assert not theirs.finished or json.loads(theirs.output) == verdicts, theirs.output
            over = "" if theirs.finished else "over "
            peer = f"{over}{theirs.seconds:.1f} s | {over}{theirs.seconds / ours.seconds:.1f} |"
        yield f"| {size:,} | {len(formulas)} {logic} | {ours.seconds:.2f} s | {peer}"


def main() -> None:
    compile_sources()
    print("| States | Formulas | intently | pyModelChecking | ratio |\n|---|---|---|---|---|")
    with tempfile.TemporaryDirectory() as folder:
        for size in map(int, sys.argv[1:] or (10_000, 100_000)):
            for row in rows(size, Path(folder, "model.json")):
                print(row, flush=True)


if __name__ == "__main__":
    main()
