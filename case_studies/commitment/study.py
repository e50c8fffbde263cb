"""Each strategy has its own property and the weaker ones, and pays for that in letting go."""

from collections.abc import Iterator
from pathlib import Path

from intently.case_studies import Case, agent_case

STRATEGIES = {
    "blind": ("drops only what is achieved", ["consistent", "lets_go"]),
    "single_minded": ("also drops what is impossible", ["blind", "lets_go"]),
    "open_minded": ("also drops what is no longer wanted", ["blind", "single_minded"]),
}


def cases(folder: Path) -> Iterator[Case]:
    for name, (about, fails) in STRATEGIES.items():
        yield agent_case(
            name, about, folder / "agent.py", folder / "spec.bdi", constants={"STRATEGY": name}, fails=fails
        )
