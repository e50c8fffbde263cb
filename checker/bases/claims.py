"""What a record says, split into a shape and the atoms that fill it, so that work is done once per shape."""

from __future__ import annotations

import re
from collections.abc import Sequence
from functools import cached_property, lru_cache
from typing import NamedTuple
from weakref import WeakValueDictionary

from ...logic.errors import InputError
from ...logic.formulas.core import core
from ...logic.formulas.evaluation import evaluate
from ...logic.formulas.nodes import (
    ANY_EVENT,
    FALSE,
    Event,
    Formula,
    Op,
    atom,
    disjunction,
    negation,
    node,
    rewritten,
    walk,
)
from ...logic.formulas.operators import ATTITUDES, OF_GROUPS, PAST, PATH_QUANTIFIERS
from ...logic.resolve.grounding import grounded_together
from ...logic.resolve.resolver import read_formula
from ...logic.terms.matching import functor_of, match_action
from ...logic.terms.names import canonical, name_of, term_of
from ...logic.terms.printer import RESERVED, quote
from ...logic.terms.reader import PLAIN_TERM, read_term
from ...logic.terms.values import Term
from ..automata.template import slot

MAX_ATOMS = 2000

POSITIVE, NEGATIVE, EITHER = 1, 2, 3

# A claim's atoms include mock ones, which start with this mark: one for each `done(a:e)`, and two more.
_MOCK = "\1"
MOMENT = f"{_MOCK}moment"
"""The last atom of each claim about the past, or about any event: each bears on whether a run has begun."""
EVENTS = f"{_MOCK}events"
"""The last atom of other claims with events. Among themselves, events are as free as atoms."""

OF_OTHER_RUNS = PATH_QUANTIFIERS | OF_GROUPS | {Op.KNOW}

_LITERAL = re.compile(r"\s*(!|G ?!|)\s*(([^\W\dA-Z_]\w*)(?:\(.*\))?)\s*", re.DOTALL)
_CONNECTIVES = re.compile(r"( ?(?:[&|]|<?->) ?!?|^!)")
_PLAIN_NAME = re.compile(r"[a-z]\w*", re.ASCII)
_NOT_ATOMS = RESERVED | {"later", "before", "done", "happens", "int_that", "int_to"}
_PLAIN_NAMES = {Op.FORALL: Op.AND, Op.EXISTS: Op.OR}


class Shape:
    """A formula whose atoms and events are slots, numbered as they occur. Get one from `shape_of`."""

    def __init__(self, formula: Formula) -> None:
        self.formula = formula
        parts = list(walk(formula))
        self.slots = sorted([p for p in parts if p.op is Op.ATOM], key=lambda part: int(part.name[1:]))
        self.modal = any(part.op in ATTITUDES or part.op in OF_OTHER_RUNS for part in parts)
        self.timely = not self.slots or any(part.op in PAST or part.op is Op.EVENT for part in parts)
        has_events = any(part.name[0] == "@" for part in self.slots)
        self.mock_atoms = (MOMENT,) if self.timely else (EVENTS,) if has_events else ()
        self.solitary = len(self.slots) == 1 and not self.modal and not self.mock_atoms
        """It speaks of one atom and of nothing else."""

    @cached_property
    def signs(self) -> tuple[int, ...]:
        """For each atom, whether it occurs as POSITIVE, NEGATIVE or EITHER."""
        found = {core(self.formula): POSITIVE}
        for part in reversed(list(walk(core(self.formula)))):
            signs = found[part]
            if part.op is Op.NOT:
                signs = flipped(signs)
            elif part.op in (Op.IFF, Op.DES, Op.IF, Op.TEST):
                signs = EITHER
            for arg in part.args:
                found[arg] = found.get(arg, 0) | signs
        return (*[found.get(part, 0) for part in self.slots], *[EITHER] * len(self.mock_atoms))

    @cached_property
    def is_clause(self) -> bool:
        """It is a disjunction of literals, as `p & q -> r` is."""

        def disjoins(part: Formula, positive: bool) -> bool:
            if part.op is Op.NOT:
                return disjoins(part.args[0], not positive)
            joins = part.op is (Op.OR if positive else Op.AND)
            return part.op is Op.ATOM or (joins and all(disjoins(arg, positive) for arg in part.args))

        return disjoins(core(self.formula), True) and {*self.signs} <= {POSITIVE, NEGATIVE}

    @cached_property
    def when_constant(self) -> tuple[bool | None, bool | None]:
        """Its value if every atom is always false, and if always true. None if that does not settle it."""

        def steady(part: Formula) -> Formula:
            return part.args[-1] if part.op in (Op.NEXT, Op.UNTIL, Op.EVENTUALLY) else part

        if self.modal or self.mock_atoms:
            return (False, False) if self.formula is FALSE else (None, None)
        timeless = rewritten(core(self.formula), steady)
        return bool(evaluate(timeless, {})), bool(
            evaluate(timeless, {part.name: True for part in self.slots})
        )

    @cached_property
    def opposite(self) -> Shape:
        return shape_of(negation(self.formula))

    @cached_property
    def never(self) -> Shape:
        return shape_of(node(Op.ALWAYS, negation(self.formula)))

    @cached_property
    def in_the_end(self) -> Shape:
        return self if self.formula.looks_ahead else shape_of(node(Op.EVENTUALLY, self.formula))

    @cached_property
    def as_aim(self) -> Shape:
        """What it stands for as a goal or an intention."""
        return self if self.formula.looks_ahead else shape_of(_later(self.formula))

    @cached_property
    def target(self) -> Shape:
        """As a member of `goals`: p, for each of `p`, `later(p)` and `F p`."""
        last = self.formula.args[-1] if self.formula.op is Op.AND else self.formula
        if last.op is Op.EVENTUALLY and last.data is None and self.formula in (last, _later(last.args[0])):
            return shape_of(last.args[0])
        return self


def _later(formula: Formula) -> Formula:
    return node(Op.AND, node(Op.NOT, formula), node(Op.EVENTUALLY, formula))


def flipped(signs: int) -> int:
    return (signs & POSITIVE) << 1 | signs >> 1


_shapes: WeakValueDictionary[Formula, Shape] = WeakValueDictionary()


def shape_of(formula: Formula) -> Shape:
    return _shapes.get(formula) or _shapes.setdefault(formula, Shape(formula))


class Claim(NamedTuple):
    """A formula that a base may hold, or be asked about."""

    shape: Shape
    atoms: tuple[str, ...]

    @property
    def formula(self) -> Formula:
        if self.shape is ASSERTED:
            return atom(self.atoms[0])
        return filled(self.shape, [*map(formula_of, self.atoms[: len(self.shape.slots)])])


def is_mock(name: str) -> bool:
    return name.startswith(_MOCK)


def formula_of(name: str) -> Formula:
    return node(Op.DONE, node(Op.EVENT, data=event)) if (event := event_of(name)) else atom(name)


def event_of(name: str) -> Event | None:
    """The one that a mock atom stands for."""
    parts = name.split(_MOCK, 2)
    return Event(*parts[1:]) if is_mock(name) and len(parts) == 3 else None


def covers(one: Event, other: Event) -> bool:
    """As `a:go` covers `a:go(1)`."""
    return one.agent == other.agent and match_action(term_of(one.name), term_of(other.name), {}) is not None


def family_of(event: Event) -> str | None:
    """The mock atom of the one event that covers it. None if it may cover others, or several cover it."""
    action = term_of(event.name)
    is_exact = isinstance(action, Term) and not action.keyed
    return _MOCK.join(["", event.agent, str(functor_of(action))]) if is_exact else None


def filled(shape: Shape, values: Sequence[Formula]) -> Formula:
    return rewritten(shape.formula, lambda part: values[int(part.name[1:])] if part.op is Op.ATOM else part)


@lru_cache(maxsize=1 << 10)
def composed(outer: Shape, inner: Shape) -> Shape:
    """The outer has one slot."""
    return shape_of(filled(outer, [inner.formula]))


@lru_cache(maxsize=1 << 14)
def claim_of(formula: Formula) -> Claim:
    atoms: list[str] = []

    def abstract(part: Formula) -> Formula:
        args = part.args
        if part.op is Op.ATOM:
            atoms.append(part.name)
            return slot(len(atoms) - 1)
        if part.op is Op.DONE and args[0].op is Op.EVENT and args[0].event.name != ANY_EVENT:
            atoms.append(_MOCK.join(["", *args[0].event]))
            return atom(f"@{len(atoms) - 1}")
        if part.op in _PLAIN_NAMES:
            return node(_PLAIN_NAMES[part.op], *args)
        return args[0] if part.op is Op.DEFINED else part

    shape = shape_of(rewritten(rewritten(formula, _as_done), abstract))
    return Claim(shape, (*atoms, *shape.mock_atoms))


def _as_done(part: Formula) -> Formula:
    """A core formula's DID is not how a base speaks of events."""
    if part.op is not Op.DID:
        return part
    return disjunction([node(Op.DONE, node(Op.EVENT, data=event)) for event in part.events])


def as_desire(claim: Claim) -> Claim:
    """Desires entail nothing, but two spellings of one, such as `p & p` and `p`, are the same."""
    return claim if claim.shape in (ASSERTED, DENIED) else claim_of(core(claim.formula))


ASSERTED = shape_of(slot(0))
DENIED = ASSERTED.opposite
NEVER = ASSERTED.never
ABSURD = claim_of(FALSE)
_PREFIXED = {"": ASSERTED, "!": DENIED, "G !": NEVER, "G!": NEVER}


def read_claim(text: str) -> Claim:
    """The `what` of a record. Most are literals, which need no parser."""
    literal = _LITERAL.fullmatch(text)
    if literal and literal[3] not in _NOT_ATOMS and not literal[3][0].isupper():
        if literal[2] == literal[3] or PLAIN_TERM.fullmatch(literal[2]):
            return Claim(_PREFIXED[literal[1]], (literal[2],))
        if not _joined_atoms(text) and (name := _standard_term(literal[2])):
            return Claim(_PREFIXED[literal[1]], (name,))
    return _joined_atoms(text) or _parsed_claim(text)


@lru_cache(maxsize=1 << 12)
def _standard_term(text: str) -> str | None:
    return name_of(read) if isinstance(read := read_term(text), Term) else None


@lru_cache(maxsize=1 << 12)
def _joined_atoms(text: str) -> Claim | None:
    """Plain atoms between connectives. Texts that differ only in those atoms are parsed once."""
    pieces = _CONNECTIVES.split(text)
    slots: dict[str, str] = {}
    for at in range(0, len(pieces), 2):
        if name := pieces[at]:
            if not (_PLAIN_NAME.fullmatch(name) or PLAIN_TERM.fullmatch(name)):
                return None
            if name.partition("(")[0] in _NOT_ATOMS:
                return None
            pieces[at] = slots.setdefault(name, f"p{len(slots)}")
    try:
        shape, places = _parsed_claim("".join(pieces))
    except InputError:
        return None
    names = {place: name for name, place in slots.items()}
    return Claim(shape, tuple([names[place] for place in places])) if names.keys() >= {*places} else None


@lru_cache(maxsize=1 << 12)
def _parsed_claim(text: str) -> Claim:
    try:
        claim = claim_of(grounded_together([read_formula(text)])[0])
    except InputError as error:
        # Platforms have terms, such as done(Task) and _, that this language would read in another way.
        if text == "_" or ((text[:1].islower() or text[:1] == "_") and isinstance(read_term(text), Term)):
            return Claim(ASSERTED, (canonical(text),))
        hint = "" if "quotes" in error.message else f". If it is a name, write {quote(quote(text[:60]))}"
        raise InputError(f"cannot read {quote(text[:200])} as a formula: {error.message}{hint}") from None
    if len(claim.atoms) > MAX_ATOMS:
        raise InputError(f"this formula has more than {MAX_ATOMS:,} atoms; split it into several records")
    return claim
