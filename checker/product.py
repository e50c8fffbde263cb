"""A model times some testers."""

from __future__ import annotations

from collections import Counter
from typing import Generic

from ..logic.nodes import Formula
from .graph import CONNECTIVES, Graph, S


class Product(Generic[S]):
    """A graph, the formulas that its nodes settle, and what has been worked out on it."""

    def __init__(self, graph: Graph[S], parent: Product[S] | None = None) -> None:
        self.graph = graph
        self.settled: set[Formula] = set()
        self.foregone: dict[Formula, tuple[Product[S], S]] = {}
        """Testers' bits that were left out, as each node of some product allowed them only one value."""
        self.is_narrowed = False
        """It has only some of the runs, so what never happens in it may still happen under `E`."""
        self.is_loose = False
        """Some of its nodes may be on no fair run. It serves only to add more testers."""
        if parent:
            self.inherit(parent)
        self.values: dict[Formula, S] = {}
        self.visits: Counter[Formula] = Counter()
        self.possible: dict[Formula, S] = {}
        self.extensions: dict[Formula, Product[S]] = {}

    def inherit(self, parent: Product[S]) -> Product[S]:
        """The parent may have come to settle more since this was made."""
        self.settled |= parent.settled
        self.foregone |= parent.foregone
        self.is_narrowed |= parent.is_narrowed
        return self

    def settles(self, formula: Formula) -> bool:
        if formula.is_state_formula or formula in self.settled:
            return True
        if formula.op in CONNECTIVES and all([self.settles(arg) for arg in formula.args]):  # noqa: C419
            self.settled.add(formula)
        return formula in self.settled

    def adopt(self, other: Product[S], nodes: S) -> S:
        return nodes if other is self else self.graph.adopt(other.graph, nodes)
