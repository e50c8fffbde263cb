"""Start-up, and a program of 10^13 states and more: `python benchmarks/programs.py`."""

import json
import sys

from measure import INTENTLY, ROOT, best, compile_sources


def main() -> None:
    compile_sources()
    floor = best([sys.executable, "-c", "import lark, oxidd, click"], repeats=15)
    bomber = best([*INTENTLY, "check", str(ROOT / "case_studies/bomber/model.bdi")], repeats=15)
    print(f"The bomber: {bomber.seconds:.2f} s. Importing lark, oxidd and click: {floor.seconds:.2f} s.\n")

    print("| Robots | Fair | States | All five checks | Memory | Exploring | `Persists` | `SingleMinded` |")
    print("|---|---|---|---|---|---|---|---|")
    for robots, fair in ((8, "false"), (8, "true"), (24, "false"), (64, "false")):
        options = ["-D", f"N={robots}", "-D", f"FAIR={fair}", "--json"]
        done = best([*INTENTLY, "check", str(ROOT / "benchmarks/robots.bdi"), *options])
        output = json.loads(done.output)
        assert all(result["verdict"] == result.get("expected", "holds") for result in output["results"])
        states, seconds = output["files"][0]["states"], output["files"][0]["seconds"]
        phases = [
            seconds[name] for name in ("exploring the states", "deciding persists", "deciding single_minded")
        ]
        cells = [robots, fair, f"{states:.1e}", f"{done.seconds:.2f} s", f"{done.megabytes:.0f} MB"]
        print("|", " | ".join(map(str, [*cells, *(f"{phase:.3f} s" for phase in phases)])), "|", flush=True)


if __name__ == "__main__":
    main()
