"""Where formulas are true in a model, for any engine.

Everything rests on `possible`: the nodes at which some run satisfies a formula. What has the shape of CTL
is answered by a fixpoint on the graph as it is; for the rest, testers are added until it has that shape.
"""

from __future__ import annotations

import functools
from collections import ChainMap
from collections.abc import Callable
from typing import TYPE_CHECKING, Generic

from ...logic.formulas.core import core, is_simple_path
from ...logic.formulas.knowing_which import with_fewer_attitudes
from ...logic.formulas.nodes import ENDLESS, TRUE, Formula, Op, negation, node, walk
from ...logic.formulas.operators import ATTITUDES, PAST
from ..budget import tick
from .attitudes import Attitudes
from .fairness import ways_to_meet
from .graph import Graph, S, Space, combine, tester_inputs
from .product import Product
from .shapes import CtlShape, ShapeKind, alternatives, as_fairness, shape_of
from .testers import TESTED, tester_for

if TYPE_CHECKING:
    from .games.fixpoints import Game
    from .updates import Update

_MAX_VISITS = 4
"""A formula that is asked about this often is worth working out everywhere, once."""
_FEW_EVENTUALITIES = 2
_ABOUT_MINDS = ATTITUDES | {Op.DK, Op.CK}


class Semantics(Generic[S]):
    """Computes where core formulas are true in a model, on any engine."""

    def __init__(self, space: Space[S], fair: bool = True) -> None:
        self.space = space
        self.base = Product(self._fair_graph() if fair else space.graph)
        self.may_stop = space.model.stops_at_dead_ends and not self.base.graph.is_empty(
            space.dead_ends & self.base.graph.nodes
        )
        """Some paths end, as only those of an ISPL model without fairness can."""
        self.attitudes = Attitudes(self)
        self.announced: ChainMap[Formula, S] = ChainMap()
        """Where announcements to agents with recall hold, which takes more than this model to work out."""
        self._updates: dict[tuple[Formula, tuple[str, ...]], tuple[Update[S], Semantics[S]]] = {}
        self._abilities: dict[Formula, Callable[[S], S]] = {}
        self._games: dict[tuple[str, ...], Game] = {}

    def _fair_graph(self) -> Graph[S]:
        """The model's graph, with its fairness, less the states that are on no run."""
        reachable = self.space.graph
        graph = reachable.restricted(reachable.nodes)
        for condition in self.space.model.fair:
            formula = core(condition.formula)
            spares = self.space.model.spares_traps
            if formula.looks_back or condition.request is not TRUE:
                ways = [(events, self.space.condition(state)) for events, state in ways_to_meet(formula)]
                if spares:
                    ways.append((TRUE, self._trap(reachable.pre_fairly(reachable.nodes, tuple(ways)))))
                if condition.request is TRUE:
                    graph.fair_steps += (tuple(ways),)
                else:
                    graph.fair_pairs += ((self.space.condition(condition.request), tuple(ways)),)
                continue
            if formula.is_propositional:
                met = self.space.condition(formula)
            else:
                unfair = Semantics(self.space, fair=False)
                met = unfair.value(unfair.base, formula)
            graph.fair += (met | self._trap(met) if spares else met,)
        return graph.restricted(graph.forever(graph.nodes)) if self.space.model.fair else graph

    def _trap(self, targets: S) -> S:
        """The states from which none of these can be reached."""
        graph = self.space.graph
        return graph.nodes & ~graph.until(graph.nodes, targets & graph.nodes)

    def reading(self, formula: Formula) -> Semantics[S]:
        """The semantics in which a core formula can be worked out. With recall, its states hold more."""
        return self

    def implying(self, formula: Formula) -> tuple[Semantics[S], Formula]:
        """As `reading`, with the formula, or if that cannot be decided, with one that implies it."""
        return self, formula

    def value(self, product: Product[S], formula: Formula) -> S:
        """Where a formula that the product settles is true. Outside the graph's nodes it means nothing."""
        return combine(
            formula, lambda leaf: self._leaf(product, leaf), product.graph.everything, product.values
        )

    def _leaf(self, product: Product[S], formula: Formula) -> S:
        op = formula.op
        if formula in product.foregone:
            return product.adopt(*product.foregone[formula])
        if op in (Op.BIT, Op.DID):
            return product.graph.bit(formula)
        if op in TESTED:
            return self.value(product, tester_for(formula).value)
        if op is Op.SOME_RUN:
            # The product's own guesses about the future must not narrow the runs that E ranges over.
            history = self.with_past(self.base, formula.args[0], follows_any_path(formula))
            return product.adopt(history, self.possible(history, formula.args[0]))
        if product is not self.base:
            return product.adopt(self.base, self.value(self.base, formula))
        if op is Op.CAN:
            return self._able(formula, self.base.graph.nodes)
        if op is Op.ANNOUNCE:
            return self._announced(with_fewer_attitudes(formula))
        if formula.is_propositional:
            return self.space.trimmed(self.space.condition(formula))
        return self.attitudes.where(formula)

    def _announced(self, formula: Formula) -> S:
        """Where the fact is false, or no run that starts with its announcement refutes the claim."""
        if (known := self.announced.get(formula)) is not None:
            return known
        fact = self.value(self.base, formula.args[1]) & self.base.graph.nodes
        if self.base.graph.is_empty(fact):
            return self.base.graph.everything
        update, after = self.after(formula)
        denial = negation(formula.args[0])
        return ~update.back(after.starting(denial, update.forth(fact)))

    def after(self, announcement: Formula) -> tuple[Update[S], Semantics[S]]:
        """The model that a core `Announce` leads to. Its fact must be true somewhere."""
        from .updates import update_of

        if (key := (with_fewer_attitudes(announcement.args[1]), announcement.agents)) not in self._updates:
            update = update_of(self.space, self.base.graph, self.value(self.base, key[0]), key[1])
            self._updates[key] = update, Semantics(update.space)
            self._updates[key][1].attitudes.forgotten = self.attitudes.forgotten
        return self._updates[key]

    def starting(self, formula: Formula, origins: S) -> S:
        """Those from which some run satisfies the formula at its first point."""
        if formula.is_state_formula:
            return origins & self.base.graph.nodes & self.value(self.base, formula)
        product = self.with_past(self.base, formula)
        first = self.possible(product, formula) & product.graph.starts & product.graph.nodes
        return origins & self.base.adopt(product, first)

    def _able(self, formula: Formula, care: S) -> S:
        from .games.coalitions import ability, game_of

        if formula not in self._abilities:
            if formula.agents not in self._games:
                self._games[formula.agents] = game_of(self.base.graph, formula.agents)
            value = functools.partial(self.value, self.base)
            self._abilities[formula] = ability(self.space, self._games[formula.agents], formula, value)
        return self._abilities[formula](care)

    def _takes_searches(self, formula: Formula) -> bool:
        """Each state may need a search for a strategy, so it is never worth working out everywhere."""
        return self.space.model.has_uniform_strategies and any(part.op is Op.CAN for part in walk(formula))

    def among(self, product: Product[S], formula: Formula, care: S) -> S:
        """Those of the nodes at which a formula that the product settles is true.

        An attitude is costly to work out everywhere, and `p & Know(a, q)` needs it only where p is true.
        """
        op, graph = formula.op, product.graph
        if formula in product.values or formula.is_propositional or graph.is_empty(care):
            return care if graph.is_empty(care) else care & self.value(product, formula)
        product.visits[formula] += 1
        is_common = product.visits[formula] > _MAX_VISITS and not self._takes_searches(formula)
        if is_common or not formula.is_state_formula:
            return care & self.value(product, formula)
        if op is Op.NOT:
            return care & ~self.among(product, formula.args[0], care)
        if op in (Op.AND, Op.OR):
            open_ = care
            for part in sorted(formula.args, key=lambda part: not part.is_propositional):
                open_ = self.among(product, part if op is Op.AND else negation(part), open_)
            return open_ if op is Op.AND else care & ~open_
        if (
            op is Op.SOME_RUN
            and product is self.base
            and graph.is_empty(care ^ graph.only([graph.pick(care)]))
        ):
            history = self.with_past(product, formula.args[0], follows_any_path(formula))
            sources = history.adopt(product, care) & history.graph.nodes
            return care if self.is_possible(history, formula.args[0], sources) else ~graph.everything
        if op is Op.CAN and product is self.base:
            return self._able(formula, care)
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
            product = self._endless(product)
        return self._tight(self._prepared(product, formula, False, set()))

    def with_testers(self, product: Product[S], formula: Formula) -> Product[S]:
        """Add testers until the formula is settled."""
        return self._tight(self._prepared(product, formula, True, set()))

    def _tight(self, product: Product[S]) -> Product[S]:
        return self._endless(product) if product.is_loose else product

    def _endless(self, product: Product[S]) -> Product[S]:
        """Only the nodes that are on a run."""
        if TRUE not in product.restrictions:
            graph = product.graph
            product.restrictions[TRUE] = Product(graph.restricted(graph.forever(graph.nodes)))
        return product.restrictions[TRUE].inherit(product)

    def prepared_for(self, product: Product[S], shape: CtlShape) -> Product[S]:
        """The product in which to go on with the first part of an EXTEND or an ASSUME."""
        if shape.kind is ShapeKind.EXTEND:
            return self.with_testers(product, shape.local)
        if shape.local not in product.restrictions:
            graph = product.graph.restricted(product.graph.nodes)
            narrowed = Product(graph, product)
            for request, answer in filter(None, map(as_fairness, shape.parts[1:])):
                met = self.value(narrowed, answer)
                if request is TRUE:
                    graph.fair += (met,)
                else:
                    graph.fair_pairs += ((self.value(narrowed, request), ((TRUE, met),)),)
            product.restrictions[shape.local] = self._endless(narrowed)
        return product.restrictions[shape.local].inherit(product)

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
        elif tested and formula not in product.settled:
            if formula not in product.extensions and (extended := self._extended(product, formula)):
                extended.settled.add(formula)
                extended.is_loose |= product.is_loose
                product.extensions[formula] = extended
            if formula in product.extensions:
                return product.extensions[formula].inherit(product)
            product.settled.add(formula)
        return product

    def _extended(self, product: Product[S], formula: Formula) -> Product[S] | None:
        """The product with the formula's tester, or None if its value has turned out to be foregone."""
        if formula.op is Op.DID:
            graph = product.graph.tracking(formula)
            graph.starts = graph.starts & ~graph.bit(formula)
            return Product(graph.restricted(_after_a_step(graph)))
        tester, is_empty = tester_for(formula), product.graph.is_empty
        inputs = {part: self.value(product, part) for part in tester_inputs(tester)}
        judge = product
        if tester.predicts is not None:
            if len(product.graph.fair) > len(self.base.graph.fair) + _FEW_EVENTUALITIES:
                # Each eventuality makes the next dearer to judge beside it, so later ones are judged alone.
                runs = self._endless(self.base) if self.may_stop else self.base
                judge = functools.reduce(self.with_testers, inputs, runs)
            # A guess is live if some run bears it out, which the smaller graph can tell.
            comes, fails = [
                product.adopt(judge, self.possible(judge, node(Op.NEXT, outcome))) & product.graph.nodes
                for outcome in (tester.predicts, negation(tester.predicts))
            ]
            if is_empty(comes & fails):
                product.foregone[tester.bits[0]] = product, comes
                return None
        elif formula.op is Op.PREVIOUSLY and is_empty(self.possible(product, formula.args[0])):
            # A long choice of actions may hold few that can happen.
            product.foregone[tester.bits[0]] = product, ~product.graph.everything
            return None
        graph = product.graph.times(tester, inputs)
        wide = Product(graph, product)
        graph.starts = graph.starts & self.value(wide, tester.start)
        graph.fair += tuple([self.value(wide, condition) for condition in tester.fair])
        if formula.op is Op.PREVIOUSLY:
            live = _after_a_step(graph)
        elif tester.looks_back:
            live = graph.reach(graph.starts)
        elif tester.predicts is None:
            live = graph.forever(graph.nodes)
        else:
            guess = graph.bit(tester.bits[0])
            live = (guess & wide.adopt(product, comes)) | (~guess & wide.adopt(product, fails))
        extended = Product(graph.restricted(live))
        extended.is_loose = judge is not product
        return extended

    def possible(self, product: Product[S], formula: Formula) -> S:
        """The nodes at which some run satisfies the formula. The product must have its past testers."""
        if formula not in product.possible:
            tick()
            product.possible[formula] = self._possible(product, formula)
        return product.possible[formula]

    def _possible(self, product: Product[S], formula: Formula) -> S:
        graph = product.graph
        kind, condition, parts, bound = shape = shape_of(product, formula)
        if kind in (ShapeKind.EXTEND, ShapeKind.ASSUME):
            extended = self.prepared_for(product, shape)
            return product.adopt(extended, self.possible(extended, parts[0]))
        if kind is ShapeKind.LOCAL:
            return self.among(product, condition, graph.nodes)
        local = self.possible(product, condition)
        match kind:
            case ShapeKind.EITHER:
                found = ~graph.everything
                for part in parts:
                    found = found | self.possible(product, part)
                return found
            case ShapeKind.BOTH if not graph.is_empty(local):
                return local & self.possible(product, parts[0])
            case ShapeKind.NEXT:
                return graph.before(local, self.possible(product, parts[0]), bound or 1)
            case ShapeKind.UNTIL:
                return graph.until(local, self.possible(product, parts[0]), bound)
            case ShapeKind.FOREVER:
                return graph.forever(local) if bound is None else graph.before(local, local, bound)
        return local

    def is_possible(self, product: Product[S], formula: Formula, sources: S) -> bool:
        """Whether `possible` meets the sources, skipping fixpoints that cannot change the answer."""
        graph = product.graph
        kind, condition, parts, bound = shape_of(product, formula)
        if kind is ShapeKind.EITHER:
            return any(self.is_possible(product, part, sources) for part in parts)
        if kind is ShapeKind.LOCAL and formula not in product.possible:
            return not graph.is_empty(self.among(product, formula, sources & graph.nodes))
        if kind is ShapeKind.UNTIL and condition is TRUE and bound is None:
            reaches_everything = graph.is_empty(graph.starts & graph.nodes & ~sources)
            if reaches_everything:
                return not graph.is_empty(self.possible(product, parts[0]))
        return not graph.is_empty(sources & self.possible(product, formula))

    def initial(self, product: Product[S]) -> S:
        """The first points of the runs that start in an initial state."""
        return product.adopt(self.base, self.space.initial) & product.graph.starts & product.graph.nodes

    def has_run(self, formula: Formula, any_path: bool = False) -> bool:
        """Some run from an initial state satisfies the formula."""
        return self.with_run(formula, any_path) is not None

    def with_run(self, formula: Formula, any_path: bool = False) -> tuple[Product[S], Formula] | None:
        """A case of the formula that such a run satisfies, and the product in which to find the run."""
        # Whether a path may stop is a matter of the whole formula.
        for case in [formula] if self.may_stop else alternatives(formula):
            product = self.with_past(self.base, case, any_path)
            if self.is_possible(product, case, self.initial(product)):
                return product, case
        return None


def _after_a_step(graph: Graph[S]) -> S:
    """What is reachable, if the newest bit does not depend on what it was before."""
    return graph.starts & graph.nodes | graph.post(graph.nodes)


def follows_any_path(quantified: Formula) -> bool:
    """MCMAS reads `A` or `E` on one temporal operator as CTL does, where a path may end in a deadlock."""
    return quantified.data != ENDLESS and is_simple_path(quantified.args[0])
