"""Where formulas are true in a model, for any engine.

Everything rests on `possible`: the nodes at which some run satisfies a formula. What has the shape of CTL
is answered by a fixpoint on the graph as it is; for the rest, testers are added until it has that shape.
"""

from __future__ import annotations

from collections import Counter
from enum import Enum, auto
from typing import Generic, NamedTuple

from ..logic.core import core, is_simple_path
from ..logic.nodes import (
    ATTITUDES,
    ENDLESS,
    PAST,
    TRUE,
    Formula,
    Op,
    conjunction,
    disjunction,
    negation,
    node,
)
from .attitudes import Attitudes
from .budget import tick
from .graph import CONNECTIVES, Graph, S, Space, combine, tester_inputs
from .testers import TESTED, delayed, tester_for

_MAX_VISITS = 4
"""A formula that is asked about this often is worth working out everywhere, once."""
_ABOUT_MINDS = ATTITUDES | {Op.DK, Op.CK}


class Kind(Enum):
    LOCAL = auto()
    """`local` is true now."""
    EITHER = auto()
    BOTH = auto()
    """`local` is true now, and so is the one part."""
    NEXT = auto()
    UNTIL = auto()
    """`local` until the one part, within `bound` steps if there is a bound."""
    FOREVER = auto()
    """`local` from now on, or for `bound` more steps."""
    EXTEND = auto()
    """The one part, which takes another shape once `local` has its testers."""


class Shape(NamedTuple):
    """The outermost demand of a formula. `local` is a formula whose value each node settles."""

    kind: Kind
    local: Formula = TRUE
    parts: tuple[Formula, ...] = ()
    bound: int | None = None


class Product(Generic[S]):
    """A graph, the formulas that its nodes settle, and what has been worked out on it."""

    def __init__(self, graph: Graph[S], settled: set[Formula]) -> None:
        self.graph = graph
        self.settled = settled
        self.values: dict[Formula, S] = {}
        self.visits: Counter[Formula] = Counter()
        self.possible: dict[Formula, S] = {}
        self.extensions: dict[Formula, Product[S]] = {}

    def settles(self, formula: Formula) -> bool:
        if formula.is_state_formula or formula in self.settled:
            return True
        if formula.op in CONNECTIVES and all([self.settles(arg) for arg in formula.args]):  # noqa: C419
            self.settled.add(formula)
        return formula in self.settled

    def adopt(self, other: Product[S], nodes: S) -> S:
        return nodes if other is self else self.graph.adopt(other.graph, nodes)


class Semantics(Generic[S]):
    """All formulas here are core formulas."""

    def __init__(self, space: Space[S], fair: bool = True) -> None:
        self.space = space
        self._never: set[Formula] = set()
        self.base = Product(self._fair_graph() if fair else space.graph, set())
        self.may_stop = space.model.stops_at_dead_ends and not self.base.graph.is_empty(
            space.dead_ends & self.base.graph.nodes
        )
        """Some paths end, as only those of an ISPL model without fairness can."""
        self.attitudes = Attitudes(self)

    def _fair_graph(self) -> Graph[S]:
        """The model's graph, with its fairness, less the states that are on no run."""
        reachable = self.space.graph
        graph = reachable.restricted(reachable.nodes)
        for condition in self.space.model.fair:
            formula = core(condition.formula)
            if formula.op is Op.DID:
                graph.fair_events += (formula.data,)
            elif formula.is_propositional:
                graph.fair += (self.space.condition(formula),)
            else:
                unfair = Semantics(self.space, fair=False)
                graph.fair += (unfair.value(unfair.base, formula),)
        return graph.restricted(graph.forever(graph.nodes)) if self.space.model.fair else graph

    def value(self, product: Product[S], formula: Formula) -> S:
        """Where a formula that the product settles is true. Outside the graph's nodes it means nothing."""
        return combine(
            formula, lambda leaf: self._leaf(product, leaf), product.graph.everything, product.values
        )

    def _leaf(self, product: Product[S], formula: Formula) -> S:
        op = formula.op
        if op in (Op.BIT, Op.DID):
            return product.graph.bit(formula)
        if formula in self._never:
            return ~product.graph.everything
        if op in TESTED:
            return self.value(product, tester_for(formula).value)
        if op is Op.SOME_RUN:
            # The product's own guesses about the future must not narrow the runs that E ranges over.
            history = self.with_past(self.base, formula.args[0], follows_any_path(formula))
            return product.adopt(history, self.possible(history, formula.args[0]))
        if product is not self.base:
            return product.adopt(self.base, self.value(self.base, formula))
        if op is Op.CAN:
            from .games import winning_states

            return winning_states(self, formula)
        return self.space.condition(formula) if formula.is_propositional else self.attitudes.where(formula)

    def among(self, product: Product[S], formula: Formula, care: S) -> S:
        """Those of the nodes at which a formula that the product settles is true.

        An attitude is costly to work out everywhere, and `p & Know(a, q)` needs it only where p is true.
        """
        op, graph = formula.op, product.graph
        if formula in product.values or formula.is_propositional or graph.is_empty(care):
            return care if graph.is_empty(care) else care & self.value(product, formula)
        product.visits[formula] += 1
        if product.visits[formula] > _MAX_VISITS or not formula.is_state_formula:
            return care & self.value(product, formula)
        if op is Op.NOT:
            return care & ~self.among(product, formula.args[0], care)
        if op in (Op.AND, Op.OR):
            open_ = care
            for part in sorted(formula.args, key=lambda part: not part.is_propositional):
                open_ = self.among(product, part if op is Op.AND else negation(part), open_)
            return open_ if op is Op.AND else care & ~open_
        if op in _ABOUT_MINDS and product is self.base and care is not graph.nodes:
            return care & self.attitudes.where(formula, care)
        return care & self.value(product, formula)

    def somehow(self, product: Product[S], formula: Formula, care: S | None = None) -> S:
        """The nodes at which some point satisfies the formula. With `care`, only those among it."""
        if care is not None:
            care = care & product.graph.nodes
            local = formula.is_state_formula
            return self.among(product, formula, care) if local else care & self.somehow(product, formula)
        history = self.with_past(product, formula)
        return product.adopt(history, self.possible(history, formula))

    def with_past(self, product: Product[S], formula: Formula, any_path: bool = False) -> Product[S]:
        """Add the testers of all that looks back. Paths that stop are left out, unless any path will do."""
        if self.may_stop and not any_path and not formula.is_state_formula:
            if TRUE not in product.extensions:
                graph = product.graph
                product.extensions[TRUE] = Product(
                    graph.restricted(graph.forever(graph.nodes)), {*product.settled}
                )
            product = product.extensions[TRUE]
        return self._prepared(product, formula, False, set())

    def with_testers(self, product: Product[S], formula: Formula) -> Product[S]:
        """Add testers until the formula is settled."""
        return self._prepared(product, formula, True, set())

    def _prepared(
        self, product: Product[S], formula: Formula, future: bool, seen: set[Formula]
    ) -> Product[S]:
        if product.settles(formula) or (not future and (formula in seen or not formula.looks_back)):
            return product
        seen.add(formula)
        op = formula.op
        tested = op in PAST or (future and op in TESTED)
        operands = (
            tester_inputs(tester_for(formula)) if op in TESTED and (tested or op is Op.HAPPENS) else None
        )
        for operand in formula.args if operands is None else operands:
            product = self._prepared(product, operand, (future or tested) and op is not Op.SOME_RUN, seen)
        if op is Op.SOME_RUN or (tested and op is not Op.DID and not tester_for(formula).bits):
            product.settled.add(formula)
        elif tested and op in (Op.NEXT, Op.PREVIOUSLY) and self._is_empty(product, formula.args[0]):
            # A long choice of actions may hold few that can happen; the others need no bits.
            self._never.add(formula)
            product.settled.add(formula)
        elif tested:
            if formula not in product.extensions:
                product.extensions[formula] = self._extended(product, formula)
            # The product may have come to settle more since the extension was made.
            product.extensions[formula].settled |= product.settled
            return product.extensions[formula]
        return product

    def _is_empty(self, product: Product[S], formula: Formula) -> bool:
        return product.graph.is_empty(self.value(product, formula) & product.graph.nodes)

    def _extended(self, product: Product[S], formula: Formula) -> Product[S]:
        settled = product.settled | {formula}
        if formula.op is Op.DID:
            graph = product.graph.tracking(formula)
            graph.starts = graph.starts & ~graph.bit(formula)
            return Product(graph.restricted(graph.reach(graph.starts)), settled)
        tester = tester_for(formula)
        graph = product.graph.times(
            tester, {part: self.value(product, part) for part in tester_inputs(tester)}
        )
        wide = Product(graph, settled)
        graph.starts = graph.starts & self.value(wide, tester.start)
        graph.fair += tuple([self.value(wide, condition) for condition in tester.fair])
        if tester.looks_back:
            live = graph.reach(graph.starts)
        elif tester.predicts is None:
            live = graph.forever(graph.nodes)
        else:
            # A guess is live if some run bears it out, which the smaller graph can tell.
            guess = graph.bit(tester.bits[0])
            comes, fails = [
                wide.adopt(product, self.possible(product, node(Op.NEXT, outcome)))
                for outcome in (tester.predicts, negation(tester.predicts))
            ]
            live = (guess & comes) | (~guess & fails)
        return Product(graph.restricted(live), settled)

    def possible(self, product: Product[S], formula: Formula) -> S:
        """The nodes at which some run satisfies the formula. The product must have its past testers."""
        if formula not in product.possible:
            tick()
            product.possible[formula] = self._possible(product, formula)
        return product.possible[formula]

    def _possible(self, product: Product[S], formula: Formula) -> S:
        graph = product.graph
        kind, condition, parts, bound = shape_of(product, formula)
        if kind is Kind.EXTEND:
            extended = self.with_testers(product, condition)
            return product.adopt(extended, self.possible(extended, parts[0]))
        if kind is Kind.LOCAL:
            return self.among(product, condition, graph.nodes)
        local = self.possible(product, condition)
        match kind:
            case Kind.EITHER:
                found = ~graph.everything
                for part in parts:
                    found = found | self.possible(product, part)
                return found
            case Kind.BOTH if not graph.is_empty(local):
                return local & self.possible(product, parts[0])
            case Kind.NEXT:
                return graph.pre(self.possible(product, parts[0]))
            case Kind.UNTIL:
                return graph.until(local, self.possible(product, parts[0]), bound)
            case Kind.FOREVER:
                return graph.forever(local) if bound is None else self.lasting(graph, local, bound)[-1]
        return local

    @staticmethod
    def lasting(graph: Graph[S], hold: S, steps: int) -> list[S]:
        """From where a path stays in `hold` for 0, 1, … more steps, until that stops changing."""
        rings = [hold]
        while len(rings) <= steps:
            tick()
            ring = hold & graph.pre(rings[-1])
            if graph.is_empty(ring ^ rings[-1]):
                break
            rings.append(ring)
        return rings

    def is_possible(self, product: Product[S], formula: Formula, sources: S) -> bool:
        """Whether `possible` meets the sources, skipping fixpoints that cannot change the answer."""
        graph = product.graph
        kind, condition, parts, bound = shape_of(product, formula)
        if kind is Kind.EITHER:
            return any(self.is_possible(product, part, sources) for part in parts)
        if kind is Kind.LOCAL and formula not in product.possible:
            return not graph.is_empty(self.among(product, formula, sources & graph.nodes))
        if kind is Kind.UNTIL and condition is TRUE and bound is None:
            reaches_everything = graph.is_empty(graph.starts & graph.nodes & ~sources)
            if reaches_everything:
                return not graph.is_empty(self.possible(product, parts[0]))
        return not graph.is_empty(sources & self.possible(product, formula))

    def initial(self, product: Product[S]) -> S:
        """The first points of the runs that start in an initial state."""
        return product.adopt(self.base, self.space.initial) & product.graph.starts & product.graph.nodes

    def has_run(self, formula: Formula, any_path: bool = False) -> bool:
        """Some run from an initial state satisfies the formula."""
        product = self.with_past(self.base, formula, any_path)
        return self.is_possible(product, formula, self.initial(product))


def follows_any_path(quantified: Formula) -> bool:
    """MCMAS reads `A` or `E` on one temporal operator as CTL does, where a path may end in a deadlock."""
    return quantified.data != ENDLESS and is_simple_path(quantified.args[0])


def shape_of(product: Product[S], formula: Formula) -> Shape:
    if product.settles(formula):
        return Shape(Kind.LOCAL, formula)
    positive = formula.op is not Op.NOT
    inner = formula if positive else formula.args[0]
    op, args = inner.op, inner.args

    def signed(part: Formula) -> Formula:
        return part if positive else negation(part)

    if op is Op.IFF:
        left, right = args[0], signed(args[1])
        cases = conjunction([left, right]), conjunction([negation(left), negation(right)])
        return Shape(Kind.EITHER, parts=cases)
    if op is (Op.OR if positive else Op.AND):
        return Shape(Kind.EITHER, parts=tuple(sorted(map(signed, args), key=lambda part: part.depth)))
    if op in (Op.AND, Op.OR):
        return _conjunction_shape(product, formula)
    if op is Op.NEXT:
        return Shape(Kind.NEXT, parts=(signed(args[0]),))
    if op is Op.EVENTUALLY and inner.data.low:
        return Shape(Kind.NEXT, parts=(signed(delayed(inner).args[0]),))
    if op is Op.HAPPENS:
        return Shape(Kind.EXTEND, inner, (formula,))
    hold, target = args if op is Op.UNTIL else (TRUE, args[0])
    bound = None if op is Op.UNTIL else int(inner.data.high)
    steady = hold if positive else negation(target)
    if not product.settles(steady):
        return Shape(Kind.EXTEND, steady, (formula,))
    if positive:
        return Shape(Kind.UNTIL, hold, (target,), bound)
    if hold is TRUE:
        return Shape(Kind.FOREVER, steady, bound=bound)
    breaks = node(Op.UNTIL, steady, conjunction([negation(hold), steady]))
    return Shape(Kind.EITHER, parts=(breaks, negation(node(Op.UNTIL, TRUE, target))))


def _conjunction_shape(product: Product[S], formula: Formula) -> Shape:
    local, following, never, others = [], [], [], []
    stack, seen = [formula], set()
    while stack:
        part = stack.pop()
        inner = part.args[0] if part.op is Op.NOT else None
        if part in seen:
            continue
        seen.add(part)
        if product.settles(part):
            local.append(part)
        elif part.op is Op.AND:
            stack += reversed(part.args)
        elif part.op is Op.NEXT:
            following.append(part.args[0])
        elif inner is not None and inner.op is Op.OR:
            stack += map(negation, reversed(inner.args))
        elif inner is not None and inner.op is Op.NEXT:
            following.append(negation(inner.args[0]))
        elif inner is not None and inner.op is Op.UNTIL and inner.args[0] is TRUE:
            never.append(inner.args[1])
        else:
            others.append(part)
    if never:
        others.append(negation(node(Op.UNTIL, TRUE, disjunction(never))))
    if following:
        others.append(node(Op.NEXT, conjunction(following)))
    if len(others) > 1:
        # An eventuality is best left without a tester: its witness is then a shortest path.
        kept = max(others, key=lambda part: (part.op is Op.UNTIL, part.depth))
        tested = conjunction([part for part in others if part is not kept])
        return Shape(Kind.EXTEND, tested, (conjunction([*local, tested, kept]),))
    return Shape(Kind.BOTH, conjunction(local), (others[0],))
