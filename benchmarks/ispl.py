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
from collections.abc import Iterator
from pathlib import Path

from ispl_families import FAMILIES
from ispl_more_families import MORE_FAMILIES
from measure import INTENTLY, ROOT, best, compile_sources

LIMIT = 40
LATER = {"philosophers": ("-g 2", 7, 30), "pursuit": ("-o 1", 8, 14), "election": ("", 11, 40)}
"""The flags are the fastest of eight on the smaller size."""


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
    path.write_text(text, encoding="utf-8")
    done = best([*INTENTLY, "check", str(path), "--json", "--timeout", "60"])
    return done.seconds, [result["verdict"] for result in json.loads(done.output)["results"]]


def instances() -> Iterator[tuple[str, str, int, str]]:
    """The family, its group of ratios, the size, and MCMAS's flags."""
    for family, cases in json.loads(
        (ROOT / "tests/data/ispl/expected.json").read_text(encoding="utf-8")
    ).items():
        yield from [(family, case["size"], case["n"], case["fastest_flags"]) for case in cases]
    for family, (flags, *sizes) in LATER.items():
        yield from [(family, "later families", size, flags) for size in sizes]


def main() -> None:
    compile_sources()
    ratios: dict[str, list[float]] = {}
    print("| Family | n | intently | shuffled | MCMAS | its flags | ratio |\n|---|---|---|---|---|---|---|")
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "model.ispl")
        for family, group, size, flags in instances():
            if family not in (sys.argv[1:] or [family]):
                continue
            text = (FAMILIES | MORE_FAMILIES)[family](size)
            mixed, mixed_verdicts = timed(shuffled(text, 1), path)
            ours, verdicts = timed(text, path)
            assert verdicts == mixed_verdicts and "unknown" not in verdicts, (verdicts, mixed_verdicts)
            peer = "not run | | |"
            if mcmas := os.environ.get("MCMAS"):
                theirs = best([mcmas, *flags.split(), str(path)], limit=LIMIT)
                said = re.findall(r"is (TRUE|FALSE) in", theirs.output)
                assert [{"TRUE": "holds", "FALSE": "fails"}[word] for word in said] == verdicts[: len(said)]
                ratios.setdefault(group, []).append(ratio := theirs.seconds / ours)
                over = "" if theirs.finished else "over "
                peer = f"{over}{theirs.seconds:.2f} s | {flags} | {over}{ratio:.2g} |"
            print(f"| {family} | {size} | {ours:.2f} s | {mixed:.2f} s | {peer}", flush=True)
    means = [f"{statistics.geometric_mean(values):.3g} ({group})" for group, values in ratios.items()]
    print(f"\nGeometric means of the ratio: {', '.join(means) or 'none'}.")


if __name__ == "__main__":
    main()
