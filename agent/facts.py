"""Immutable sets of ground literals, which a pattern can search."""

from __future__ import annotations

from collections.abc import Collection, Iterable, Sequence
from typing import Any

from .patterns import ANYTHING, Bindings, Pattern, Value, opposite, pattern

_WORTH_AN_INDEX = 4


class _Table:
    """One predicate's atoms, in an order that does not depend on Python's hashing."""

    __slots__ = ("_columns", "rows")

    def __init__(self, rows: list[Pattern]) -> None:
        self.rows = rows
        self._columns: dict[int, dict[Value, list[Pattern]]] = {}

    def having(self, column: int, value: Value) -> Sequence[Pattern]:
        if column not in self._columns:
            index: dict[Value, list[Pattern]] = {}
            for row in self.rows:
                if column < len(row.args):
                    index.setdefault(row.args[column], []).append(row)
            self._columns[column] = index
        return self._columns[column].get(value, ())


class Facts(frozenset[str]):
    """What is true of the world (atoms), or what an agent believes (atoms and negated atoms)."""

    __slots__ = ("_tables",)

    def __init__(self, literals: Iterable[str] = ()) -> None:
        self._tables: dict[str, _Table] = {}

    def __reduce__(self) -> tuple[Any, ...]:
        return Facts, (tuple(self),)

    def changed(self, added: Collection[str], removed: Collection[str]) -> Facts:
        """The result shares the tables of the predicates that are untouched."""
        if not added and not removed:
            return self
        result = Facts(self.difference(removed).union(added))
        result._tables = tables = self._tables.copy()
        for literal in (*added, *removed):
            tables.pop(literal.partition("(")[0], None)
        return result

    def revised(self, literals: Collection[str]) -> Facts:
        """With these literals in place of their opposites."""
        return self.changed(literals, [opposite(literal) for literal in literals])

    def matches(self, wanted: Pattern, bindings: Bindings) -> list[Bindings]:
        """Each extension of the bindings that makes the pattern's atom a member."""
        if not wanted.is_open:
            for variable in wanted.variables:
                if variable not in bindings:
                    break
            else:
                return [bindings] if wanted.ground_atom(bindings) in self else []
        found = [wanted.match_args(row.args, bindings) for row in self._candidates(wanted, bindings)]
        return [extended for extended in found if extended is not None]

    def instances(self, wanted: Pattern, bindings: Bindings) -> list[str]:
        """The members that the pattern's atom matches."""
        if not wanted.is_open:
            return [atom] if (atom := wanted.ground_atom(bindings)) in self else []
        rows = self._candidates(wanted, bindings)
        return [row.atom for row in rows if wanted.match_args(row.args, bindings) is not None]

    def _candidates(self, wanted: Pattern, bindings: Bindings) -> Sequence[Pattern]:
        table = self._tables.get(wanted.name)
        if table is None:
            start = wanted.name + "("
            atoms = sorted([literal for literal in self if literal.startswith(start)])
            table = self._tables[wanted.name] = _Table(list(map(pattern, atoms)))
        rows: Sequence[Pattern] = table.rows
        for column, arg in enumerate(wanted.args):
            if len(rows) <= _WORTH_AN_INDEX:
                break
            value = bindings.get(str(arg), ANYTHING) if arg in wanted.variables else arg
            if value != ANYTHING:
                rows = min(rows, table.having(column, value), key=len)
        return rows
