"""Sets of a tableau's types, and the relations between them, as BDDs."""

from collections.abc import Iterable, Sequence

from ...logic.nodes import Formula, Op
from ..bdd import Bdd, Manager, and_exists
from ..budget import OutOfBudget
from .tableau import CONNECTIVES, Step, Tableau

_CLUSTER_NODES = 1000


class Types:
    """Variable 2i is the tableau's i-th at one type, and 2i + 1 the same at another."""

    def __init__(self, tableau: Tableau, max_nodes: int | None = None, max_images: int | None = None) -> None:
        self.tableau = tableau
        self.order = list(tableau.variables)
        count = len(self.order)
        cache_bits = min(20, 10 + count // 4, (max_nodes or 1 << 30).bit_length() - 2)
        self.manager = Manager(2 * count, cache_bits, max_nodes)
        self._images_left = max_images
        self._swap = self.manager.renaming((at, at ^ 1) for at in range(2 * count))
        self._known = {variable: self.manager.var(2 * at) for at, variable in enumerate(self.order)}
        self._hops: dict[tuple[str, tuple[Op, ...]], Relation] = {}
        self.step = Relation(self, tableau.steps)

    def where(self, formula: Formula) -> Bdd:
        found = self._known.get(formula)
        if found is None:
            found = self._known[formula] = self._translate(formula)
        return found

    def _translate(self, formula: Formula) -> Bdd:
        if formula.op not in CONNECTIVES and formula.op is not Op.ACROSS:
            return self.where(self.tableau.meanings[formula])
        args = [self.where(arg) for arg in formula.args]
        self.manager.tick()
        match formula.op:
            case Op.NOT:
                return ~args[0]
            case Op.AND | Op.TRUE:
                return self.manager.all_of(args)
            case Op.OR | Op.FALSE:
                return self.manager.any_of(args)
            case Op.IFF:
                return args[0].equiv(args[1])
        return self.swapped(args[0])

    def where_all(self, formulas: Iterable[Formula]) -> Bdd:
        return self.manager.all_of(map(self.where, formulas))

    def swapped(self, function: Bdd) -> Bdd:
        return function.substitute(self._swap)

    def hop(self, agent: str, attitudes: tuple[Op, ...]) -> "Relation":
        """From a type to those that all these attitudes of the agent may reach."""
        if (agent, attitudes) not in self._hops:
            steps = [step for attitude in attitudes for step in self.tableau.hops.get((agent, attitude), ())]
            self._hops[agent, attitudes] = Relation(self, steps)
        return self._hops[agent, attitudes]

    def with_the_past_of(self, types: Bdd) -> Bdd:
        """The types that differ from one of these only in how the run goes on."""
        unsettled = [2 * at for at, variable in enumerate(self.order) if not self.tableau.variables[variable]]
        return types.exists(self.manager.cube(unsettled))

    def spend(self) -> None:
        self.manager.tick()
        if self._images_left is not None:
            self._images_left -= 1
            if self._images_left < 0:
                raise OutOfBudget("the allowed effort ran out")


class Relation:
    """A conjunction that is kept in clusters."""

    def __init__(self, types: Types, steps: Sequence[Step]) -> None:
        self._types = types
        whole = types.manager.true
        for formula, at_source in reversed(steps):
            part = types.where(formula)
            whole &= part if at_source else types.swapped(part)
        self._whole = whole
        self._sources = types.manager.cube(range(0, 2 * len(types.order), 2))
        self._targets = types.manager.cube(range(1, 2 * len(types.order), 2))

    def before(self, targets: Bdd) -> Bdd:
        self._types.spend()
        return and_exists(self._whole, self._types.swapped(targets), self._targets)

    def after(self, sources: Bdd) -> Bdd:
        self._types.spend()
        return self._types.swapped(and_exists(self._whole, sources, self._sources))
