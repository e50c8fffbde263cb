"""The assistant helps a user who goes along with it, and lets go of one who does not."""

from collections.abc import Iterator
from pathlib import Path

from intently.case_studies import Case, agent_case

VERSIONS = {
    "helped": ("the user slips, accepts help, and they relate the entities together", []),
    "wanders": ("the user turns to other things, and after three the assistant drops the shared goal", []),
    "stubborn": ("the user turns to other things, and the assistant clings to the goal", ["gives_up"]),
}


def cases(folder: Path) -> Iterator[Case]:
    for name, (about, fails) in VERSIONS.items():
        yield agent_case(
            name, about, folder / "agent.py", folder / "spec.bdi", constants={"VERSION": name}, fails=fails
        )
