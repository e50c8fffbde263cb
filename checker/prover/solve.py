"""Settling a question: a proof that it has no model, or a small model that has been confirmed."""

from __future__ import annotations

import contextlib
import dataclasses
import math
import time
from collections.abc import Callable, Iterator
from typing import TYPE_CHECKING, Generic, NamedTuple, TypeVar

from oxidd.util import DDMemoryError

from ...logic.core import core
from ...logic.frames import NO_INFINITE_DEFERRAL
from ...logic.nodes import PATH_QUANTIFIERS, Op, walk
from ...models.minds import links_in
from ..budget import OutOfBudget, current_budget, report_progress
from .effort import Effort, Exhausted, Search
from .elimination import Elimination
from .extraction import extracted
from .problem import Problem
from .race import Race
from .space import Room
from .structure import Structure
from .tableau import Question, Tableau

if TYPE_CHECKING:
    from .confirm import Confirmed

T = TypeVar("T")

DEFAULT_MAX_STATES = 8

# In z3's units, of which it spends about ten million a second.
_EFFORT_TO_SHRINK = 25_000_000
_EFFORT_TO_DECIDE = 150_000_000
_EFFORT_ON_REQUEST = 1 << 62
_MAX_TESTERS_TO_SHRINK = 16
"""On a small model that branches, checking a long linear formula is as hard as deciding it was."""


class Answer(NamedTuple, Generic[T]):
    model: T | None = None
    """If there is none, that is proved."""


class Solver:
    def __init__(self, problem: Problem, max_states: int | None = None, shrinks: bool = True) -> None:
        """Unless it `shrinks`, any model will do, and it searches only briefly outside the fragment."""
        self.problem = problem
        self.tableau = Tableau(problem.question)
        self.too_few = 0
        """The search has found no model with this many states, or fewer."""
        self._insists = max_states is not None
        self._max_states = DEFAULT_MAX_STATES if max_states is None else max_states
        self._shrinks = shrinks
        usual = _EFFORT_TO_DECIDE if shrinks else _EFFORT_TO_SHRINK
        self._effort = Effort(_EFFORT_ON_REQUEST if self._insists else usual)
        self._small_models = _until_exhausted(self._search())

    def solve(self) -> Confirmed | None:
        """A model, or None if there is none. Raises OutOfBudget if neither can be shown."""
        report_progress("eliminating types")
        if not self.tableau.is_one_run:
            return Race(self._small_models).run(self._by_elimination).model
        run = Race(_short_lassos(self.tableau)).run(self._run_by_elimination).model
        if run is None:
            return None
        self._max_states = min(self._max_states, len(run.valuations) - 1)
        testers = sum(variable.op is Op.BIT for variable in self.tableau.variables)
        smaller = self._smallest() if self._insists or testers <= _MAX_TESTERS_TO_SHRINK else None
        return smaller or self._surely_confirmed(run)

    def _run_by_elimination(self, room: Room, pause: Callable[[], None]) -> Answer[Structure]:
        types = Elimination(self.tableau, room, pause)
        alive = types.survivors()
        types.pause = lambda: None
        return Answer(extracted(types, alive) if alive.satisfiable() else None)

    def _by_elimination(self, room: Room, pause: Callable[[], None]) -> Answer[Confirmed]:
        types = Elimination(self.tableau, room, pause)
        alive = types.survivors()
        if not alive.satisfiable():
            return Answer()
        return Answer(self._smallest() or self._surely_confirmed(extracted(types, alive)))

    def _smallest(self) -> Confirmed | None:
        if not (self._shrinks or self.tableau.gap):
            return None
        if not (self._insists or self.tableau.gap):
            self._effort.left = min(self._effort.left, _EFFORT_TO_SHRINK)
        # Half of the time that is left is kept for the larger model that is at hand.
        halfway = (time.monotonic() + (current_budget().deadline or math.inf)) / 2
        for answer in self._small_models:
            if answer or time.monotonic() > halfway:
                return answer.model if answer else None
        return None

    def _confirmed(self, model: Structure) -> Confirmed | None:
        from .confirm import confirmed

        report_progress("confirming a model")
        for plainer in _plainer(self.problem, model):
            if found := confirmed(self.problem, plainer):
                return found
        if not self.tableau.starts and not model.shun:
            model.drop_reachable_origins()
        return confirmed(self.problem, model)

    def _surely_confirmed(self, model: Structure) -> Confirmed:
        if found := self._confirmed(model):
            return found
        if self.tableau.gap:
            raise OutOfBudget(f"this is outside the fragment that is decided: {self.tableau.gap}")
        raise OutOfBudget("the model checker rejects the model that was found, which is a fault in intently")

    def _search(self) -> Search[Answer[Confirmed] | None]:
        if not self._max_states:
            return None
        from .search import Claims, ModelSearch

        claims = Claims(self.problem.question)
        while self.too_few < self._max_states:
            report_progress(f"looking for a model of size {self.too_few + 1}")
            model = yield from ModelSearch(claims, self.too_few + 1, self._effort).model()
            if found := model and self._confirmed(model):
                return Answer(found)
            self.too_few += 1
            yield
        return None


def _plainer(problem: Problem, model: Structure) -> Iterator[Structure]:
    """For a question that does not speak of time: no steps and, if the frame allows, no other attitudes."""
    formulas = [problem.statement, *problem.global_premises]
    if NO_INFINITE_DEFERRAL in problem.frame.conditions or any(
        part.looks_ahead or part.looks_back or part.op in PATH_QUANTIFIERS
        for part in walk(*map(core, formulas))
    ):
        return
    at_rest, asked = model.at_rest(bool(problem.global_premises)), links_in(*formulas)
    kept = {link: pairs for link, pairs in model.relations.items() if link in asked or link[1] is Op.KNOW}
    yield dataclasses.replace(at_rest, relations=kept)
    yield at_rest


def is_refuted(question: Question, patience: float = math.inf) -> bool:
    """It is proved to have no model. Raises OutOfBudget if that is still open after `patience` seconds."""
    tableau, deadline = Tableau(question), time.monotonic() + patience

    def eliminate(room: Room, pause: Callable[[], None]) -> Answer[Structure]:
        def pause_or_stop() -> None:
            if time.monotonic() > deadline:
                raise OutOfBudget(f"one of the tries took more than {patience:g} s")
            pause()

        survivors = Elimination(tableau, room, pause_or_stop).survivors()
        return Answer(Structure() if survivors.satisfiable() else None)

    return Race(_short_lassos(tableau) if tableau.is_one_run else iter(())).run(eliminate).model is None


def _short_lassos(tableau: Tableau) -> Iterator[Answer[Structure] | None]:
    def search() -> Search[Answer[Structure]]:
        from .unrolling import short_lasso

        lasso = yield from short_lasso(tableau, Effort(_EFFORT_TO_DECIDE))
        return Answer(Structure.of_lasso(lasso) if lasso else None)

    return _until_exhausted(search())


def _until_exhausted(search: Search[T]) -> Iterator[T | None]:
    with contextlib.suppress(Exhausted, DDMemoryError):
        yield (yield from search)
