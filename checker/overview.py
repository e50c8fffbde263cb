"""What a reader should know of a model before its verdicts: its size, dead ends, and idle actions."""

from __future__ import annotations

from ..logic.nodes import FALSE, Event
from ..models.explicit import ExplicitModel
from ..models.program import Fault, Program
from .evidence import way_to
from .graph import S, Space
from .results import Report
from .symbolic.space import BddSpace

MAX_LISTED = 8


def describe(space: Space[S], report: Report) -> None:
    states, dead_ends = space.count(space.graph.nodes), space.count(space.dead_ends)
    idle = list(map(str, _never_enabled(space)))
    report.summary = _amount(states, "state")
    report.details |= {"states": states, "dead_ends": dead_ends, "never_enabled": idle}
    report.notes, report.evidence = [], []
    if idle:
        more = f" and {len(idle) - MAX_LISTED:,} more" if idle[MAX_LISTED:] else ""
        report.notes.append(f"never enabled: {', '.join(idle[:MAX_LISTED])}{more}")
    for overflow in overflows(space)[:MAX_LISTED]:
        report.notes.append(f"line {overflow.span.line}: {overflow.message}; such a step is not taken")
    if dead_ends:
        kind, fate = (
            ("deadlock", "paths stop") if space.model.reads_as_mcmas else ("dead end", "nothing more happens")
        )
        report.notes.append(f"{_amount(dead_ends, kind)}, where {fate}")
        report.evidence.append(way_to(space, space.dead_ends, "A way to one"))


def overflows(space: Space[S]) -> list[Fault]:
    """Those that a reachable state meets."""
    declared = space.model.overflows if isinstance(space.model, Program) else []
    return [o for o in declared if not space.graph.is_empty(space.condition(o.condition) & space.graph.nodes)]


def _amount(count: int, noun: str) -> str:
    if count < 10**15:
        return f"{count:,} {noun}{'s' * (count != 1)}"
    from decimal import Decimal

    return f"{Decimal(count):.2e} {noun}s".replace("e+", "×10^")


def _never_enabled(space: Space[S]) -> list[Event]:
    model = space.model
    events = [Event(agent, name) for agent, names in model.vocabulary.events.items() for name in names]
    if isinstance(model, ExplicitModel):
        carried = {event for label in model.labels for event in label}
        return [event for event in events if event not in carried]
    assert isinstance(space, BddSpace)
    enabled, guards = space.enabled_events(), space.program.guards

    def family(event: Event) -> tuple[str, str]:
        return event.agent, event.name.partition("(")[0]

    # Arguments that a guard rules out by constants, as in `move(x, y) when x != y`, are no surprise.
    used = set(map(family, enabled))
    return [e for e in events if e not in enabled and not (guards.get(e) is FALSE and family(e) in used)]
