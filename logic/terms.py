"""The value of a term or a condition, given the values of the variables."""

import operator
from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import Any

from .nodes import FALSE, TRUE, Formula, Op, conjunction, constant, disjunction, negation, node, walk
from .vocabulary import Value

# Division by zero gives 0 here; `hazards` finds where a model would reach it.
OPERATIONS: dict[Op, Callable[[Any, Any], Value]] = {
    Op.PLUS: operator.add,
    Op.MINUS: operator.sub,
    Op.TIMES: operator.mul,
    Op.DIVIDE: lambda left, right: left // right if right else 0,
    Op.MODULO: lambda left, right: left % right if right else 0,
    Op.EQUAL: operator.eq,
    Op.UNEQUAL: operator.ne,
    Op.LESS: operator.lt,
    Op.AT_MOST: operator.le,
    Op.GREATER: operator.gt,
    Op.AT_LEAST: operator.ge,
    Op.IFF: operator.eq,
    Op.IMPLIES: lambda left, right: not left or right,
}
_JUNCTIONS: dict[Op, Callable[[Iterable[object]], bool]] = {
    **dict.fromkeys((Op.TRUE, Op.AND, Op.FORALL, Op.DEFINED), all),
    **dict.fromkeys((Op.FALSE, Op.OR, Op.EXISTS, Op.UNDEFINED), any),
}


def evaluate(formula: Formula, state: Mapping[str, Value]) -> Value:
    """An atom that the state does not list is false."""
    return evaluate_all([formula], [state])[formula][0]


def evaluate_all(
    formulas: Iterable[Formula], states: Sequence[Mapping[str, Value]]
) -> dict[Formula, list[Value]]:
    """The value of each part in each state, at little more cost than in one."""
    values: dict[Formula, list[Value]] = {}
    for part in walk(*formulas):
        op, operands = part.op, [values[arg] for arg in part.args]
        column: Iterable[Value]
        if op in OPERATIONS:
            column = map(OPERATIONS[op], *operands)
        elif op in _JUNCTIONS:
            column = map(_JUNCTIONS[op], zip(*operands, strict=True) if operands else [()] * len(states))
        elif op is Op.ATOM or op is Op.VARIABLE:
            column = [state.get(part.data, False) for state in states]
        elif op is Op.VALUE:
            column = [part.data] * len(states)
        elif op is Op.NOT:
            column = map(operator.not_, operands[0])
        else:
            column = [then if test else otherwise for test, then, otherwise in zip(*operands, strict=True)]
        values[part] = list(column)
    return values


def hazards(formula: Formula) -> dict[str, Formula]:
    """For each way in which the formula can be undefined, the condition on the state under which it is.

    Connectives guard what stands to their right, so `n > 0 & 6 / n == 2` is always defined.
    """
    found: dict[Formula, dict[str, Formula]] = {}
    for part in walk(formula):
        own: dict[str, Formula] = {}
        if part.op is Op.UNDEFINED:
            own[part.data] = TRUE
        elif part.op in (Op.DIVIDE, Op.MODULO) and part.args[1].op is not Op.VALUE:
            own[f"{part} divides by zero"] = node(Op.EQUAL, part.args[1], constant(0))
        for index, arg in enumerate(part.args):
            for cause, condition in found[arg].items():
                reached = conjunction([_evaluated_when(part, index), condition])
                own[cause] = disjunction([own.get(cause, FALSE), reached])
        found[part] = own
    return found[formula]


def _evaluated_when(parent: Formula, index: int) -> Formula:
    if not parent.args[index].is_propositional:
        # It is read in other states than the one in which its neighbours are.
        return TRUE
    earlier = [arg for arg in parent.args[:index] if arg.is_propositional]
    if parent.op in (Op.AND, Op.IMPLIES, Op.FORALL):
        return conjunction(earlier)
    if parent.op in (Op.OR, Op.EXISTS):
        return negation(disjunction(earlier))
    if parent.op is Op.IF and index and parent.args[0].is_propositional:
        return parent.args[0] if index == 1 else negation(parent.args[0])
    return TRUE
