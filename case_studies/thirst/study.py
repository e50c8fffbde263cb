"""With a meta-level plan the agent takes the cheap drink. Without, it takes the first in its library."""

from collections.abc import Iterator
from pathlib import Path

from intently.case_studies import Case, agent_case

VERSIONS = {
    "reflective": ("reads the prices, and selects the cheap plan", []),
    "unreflective": ("takes the first plan that applies", ["frugal"]),
}


def cases(folder: Path) -> Iterator[Case]:
    agent, spec = folder / "agent.py", folder / "spec.bdi"
    for name, (about, fails) in VERSIONS.items():
        yield agent_case(name, about, agent, spec, constants={"VERSION": name}, fails=fails)
    yield agent_case(
        "cheap cola", "the same reflection, at other prices", agent, spec, constants={"CHEAP": "cola"}
    )
