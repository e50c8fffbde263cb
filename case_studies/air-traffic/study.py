"""One run with 80 aircraft, and every run with 3."""

from collections.abc import Iterator
from pathlib import Path

import intently
from intently.agent import load_world, run
from intently.case_studies import Case

VERSIONS = {
    "impatient": ("aircraft that go around come in again without asking", ["separated", "obedient"]),
    "forgetful": ("the sequencer never clears a flight twice", ["served"]),
    "sound": ("an aircraft that goes around calls in again, and is sequenced anew", []),
}


def cases(folder: Path) -> Iterator[Case]:
    agent, spec = folder / "agent.py", folder / "spec.bdi"
    for name, (about, fails) in VERSIONS.items():
        ran = run(load_world(agent, constants={"VERSION": name}))
        report = intently.check_all(ran.trace(f"{name}.jsonl"), spec)
        yield Case(name, about, report.results, fails=fails, subject="A run of 80 aircraft")
    for name, (about, fails) in VERSIONS.items():
        model = intently.every_run(agent, constants={"VERSION": name, "AIRCRAFT": 3, "ANY_ORDER": True})
        report = intently.check_all(model, spec)
        yield Case(name, about, report.results, fails=fails, subject="Every run of 3")
