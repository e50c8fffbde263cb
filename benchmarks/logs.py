"""Reading logs in each format, recording, cutting, and checking many logs. Processor time.

python benchmarks/logs.py [SECTION...]    sections: formats others many
"""

import csv
import json
import os
import random
import shutil
import subprocess
import sys
import tarfile
import tempfile
import time
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any
from xml.etree import ElementTree

from measure import INTENTLY, compile_sources
from traces import head, row

import intently

RECORDS = 1_000_000
FORMULA = "forall a in agents: forall p in goals: SingleMinded(a, p)"
CYCLE = ("intend", "believe", "drop_intention", "forget")
MAPPING = 't = "t"\nagent = "{agent}"\n' + "".join(
    f'[[rule]]\nwhen = {{ op = "{op}" }}\nop = "{op}"\nwhat = "{{what}}"\n' for op in CYCLE
)
SNAPSHOTS = Path(__file__).parents[1] / "tests" / "data" / "jason" / "runs.tar.xz"


def seconds(work: Callable[[], object], repeats: int = 3) -> float:
    def once() -> float:
        start = time.process_time()
        work()
        return time.process_time() - start

    return min(once() for _ in range(repeats))


def sound_records(count: int, seed: int = 0) -> Iterator[dict[str, Any]]:
    """Ten agents take a hundred goals each round and round."""
    pick, stage = random.Random(seed).randrange, [0] * 1000
    for t in range(count):
        pair = pick(1000)
        yield {"t": t, "agent": f"a{pair % 10}", "op": CYCLE[stage[pair] % 4], "what": f"g({pair // 10})"}
        stage[pair] += 1


def write_jsonl(path: Path, records: list[dict[str, Any]]) -> None:
    path.write_text("".join([json.dumps(record) + "\n" for record in records]))


def formats(folder: Path) -> None:
    import pyarrow.parquet

    records = list(sound_records(RECORDS))
    write_jsonl(folder / "run.jsonl", records)
    with (folder / "run.csv").open("w", newline="") as file:
        csv.writer(file).writerows([records[0].keys(), *map(dict.values, records)])
    pyarrow.parquet.write_table(pyarrow.Table.from_pylist(records), folder / "run.parquet")
    (folder / "map.toml").write_text(MAPPING)
    del records
    head("`SingleMinded`, a million records", "As it is", "Through a mapping")
    for title, name in {"JSON Lines": "run.jsonl", "CSV": "run.csv", "Parquet": "run.parquet"}.items():
        traces = [intently.load(folder / name, format=mapping) for mapping in (None, folder / "map.toml")]
        spent = [seconds(lambda trace=trace: intently.assert_holds(trace, FORMULA), 1) for trace in traces]
        row(title, *[f"{each:.1f} s" for each in spent])


def jason(folder: Path) -> None:
    with tarfile.open(SNAPSHOTS) as archive:
        archive.extractall(folder, filter="data")
    files = list((folder / "rover" / "mind").rglob("*.xml"))
    audit = seconds(lambda: intently.check_all(intently.load(folder / "rover" / "mind", format="jason")))
    parse = seconds(lambda: sum(len(ElementTree.parse(file).getroot()) for file in files))
    size = sum(file.stat().st_size for file in files) / len(files) / 1000
    rate = f"{len(files) / audit:,.0f} a second, {parse / audit:.1f} times as fast as ElementTree parses them"
    row(f"Audit Jason's snapshots of {size:.0f} kB", rate)


def recording(folder: Path) -> None:
    import agentspeak.runtime
    import agentspeak.stdlib

    def record() -> None:
        with intently.Recorder(folder / "own.jsonl") as log:
            for _ in range(100_000):
                log.believe("p")

    row("`Recorder`, to a file", f"{seconds(record) * 10:.1f} µs a step")

    def monitor() -> None:
        watching = intently.Monitor(FORMULA)
        for each in sound_records(20_000):
            watching.feed(each)

    row("`Monitor.feed`", f"{seconds(monitor) * 50:.0f} µs a record")

    def count(beliefs: int, attached: bool) -> None:
        text = "".join(f"b({n}). " for n in range(beliefs))
        text += "n(0). !done. +!done : n(3000) <- +done. +!done : n(N) <- -+n(N + 1); !done."
        environment = agentspeak.runtime.Environment()
        environment.build_agent(agentspeak.StringSource("a", text), agentspeak.stdlib.actions)
        with intently.Recorder(folder / "asl.jsonl") as log:
            if attached:
                log.attach(environment)
            environment.run()

    for beliefs in (10, 1000):
        bare, attached = (seconds(lambda on=on, n=beliefs: count(n, on)) for on in (False, True))
        row(
            f"Record a python-agentspeak loop, with {beliefs:,} beliefs",
            f"{attached / bare:.1f} times as long",
        )


def cutting(folder: Path) -> None:
    records = list(sound_records(RECORDS))
    next(r for r in reversed(records[: RECORDS * 9 // 10]) if r["op"] == "believe")["op"] = "drop_intention"
    write_jsonl(folder / "bad.jsonl", records)
    del records
    kept: list[object] = []
    check = seconds(lambda: intently.check(folder / "bad.jsonl", FORMULA), 1)
    spent = seconds(lambda: kept.extend(intently.cut(folder / "bad.jsonl", FORMULA)), 1)
    row(f"Cut a million records down to {len(kept)}", f"{spent:.1f} s, {spent / check:.1f} times the check")


def others(folder: Path) -> None:
    head("Job", "Cost")
    for job in (jason, recording, cutting):
        job(folder)


def many(folder: Path) -> None:
    """Whole processes. Their processor time is 0 where the system does not report it."""
    head("`SingleMinded` on a folder", "`-j 1`", "`-j 2`", "`-j 2`, by the clock")
    for files, length in ((1000, 100), (40, 100_000)):
        (logs := folder / f"logs{files}").mkdir()
        write_jsonl(logs / "0.jsonl", list(sound_records(length)))
        for number in range(1, files):
            shutil.copy(logs / "0.jsonl", logs / f"{number}.jsonl")
        cells = []
        for jobs in ("1", "2"):
            start = os.times(), time.perf_counter()
            command = [*INTENTLY, "check", logs, "-f", FORMULA, "-j", jobs]
            subprocess.run(command, check=True, capture_output=True)
            spent, wall = sum(os.times()[2:4]) - sum(start[0][2:4]), time.perf_counter() - start[1]
            cells.append(f"{spent:.1f} s")
        row(f"{files:,} logs of {length:,} records", *cells, f"{wall:.1f} s")


if __name__ == "__main__":
    compile_sources()
    for section in (formats, others, many):
        if section.__name__ in sys.argv[1:] or not sys.argv[1:]:
            with tempfile.TemporaryDirectory() as scratch:
                section(Path(scratch))
