"""The shared plan goes from partial to full, but not if the helper only goes through the motions."""

from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

from intently.case_studies import Case, agent_case

VERSIONS = {
    "team": ("g1 pushes the tile to meet g0", []),
    "reciter": (
        "g1 agrees to everything, and never pushes",
        ["partial_then_full", "helper_pushes", "both_filled"],
    ),
    "alone": ("neither thinks of a team", ["partial_then_full", "helper_pushes"]),
}


def cases(folder: Path) -> Iterator[Case]:
    rows: list[list[object]] = [["version", "g0's actions", "g1's actions", "messages"]]
    for name, (about, fails) in VERSIONS.items():
        case = agent_case(
            name, about, folder / "agent.py", folder / "spec.bdi", constants={"VERSION": name}, fails=fails
        )
        assert case.run
        doers = [record["agent"] for record in case.run.records if record["op"] == "do" and "for" in record]
        messages = sum(record["op"] == "send" for record in case.run.records)
        rows.append([name, doers.count("g0"), doers.count("g1"), messages])
        yield case if name == "team" else replace(case, run=None, fails=fails)
    yield Case("effort", "until nothing more happens", tables={"Who does the work": rows}, tabulated=True)
