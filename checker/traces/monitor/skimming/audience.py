"""What a skimmer knows of the monitor that it reads for."""

from __future__ import annotations

from collections.abc import Callable
from typing import NamedTuple

from ...census import Census
from ..deciders import Deciders


class Audience(NamedTuple):
    """The parts of a monitor whose demands are all in the loop, and speak of events alone."""

    deciders: Deciders
    census: Census
    pass_over: Callable[[int], None]
    """It is told how many records were left out of the latest batches."""
    recent_batches: int
    """So many, at the end of the log, are wanted in full for the evidence."""
