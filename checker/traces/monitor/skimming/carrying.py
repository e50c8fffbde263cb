"""The records of a stretch that can still bear on later steps."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from .....logic.formulas.nodes import TRUE, Formula, Op, negation
from .....logic.formulas.normal_form import BACKWARDS, conjuncts, disjuncts, is_event, operands_of
from .....logic.formulas.variables import is_rigid
from .....models.traces.grouping import Column, firsts, lasts
from ..outcomes import Unsupported
from ..relations.queries import opened
from .rows import Join
from .screen import Screen


class Lasting(NamedTuple):
    """An event that can make an `S` or `O` with no bounds true, and those that make it false again."""

    event: Formula
    breakings: list[Formula]


def carried(screen: Screen, formulas: Sequence[Formula]) -> tuple[Column, int]:
    """The lines on which the formulas have the same values as on the log, from the undecided step on.

    They are some old ones, and all from a certain one on.
    """
    cut = min([_earliest(screen, formula, screen.undecided) for formula in formulas], default=screen.end)
    is_kept = np.zeros(screen.columns.size, bool)
    endings: list[tuple[Column, Column]] = []
    for event, breakings in (each for formula in formulas for each in lasting_in(formula)):
        rows = screen.events(event)
        rows = rows.where(rows.step < cut)
        stretch = rows.asking(rows.step + 1, np.full_like(rows.step, cut - 1))
        is_live = np.zeros(len(rows.step), bool)
        # What nothing breaks is settled by its first line, which may be in the archive already.
        is_live[(lasts if breakings else firsts)([*rows.values.values()], len(rows.step))] = True
        for breaking in breakings:
            if not (is_event(breaking) and rows.has_all(breaking)):
                raise Unsupported
            broken, by = Join(stretch, screen.events(breaking)).pairs("earliest")
            is_live[broken] = False
            endings.append((rows.source[broken], screen.events(breaking).source[by]))
        is_kept[rows.source[is_live]] = True
    # A line that is kept for one formula must not make another true again.
    while missing := [new for a, b in endings if len(new := b[is_kept[a] & ~is_kept[b]])]:
        is_kept[np.concatenate(missing)] = True
    return np.flatnonzero(is_kept), int(screen.first_lines[cut])


def _earliest(screen: Screen, formula: Formula, step: int) -> int:
    """The first step that it can look at from this one, apart from what is lasting."""
    if formula.op is Op.PREVIOUSLY:
        step = max(0, step - 1)
    elif formula.window and (formula.op in BACKWARDS or formula.op is Op.TALLY):
        step = int(screen.times.searchsorted(max(0, int(screen.times[step]) - int(formula.window.high))))
    elif formula.op in BACKWARDS:
        return step
    elif formula.op is Op.TALLY:
        raise Unsupported
    return min([step, *[_earliest(screen, arg, step) for arg in formula.args]])


def lasting_in(formula: Formula) -> Iterator[Lasting]:
    if formula.op in BACKWARDS and not formula.window:
        kept, met = operands_of(formula)
        breakings = [] if kept is TRUE else [*disjuncts(negation(kept))]
        yield from [Lasting(event, breakings) for event in _events_in(met)]
    else:
        for arg in formula.args:
            yield from lasting_in(arg)


def _events_in(formula: Formula) -> Iterator[Formula]:
    """Each way to make it true must be one event, with conditions on values alone."""
    for option in disjuncts(formula):
        timed = [part for part in conjuncts(option) if not is_rigid(part)]
        if len(timed) != 1:
            raise Unsupported
        if is_event(timed[0]):
            yield timed[0]
        elif timed[0].op is Op.SOME:
            yield from _events_in(opened(timed[0]))
        elif len(disjuncts(timed[0])) > 1:
            yield from _events_in(timed[0])
        else:
            raise Unsupported
