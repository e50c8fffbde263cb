"""One achievement task, for cleaners that sense more or less."""

from collections.abc import Iterator
from pathlib import Path

import intently
from intently.case_studies import Case, model_case

VERSIONS = {
    "sighted": "senses dust, and which room it is in",
    "lost": "senses dust only",
    "remembering": "senses dust, and remembers which way it last went",
}


def cases(folder: Path) -> Iterator[Case]:
    model = folder / "model.bdi"
    for name, about in VERSIONS.items():
        found = intently.synthesize(
            model, "cleaner", achieve="clean", observed_only=True, constants={"VERSION": name}
        )
        yield Case(name, about, [found], fails=[found.name] if name == "lost" else [])
    yield model_case("any cleaner", "what it could do if it saw everything", model)
