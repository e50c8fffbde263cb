"""A plan must be firm enough to screen options, and open enough to meet what comes."""

from collections.abc import Iterator
from pathlib import Path

from intently.case_studies import Case, agent_case

VERSIONS = {
    "partial": ("turns down tennis, and chooses its transport when it knows of the strike", []),
    "unfiltered": ("weighs tennis as if it had no plan", ["becomes_full", "filters", "gets_book"]),
    "complete": ("fixed every step before breakfast", ["starts_partial", "becomes_full", "gets_book"]),
}


def cases(folder: Path) -> Iterator[Case]:
    for name, (about, fails) in VERSIONS.items():
        yield agent_case(
            name, about, folder / "agent.py", folder / "spec.bdi", constants={"VERSION": name}, fails=fails
        )
