"""Rewriting to the few operators that engines implement.

A core formula has atoms, comparisons, `true`, `false`, `!`, `&`, `|`, `<->`, `X`, `U`, `Y`, `S`,
`F[a,b]`, `O[a,b]`, `E`, attitudes, DID, and `happens` and `done` of actions with a star.
Each rule is also right on finite traces and in Kleene's logic, so `X true` and `p & !p` stay as they are.
"""

import itertools
from collections.abc import Callable
from weakref import WeakKeyDictionary

from .actions import Automaton, repeats
from .nodes import (
    COMPARISONS,
    FALSE,
    TRUE,
    Formula,
    Op,
    conjunction,
    constant,
    disjunction,
    implication,
    negation,
    node,
    walk,
)
from .terms import OPERATIONS

_OPAQUE = COMPARISONS | {Op.HAPPENS, Op.DONE}
# None stands for the key itself, which must not keep itself alive.
_rewritten: WeakKeyDictionary[Formula, Formula | None] = WeakKeyDictionary()


def core(formula: Formula) -> Formula:
    if formula not in _rewritten:
        for part in walk(formula, enter=lambda part: part.op not in _OPAQUE and part not in _rewritten):
            if part not in _rewritten:
                result = _rewrite(part)
                _rewritten[part] = None if result is part else result
    return _rewritten[formula] or formula


def is_simple_path(formula: Formula) -> bool:
    """It comes to at most one future operator, on state formulas, as CTL demands under `A` and `E`."""
    path = core(formula)
    path = path.args[0] if path.op is Op.NOT else path
    single = path.op in (Op.NEXT, Op.UNTIL, Op.EVENTUALLY) and all(arg.is_state_formula for arg in path.args)
    return single or path.is_state_formula


def _rewrite(formula: Formula) -> Formula:
    op = formula.op
    if op in (Op.HAPPENS, Op.DONE):
        return formula if repeats(formula.args[0]) else core(_unrolled(formula))
    if op in COMPARISONS:
        return (
            formula
            if formula.is_propositional
            else core(by_cases(formula, lambda term: term.is_propositional))
        )
    args = [_rewritten[arg] or arg for arg in formula.args]
    match op:
        case Op.DEFINED:
            return args[0]
        case Op.UNDEFINED:
            return FALSE
        case Op.NOT:
            return negation(args[0])
        case Op.AND | Op.FORALL:
            return conjunction(args)
        case Op.OR | Op.EXISTS:
            return _merged_disjunction(args)
        case Op.IMPLIES:
            return implication(*args)
        case Op.IFF if TRUE in args or FALSE in args:
            fixed, other = args if args[0] in (TRUE, FALSE) else args[::-1]
            return other if fixed is TRUE else negation(other)
        case Op.IF:
            return disjunction([conjunction(args[:2]), conjunction([negation(args[0]), args[2]])])
        case Op.EVENTUALLY | Op.ONCE:
            return _sometime(op, args[0], formula)
        case Op.ALWAYS | Op.SO_FAR:
            dual = Op.EVENTUALLY if op is Op.ALWAYS else Op.ONCE
            return negation(_sometime(dual, negation(args[0]), formula))
        case Op.UNLESS:
            left, right = map(negation, args)
            return negation(node(Op.UNTIL, right, conjunction([left, right])))
        case Op.RELEASE:
            return negation(node(Op.UNTIL, *map(negation, args)))
        case Op.ALL_RUNS:
            return negation(node(Op.SOME_RUN, negation(args[0]), data=formula.data))
    return node(op, *args, data=formula.data)


def _sometime(op: Op, operand: Formula, original: Formula) -> Formula:
    if original.data is not None:
        return node(op, operand, data=original.data)
    return node(Op.UNTIL if op is Op.EVENTUALLY else Op.SINCE, TRUE, operand)


def _merged_disjunction(args: list[Formula]) -> Formula:
    """`happens(a:x) | happens(a:y)` needs one tester, not four."""
    whole = disjunction(args)
    if whole.op is not Op.OR:
        return whole
    parts = [part for part in whole.args if part.op not in (Op.NEXT, Op.DID)]
    if events := {event for part in whole.args if part.op is Op.DID for event in part.data}:
        parts.append(node(Op.DID, data=tuple(sorted(events))))
    if following := [part.args[0] for part in whole.args if part.op is Op.NEXT]:
        parts.append(node(Op.NEXT, _merged_disjunction(following)))
    return disjunction(parts)


def _unrolled(formula: Formula) -> Formula:
    """Without a star, each position depends only on later ones (or on earlier ones, looking back)."""
    automaton = Automaton(formula.args[0])
    links: dict[int, Formula] = {}
    positions = range(len(automaton.steps))
    if formula.op is Op.HAPPENS:
        for position in reversed(positions):
            links[position] = node(Op.NEXT, automaton.resumes(position, links.__getitem__))
        return automaton.happens(links.__getitem__)
    for position in positions:
        links[position] = node(Op.PREVIOUSLY, automaton.ready(position, links.__getitem__))
    return automaton.done(links.__getitem__)


def by_cases(comparison: Formula, stays: Callable[[Formula], bool]) -> Formula:
    """Lift the conditions out of each term but those that stay, as in `(count a in g: Bel(a, p)) > 1`.

    Each term gets one condition for each value that it can take, so counting n things takes n² conditions.
    """
    cases: dict[Formula, dict[Formula, Formula]] = {}
    tests = {part.args[0] for part in walk(comparison) if part.op is Op.IF}
    for term in walk(comparison, enter=lambda part: part is comparison or not (part in tests or stays(part))):
        ways: list[tuple[Formula, list[Formula]]]
        if term is not comparison and (term in tests or stays(term) or not term.args):
            ways = [(term, [])]
        elif term.op is Op.IF:
            branches = (term.args[0], term.args[1]), (negation(term.args[0]), term.args[2])
            ways = [
                (value, [test, when]) for test, branch in branches for value, when in cases[branch].items()
            ]
        else:
            pairs = itertools.product(*(cases[arg].items() for arg in term.args))
            ways = [(_folded(term.op, a, b), [when_a, when_b]) for (a, when_a), (b, when_b) in pairs]
        conditions: dict[Formula, list[Formula]] = {}
        for value, together in ways:
            conditions.setdefault(value, []).append(conjunction(together))
        cases[term] = {value: disjunction(options) for value, options in conditions.items()}
    return disjunction(conjunction([when, value]) for value, when in cases[comparison].items())


def _folded(op: Op, left: Formula, right: Formula) -> Formula:
    if left.op is Op.VALUE and right.op is Op.VALUE:
        return constant(OPERATIONS[op](left.data, right.data))
    return node(op, left, right)
