"""A comparison draws one subject from a random generator and asserts that engines agree on it.

It gives the agreed verdict of each case, or None for a case that could not be compared.
"""

import random


def verdicts_of(comparison, seed):
    return comparison(random.Random(f"{comparison.__name__} {seed}"))


def assert_agreement(comparison, rounds):
    seen = set()
    for seed in range(rounds):
        try:
            seen.update(verdicts_of(comparison, seed))
        except Exception as fault:
            fault.add_note(replay_command(comparison.__name__, seed))
            raise
    assert seen - {None}, "no case was compared"


def replay_command(kind, seed):
    return f"python tests/trust/soak.py {kind} --replay {seed}"
