"""The order of a program's variables in the BDDs, taken from which of them depend on which."""

from __future__ import annotations

import itertools
import math
from collections import Counter
from collections.abc import Container, Sequence

from ....logic.formulas.nodes import Op, walk
from ....logic.formulas.operators import COMPARISONS
from ....models.program import Program, choice_of
from .dependencies import Supports, groups, selectors

_WIDE_BITS, _HUGE_BITS = 6, 10
_TELLING = 8
"""A larger set of variables is seldom needed all at once."""
_FORCE_ROUNDS = 30
_FEW_READ, _MANY_ACTIONS = 4, 8
_RAISED_PAST = 1.5
_HUB_DEGREE, _HUB_RATIO = 6, 2.5
_NEARLY_ALL, _FEW_CENTRAL = 0.8, 0.25
"""Variables that are tied to the first share of all are hubs, if they are less than the second."""

Edges = dict[tuple[int, ...], float]
"""Sets of variables that should lie close together, and how much that matters."""


def variable_order(program: Program, supports: Supports) -> list[list[str]]:
    """Variables and inputs from the top down. Those in one inner list have their bits interleaved."""
    counters = _program_counters(program, supports)
    names = [name for name in (*program.variables, *program.inputs) if name not in counters]
    number = {name: index for index, name in enumerate(names)}
    number |= {choice: number[counter] for choice, counter in counters.items()}
    ties = sorted({tuple(sorted({number[name] for name in group})) for group in groups(program, supports)})
    telling = [tie for tie in ties if len(tie) <= _TELLING]
    top = {number[name]: None for name, _ in selectors(program, supports).most_common()}
    top |= {hub: None for hub in _hubs(len(names), telling) if names[hub] not in counters.values()}
    edges: Edges = {}
    for tie in ties:
        if len(edge := tuple([variable for variable in tie if variable not in top])) > 1:
            edges[edge] = 1 / (len(edge) - 1) ** 1.5
    domains = program.variables | program.inputs
    widths = [(len(domains[name]) - 1).bit_length() for name in names]
    starts = [list(range(len(names))), _by_affinity(len(names), edges), _depth_first(len(names), edges)]
    candidates = [*[_settled(order, edges) for order in starts], *starts]
    best = min(candidates, key=lambda order: (_memory(order, edges, widths), _cost(order, edges)))
    # What has no neighbours is touched by wide constraints, if at all, and is best decided early.
    tied = {variable for edge in edges for variable in edge}
    order = [*top, *sorted([variable for variable in best if variable not in top], key=tied.__contains__)]
    order = _with_inputs_raised(order, range(len(program.variables), len(names)), ties, top, widths)
    placed = [names[index] for index in order]
    for choice, counter in counters.items():
        placed.insert(placed.index(counter), choice)
    return _with_wide_interleaved(program, placed)


def _program_counters(program: Program, supports: Supports) -> dict[str, str]:
    """Inputs that one variable of many values all but decides, as in an automaton. They go with that."""
    found = {}
    for agent, protocol in program.protocols.items():
        read = sorted(supports[protocol].intersection(program.variables))
        if (
            0 < len(read) <= _FEW_READ
            and len(actions := program.inputs.get(choice_of(agent), ())) >= _MANY_ACTIONS
        ):
            counter = max(read, key=lambda name: len(program.variables[name]))
            if 2 * len(program.variables[counter]) >= len(actions):
                found[choice_of(agent)] = counter
    return found


def _with_inputs_raised(
    order: list[int], inputs: range, ties: list[tuple[int, ...]], hubs: Container[int], widths: Sequence[int]
) -> list[int]:
    """An action selects among variables. If it lies below them, a BDD must remember them all."""
    selected: dict[int, set[int]] = {choice: set() for choice in inputs if choice not in hubs}
    for tie in ties:
        for choice in selected.keys() & tie:
            selected[choice].update([each for each in tie if each not in inputs and each not in hubs])
    for choice, variables in selected.items():
        above = [each for each in order[: order.index(choice)] if each in variables]
        if sum(widths[each] for each in above) > _RAISED_PAST * widths[choice]:
            bits = itertools.accumulate(widths[each] for each in above)
            first = next(each for each, total in zip(above, bits, strict=True) if total > widths[choice] / 2)
            order.remove(choice)
            order.insert(order.index(first), choice)
    return order


def _hubs(count: int, ties: list[tuple[int, ...]]) -> dict[int, None]:
    """Variables that are tied to far more others than most are. Once they are read, the rest falls apart."""
    neighbours: list[set[int]] = [set() for _ in range(count)]
    for tie in ties:
        for variable in tie:
            neighbours[variable].update(tie)
    degrees, mentions = [len(around) for around in neighbours], Counter(itertools.chain(*ties))
    hubs = list(range(count))
    for scores in (degrees, [mentions[variable] for variable in hubs]) if count else ():
        least = max(_HUB_DEGREE, _HUB_RATIO * sorted(scores)[count // 2])
        hubs = [variable for variable in hubs if scores[variable] > least]
    # Where all have many neighbours, as the cells of a board do, a hub cannot have several times as many.
    least = max(_HUB_DEGREE, _NEARLY_ALL * count)
    central = [variable for variable in range(count) if degrees[variable] > least]
    if len(central) < _FEW_CENTRAL * count:
        hubs = sorted({*hubs, *central})
    return dict.fromkeys(sorted(hubs, key=lambda variable: -degrees[variable]))


def _memory(order: Sequence[int], edges: Edges, widths: Sequence[int]) -> float:
    """A guess at a BDD's size: at each level it must remember the variables above that matter below."""
    place = {variable: at for at, variable in enumerate(order)}
    needed_until = dict(place)
    for edge in edges:
        last = max([place[variable] for variable in edge])
        for variable in edge if len(edge) <= _TELLING else ():
            needed_until[variable] = max(needed_until[variable], last)
    change = [0] * len(order)
    for variable, last in needed_until.items():
        change[place[variable]] += widths[variable]
        change[last] -= widths[variable]
    return sum(math.exp(min(bits / 3, 500)) for bits in itertools.accumulate(change))


def _depth_first(count: int, edges: Edges) -> list[int]:
    """Finish one branch before the next, which suits trees. Short branches come first."""
    ties: list[dict[int, float]] = [{} for _ in range(count)]
    for edge, weight in edges.items():
        for one, other in itertools.permutations(edge, 2) if len(edge) <= _TELLING else ():
            ties[one][other] = ties[one].get(other, 0) + weight
    unplaced = [len(around) for around in ties]
    order: dict[int, None] = {}
    for root in sorted(range(count), key=unplaced.__getitem__):
        stack = [root]
        while stack:
            if stack[-1] not in order:
                order[stack[-1]] = None
                for other in ties[stack[-1]]:
                    unplaced[other] -= 1
            options = [other for other in ties[stack[-1]] if other not in order]
            if options:
                stack.append(min(options, key=lambda other: (unplaced[other], -ties[stack[-1]][other])))
            else:
                stack.pop()
    return list(order)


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
    """Comparing two numbers whose bits lie apart takes as many nodes as they have values.

    Interleaving n numbers costs up to 2^n instead, so n must be less than their width.
    """
    widths = {n: (len(d) - 1).bit_length() for n, d in program.variables.items() if isinstance(d, range)}
    wide = {name for name, width in widths.items() if width >= _WIDE_BITS}
    # Checks are not known yet, and any of them may compare two huge numbers.
    huge = [name for name in order if widths.get(name, 0) >= _HUGE_BITS]
    compared = [huge] if len(huge) <= _HUGE_BITS else []
    formulas = [program.initial, *program.atoms.values(), *[c for m in program.moves for c in m.constraints]]
    for part in walk(*formulas) if len(wide) > 1 else ():
        if part.op in COMPARISONS:
            operands = walk(*part.args, enter=lambda inner: inner.op not in COMPARISONS)
            names = [operand.name.rstrip("'") for operand in operands if operand.op is Op.VARIABLE]
            compared.append([name for name in names if name in wide])
    group_of = {name: [name] for name in order}
    for names in compared:
        for name in names[1:]:
            kept, joined = group_of[names[0]], group_of[name]
            if kept is not joined:
                kept += joined
                group_of.update(dict.fromkeys(joined, kept))
    for name in wide:
        if len(group_of[name]) > widths[name] and widths[name] < _HUGE_BITS:
            group_of.update({member: [member] for member in group_of[name]})
    return list({id(group_of[name]): group_of[name] for name in order}.values())
