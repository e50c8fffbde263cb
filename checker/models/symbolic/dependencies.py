"""Which of a program's variables belong together, judged by the shape of its constraints alone."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterable, Iterator

from ....logic.formulas.nodes import Formula, Op, walk
from ....logic.formulas.operators import COMPARISONS
from ....models.program import Program, primed

Names = frozenset[str]

NARROW = 12
"""A formula with more variables than this says little about which of them belong together."""
_LEAST_ROWS = 8
_CLOSE = 5
"""One with more than this is looked at part by part as well."""


def conjuncts(formulas: Iterable[Formula]) -> list[Formula]:
    return [part for formula in formulas for part in (formula.args if formula.op is Op.AND else (formula,))]


class Supports(dict[Formula, Names]):
    """A cache of the names that each formula reads. A primed name counts as a name of its own."""

    def __missing__(self, formula: Formula) -> Names:
        for part in walk(formula, enter=lambda part: part not in self):
            if part.op is Op.ATOM or part.op is Op.VARIABLE:
                self[part] = frozenset([part.name])
            elif part not in self:
                self[part] = frozenset().union(*[self[arg] for arg in part.args])
        return self[formula]


def kept_by(constraint: Formula) -> str | None:
    """The variable, if all that it says is `x' == x`."""
    if constraint.op in (Op.EQUAL, Op.IFF) and all(a.op in (Op.ATOM, Op.VARIABLE) for a in constraint.args):
        new, old = constraint.args
        return old.name if new.name == primed(old.name) else None
    return None


def _unprimed(names: Iterable[str]) -> Names:
    return frozenset([name.rstrip("'") for name in names])


def groups(program: Program, supports: Supports) -> Iterator[Names]:
    """Small sets of variables, each of which some constraint ties together."""
    seen: set[tuple[Formula, Names]] = set()
    stack = [
        (condition, frozenset[str]()) for condition in conjuncts([program.initial, *program.atoms.values()])
    ]
    for move in program.moves:
        # A step that writes few variables ties each of them to everything that it reads.
        tied = frozenset(move.writes if len(move.writes) <= NARROW and not program.inputs else ())
        parts = conjuncts(move.constraints)
        guards = [part for part in parts if tied and supports[part] == _unprimed(supports[part])]
        # A guard that looks at many others, as at all of a kind, says little about where any of them belongs.
        if len(frozenset().union(*[supports[guard] for guard in guards]) - tied) > _CLOSE - 1:
            parts = [part for part in parts if part not in guards]
        stack += [(constraint, tied) for constraint in parts]
    constraints = conjuncts([constraint for move in program.moves for constraint in move.constraints])
    wide = {
        _unprimed(supports[constraint]) for constraint in constraints if len(supports[constraint]) > NARROW
    }
    keeping = {part for part, names in supports.items() if len(names) == 2 and kept_by(part)}
    while stack:
        formula, tied = entry = stack.pop()
        if entry in seen:
            continue
        seen.add(entry)
        size = len(supports[formula])
        if size > _CLOSE and formula.op not in COMPARISONS:
            # Of a generated table's many rows over the same variables, one tells as much as all.
            rows = {supports[arg] if len(supports[arg]) <= NARROW else arg: arg for arg in formula.args}
            stack += [(arg, tied) for arg in rows.values()]
        if size <= NARROW:
            yield _unprimed(supports[formula]) | tied
        elif formula.op not in COMPARISONS:
            # A case such as `wide condition & x' == y & z' == z` still ties its narrow parts together.
            narrow = {arg: supports[arg] for arg in formula.args if len(supports[arg]) <= NARROW}
            together = _unprimed(frozenset().union(*narrow.values()))
            if len(together) > NARROW:
                # Without the variables that it keeps, it ties what it tests to what it changes.
                together = _unprimed(frozenset().union(*[narrow[arg] for arg in narrow.keys() - keeping]))
            if len(together) <= NARROW:
                yield together | tied
    yield from _differences(wide)


def selectors(program: Program, supports: Supports) -> Counter[str]:
    """Variables that most rows of a wide table test, with the number of those rows.

    Until they are read, a BDD must keep track of every row that the other variables still fit.
    """
    found = Counter[str]()
    for table in conjuncts([constraint for move in program.moves for constraint in move.constraints]):
        if table.op is Op.OR and len(table.args) >= _LEAST_ROWS:
            written = {name for name in supports[table] if name.endswith("'")}
            tested = Counter[str]()
            for row in table.args if len(written) > NARROW else ():
                tests = [supports[part] for part in conjuncts([row]) if written.isdisjoint(supports[part])]
                tested.update(frozenset().union(*tests))
            found.update({name: rows for name, rows in sorted(tested.items()) if 2 * rows > len(table.args)})
    return found


def _differences(wide: set[Names]) -> Iterator[Names]:
    """Where many constraints read nearly the same variables, each is tied to the few that it leaves out."""
    counts = Counter([name for names in wide for name in names])
    common = {name for name, count in counts.items() if count > max(2, len(wide) * 0.6)}
    return (difference for names in wide if len(difference := names ^ common) <= _CLOSE)
