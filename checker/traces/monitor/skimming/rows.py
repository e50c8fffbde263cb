"""Many bindings at once, as columns, and their joins with events."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from typing import Any, Literal, NamedTuple

import numpy as np

from .....logic.formulas.nodes import Formula
from .....logic.formulas.variables import free_variables
from .....logic.terms.values import Variable
from .....models.traces.grouping import Column, Mask, lasts, leaders, ranges, stable_order
from ..outcomes import Unsupported

MAX_PAIRS = 1 << 20
"""Past this, one join takes much memory, and is no quicker than the loop."""

Pick = Literal["all", "earliest", "latest"]
"""Which of the events that would do are wanted."""


class Rows(NamedTuple):
    """Bindings of some variables, each at a step, or at any step of a range."""

    values: dict[Variable, Column]
    step: Column
    last: Column | None
    """The end of the range, until an event has settled the step."""
    source: Column
    """The row of the question from which each comes. For an event, its line."""
    root: Column | None = None
    """The step at which the whole formula is asked about it."""

    def take(self, some: Column) -> Rows:
        columns: list[Any] = [column if column is None else column.take(some) for column in self[1:]]
        return Rows({variable: column.take(some) for variable, column in self.values.items()}, *columns)

    def where(self, mask: Mask) -> Rows:
        return self.take(np.flatnonzero(mask))

    def asking(self, step: Column, last: Column | None = None) -> Rows:
        """A question about the same bindings at other steps."""
        return Rows(self.values, step, last, np.arange(len(step)), self.root)

    def has_all(self, formula: Formula) -> bool:
        return all(variable in self.values for variable in free_variables(formula))

    def answered_in(self, found: Rows) -> Mask:
        mask = np.zeros(len(self.step), bool)
        mask[found.source] = True
        return mask

    def distinct(self, columns: Iterable[Column]) -> Rows:
        """One for each source and each row of these columns."""
        some = lasts([self.source, *columns], len(self.step))
        return self if len(some) == len(self.step) else self.take(some)


def united(options: Sequence[Rows]) -> Rows:
    """With the variables that all have."""
    if len(options) == 1:
        return options[0]
    shared = [each for each in options[0].values if all(each in rows.values for rows in options)]
    fields = zip(*[rows[1:] for rows in options], strict=True)
    columns: list[Any] = [None if parts[0] is None else np.concatenate(parts) for parts in fields]
    return Rows({each: np.concatenate([rows.values[each] for rows in options]) for each in shared}, *columns)


class Join:
    """For each row, the events in its range that agree with it."""

    def __init__(self, rows: Rows, events: Rows) -> None:
        """Events are sorted by the shared values and then by step, so that those of a row lie together."""
        self._rows, self._events = rows, events
        size, shared = len(events.step), [each for each in events.values if each in rows.values]
        keys = [np.concatenate([events.values[each], rows.values[each]]) for each in shared]
        order = stable_order(groups := leaders(keys, size + len(rows.step)))
        offsets, is_event = groups.take(order) << 32, order < size
        self._sorted, asking = order.compress(is_event), order.compress(~is_event) - size
        places = offsets.compress(is_event) + events.step.take(self._sorted)
        offsets, last = offsets.compress(~is_event), rows.step if rows.last is None else rows.last
        starts = places.searchsorted(offsets + rows.step.take(asking))
        ends = places.searchsorted(offsets + last.take(asking), "right")
        met = np.flatnonzero(ends > starts)
        self._asking, self._starts, self._ends = asking.take(met), starts.take(met), ends.take(met)

    def pairs(self, pick: Pick) -> tuple[Column, Column]:
        """The numbers of rows, and of their events."""
        if pick != "all":
            return self._asking, self._sorted.take(self._starts if pick == "earliest" else self._ends - 1)
        counts = self._ends - self._starts
        if counts.sum() > MAX_PAIRS:
            raise Unsupported
        return self._asking.repeat(counts), self._sorted.take(ranges(self._starts, self._ends))

    def rows(self, pick: Pick) -> Rows:
        """Each at the step of its event, and with that event's values too."""
        rows, events, (asking, chosen) = self._rows, self._events, self.pairs(pick)
        values = {each: column.take(asking) for each, column in rows.values.items()}
        values |= {each: column.take(chosen) for each, column in events.values.items() if each not in values}
        step = events.step.take(chosen)
        root = step if rows.root is None else rows.root.take(asking)
        return Rows(values, step, None, rows.source.take(asking), root)

    def totals(self, weights: Column) -> Column:
        """For each row, the sum of the weights of its events."""
        running, totals = np.append(0, weights.take(self._sorted).cumsum()), np.zeros_like(self._rows.step)
        totals[self._asking] = running.take(self._ends) - running.take(self._starts)
        return totals
