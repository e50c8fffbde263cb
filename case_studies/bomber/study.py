"""The same spec tells the bombers apart, on their traces and in their model."""

from collections.abc import Iterator
from pathlib import Path

from intently.case_studies import Case, agent_case, model_case

VERSIONS = {
    "strategic": ("is after the plant, and only foresees the harm", ["pursues_harm"]),
    "terror": ("is after the harm, and the plant is his means", ["committed", "side_effect"]),
}


def cases(folder: Path) -> Iterator[Case]:
    for name, (about, fails) in VERSIONS.items():
        yield agent_case(
            name, about, folder / "agent.py", folder / "spec.bdi", constants={"VERSION": name}, fails=fails
        )
    for name, (about, fails) in VERSIONS.items():
        yield model_case(name, about, folder / "model.bdi", constants={"VERSION": name}, fails=fails)
