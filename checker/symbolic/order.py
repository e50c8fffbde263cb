"""The order of a program's variables in the BDDs, taken from which of them depend on which."""

from __future__ import annotations

from collections.abc import Sequence

from ...logic.nodes import COMPARISONS, Op, walk
from ...models.program import Program
from .dependencies import Supports, groups

_WIDE = 32
"""Variables with more values than this are interleaved bit by bit with those that they are compared to."""
_FORCE_ROUNDS = 30
_HUB_DEGREE, _HUB_RATIO = 6, 2.5

Edges = dict[tuple[int, ...], float]
"""Sets of variables that should lie close together, and how much that matters."""


def variable_order(program: Program, supports: Supports) -> list[list[str]]:
    """Variables and inputs from the top down. Those in one inner list have their bits interleaved."""
    names = [*program.variables, *program.inputs]
    number = {name: index for index, name in enumerate(names)}
    ties = sorted({tuple(sorted([number[name] for name in group])) for group in groups(program, supports)})
    top = _hubs(len(names), ties)
    edges: Edges = {}
    for tie in ties:
        if len(edge := tuple([variable for variable in tie if variable not in top])) > 1:
            edges[edge] = 1 / (len(edge) - 1)
    starts = [list(range(len(names))), _by_affinity(len(names), edges)]
    best = min([_settled(order, edges) for order in starts], key=lambda order: _cost(order, edges))
    # What has no neighbours is touched by wide constraints, if at all, and is best decided early.
    tied = {variable for edge in edges for variable in edge}
    order = [*top, *sorted([variable for variable in best if variable not in top], key=tied.__contains__)]
    return _with_wide_interleaved(program, [names[index] for index in order])


def _hubs(count: int, ties: list[tuple[int, ...]]) -> dict[int, None]:
    """Variables that are tied to far more others than most are. Once they are read, the rest falls apart."""
    neighbours: list[set[int]] = [set() for _ in range(count)]
    for tie in ties:
        for variable in tie:
            neighbours[variable].update(tie)
    degrees = [len(around) for around in neighbours]
    least = max(_HUB_DEGREE, _HUB_RATIO * sorted(degrees)[count // 2]) if count else 0
    return dict.fromkeys(sorted([v for v in range(count) if degrees[v] > least], key=lambda v: -degrees[v]))


def _cost(order: Sequence[int], edges: Edges) -> float:
    place = {variable: at for at, variable in enumerate(order)}
    spans = ([place[variable] for variable in edge] for edge in edges)
    return sum(weight * (max(span) - min(span)) for span, weight in zip(spans, edges.values(), strict=True))


def _by_affinity(count: int, edges: Edges) -> list[int]:
    """Start at the rim, and always add the variable most tied to those placed lately."""
    touching: list[list[tuple[int, ...]]] = [[] for _ in range(count)]
    for edge in edges:
        for variable in edge:
            touching[variable].append(edge)
    total = [sum(edges[edge] for edge in around) for around in touching]
    rim = iter(sorted(range(count), key=total.__getitem__))
    pull: dict[int, float] = {}
    order: dict[int, None] = {}
    while len(order) < count:
        chosen = (
            max(pull, key=lambda v: pull[v] / total[v]) if pull else next(v for v in rim if v not in order)
        )
        order[chosen] = None
        pull.pop(chosen, None)
        for edge in touching[chosen]:
            for other in edge if len(edge) <= 64 else ():
                if other not in order:
                    pull[other] = pull.get(other, 0) + edges[edge] / (len(edge) - 1)
    return list(order)


def _settled(order: list[int], edges: Edges) -> list[int]:
    """The FORCE heuristic: move each variable to the centre of its edges, while that shortens them."""
    cost = _cost(order, edges)
    for _ in range(_FORCE_ROUNDS):
        place = {variable: at for at, variable in enumerate(order)}
        moment = {variable: at * 1e-6 for variable, at in place.items()}
        mass = dict.fromkeys(order, 1e-6)
        for edge, weight in edges.items():
            centre = sum([place[variable] for variable in edge]) / len(edge)
            for variable in edge:
                moment[variable] += centre * weight
                mass[variable] += weight
        moved = sorted(order, key=lambda variable: moment[variable] / mass[variable])
        moved_cost = _cost(moved, edges)
        if moved_cost >= cost:
            break
        order, cost = moved, moved_cost
    return order


def _with_wide_interleaved(program: Program, order: list[str]) -> list[list[str]]:
    """Comparing two numbers whose bits lie apart takes as many nodes as they have values."""
    wide = {
        name for name, values in program.variables.items() if isinstance(values, range) and values[_WIDE:]
    }
    group_of = {name: [name] for name in order}
    formulas = [program.initial, *program.atoms.values(), *[c for m in program.moves for c in m.constraints]]
    for part in walk(*formulas) if len(wide) > 1 else ():
        if part.op in COMPARISONS:
            operands = walk(*part.args, enter=lambda inner: inner.op not in COMPARISONS)
            names = [
                o.data.rstrip("'") for o in operands if o.op is Op.VARIABLE and o.data.rstrip("'") in wide
            ]
            for name in names[1:]:
                kept, joined = group_of[names[0]], group_of[name]
                if kept is not joined:
                    kept += joined
                    group_of.update(dict.fromkeys(joined, kept))
    return list({id(group_of[name]): group_of[name] for name in order}.values())
