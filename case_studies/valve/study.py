"""The same intention over three channels, and the rule that carries it out."""

from collections.abc import Iterator
from pathlib import Path

import intently
from intently.case_studies import Case, model_case

CHANNELS = {
    "loudspeaker": "what is said is heard",
    "radio": "a message may be lost, and the sender cannot tell",
    "cut": "nothing gets through",
}


def cases(folder: Path) -> Iterator[Case]:
    model = folder / "model.bdi"
    for name, about in CHANNELS.items():
        # The plant is on the team, or it might never open the valve.
        found = intently.synthesize(
            model, ["operator", "plant"], achieve="informed", constants={"CHANNEL": name}
        )
        yield Case(name, about, [found], fails=[] if name == "loudspeaker" else [found.name])
    for name, about in CHANNELS.items():
        yield model_case(name, about, model, constants={"CHANNEL": name})
