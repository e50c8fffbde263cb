"""Keeping a trace's state up to date while nothing reads it within a batch."""

from __future__ import annotations

from ...models.traces.records import Batch
from .state import TraceState


def keep_up(state: TraceState, batch: Batch) -> None:
    """Apply all its records but the events, for which nobody listens."""
    state.introduce(batch)
    routes, transitions, touched = state.routes, state.transitions, state.touched
    for record in () if batch.is_plain_actions else batch.records:
        if record.op != "do":
            try:
                atom = routes[record.agent][record.what]
                atom.held = transitions[record.what][record.op][atom.held]
            except KeyError:
                atom = state.apply(record, batch)
            touched.add(atom)
    state.rules.follow_chains()
    state.rules.new.clear()
    touched.clear()
    if state.is_crowded:
        state.forget(lambda _: True)
