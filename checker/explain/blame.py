"""Why a formula has its value on a run: the few facts that settle it, found from its structure."""

from collections.abc import Iterator
from typing import NamedTuple, Protocol

from ...logic.formulas.core import core
from ...logic.formulas.nodes import FALSE, TRUE, Binding, Formula, Op, Window, as_written, constant
from ...logic.formulas.operators import ATTITUDES
from .promises import PARTS, promise_in_words

MAX_FACTS = 12

_TRANSPARENT = ("later", "before", *PARTS)


class EvaluatedRun(Protocol):
    """A run of a model, or a trace. Positions count from 0."""

    def value(self, formula: Formula, position: int) -> bool | None:
        """None if the run does not settle it."""

    def ahead(self, position: int, window: Window | None) -> range:
        """The positions that `F` or `F[a,b]` looks at. On a lasso, enough of them to see them all."""

    def behind(self, position: int, window: Window | None) -> range:
        """The positions that `O` or `O[a,b]` looks at, in time order."""

    def label(self, position: int) -> str: ...


class Use(NamedTuple):
    """A use of a definition, and its value."""

    definition: Formula
    value: bool


class Fact(NamedTuple):
    """A formula has a value at a position, or over a stretch of positions."""

    formula: Formula
    value: bool
    position: int
    """Where to tell it."""
    stretch: range | None = None
    for_ever: bool = False
    within: Use | None = None
    """The innermost use of a definition that it helps to settle."""
    sentence: str = ""
    """For a test: how it came out, with the values that it was made on."""
    until: str = ""
    """The time at which its stretch ends, if that lies between two positions."""


class Blame(NamedTuple):
    """The facts that settle a formula."""

    facts: list[Fact]
    bindings: list[tuple[Binding, int, int]]
    """For each quantifier passed: which of its values was followed, and how many others would have served."""

    @property
    def last_position(self) -> int:
        return max([fact.position for fact in self.facts], default=0)


def blame(run: EvaluatedRun, formula: Formula, position: int = 0) -> Blame:
    """The formula must be true or false there."""
    return blame_with(Search(run, formula, position))


def blame_with(search: "Search") -> Blame:
    facts: dict[tuple[Formula, int, range | None], Fact] = {}
    for fact in search.why(search.root, search.start, None):
        facts.setdefault((fact.formula, fact.position, fact.stretch), fact)
        if len(facts) == MAX_FACTS:
            break
    telling = [fact for fact in facts.values() if not _goes_without_saying(fact)]
    return Blame(telling or list(facts.values()), search.bindings)


def _goes_without_saying(fact: Fact) -> bool:
    """Such as that nobody believes `false`, where a definition has `true` for an argument."""
    formula = fact.formula.args[0] if fact.formula.op in ATTITUDES else fact.formula
    is_event = formula.op is Op.DONE and formula.args[0].op is Op.EVENT
    return not (fact.sentence or is_event) and formula.is_ground and core(formula) is constant(fact.value)


class Search:
    """One walk down a formula, along the parts that decide it."""

    def __init__(self, run: EvaluatedRun, root: Formula, start: int) -> None:
        self.run = run
        self.root = root
        self.start = start
        self.outcome = run.value(root, start)
        self.bindings: list[tuple[Binding, int, int]] = []
        self._visited: set[tuple[Formula, int]] = set()

    def window_of(self, formula: Formula) -> Window | None:
        """As the run measures it."""
        return formula.window

    def find(self, formula: Formula, positions: range, value: bool) -> int | None:
        return next((at for at in positions if self.run.value(formula, at) is value), None)

    def is_steady(self, formula: Formula, positions: range, value: bool) -> bool:
        return all(self.run.value(formula, at) is value for at in positions)

    def leaf(self, formula: Formula, at: int, value: bool, within: Use | None) -> Iterator[Fact]:
        yield Fact(formula, value, at, within=within)

    def why(self, formula: Formula, at: int, within: Use | None) -> Iterator[Fact]:
        op, args, run = formula.op, formula.args, self.run
        value = run.value(formula, at)
        if value is None or formula in (TRUE, FALSE) or (formula, at) in self._visited:
            return
        self._visited.add((formula, at))
        match op:
            case Op.DEFINED if as_written(formula) is formula:
                named = formula is not self.root and formula.call.name not in _TRANSPARENT
                if named and value and formula.looks_ahead:
                    # How a demand on the whole run is met is seldom the point.
                    yield Fact(formula, value, at, for_ever=True)
                elif value and promise_in_words(formula, value):
                    yield from self._promise(formula, at)
                else:
                    yield from self.why(args[0], at, Use(formula, value) if named else within)
            case Op.NOT | Op.IFF:
                for arg in args:
                    yield from self.why(arg, at, within)
            case Op.AND | Op.OR | Op.IMPLIES | Op.FORALL | Op.EXISTS:
                for arg in self._deciding(formula, at, value):
                    yield from self.why(arg, at, within)
            case Op.NEXT if len(run.ahead(at, None)) > 1:
                yield from self.why(args[0], at + 1, within)
            case Op.PREVIOUSLY if at:
                yield from self.why(args[0], at - 1, within)
            case Op.EVENTUALLY | Op.ALWAYS | Op.ONCE | Op.SO_FAR:
                yield from self._sometime(formula, at, value, within)
            case Op.UNTIL | Op.SINCE if formula.window:
                yield from self._bounded(formula, at, value, within)
            case Op.UNTIL | Op.UNLESS | Op.RELEASE | Op.SINCE:
                yield from self._until(formula, at, value, within)
            case _:
                yield from self.leaf(formula, at, value, within)

    def _promise(self, state: Formula, at: int) -> Iterator[Fact]:
        """A promise's state is told where it began. That nothing has ended it goes without saying."""
        steps = [fact for fact in self.why(state.args[0], at, None) if fact.value and not fact.stretch]
        yield from steps
        yield Fact(state, True, max([fact.position for fact in steps], default=at))

    def _deciding(self, formula: Formula, at: int, value: bool) -> list[Formula]:
        """One operand that settles a connective alone, or else all of them."""
        settles = formula.op not in (Op.AND, Op.FORALL)
        if value != settles:
            return list(formula.args)
        wanted = [False, True] if formula.op is Op.IMPLIES else [value] * len(formula.args)
        enough = [i for i, arg in enumerate(formula.args) if self.run.value(arg, at) is wanted[i]]
        chosen = min(enough, key=lambda index: formula.args[index].looks_ahead)
        if formula.op in (Op.FORALL, Op.EXISTS) and value is self.outcome:
            self.bindings.append((formula.binding, chosen, len(enough) - 1))
        return [formula.args[chosen]]

    def _sometime(self, formula: Formula, at: int, value: bool, within: Use | None) -> Iterator[Fact]:
        operand, window = formula.args[0], self.window_of(formula)
        forwards = formula.op in (Op.EVENTUALLY, Op.ALWAYS)
        positions = self.run.ahead(at, window) if forwards else self.run.behind(at, window)
        if value == (formula.op in (Op.EVENTUALLY, Op.ONCE)):
            if (witness := self.find(operand, positions if forwards else positions[::-1], value)) is not None:
                yield from self.why(operand, witness, within)
        elif positions:
            for_ever = forwards and window is None
            told_at = at if for_ever or not forwards else positions[-1]
            yield from self.throughout(Fact(operand, value, told_at, positions, for_ever, within))
        else:
            yield Fact(formula, value, at, within=within)

    def _until(self, formula: Formula, at: int, value: bool, within: Use | None) -> Iterator[Fact]:
        """Find the position that decides it. Until then, one operand has kept the matter open."""
        left, right = formula.args
        run, forwards = self.run, formula.op is not Op.SINCE
        positions = run.ahead(at, None) if forwards else range(at + 1)
        # `p R q` is `!(!p U !q)`, so it is read like `U` with every value turned round.
        yes = formula.op is not Op.RELEASE
        met = value == yes
        decider, steady = (right, left) if met else (left, right)
        end = self.find(decider, positions if forwards else positions[::-1], value)
        if end is None:
            told_at = at
            stretch = positions
        else:
            told_at = end if forwards else at
            stretch = range(at, end + (not met)) if forwards else range(end + met, at + 1)
            yield from self.why(decider, end, within)
        if stretch:
            yield from self.throughout(
                Fact(steady, value, told_at, stretch, forwards and end is None, within)
            )

    def _bounded(self, formula: Formula, at: int, value: bool, within: Use | None) -> Iterator[Fact]:
        """What is to be met is so in the window, or is not, up to where the other operand fails."""
        (kept, met), forwards, window = formula.args, formula.op is Op.UNTIL, self.window_of(formula)
        inside = self.run.ahead(at, window) if forwards else self.run.behind(at, window)[::-1]
        if not inside:
            yield Fact(formula, value, at, within=within)
            return
        end = self.find(
            met if value else kept, inside if value else range(at, inside[-1], inside.step), value
        )
        if end is not None:
            yield from self.why(met if value else kept, end, within)
        steady = range(at, end or 0, inside.step) if value else inside
        steady = steady if value or end is None else range(inside.start, end + inside.step, inside.step)
        if steady := steady[:: inside.step]:
            yield from self.throughout(
                Fact(kept if value else met, value, max(at, steady[-1]), steady, within=within)
            )

    def throughout(self, fact: Fact) -> Iterator[Fact]:
        """Split a fact about a stretch into facts about its parts, where each part is as steady."""
        formula, value, stretch = fact.formula, fact.value, fact.stretch
        assert stretch is not None
        if len(stretch) == 1 and not fact.for_ever:
            yield from self.why(formula, stretch[0], fact.within)
        elif formula.op is Op.DEFINED and formula.is_state_formula and as_written(formula) is formula:
            yield from self.throughout(fact._replace(formula=formula.args[0]))
        elif formula.op is Op.NOT:
            yield from self.throughout(fact._replace(formula=formula.args[0], value=not value))
        elif formula.op in (Op.AND, Op.OR, Op.FORALL, Op.EXISTS):
            steady = [arg for arg in formula.args if self.is_steady(arg, stretch, value)]
            needs_all = value == (formula.op in (Op.AND, Op.FORALL))
            for arg in steady if needs_all else steady[:1]:
                yield from self.throughout(fact._replace(formula=arg))
            if not steady:
                yield fact
        elif formula not in (TRUE, FALSE):
            yield fact
