"""One maintenance task, and the two ways in which it can be out of reach."""

from collections.abc import Iterator
from pathlib import Path

import intently
from intently.case_studies import Case, model_case


def cases(folder: Path) -> Iterator[Case]:
    model = folder / "model.bdi"

    def task(name: str, about: str, *, possible: bool, observed_only: bool = True, **constants: int) -> Case:
        found = intently.synthesize(
            model, "thermostat", maintain="comfortable", observed_only=observed_only, constants=constants
        )
        return Case(name, about, [found], fails=[] if possible else [found.name])

    yield task("sound", "switches at 20 degrees", possible=True)
    yield task("set too low", "switches at 18 degrees, which is too late", possible=False, SETTING=18)
    yield task("peeking", "the same, if it may read anything", possible=True, observed_only=False, SETTING=18)
    yield task("weak", "its heater cannot make up for harsh weather", possible=False, POWER=1)
    yield model_case("sound", "who can enforce what", model)
    yield model_case("weak", "who can enforce what", model, constants={"POWER": 1})
