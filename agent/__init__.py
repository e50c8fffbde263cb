"""The reference BDI agent: declare a `World` and its agents, `run` it, and check the trace."""

from .choice import Chooser, at_random, in_turn
from .commitment import Standing, blind, bold, cautious, open_minded, single_minded
from .conditions import View
from .faults import FAULTS
from .loading import constant, load_world
from .program import Agent
from .runs import Run, run
from .tasks import achieve, forget, note, parallel, resolve, select, tell
from .teams import Activity, part
from .world import Scene, World

__all__ = [
    "FAULTS",
    "Activity",
    "Agent",
    "Chooser",
    "Run",
    "Scene",
    "Standing",
    "View",
    "World",
    "achieve",
    "at_random",
    "blind",
    "bold",
    "cautious",
    "constant",
    "forget",
    "in_turn",
    "load_world",
    "note",
    "open_minded",
    "parallel",
    "part",
    "resolve",
    "run",
    "select",
    "single_minded",
    "tell",
]
