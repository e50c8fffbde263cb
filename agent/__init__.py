"""The reference BDI agent: declare a `World` and its agents, `run` it, and check the trace."""

from .choice import at_random, in_turn
from .conditions import View
from .loading import constant, load_world, run_file, users_code
from .narration import narrate
from .program import Agent, achieve, note
from .runs import Run, run
from .strategies import Standing, blind, bold, cautious, open_minded, single_minded
from .world import Scene, World

__all__ = [
    "Agent",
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
    "in_turn",
    "load_world",
    "narrate",
    "note",
    "open_minded",
    "run",
    "run_file",
    "single_minded",
    "users_code",
]
