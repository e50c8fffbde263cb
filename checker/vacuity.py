"""Passes that mean less than they seem to, because what the check demands never comes up."""

import functools
from collections.abc import Callable, Sequence
from itertools import islice
from typing import NamedTuple

from ..logic.formulas.nodes import FALSE, TRUE, Formula, Op, as_written, conjunction, negation, node, walk
from ..logic.notes import Note
from .explain.sentences import quoted

MAX_PREMISES = 10_000
MAX_NOTES = 3

_DUALS = {Op.ALWAYS: Op.EVENTUALLY, Op.NEXT: Op.NEXT, Op.ALL_RUNS: Op.SOME_RUN, Op.EVERY: Op.SOME}
_CONJUNCTIONS = (Op.DEFINED, Op.AND, Op.FORALL)


class Premise(NamedTuple):
    """The premise of an implication that a check demands, or a quantifier that may range over nothing."""

    formula: Formula
    occurs: Formula
    """True at the start of a run on which the premise holds somewhere that matters."""
    is_innermost: bool = False
    """Something is demanded wherever it occurs, with no further premise."""
    place: tuple[int, ...] = ()
    """Where it stands. The copies that a quantifier was written out into have one place."""

    def note(self, is_whole: bool) -> Note:
        code, scope = ("vacuous", "vacuous") if is_whole else ("partly-vacuous", "vacuous in part")
        formula = as_written(self.formula)
        if formula.op is Op.FORALL and not formula.args:
            return Note(code, f"{scope}: {formula.binding.variable} ranges over nothing")
        if formula.op is Op.DOMAIN:
            return Note(code, f"{scope}: the trace has no {formula.name}")
        if formula.op is Op.MEMBER:
            return Note(code, f"{scope}: {quoted(formula.args[1])} is always empty")
        return Note(code, f"{scope}: the premise {quoted(formula)} never holds")


@functools.lru_cache(maxsize=256)
def _notes(idle: tuple[Premise, ...], is_whole: bool) -> Sequence[Note]:
    """Many logs are checked against one spec, so what depends on a formula alone is kept."""
    return [*dict.fromkeys([premise.note(is_whole) for premise in idle])]


@functools.lru_cache(maxsize=256)
def premises(formula: Formula) -> Sequence[Premise]:
    """Outer ones first."""
    return _PremiseSearch().premises(formula)


def vacuity_of(formula: Formula, occurs: Callable[[Formula], bool]) -> tuple[bool, list[Note]]:
    """Of a check that holds: whether all that it demands rests on premises that never hold, and which."""
    innermost, is_conditional, places = _arranged(formula)
    is_vacuous = is_conditional and not any(map(occurs, innermost))
    idle: list[Premise] = []
    for first, copies in places:
        is_inside = idle and any(first.place[: len(outer.place)] == outer.place for outer in idle)
        if len(idle) < MAX_NOTES and not is_inside and not any(map(occurs, copies)):
            idle.append(first)
    if not (idle or is_vacuous):
        return False, []
    return is_vacuous, [*_notes(tuple(idle or islice(innermost.values(), 1)), is_vacuous)]


@functools.lru_cache(maxsize=256)
def _arranged(formula: Formula) -> tuple[dict[Formula, Premise], bool, list[tuple[Premise, list[Formula]]]]:
    """The innermost premises, whether all that it demands has one, and the first premise of each place.

    They come with the formulas that say that they, or their copies, occur.
    """
    found = premises(formula)
    innermost = {each.occurs: each for each in found if each.is_innermost or each.occurs is FALSE}
    is_conditional = 0 < len(found) < MAX_PREMISES and not _is_unconditional(formula)
    places: dict[tuple[int, ...], tuple[Premise, list[Formula]]] = {}
    for premise in found:
        places.setdefault(premise.place, (premise, []))[1].append(premise.occurs)
    return innermost, is_conditional, list(places.values())[: MAX_NOTES**4]


def _passes_on(formula: Formula) -> bool:
    """It demands its operands, and no more."""
    has_domain = formula.op is Op.EVERY and len(formula.args) > 1
    return (formula.op in _CONJUNCTIONS or formula.op in _DUALS) and not has_domain


@functools.lru_cache(maxsize=256)
def _is_unconditional(formula: Formula) -> bool:
    """It demands something with no premise."""
    for part in walk(formula, enter=_passes_on):
        if part.op is Op.IMPLIES and part.args[0] is TRUE:
            if _is_unconditional(part.args[1]):
                return True
        elif not (_passes_on(part) or part is TRUE or part.op in (Op.IMPLIES, Op.EVERY)):
            return True
    return False


class _PremiseSearch:
    """One walk through a check, whose parts may be shared."""

    def __init__(self) -> None:
        self._known: dict[Formula, list[Premise]] = {}

    def premises(self, formula: Formula) -> list[Premise]:
        if formula not in self._known:
            distinct: dict[Formula, Premise] = {}
            for premise in self._premises(formula):
                first = distinct.setdefault(premise.occurs, premise)
                distinct[premise.occurs] = first._replace(
                    is_innermost=first.is_innermost or premise.is_innermost
                )
            self._known[formula] = list(distinct.values())[:MAX_PREMISES]
        return self._known[formula]

    def _premises(self, formula: Formula) -> list[Premise]:
        op, args = formula.op, formula.args
        if op is Op.FORALL and not args:
            return [Premise(formula, FALSE)]
        if op in _CONJUNCTIONS:
            return [
                premise._replace(place=(0 if op is Op.FORALL else at, *premise.place))
                for at, arg in enumerate(args)
                for premise in self.premises(arg)
            ]
        if op in _DUALS:
            inner = [Premise(_range_of(formula), TRUE, _is_unconditional(args[0])) for _ in args[1:]]
            inner += [premise._replace(place=(0, *premise.place)) for premise in self.premises(args[0])]
            return [
                each._replace(occurs=node(_DUALS[op], each.occurs, *args[1:], data=formula.data))
                for each in inner
            ]
        if op is not Op.IMPLIES or args[0] is FALSE:
            return []
        inner = self.premises(args[1])
        premise = _binding_premise(*args)
        own = [] if args[0] is TRUE else [Premise(premise, premise, not inner or _is_unconditional(args[1]))]
        return own + [p._replace(occurs=conjunction([args[0], p.occurs]), place=(0, *p.place)) for p in inner]


def _binding_premise(premise: Formula, demand: Formula) -> Formula:
    """`p -> p W q` asks that p be kept, which is nothing to ask where q is true already."""
    if demand.op is Op.UNLESS and demand.args[0] is premise:
        return conjunction([premise, negation(demand.args[1])])
    return premise


def _range_of(binder: Formula) -> Formula:
    domain = binder.args[-1]
    return (
        domain if domain.op is Op.DOMAIN else node(Op.MEMBER, node(Op.TERM, data=binder.variables[0]), domain)
    )
