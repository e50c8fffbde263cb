"""The value of a check so far, from the states of its trackers, and the binding that best shows it."""

import math
from collections.abc import Iterator, Mapping
from itertools import islice
from typing import NamedTuple

from ...logic.nodes import Formula, Op
from ..results import Verdict
from ..vacuity import Premise
from .families import Family
from .templates import Branch, Template


class Finding(NamedTuple):
    value: bool
    """On the trace read as finite."""
    settled: bool
    """It has that value in Kleene's logic too."""
    t: float = math.inf
    """When it was settled."""
    count_: int = 1
    """How many bindings give it that value."""
    binding: Mapping[str, str] = {}
    witness: Formula | None = None
    """A ground part of the check whose value, `shown`, accounts for the whole's."""
    shown: bool = False

    def verdict(self, ended: bool) -> Verdict:
        return Verdict.HOLDS if self.value else Verdict.FAILS if self.settled or ended else Verdict.PENDING


class Judge:
    def __init__(self, families: Mapping[Template, Family], ended: bool) -> None:
        self.families = families
        self.ended = ended
        self._tallies = {template: family.tally() for template, family in families.items()}

    def finding(self, tree: Branch | Template) -> Finding:
        if isinstance(tree, Template):
            return self._of_family(tree)
        parts = [self.finding(part) for part in tree.parts]
        if tree.op in (Op.NOT, Op.IMPLIES):
            parts[0] = parts[0]._replace(value=not parts[0].value)
        if tree.binding:
            variable, values = tree.binding
            pairs = zip(parts, values, strict=True)
            parts = [part._replace(binding={variable: str(value), **part.binding}) for part, value in pairs]
        neutral = tree.op in (Op.AND, Op.FORALL)
        decisive = [part for part in parts if part.value != neutral]
        if decisive:
            first = min(decisive, key=lambda part: part.t)
            counts = [part.count_ for part in decisive if self.ended or part.settled == first.settled]
            return first._replace(count_=sum(counts) if tree.binding else max(counts))
        if not parts:
            return Finding(neutral, True)
        last = parts[-1] if tree.op is Op.IMPLIES else max(parts, key=lambda part: part.t)
        count = sum(part.count_ for part in parts) if tree.binding else last.count_
        return last._replace(settled=all(part.settled for part in parts), count_=count)

    def _of_family(self, template: Template) -> Finding:
        family, tally = self.families[template], self._tallies[template]
        false = {key: count for key, count in tally.items() if not key[0].at_the_end[key[1]]}
        broken = {key: count for key, count in false.items() if key[0].outlook.roots[key[1]] is False}
        settled = bool(broken) or all(state.outlook.roots[root] is True for state, root in tally)
        showing = broken or false or tally
        if not showing:
            return Finding(True, True)
        count = sum((false if false and self.ended else showing).values())
        if not false and count > 1:
            return Finding(True, settled, count_=count)
        decided = family.engine.decided
        cases = islice(family.cases({state for state, _ in showing}), None if broken else 1)
        t, case = min(
            ((decided.get(c.tracker, {}).get(c.root, math.inf), c) for c in cases), key=lambda p: p[0]
        )
        return Finding(not false, settled, t, count, family.binding(case), family.formula(case), not false)

    def idle_premises(self, tree: Branch | Template) -> tuple[list[tuple[Premise, Template]], bool]:
        """The premises that hold for no binding of their quantifiers, and whether no demand is left."""
        idle: dict[tuple[int, ...], tuple[Premise, Template] | None] = {}
        is_vacuous = True
        for place, template, sole in _demands(tree, (), True):
            tally, is_idle = self._tallies[template], False
            for index, premise in enumerate(self.families[template].premises, 1):
                if any(state.at_the_end[root + index] for state, root in tally):
                    idle[*place, index] = None
                elif tally:
                    idle.setdefault((*place, index), (premise._replace(sole=premise.sole and sole), template))
                    is_idle |= premise.sole
            is_vacuous &= is_idle
        found = [each for each in idle.values() if each]
        return found, is_vacuous and bool(found)

    def is_empty(self, tree: Branch | Template) -> bool:
        """It demands nothing, for its quantifiers have nothing to go through."""
        if isinstance(tree, Template):
            return not self._tallies[tree]
        return tree.op in (Op.AND, Op.FORALL) and all(map(self.is_empty, tree.parts))


def _demands(
    tree: Branch | Template, place: tuple[int, ...], sole: bool
) -> Iterator[tuple[tuple[int, ...], Template, bool]]:
    if isinstance(tree, Template):
        yield place, tree, sole
    elif tree.op is Op.IMPLIES:
        yield from _demands(tree.parts[1], place, sole)
    elif tree.op in (Op.AND, Op.FORALL):
        for index, part in enumerate(tree.parts):
            is_quantifier = tree.op is Op.FORALL
            yield from _demands(part, (*place, 0 if is_quantifier else index), sole and is_quantifier)
