"""intently beside MCMAS: `MCMAS=/path/to/mcmas python benchmarks/ispl.py [FAMILY...]`.

MCMAS gets its fastest known flags for each instance, and intently its defaults. Each model is also checked
with its agents and variables shuffled. Without MCMAS, only intently is timed.
"""

import json
import os
import random
import re
import statistics
import sys
import tempfile
from pathlib import Path

from ispl_families import FAMILIES
from measure import INTENTLY, ROOT, best, compile_sources


def shuffled(text: str, seed: int) -> str:
    """The same model, with agents and each block of variables in another order."""
    rng = random.Random(seed)

    def mixed(items: list[str]) -> str:
        return "".join(rng.sample(items, len(items)))

    text = re.sub(
        r"(?s)((?:Obsv|V)ars:\n)(.*?)(  end)", lambda m: m[1] + mixed(m[2].splitlines(True)) + m[3], text
    )
    agents = re.findall(r"(?ms)^Agent (?!Environment).*?end Agent\n\n", text)
    return text.replace("".join(agents), mixed(agents))


def timed(text: str, path: Path) -> tuple[float, list[str]]:
    path.write_text(text)
    done = best([*INTENTLY, "check", str(path), "--json", "--timeout", "60"])
    return done.seconds, [
        result["verdict"] for result in json.loads(done.output[done.output.index("{") :])["results"]
    ]


def main() -> None:
    compile_sources()
    instances = json.loads((ROOT / "tests/data/ispl/expected.json").read_text())
    ratios: dict[str, list[float]] = {}
    print("| Family | n | intently | shuffled | MCMAS | its flags | ratio |\n|---|---|---|---|---|---|---|")
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "model.ispl")
        for family in sys.argv[1:] or instances:
            for case in instances[family]:
                text = FAMILIES[family](case["n"])
                mixed, mixed_verdicts = timed(shuffled(text, 1), path)
                ours, verdicts = timed(text, path)
                assert verdicts == mixed_verdicts == ["holds" if v else "fails" for v in case["verdicts"]], (
                    verdicts
                )
                peer = "| | |"
                if mcmas := os.environ.get("MCMAS"):
                    theirs = best([mcmas, *case["fastest_flags"].split(), str(path)], limit=300)
                    ratios.setdefault(case["size"], []).append(theirs.seconds / ours)
                    peer = f"{theirs.seconds:.2f} s | {case['fastest_flags']} | {theirs.seconds / ours:.1f} |"
                print(f"| {family} | {case['n']} | {ours:.2f} s | {mixed:.2f} s | {peer}", flush=True)
    for size, values in ratios.items():
        print(f"{size}: geometric mean {statistics.geometric_mean(values):.2g}, least {min(values):.2g}")


if __name__ == "__main__":
    main()
