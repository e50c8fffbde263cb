"""A spec's checks, read for traces. One reading serves any number of them."""

from __future__ import annotations

import functools
from collections.abc import Callable
from typing import NamedTuple, TypeVar

from ...logic.errors import Span, UnsupportedError
from ...logic.formulas.nodes import TRUE, Formula, Op, conjunction, negation, node, walk
from ...logic.formulas.normal_form import NormalForm, is_bare, observations
from ...logic.formulas.operators import ATTITUDES, BINDERS
from ...logic.resolve.vocabulary import Bound, NeedsDomain, Vocabulary
from ...logic.syntax.tree import Syntax
from ...models.spec import BoundSpec, Spec
from ...models.traces.clock import Clock
from ..bases.claims import OF_OTHER_RUNS
from ..driver import Query, uses_in
from ..names import aims_in, believed_atoms, uses_of
from ..vacuity import premises
from .demands import Branch, Demands, Tree, demands_in, tree_of

T = TypeVar("T")

DOMAINS = frozenset({"agents", "goals"})


class Listing(NamedTuple):
    """A trace's agents, the actions of each, and its goals, for a spec that needs them as constants."""

    agents: tuple[str, ...]
    events: tuple[tuple[str, ...], ...]
    goals: tuple[Formula, ...]

    def size(self, domain: str) -> int:
        return len(self.goals) if domain == "goals" else len(self.agents) + sum(map(len, self.events))


class CompiledSpec:
    """The checks as trees of demands, with those that tell whether their premises occur."""

    def __init__(self, spec: Spec, listing: Listing | None) -> None:
        """It raises `NeedsDomain` if it cannot do without a listing."""
        self._spec, self._listing = spec, listing
        self._bound: dict[frozenset[str], BoundSpec] = {}
        self._normal: dict[int, NormalForm] = {}
        self.listed: set[str] = set()
        """The domains that were gone through while formulas were read."""
        self.asks_unlisted_goals = False
        """A variable for a goal stands as a formula. Unlisted, it can only ask about the present facts."""
        self.in_seconds: Syntax | None = None
        """A formula with a unit of time."""
        self._unlisted = DOMAINS
        self._unlisted, bound = self._attempt(lambda bound: bound)
        self.givens: dict[Formula, Span] = {self._read(*given): given[0].span for given in bound.givens}
        formulas = [self._read(check.syntax, check.bound) for check in bound.checks]
        self.queries = [
            Query(check, formula, uses_in(bound, *self.givens, formula))
            for check, formula in zip(bound.checks, formulas, strict=True)
        ]
        self.compared_names = {
            name: test
            for each in self._bound.values()
            for name, test in each.resolver.sorts.compared_names.items()
        }
        given = conjunction(self.givens)
        self.given = tree_of(given)
        self.trees = [self._under(given, query.formula) for query in self.queries]
        occurring = {premise.occurs: None for query in self.queries for premise in premises(query.formula)}
        self.premises = {formula: tree_of(negation(formula)) for formula in occurring}
        """Each holds if its premise never occurs."""
        self.tree_by_query = {id(query): tree for query, tree in zip(self.queries, self.trees, strict=True)}
        self.aims = aims_in([given, *formulas])
        self.demands = Demands(self.trees, self.premises.values())
        self.uses = uses_of(*formulas, *self.givens)
        """Also the names that the spec vouches for."""
        self.bodies = [demand.body for tree in (*self.trees, self.given) for demand in demands_in(tree)]
        self.believed_atoms = [*believed_atoms(self.bodies)]

    def _under(self, given: Formula, demanded: Formula) -> Tree:
        if given is TRUE:
            return tree_of(demanded)
        excused = Branch(Op.NOT, (self.given,), negation(given))
        return Branch(Op.OR, (excused, tree_of(demanded)), node(Op.IMPLIES, given, demanded))

    def _attempt(self, work: Callable[[BoundSpec], T]) -> tuple[frozenset[str], T]:
        """It lists as few domains as it can, for what is listed is monitored once for each member."""
        unlisted = self._unlisted
        while True:
            try:
                if unlisted not in self._bound:
                    self._bound[unlisted] = self._spec.bind(self._vocabulary(unlisted))
                return unlisted, work(self._bound[unlisted])
            except NeedsDomain as need:
                if self._listing is None:
                    raise
                self.listed.add(need.domain)
                unlisted -= {need.domain}

    def _vocabulary(self, unlisted: frozenset[str]) -> Vocabulary:
        names, listing = Vocabulary(has_data=True, unlisted=unlisted, allows_predicates=True), self._listing
        if listing and "agents" not in unlisted:
            names = names._replace(
                agents=listing.agents, events=dict(zip(listing.agents, listing.events, strict=True))
            )
        return names._replace(goals=listing.goals) if listing and "goals" not in unlisted else names

    def _read(self, syntax: Syntax, values: Bound) -> Formula:
        def resolved(bound: BoundSpec) -> Formula:
            formula = bound.resolver.formula(syntax, values)
            if _has_bare_goal(formula):
                if self._listing and not all(goal.is_propositional for goal in self._listing.goals):
                    raise NeedsDomain("goals")
                self.asks_unlisted_goals = True
            return formula

        formula = self._attempt(resolved)[1]
        for part in walk(formula):
            if part.op in OF_OTHER_RUNS:
                advice = "use Bel" if part.op is Op.KNOW else "leave it out, or check a model"
                message = (
                    f"{part.op} speaks of other runs than this one, so it has no meaning on a trace; {advice}"
                )
                raise UnsupportedError(message, syntax.span)
            if part.window and part.window.in_seconds:
                self.in_seconds = syntax
        for inner in walk(*[part for part in observations(formula) if part.op in ATTITUDES]):
            if (window := inner.window) and (window.in_seconds or window.low % 1 or window.high % 1):
                raise syntax.error(
                    "bounds inside an attitude count steps, so they are whole and have no unit"
                )
        return formula

    def normal_form(self, clock: Clock) -> NormalForm:
        if self.in_seconds and not clock.timestamps:
            message = (
                "this trace's t is a plain number, whose unit is not known; write the bounds without a unit"
            )
            raise UnsupportedError(message, self.in_seconds.span)
        if clock.per_unit not in self._normal:
            self._normal[clock.per_unit] = NormalForm(clock.ticks_in)
        return self._normal[clock.per_unit]


def _has_bare_goal(formula: Formula) -> bool:
    return any(
        domain.op is Op.DOMAIN and domain.name == "goals" and is_bare(binder.variables[0], binder.args[0])
        for binder in walk(formula)
        if binder.op in BINDERS
        for domain in binder.args[1:]
    )


class _Same:
    """A spec as a key. Its statements are told apart by identity."""

    def __init__(self, spec: Spec) -> None:
        self.spec = spec
        self._key = (
            spec.statements,
            tuple(spec.overrides.items()),
            tuple(spec.predicates.values()),
            tuple([(c.name, c.syntax) for c in spec.checks]),
        )

    def __hash__(self) -> int:
        return hash(self._key)

    def __eq__(self, other: object) -> bool:
        return isinstance(other, _Same) and self._key == other._key


def compiled(spec: Spec, listing: Listing | None = None) -> CompiledSpec | None:
    """None if it has to wait for a listing."""
    return _compiled(_Same(spec), listing)


@functools.lru_cache(maxsize=8)
def _compiled(same: _Same, listing: Listing | None) -> CompiledSpec | None:
    try:
        return CompiledSpec(same.spec, listing)
    except NeedsDomain:
        return None


def has_checks(spec: Spec) -> bool:
    return spec.has_checks


def wants_audit(spec: Spec) -> bool:
    """`goal` statements ask for it too, unless the question is a formula given apart from the spec."""
    return not has_checks(spec) or (
        spec.first("goal") is not None and (not spec.checks or spec.first("check") is not None)
    )
