"""Models given by variables and relations over them. Every modelling language compiles to this."""

from __future__ import annotations

from collections.abc import Collection, Mapping
from typing import NamedTuple

from ..logic.errors import Span
from ..logic.nodes import TRUE, Event, Formula, Op, atom, node
from ..logic.terms import evaluate
from ..logic.vocabulary import BOOLEAN, Domain, Value, Vocabulary
from .model import Link, Model, State, Step

MAX_DESCRIBED = 12


def primed(name: str) -> str:
    """The name of a variable's value after a step."""
    return name + "'"


def variable_node(name: str, domain: Domain) -> Formula:
    return atom(name) if domain is BOOLEAN else node(Op.VARIABLE, data=name)


def show_value(value: Value) -> str:
    return str(value).lower() if isinstance(value, bool) else str(value)


class Move(NamedTuple):
    """One kind of step. Its constraints read variables, inputs, and the primed names of what it writes."""

    constraints: tuple[Formula, ...]
    writes: tuple[str, ...]
    """The other variables keep their values."""
    events: Mapping[Event, Formula]
    """Each event that it may carry, and the condition on the inputs under which it does."""


class Fault(NamedTuple):
    """It is an error if a reachable state meets the condition."""

    condition: Formula
    message: str
    span: Span


class Program(Model):
    def __init__(self, file: str, vocabulary: Vocabulary) -> None:
        super().__init__(file, vocabulary)
        self.variables: dict[str, Domain] = {}
        self.inputs: dict[str, Domain] = {}
        """Chosen anew in each step, such as which action each agent takes."""
        self.atoms: dict[str, Formula] = {}
        """Atoms that stand for conditions on the variables."""
        self.initial: Formula = TRUE
        self.origins: Formula | None = None
        """Where runs may start, if that is more than the initial states."""
        self.moves: list[Move] = []
        self.guards: dict[Event, Formula] = {}
        """A state in which no action's guard is true is a dead end."""
        self.faults: list[Fault] = []
        self.observes: dict[str, frozenset[str]] = {}
        """An agent that is not listed sees everything."""
        self.relations: dict[Link, Formula] = {}
        """Accessibility, from the variables to their primed names."""

    def has_relation(self, link: Link) -> bool:
        return link in self.relations

    def valuation(self, state: State) -> dict[str, Value]:
        values: dict[str, Value] = dict(zip(self.variables, state, strict=True))
        return values | {name: evaluate(meaning, values) for name, meaning in self.atoms.items()}

    def name(self, state: State) -> str:
        return "(" + ", ".join(self.describe(state)) + ")"

    def describe(self, state: State, relevant: Collection[str] = ()) -> tuple[str, ...]:
        pairs = list(zip(self.variables, state, strict=True))
        shown = [pair for pair in pairs if pair[0] in relevant] if pairs[MAX_DESCRIBED:] else pairs
        texts = [f"{name} = {show_value(value)}" for name, value in (shown or pairs)[:MAX_DESCRIBED]]
        return (*texts, f"and {len(pairs) - len(texts):,} more") if pairs[len(texts) :] else tuple(texts)

    def changes(self, before: State, after: State) -> tuple[str, ...]:
        rows = zip(self.variables, before, after, strict=True)
        return tuple(f"{name} := {show_value(new)}" for name, old, new in rows if old != new)

    def is_initial(self, state: State) -> bool:
        return bool(evaluate(self.initial, self.valuation(state)))

    def allows(self, source: State, step: Step) -> bool:
        values = self.valuation(source)
        after = dict(zip(self.variables, step.target, strict=True))
        changed = {name for name, value in after.items() if value != values[name]}
        values |= {primed(name): value for name, value in after.items()} | dict(step.choices)
        for move in self.moves:
            if (
                all(event in move.events for event in step.events)
                and changed.issubset(move.writes)
                and {event for event, when in move.events.items() if evaluate(when, values)} == {*step.events}
                and all(evaluate(constraint, values) for constraint in move.constraints)
            ):
                return True
        return not changed and not step.events and not any(evaluate(g, values) for g in self.guards.values())
