"""The names that a check uses, and those that its logs have."""

from __future__ import annotations

import functools
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from typing import Literal, NamedTuple

from ..logic.formulas.nodes import Formula, Op, node, polarities, walk
from ..logic.formulas.normal_form import ATOMS, observations
from ..logic.formulas.operators import ATTITUDES, BINDERS, EVENTS
from ..logic.formulas.variables import atom_pattern, event_pattern, is_instance
from ..logic.terms.matching import any_instance, functor_of
from ..logic.terms.names import SEND, agent_name
from ..logic.terms.printer import show_value
from ..logic.terms.values import WILDCARD, Number, Object, Pattern, Term, Truth, Variable, number, subvalues

ANY_ARITY = -1

Kind = Literal["agent", "action", "predicate", "key", "field", "value", "message"]


class Name(NamedTuple):
    """One that a check uses, or that a log has."""

    kind: Kind
    text: str
    """For a value, as a formula writes it."""
    arity: int = ANY_ARITY
    """The number of arguments by position."""
    within: str = ""
    """For a key, its action. For a value, the key, the field or the argument that has it."""


@dataclass
class Names:
    """Those of one log, or of all the logs of a command, as far as they bear on some checks."""

    known: set[Name] = field(default_factory=set)
    has_facts: bool = False
    goals: set[str] = field(default_factory=set)
    """Of what checks ask about with no future operator, that which is a goal in the log."""
    unread: dict[str, str] = field(default_factory=dict)
    """By the name before its bracket, the text of an action that is no term."""
    is_shared: bool = False
    """Several logs add to it in turn. Whoever has them checked judges their names after the last."""

    def update(self, other: Names) -> None:
        self.unread = other.unread | self.unread
        self.known |= other.known
        self.has_facts |= other.has_facts
        self.goals |= other.goals

    def add(self, names: Iterable[Name]) -> None:
        self.known.update(names)


class Uses(NamedTuple):
    """What a check takes for granted of its logs."""

    names: tuple[Name, ...]
    facts: tuple[tuple[str, bool], ...]
    """The atoms that it has outside attitudes, each with a value that its being true might give the check."""
    aims: tuple[tuple[str, str], ...]
    """Each goal or intention with no future operator: what is aimed at, and how to ask for that."""
    capitals: frozenset[str] = frozenset()
    """Its capitalised arguments that stand in no quotes."""
    goal_names: frozenset[str] = frozenset()
    """Those of `goal` statements. In `goal serve(X) { achieved: served(X) }`, the likeness is no slip."""
    bound_functors: frozenset[str] = frozenset()
    """Its variables that also stand before arguments, as e does in `forall e: done(a:e(x))`."""
    taken_apart: frozenset[str] = frozenset()
    """The actions in whose arguments it has a variable, `_` or a key."""


def names_of_term(
    kind: Literal["action", "predicate"], term: Pattern, *, is_asked: bool = False
) -> list[Name]:
    """Without the values of its arguments. An action that is asked for may have more than is said."""
    if (functor := functor_of(term)) is None:
        return []
    args, keyed = (term.args, term.keyed) if isinstance(term, Term) else ((), ())
    arities = [len(args)] if args or kind == "predicate" or not is_asked else []
    arities += [ANY_ARITY] * (kind == "action" and not (is_asked and args))
    return [
        *[Name(kind, functor, arity) for arity in arities],
        *[Name("key", key, within=functor) for key, _ in keyed],
    ]


def message_content(action: Pattern) -> Pattern:
    return dict(action.keyed).get("content") if isinstance(action, Term) and action.functor == SEND else None


def places_in(value: Pattern, within: str = "") -> Iterator[tuple[str, Pattern]]:
    """Each plain value or variable inside it, with the key, the field or the argument that has it."""
    if isinstance(value, Term):
        for at, part in enumerate(value.args):
            yield from places_in(part, f"{value.functor}/{at}")
        for key, part in value.keyed:
            yield from places_in(part, key)
    elif isinstance(value, Object | tuple):
        for key, part in value.items() if isinstance(value, Object) else [(within, each) for each in value]:
            yield from places_in(part, key) if part not in ((), Object()) else [(key, None)]
    else:
        yield within, value


def names_of_values(value: Pattern) -> list[Name]:
    """Its plain values and the fields of its objects, at any depth."""
    found = [Name("field", key) for part in subvalues(value) if isinstance(part, Object) for key in part]  # type: ignore[arg-type]
    return found + [name for place, part in places_in(value) for name in _value_names(place, part)]


def _value_names(place: str, value: Pattern) -> list[Name]:
    is_plain = isinstance(value, str | Number | Truth)
    return [Name("value", show_value(value), within=place)] if place and is_plain else []


@functools.lru_cache(maxsize=1 << 10)
def uses_of(*formulas: Formula) -> Uses:
    """The last is the check. Any others are given."""
    names: list[Name] = []
    parts = list(walk(*formulas))
    places: dict[Pattern, list[str]] = {}
    taken_apart: set[str] = set()
    # A check may look a value up in an object of its own.
    own_fields = {name for part in parts if part.op is Op.TERM for name in names_of_values(part.pattern)}
    agents: set[Pattern] = {v for p in parts if p.op in BINDERS and _is_over_agents(p) for v in p.variables}
    for part in parts:
        if part.op in ATTITUDES:
            names += [Name("agent", holder) for holder in part.holders if isinstance(holder, str)]
            agents.update(part.holders)
        elif part.op in EVENTS or part.op in ATOMS:
            agent, term = event_pattern(part) if part.op in EVENTS else (WILDCARD, atom_pattern(part))
            names += [Name("agent", name) for name in [agent_name(agent)] if name]
            names += names_of_term("action" if part.op in EVENTS else "predicate", term, is_asked=True)
            names += names_of_values(term)
            if part.op in EVENTS and isinstance(content := message_content(term), Term):
                names.append(Name("message", content.functor))
            agents.add(agent)
            if part.op in EVENTS and isinstance(term, Term) and (term.variables or term.keyed):
                taken_apart.add(term.functor)
            for place, inner in places_in(term):
                places.setdefault(inner, []).append(place)
        elif (key := _key_of(part)) and Name("field", key) not in own_fields:
            names.append(Name("field", key))
    for sides in [part.args for part in parts if part.op in (Op.EQUAL, Op.UNEQUAL, Op.MEMBER)]:
        for side, other in (sides, sides[::-1]):
            value = other.pattern if other.op is Op.TERM else other.value if other.op is Op.VALUE else None
            value = number(value) if isinstance(value, float) else value
            variable = side.pattern if side.op is Op.TERM and isinstance(side.pattern, Variable) else None
            if variable and variable in agents and (name := agent_name(value)):
                names.append(Name("agent", name))
            for place in places.get(variable, ()) if variable else [_key_of(side)]:
                names += _value_names(place, value)
    leaves = list(observations(*formulas))
    signs = polarities(formulas[-1], lambda part: part.op not in ATTITUDES) if formulas else {}
    signs |= {leaf: {True, False} for leaf in observations(*formulas[:-1])}
    aims = [leaf for leaf in leaves if leaf.op in (Op.GOAL, Op.INT) and not leaf.args[0].looks_ahead]
    return Uses(
        tuple(dict.fromkeys(names)),
        tuple([(str(leaf), sign) for leaf in leaves if leaf.op in ATOMS for sign in sorted(signs[leaf])]),
        tuple([(str(a.args[0]), str(node(a.op, node(Op.EVENTUALLY, a.args[0]), data=a.data))) for a in aims]),
        taken_apart=frozenset(taken_apart),
    )


def _is_over_agents(binder: Formula) -> bool:
    return any(domain.op is Op.DOMAIN and domain.name == "agents" for domain in binder.args[1:])


def _key_of(part: Formula) -> str:
    key = part.args[1].pattern if part.op is Op.FIELD and part.args[1].op is Op.TERM else None
    return key if isinstance(key, str) else ""


def folded(text: str) -> str:
    """Values that differ only in letter case or type come to the same."""
    bare = text.strip('"')
    return bare.lstrip("0") or "0" if bare.isdecimal() else bare.casefold()


def believed_atoms(formulas: Iterable[Formula]) -> Iterator[Pattern]:
    """Those that stand within a belief. They may have variables."""
    beliefs = [leaf for leaf in observations(*formulas) if leaf.op in (Op.BEL, Op.MB)]
    yield from (any_instance(atom_pattern(part)) for part in walk(*beliefs) if part.op in ATOMS)


def aims_in(formulas: Iterable[Formula]) -> dict[str, Formula]:
    """What they ask about as a goal or an intention with no future operator, by its text."""
    leaves = [leaf for leaf in observations(*formulas) if leaf.op in (Op.GOAL, Op.INT)]
    return {str(leaf.args[0]): leaf.args[0] for leaf in leaves if not leaf.args[0].looks_ahead}


def aimed_at(aims: Mapping[str, Formula], goals: Iterable[Formula]) -> set[str]:
    """Those of the aims that are among the goals."""
    found: set[str] = set()
    for goal in goals if aims else ():
        found.update([text for text, content in aims.items() if is_instance(goal, content)])
        if len(found) == len(aims):
            break
    return found
