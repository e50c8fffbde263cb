"""Passes that mean less than they seem to: premises to test, and claims that no model can fail."""

from collections.abc import Callable, Iterator
from typing import NamedTuple

from ..logic.nodes import FALSE, TRUE, Formula, Op, conjunction, node, walk
from .sentences import quoted

MAX_PREMISES = 64

_PASSING_ON = (Op.DEFINED, Op.AND, Op.FORALL, Op.ALWAYS, Op.NEXT, Op.ALL_RUNS)


class Premise(NamedTuple):
    formula: Formula
    occurs: Formula
    """True at the start of a run on which the premise holds somewhere that matters."""
    sole: bool
    """The check demands nothing else, so without the premise it is vacuous as a whole."""

    @property
    def note(self) -> str:
        scope = "vacuous" if self.sole else "vacuous in part"
        if self.formula.op is Op.FORALL and not self.formula.args:
            return f"{scope}: {self.formula.data.variable} ranges over nothing"
        return f"{scope}: the premise {quoted(self.formula)} never holds"


def premises(formula: Formula) -> list[Premise]:
    """The premises of the implications that a check demands, outer ones first."""
    found: dict[Formula, Premise] = {}
    for premise in _premises(formula, True, set()):
        found.setdefault(premise.occurs, premise)
        if len(found) == MAX_PREMISES:
            break
    return list(found.values())


def is_vacuous(formula: Formula, occurs: Callable[[Premise], bool]) -> bool:
    """All that the check demands rests on premises that never hold."""
    found = list(_premises(formula, True, set()))
    if any(premise.sole and not occurs(premise) for premise in found):
        return True
    demands = walk(formula, enter=lambda part: part.op in _PASSING_ON)
    is_conditional = all(part.op in _PASSING_ON or part is TRUE or _has_premise(part) for part in demands)
    return bool(found) and is_conditional and not any(map(occurs, found))


def _has_premise(formula: Formula) -> bool:
    return formula.op is Op.IMPLIES and formula.args[0] is not TRUE


def _premises(formula: Formula, sole: bool, seen: set[Formula]) -> Iterator[Premise]:
    if formula in seen:
        return
    seen.add(formula)
    op, args = formula.op, formula.args
    if op is Op.FORALL and not args:
        yield Premise(formula, FALSE, sole)
    elif op in (Op.DEFINED, Op.AND, Op.FORALL):
        for arg in args:
            yield from _premises(arg, sole and len(args) == 1, seen)
    elif op in (Op.ALWAYS, Op.NEXT, Op.ALL_RUNS):
        dual = {Op.ALWAYS: Op.EVENTUALLY, Op.NEXT: Op.NEXT, Op.ALL_RUNS: Op.SOME_RUN}[op]
        for inner in _premises(args[0], sole, seen):
            yield inner._replace(occurs=node(dual, inner.occurs, data=formula.data))
    elif op is Op.IMPLIES and args[0] is not FALSE:
        if args[0] is not TRUE:
            yield Premise(args[0], args[0], sole)
        for inner in _premises(args[1], sole, seen):
            yield inner._replace(occurs=conjunction([args[0], inner.occurs]))
