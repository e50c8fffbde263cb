"""Reading logs in each format, recording, cutting, and checking many logs. Processor time, in one process.

python benchmarks/logs.py [SECTION...]    sections: formats jason recording cutting many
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
    base = 0.0
    for mapping in (None, folder / "map.toml"):
        for name in ("run.jsonl", "run.csv", "run.parquet"):
            trace = intently.load(folder / name, format=mapping)
            spent = seconds(lambda trace=trace: intently.assert_holds(trace, FORMULA), 2)
            base = base or spent
            print(f"{name:12} {'mapped' if mapping else 'plain':7} {spent:5.2f} s  {spent / base:4.1f} x")


def jason(folder: Path) -> None:
    with tarfile.open(SNAPSHOTS) as archive:
        archive.extractall(folder, filter="data")
    files = list((folder / "rover" / "mind").rglob("*.xml"))
    audit = seconds(lambda: intently.check_all(intently.load(folder / "rover" / "mind", format="jason")))
    parse = seconds(lambda: sum(len(ElementTree.parse(file).getroot()) for file in files))
    size = sum(file.stat().st_size for file in files) / len(files) / 1000
    print(f"Jason: {len(files) / audit:,.0f} snapshots of {size:.0f} kB a second")
    print(f"  {parse / audit:.1f} times as fast as merely parsing them with ElementTree")


def recording(folder: Path) -> None:
    import agentspeak.runtime
    import agentspeak.stdlib

    def record() -> None:
        with intently.Recorder(folder / "own.jsonl") as log:
            for _ in range(100_000):
                log.believe("p")

    print(f"Recorder: {seconds(record) * 10:.1f} µs a step")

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
        print(f"python-agentspeak, {beliefs} beliefs: {bare:.2f} s, {attached / bare:.1f} x if recorded")


def cutting(folder: Path) -> None:
    records = list(sound_records(RECORDS))
    next(r for r in reversed(records[: RECORDS * 9 // 10]) if r["op"] == "believe")["op"] = "drop_intention"
    write_jsonl(folder / "bad.jsonl", records)
    del records
    kept: list[object] = []
    check = seconds(lambda: intently.check(folder / "bad.jsonl", FORMULA), 1)
    spent = seconds(lambda: kept.extend(intently.cut(folder / "bad.jsonl", FORMULA)), 1)
    print(f"cut {RECORDS:,} records to {len(kept)}: {spent:.1f} s, {spent / check:.1f} times the check")


def many(folder: Path) -> None:
    """Whole processes. Their processor time is 0 where the system does not report it."""
    for files, length in ((1000, 100), (40, 100_000)):
        (logs := folder / f"logs{files}").mkdir()
        write_jsonl(logs / "0.jsonl", list(sound_records(length)))
        for number in range(1, files):
            shutil.copy(logs / "0.jsonl", logs / f"{number}.jsonl")
        for jobs in ("1", "2"):
            start = os.times(), time.perf_counter()
            command = [sys.executable, "-m", "intently", "check", logs, "-f", FORMULA, "-j", jobs]
            subprocess.run(command, check=True, capture_output=True)
            spent, wall = sum(os.times()[2:4]) - sum(start[0][2:4]), time.perf_counter() - start[1]
            print(f"{files} logs of {length:,} records, -j {jobs}: {spent:.1f} s, {wall:.1f} s by the clock")


if __name__ == "__main__":
    for section in (formats, jason, recording, cutting, many):
        if section.__name__ in sys.argv[1:] or not sys.argv[1:]:
            with tempfile.TemporaryDirectory() as scratch:
                section(Path(scratch))
