"""intently beside NuSMV: `NUSMV=/path/to/NuSMV python benchmarks/nusmv.py [SHAPE[=N]...]`.

NuSMV gets what `intently export --to smv` writes, under `-dynamic -coi`. Without it, only intently is timed.
"""

import json
import os
import re
import statistics
import sys
import tempfile
from collections import Counter
from pathlib import Path

from measure import INTENTLY, compile_sources, run
from program_shapes import HELD_OUT, SHAPES, TUNED

import intently

LIMIT = int(os.environ.get("LIMIT", "10"))


def main() -> None:
    compile_sources()
    sizes = TUNED | HELD_OUT
    asked = {
        name: int(size or sizes[name]) for name, _, size in (word.partition("=") for word in sys.argv[1:])
    }
    ratios: dict[str, list[float]] = {}
    print("| Program | N | States | intently | NuSMV | ratio |\n|---|---|---|---|---|---|")
    with tempfile.TemporaryDirectory() as folder:
        source, exported = Path(folder, "model.bdi"), Path(folder, "model.smv")
        for name, size in (asked or sizes).items():
            source.write_text(f"const N = {size}\n{SHAPES[name]}", encoding="utf-8")
            ours = run([*INTENTLY, "check", str(source), "--json", "--timeout", "3600"], LIMIT)
            report = json.loads(ours.output) if ours.finished else {"results": [], "files": [{"states": 0}]}
            assert "results" in report, report
            peer = "not run |"
            if nusmv := os.environ.get("NUSMV"):
                intently.export(source, exported)
                theirs = run([nusmv, "-dynamic", "-coi", str(exported)], LIMIT)
                # It reports CTL before LTL.
                said = Counter(re.findall(r"(?m)^-- specification .* is (true|false)$", theirs.output))
                verdicts = Counter(
                    {"holds": "true", "fails": "false"}[r["verdict"]] for r in report["results"]
                )
                assert said == verdicts or not (ours.finished and theirs.finished), (name, said, verdicts)
                ratios.setdefault("tuned" if name in TUNED else "held out", []).append(
                    theirs.seconds / ours.seconds
                )
                over = "" if theirs.finished else "over "
                peer = f"{over}{theirs.seconds:.2f} s | {over}{theirs.seconds / ours.seconds:.2g}"
            states, over = report["files"][0].get("states"), "" if ours.finished else "over "
            # Checks that are decided early leave the states uncounted.
            count = f"{states:.1e}" if states else ""
            print(f"| {name} | {size} | {count} | {over}{ours.seconds:.2f} s | {peer} |", flush=True)
    means = [f"{statistics.geometric_mean(values):.2g} ({group})" for group, values in ratios.items()]
    print(f"\nGeometric means of the ratio: {', '.join(means) or 'none'}.")


if __name__ == "__main__":
    main()
