"""A check as a tree of connectives over demands: formulas that must hold for each value of some variables."""

from __future__ import annotations

import functools
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from ...logic.formulas.nodes import Binding, Formula, Op, negation, node, polarities, walk
from ...logic.formulas.operators import ATTITUDES, BINDERS
from ...logic.terms.values import Variable


class Quantifier(NamedTuple):
    """One that stands at the front of a demand."""

    variable: Variable
    domain: str | None = None
    """`agents` or `goals`. With None, it ranges over every value."""
    is_universal: bool = True
    is_under_always: bool = False
    """It stood under `G`, which stays open even if there is nothing to range over."""


class Demand(NamedTuple):
    """The part of a check that one engine decides."""

    prefix: tuple[Quantifier, ...]
    body: Formula
    """In the user's own terms."""

    @property
    def universals(self) -> tuple[Quantifier, ...]:
        """Those before the first `exists`. A failure is told for their values."""
        for at, each in enumerate(self.prefix):
            if not each.is_universal:
                return self.prefix[:at]
        return self.prefix

    @property
    def claim(self) -> Formula:
        """What must hold for each value of the `universals`."""
        return _claim(self)


@functools.lru_cache(maxsize=1 << 10)
def _claim(demand: Demand) -> Formula:
    formula = demand.body
    for each in reversed(demand.prefix[len(demand.universals) :]):
        domain = [node(Op.DOMAIN, data=each.domain)] if each.domain else []
        formula = node(Op.EVERY if each.is_universal else Op.SOME, formula, *domain, data=(each.variable,))
    return formula


class Branch(NamedTuple):
    """A conjunction, a disjunction or a negation."""

    op: Op
    parts: tuple[Branch | Demand, ...]
    formula: Formula
    """What it stands for."""
    binding: Binding | None = None
    """If it is a quantifier that was written out."""


Tree = Branch | Demand


class Demands:
    """All those of a spec. It is equal only to itself, so it is a cheap key for what is planned from it."""

    def __init__(self, checks: Iterable[Tree] = (), premises: Iterable[Tree] = ()) -> None:
        self.is_reported = {demand: False for tree in premises for demand in demands_in(tree)}
        """Of one that is not, only the first violation matters."""
        self.is_reported |= {demand: True for tree in checks for demand in demands_in(tree)}


def tree_of(formula: Formula) -> Tree:
    return _tree(formula, True, (), False)


def demands_in(tree: Tree) -> Iterator[Demand]:
    if isinstance(tree, Demand):
        yield tree
    else:
        for part in tree.parts:
            yield from demands_in(part)


def bound_demands(tree: Tree) -> Iterator[tuple[Demand, dict[str, str]]]:
    """Each with the values of the quantifiers above it that were written out."""
    if isinstance(tree, Demand):
        yield tree, {}
        return
    for at, part in enumerate(tree.parts):
        own = {tree.binding.variable: str(tree.binding.values[at])} if tree.binding else {}
        yield from ((demand, own | inner) for demand, inner in bound_demands(part))


def is_conjunctive(tree: Tree) -> bool:
    """It fails if any one of its demands does."""
    return isinstance(tree, Demand) or (tree.op is Op.AND and all(map(is_conjunctive, tree.parts)))


def _tree(formula: Formula, value: bool, prefix: tuple[Quantifier, ...], always: bool) -> Tree:
    """That the formula has the value, for all values of the prefix, and perhaps at every step."""
    op, args, whole = formula.op, formula.args, formula if value else negation(formula)
    is_free = not (prefix or always)
    if op is Op.NOT:
        return _tree(args[0], not value, prefix, always)
    if _ranges_freely(formula) and (op is Op.EVERY) == value:
        return _tree(args[0], value, (*prefix, _quantifier(formula, True, always)), always)
    if _ranges_freely(formula) and is_free:
        return Branch(Op.NOT, (_tree(formula, not value, (), False),), whole)
    if _ranges_freely(formula) and not always and formula.looks_ahead:
        return _alternating(formula, value, prefix)
    if op is Op.DEFINED and (_divides(formula, value) or (is_free and _has_quantifier(formula))):
        return _tree(args[0], value, prefix, always)
    if _is_always(formula, value) and _divides(formula, value):
        return _tree(args[0], value, prefix, True)
    if op in _JUNCTIONS:
        is_conjunction = (op in (Op.AND, Op.FORALL)) == value
        if (is_conjunction and (args or is_free)) or (is_free and _has_quantifier(formula)):
            values = [not value, value] if op is Op.IMPLIES else [value] * len(args)
            parts = tuple([_tree(arg, each, prefix, always) for arg, each in zip(args, values, strict=True)])
            binding = formula.binding if op in (Op.FORALL, Op.EXISTS) else None
            return Branch(Op.AND if is_conjunction else Op.OR, parts, whole, binding)
    return Demand(prefix, node(Op.ALWAYS, whole) if always else whole)


_JUNCTIONS = (Op.AND, Op.FORALL, Op.OR, Op.EXISTS, Op.IMPLIES)


def _alternating(formula: Formula, value: bool, prefix: tuple[Quantifier, ...]) -> Demand:
    while formula.op is Op.NOT or _ranges_freely(formula):
        if formula.op is Op.NOT:
            value = not value
        else:
            prefix = (*prefix, _quantifier(formula, (formula.op is Op.EVERY) == value, False))
        formula = formula.args[0]
    return Demand(prefix, formula if value else negation(formula))


def _ranges_freely(formula: Formula) -> bool:
    """It is a quantifier whose range does not depend on the step or on other variables."""
    return formula.op in (Op.EVERY, Op.SOME) and all(domain.op is Op.DOMAIN for domain in formula.args[1:])


def _quantifier(binder: Formula, is_universal: bool, always: bool) -> Quantifier:
    return Quantifier(
        binder.variables[0], binder.args[1].name if binder.args[1:] else None, is_universal, always
    )


def _is_always(formula: Formula, value: bool) -> bool:
    return formula.op is (Op.ALWAYS if value else Op.EVENTUALLY) and not formula.window


def _divides(formula: Formula, value: bool) -> bool:
    """Below its definitions, negations and `G`s it is a conjunction or a universal quantifier."""
    while formula.op in (Op.DEFINED, Op.NOT) or _is_always(formula, value):
        formula, value = formula.args[0], value != (formula.op is Op.NOT)
    if _ranges_freely(formula):
        return (formula.op is Op.EVERY) == value
    return value and formula.op in (Op.AND, Op.FORALL)


def _has_quantifier(formula: Formula) -> bool:
    parts = walk(formula, enter=lambda part: part.op not in ATTITUDES)
    return any(part.op in (Op.FORALL, Op.EXISTS, Op.EVERY, Op.SOME) for part in parts)


@functools.lru_cache(maxsize=256)
def is_stable(formula: Formula) -> bool:
    """No agent or goal that comes later can undo a failure: it only has `forall` over them."""
    return all(
        part.op in (Op.EVERY, Op.SOME) and (part.op is not Op.EVERY) not in signs
        for part, signs in polarities(formula, enter=lambda part: not part.is_ground).items()
        if part.op in BINDERS and any(domain.op is Op.DOMAIN for domain in part.args[1:])
    )
