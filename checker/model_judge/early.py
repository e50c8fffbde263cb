"""Verdicts that need not wait for all the states of a large program.

They come from a cone of influence, from a shallow run, or from working backwards among all valuations.
"""

from __future__ import annotations

import contextlib
import copy
from collections import Counter
from collections.abc import Callable, Sequence

from ...logic.errors import InputError
from ...logic.formulas.core import awaited, core
from ...logic.formulas.nodes import TRUE, Formula, walk
from ...logic.formulas.operators import MODAL, PATH_QUANTIFIERS
from ...logic.notes import Note
from ...models.program import Program
from ..bdd import Bdd
from ..budget import OutOfBudget, report_progress, tick, within_memory
from ..driver import Query
from ..models.cone import cone_of
from ..models.engine import refuse_errors, refuse_undefined, validated
from ..models.evidence import Narrator
from ..models.graph import TooLong
from ..models.product import Product
from ..models.question import Question
from ..models.semantics import Semantics
from ..models.shapes import ShapeKind, shape_of
from ..models.symbolic.encoding import Encoding
from ..models.symbolic.space import BddSpace, Onlooker
from ..results import Result, Verdict

_SEARCH_SHARE = 4
"""A search among the states found so far may take this fraction of the work that found them."""
_BACKWARD_SHARE = 2
"""Working backwards may take this fraction."""
_LEAST_ROOM = 1 << 16
_LARGEST_CONE = 0.85
"""One with a larger share of the program's bits is hardly easier to explore."""


def _bits(program: Program) -> int:
    return sum((len(domain) - 1).bit_length() for domain in program.variables.values())


class AllDecided(Exception):
    """Every check has its verdict, so the remaining states need not be explored."""


class _TooCostly(Exception):
    """A search has used up its share of the work."""


def _give_up() -> None:
    raise _TooCostly


class _UnexploredSemantics(Semantics[Bdd]):
    """The semantics on all valuations, most of which no run reaches.

    To refute `F p` takes only the states that are reached before p. They are often few, so it looks for them.
    """

    def __init__(self, space: BddSpace, share: int) -> None:
        super().__init__(space)
        self._manager, self._share = space.manager, share

    def is_possible(self, product: Product[Bdd], formula: Formula, sources: Bdd) -> bool:
        graph, (kind, condition, parts, bound) = product.graph, shape_of(product, formula)
        if kind is ShapeKind.BOTH:
            return self.is_possible(product, parts[0], sources & self.possible(product, condition))
        if kind is ShapeKind.FOREVER and bound is None and formula not in product.possible:
            hold = self.possible(product, condition) & graph.nodes
            with contextlib.suppress(_TooCostly), self._manager.alarm(self._share, _give_up):
                return not graph.is_empty(sources & graph.forever(graph.restricted(hold).reach(sources)))
        return super().is_possible(product, formula, sources)


class EarlyVerdicts(Onlooker):
    """Fills in results while a program's states are being explored, once that is seen to take long."""

    def __init__(
        self,
        program: Program,
        checks: Sequence[tuple[Query, Result]],
        given: Formula,
        judged: Callable[[Program, Query], Result],
    ) -> None:
        self._program, self._given, self._judged = program, given, judged
        self._open = list(checks)
        self._searched = Counter[Formula]()
        """How many of the parts are known to have no run that refutes each check."""

    def _settle(self, result: Result) -> None:
        self._open = [pair for pair in self._open if pair[1] is not result]
        if not self._open:
            raise AllDecided

    def _adopt(self, result: Result, found: Result) -> None:
        vars(result).update(vars(found))
        self._settle(result)

    def takes_long(self) -> None:
        program, cones = self._program, dict[frozenset[str], Program]()
        # What clauses and declared goals add to a verdict is judged on the whole program.
        for query, result in () if program.clauses or program.served_goals else self._open:
            cone = cone_of(program, [query.formula, self._given])
            # To check `true` is to ask for a survey of all the states.
            if not cone or query.formula is TRUE or _bits(cone) > _LARGEST_CONE * _bits(program):
                continue
            found = self._judged(cones.setdefault(frozenset(cone.variables), cone), query)
            if found.verdict is not Verdict.UNKNOWN:
                count = f"{len(cone.variables):,} of the {len(program.variables):,} variables"
                found.notes.append(Note("cone", f"decided on the {count} that bear on it"))
                self._adopt(result, found)
        report_progress("exploring the states")

    def has_found(self, parts: Sequence[BddSpace]) -> None:
        work = parts[-1].manager.work
        self._refute_in(parts, work // _SEARCH_SHARE // len(self._open))
        self._work_backwards(work // _BACKWARD_SHARE // len(self._open))
        report_progress("exploring the states")

    def _refute_in(self, parts: Sequence[BddSpace], share: int) -> None:
        """A run among some of the states is a run of the program, so it can refute a claim on all runs."""
        if any(each.op in MODAL for fair in self._program.fair for each in walk(fair.formula)):
            return
        for query, result in self._open:
            refutation = Question.about(query.formula, False, self._given)
            if any(each.op in MODAL for each in walk(refutation.wanted)):
                continue
            with contextlib.suppress(_TooCostly, TooLong), parts[-1].manager.alarm(share, _give_up):
                for at in range(self._searched[query.formula], len(parts)):
                    semantics = self._on_runs(parts[at], refutation)
                    refuse_undefined(semantics, refutation.wanted, query.check.syntax.span)
                    if refutation.has_run(semantics):
                        parts[-1].manager.silence()
                        refuse_errors(parts[-1])
                        report_progress(f"explaining {result.name}")
                        result.evidence, notes = Narrator(semantics).answer(refutation)
                        result.verdict = Verdict.FAILS
                        result.notes += notes
                        self._settle(result)
                        break
                    self._searched[query.formula] = at + 1

    def _work_backwards(self, share: int) -> None:
        """What is true of time alone does not depend on which states are reachable.

        The states that lead to a violation often have a small BDD where the reachable ones have none.
        """
        program = self._program
        if program.clauses or program.served_goals or program.recall:
            return
        for query, result in self._open:
            roots = [query.formula, self._given, *[fair.formula for fair in program.fair]]
            if query.formula is TRUE or any(each.op in MODAL - PATH_QUANTIFIERS for each in walk(*roots)):
                continue
            found = self._judged_everywhere(query, share)
            # A doubt would name a state that may not be reachable.
            if found is not None and found.verdict is not Verdict.UNKNOWN and not found.doubts:
                found.notes = [note for note in found.notes if note.code != "quirk"]
                self._adopt(result, found)

    def _judged_everywhere(self, query: Query, share: int) -> Result | None:
        """With every valuation as an origin. An error in one of them is left for exploring to confirm."""
        everywhere = copy.copy(self._program)
        everywhere.origins, everywhere.engine = TRUE, None
        with contextlib.suppress(_TooCostly, InputError, OutOfBudget), within_memory():
            # A manager of its own has an order of its own, and stops an operation that runs away.
            encoding = Encoding(everywhere, int(2 * share) + _LEAST_ROOM)
            with encoding.manager.alarm(share, _give_up):
                validated(space := BddSpace(everywhere, encoding=encoding))
                everywhere.engine = _UnexploredSemantics(space, share // 2)
                found = self._judged(everywhere, query)
                # An engine that has run out of room is dropped, and may have left the result half made.
                if everywhere.engine:
                    return found
        tick()
        return None

    def _on_runs(self, part: BddSpace, refutation: Question) -> Semantics[Bdd]:
        """A way to a bad state will do if every path goes on to a run. Otherwise the run must close."""
        program, bad = self._program, awaited(core(refutation.wanted))
        goes_on = refutation.any_path or not program.stops_at_dead_ends
        if bad and bad.is_propositional and goes_on and not program.fair:
            return Semantics(part)
        return Semantics(part.part(part.graph.forever(part.graph.nodes), is_open=False))
