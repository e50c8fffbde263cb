"""Every moment at which the child may strike, and how likely each arm is to come through."""

from collections.abc import Iterator
from pathlib import Path

import intently
from intently.case_studies import Case

VERSIONS = {
    "quitter": ("wants the tower only until the first setback", ["keeps_at_it", "builds"]),
    "replayer": ("carries on with a plan that no longer fits", ["plans_are_sound"]),
    "sound": ("plans again after each interference", []),
}


def cases(folder: Path) -> Iterator[Case]:
    rows = [["arm", "check", "probability, when the child strikes with chance MEDDLING"]]
    for name, (about, fails) in VERSIONS.items():
        model = intently.every_run(folder / "agent.py", constants={"VERSION": name}, parameters=["MEDDLING"])
        report = intently.check_all(model, folder / "spec.bdi")
        yield Case(name, about, report.results, fails=fails, subject="Every run of the agent")
        rows += [[name, check, intently.probability(model, report[check].formula)] for check in fails]
    yield Case("chances", "that a faulty arm gets away with it", tables={"Exact": rows})
