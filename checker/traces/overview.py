"""What a report says of a trace as a whole."""

from __future__ import annotations

from collections.abc import Collection, Iterator
from itertools import islice

from ...logic.notes import Note
from ...logic.spelling import plainest
from ...logic.terms.names import standard_name
from ..bases.state import MAX_LISTED
from ..results import Report
from ..text import counted
from .census import MAX_SAMPLE
from .monitor.spec_monitor import SpecMonitor


def describe(monitor: SpecMonitor, report: Report) -> None:
    state, label = monitor.state, monitor.clock.label
    sizes = [counted(monitor.records, "record"), counted(len(state.agents), "agent")]
    sizes.append(counted(len(state.goals) + len(state.compound_goals), "goal"))
    report.summary = f"{', '.join(sizes)}, from {label(monitor.first)} to {label(monitor.last)}"
    report.summary += "" if state.ended else ", not ended"
    report.notes += [note for note in _warnings(monitor) if note not in report.notes]
    report.details |= {"records": monitor.records, "ended": state.ended, "closed_world": state.closed is True}
    report.names = monitor.census.names


def _warnings(monitor: SpecMonitor) -> Iterator[Note]:
    state = monitor.state
    for warning in monitor.trace.warnings:
        yield Note(warning.code, warning.message, warning.span, is_warning=True)
    for where, what in state.stray_drops:
        yield Note("stray-drop", f"{where}: {what}", where, is_warning=True)
    if (more := state.stray_count - len(state.stray_drops)) > 0:
        yield Note("stray-drop", f"{more:,} more records drop what is not held", is_warning=True)
    yield from _look_alikes("agents", state.agents)
    for kind, names in monitor.census.sample.items():
        yield from _look_alikes(kind, names)
    if state.end is not None and state.end < monitor.last:
        text = f"records follow the end at {monitor.clock.label(state.end)}, and were checked too"
        yield Note("after-end", text, is_warning=True)


def _look_alikes(kind: str, names: Collection[str]) -> list[Note]:
    """Names that a person would take for one are two to the checker, which could hide a broken commitment."""
    if len({*map(plainest, islice(names, MAX_SAMPLE))}) == len(names):
        return []
    first: dict[str, str] = {}
    pairs = [(first.setdefault(plainest(name), name), name) for name in islice(names, MAX_SAMPLE)]
    alike = [
        (one, other) for one, other in pairs if one != other and standard_name(one) != standard_name(other)
    ]
    return [
        Note("look-alike", f"{a} and {b} are different {kind}", is_warning=True)
        for a, b in alike[:MAX_LISTED]
    ]
