"""What a point of a model must be like, as constraints on the truth values of finitely many formulas.

A type is one valuation of the tableau's variables. The type of each point of each real model meets the
constraints, so a formula that no type can keep is unsatisfiable. Only the half of each operator's meaning
that the formula relies on is demanded: a true `Bel` must be respected, and a false one needs a witness.
"""

from collections.abc import Sequence
from typing import NamedTuple

from ...logic.core import core
from ...logic.frames import CHAIN, NO_INFINITE_DEFERRAL, Frame, Hop, deferral_instances
from ...logic.nodes import (
    ANY_EVENT,
    ATTITUDES,
    PAST,
    PATH_QUANTIFIERS,
    TRUE,
    Event,
    Formula,
    Op,
    conjunction,
    disjunction,
    implication,
    negation,
    node,
    walk,
)
from ..budget import OutOfBudget
from ..testers import TESTED, tester_for
from .branching import all_runs, is_simple, moved_inwards
from .propagation import Word, handovers, includes

MAX_VARIABLES = 20_000

CONNECTIVES = frozenset({Op.TRUE, Op.FALSE, Op.NOT, Op.AND, Op.OR, Op.IFF})


class Question(NamedTuple):
    """Is there a model of the frame with the premises true everywhere and the goal true somewhere?"""

    goal: Formula
    frame: Frame
    premises: tuple[Formula, ...] = ()

    def everywhere(self) -> list[Formula]:
        """The premises, and those that the frame adds."""
        if NO_INFINITE_DEFERRAL not in self.frame.conditions:
            return list(self.premises)
        return [*self.premises, *deferral_instances([self.goal, *self.premises])]


class Step(NamedTuple):
    """A constraint on two neighbouring types. ACROSS is the other one."""

    formula: Formula
    at_source: bool = True


class Demand(NamedTuple):
    """Where `when` holds, a point where `target` holds is accessible to all these attitudes of the agent."""

    when: Formula
    agent: str
    attitudes: tuple[Op, ...]
    target: Formula


def did(event: Event) -> Formula:
    return node(Op.DID, data=(event,))


class Tableau:
    def __init__(self, question: Question, max_variables: int = MAX_VARIABLES) -> None:
        self.variables: dict[Formula, bool] = {}
        """For each, whether the past and the present settle it, whichever way the run goes on."""
        self.meanings: dict[Formula, Formula] = {}
        """Each other operator, in terms of variables and its operands."""
        self.invariants: list[Formula] = []
        self.starts: list[Formula] = []
        self.steps: list[Step] = []
        self.fair: list[Formula] = []
        self.fair_on_every_run: list[Formula] = []
        """Those of `fair` that a branching model must itself declare."""
        self.hops: dict[tuple[str, Op], list[Step]] = {}
        self.demands: list[Demand] = []
        self.doubted: list[Formula] = []
        """Mutual beliefs that, where false, need a chain of witnesses."""
        self.branches: list[Formula] = []
        """`E` formulas that, where true, need a continuation."""
        self.gap = ""
        """If set, why types that survive need not make a model."""

        self.agents: dict[str, None] = {}
        self.inclusions = question.frame.inclusions
        self._max_variables = max_variables
        self._seen: set[tuple[Formula, bool]] = set()
        self.goal = core(question.goal)
        premises = [core(premise) for premise in question.everywhere()]
        self.is_branching = any(part.op in PATH_QUANTIFIERS for part in walk(self.goal, *premises))
        self._rely_on(self.goal, True)
        for premise in premises:
            self._require(self.on_every_run(premise))
        for agent in self.agents:
            for (attitudes,) in question.frame.meetings:
                if any((agent, attitude) in self.hops for attitude in attitudes):
                    self.demands.append(Demand(TRUE, agent, attitudes, TRUE))
        for event in self.events:
            if (
                event.name != ANY_EVENT
                and (anything := did(event._replace(name=ANY_EVENT))) in self.variables
            ):
                self.invariants.append(implication(did(event), anything))

    @property
    def events(self) -> list[Event]:
        return [variable.data[0] for variable in self.variables if variable.op is Op.DID]

    @property
    def is_linear_time(self) -> bool:
        """One run is a whole model."""
        return not (self.agents or self.is_branching)

    def on_every_run(self, formula: Formula) -> Formula:
        return all_runs(formula) if self.is_branching else formula

    def is_reflexive(self, attitude: Op) -> bool:
        return includes((Hop(attitude),), (), self.inclusions)

    def _require(self, invariant: Formula) -> None:
        self._rely_on(invariant, True)
        self.invariants.append(invariant)

    def _declare(self, variable: Formula, settled: bool = True) -> None:
        self.variables.setdefault(variable, settled)
        if len(self.variables) > self._max_variables:
            raise OutOfBudget(f"the formula has more than {self._max_variables:,} atoms and operators")

    def _rely_on(self, formula: Formula, truth: bool) -> None:
        """See to it that where a type gives the formula this truth value, the formula really has it."""
        if (formula, truth) in self._seen:
            return
        is_new = (formula, not truth) not in self._seen
        self._seen.add((formula, truth))
        op = formula.op
        if op in CONNECTIVES or op is Op.ACROSS:
            for arg in formula.args:
                self._rely_on(arg, truth != (op is Op.NOT))
                if op is Op.IFF:
                    self._rely_on(arg, not truth)
        elif op in TESTED:
            self._temporal(formula, truth, is_new)
        elif op is Op.DID and len(formula.data) != 1:
            self.meanings[formula] = disjunction(map(did, formula.data))
            self._rely_on(self.meanings[formula], truth)
        else:
            self._declare(formula)
            if op is Op.DID and is_new:
                self.starts.append(negation(formula))
            elif op in CHAIN:
                self._attitude(formula, truth)
            elif op is Op.MB:
                self._mutual_belief(formula, truth)
            elif op is Op.SOME_RUN:
                (self._some_run if truth else self._no_run)(formula)

    def _temporal(self, formula: Formula, truth: bool, is_new: bool) -> None:
        if formula.data is not None and (formula.data.in_seconds or any(bound % 1 for bound in formula.data)):
            raise OutOfBudget(f"the bounds of {formula} are not whole numbers of steps")
        tester = tester_for(formula)
        if is_new:
            self.meanings[formula] = tester.value
            for bit in tester.bits:
                self._declare(bit, not formula.looks_ahead)
            self.steps.append(Step(tester.step, tester.looks_back))
            if tester.start is not TRUE:
                self.starts.append(tester.start)
        if truth:
            self.fair += tester.fair
        # Every tested operator is monotone in its operands, but an action hides them in its automaton.
        for part in (tester.step,) if formula.op in (Op.HAPPENS, Op.DONE) else formula.args:
            self._rely_on(part, truth)
        self._rely_on(tester.value, truth)

    def _attitude(self, formula: Formula, truth: bool) -> None:
        agent, (operand,) = formula.data, formula.args
        self.agents[agent] = None
        self._rely_on(operand, truth)
        if not truth:
            self.demands.append(Demand(negation(formula), agent, (formula.op,), negation(operand)))
            return

        def claim(word: Word) -> Formula:
            if word in ((), (Hop(formula.op),)):
                return formula if word else operand
            self._declare(bit := node(Op.BIT, data=(formula, word)), False)
            return bit

        for word, hop, rest in handovers(formula.op, self.inclusions):
            if hop is None:
                self.invariants.append(implication(claim(word), claim(rest)))
            else:
                step = Step(implication(claim(word), node(Op.ACROSS, claim(rest))), not hop.backwards)
                self.hops.setdefault((agent, hop.attitude), []).append(step)
        if self.is_branching and operand.looks_ahead and self.is_reflexive(formula.op):
            # An attitude depends on the state alone, so it reaches every point at its own state.
            self._require(implication(formula, all_runs(operand)))
            if not includes((Hop(formula.op),), (Hop(formula.op),) * 2, self.inclusions):
                self.gap = f"with A or E, {formula.op} looks ahead and is reflexive but not transitive"

    def _mutual_belief(self, formula: Formula, truth: bool) -> None:
        self.agents |= dict.fromkeys(formula.data)
        if truth:
            both = conjunction([*formula.args, formula])
            self._require(implication(formula, conjunction(node(Op.BEL, both, data=a) for a in formula.data)))
        else:
            self._rely_on(formula.args[0], False)
            self.doubted.append(formula)

    def _some_run(self, formula: Formula) -> None:
        self._rely_on(formula.args[0], True)
        self.branches.append(formula)
        if _looks_back_on_the_future(formula.args):
            self.gap = "under A or E, a past operator holds a future one"

    def _no_run(self, formula: Formula) -> None:
        (path,) = formula.args
        none = negation(formula)
        if not is_simple(path):
            simpler = moved_inwards(path)
            self._require(implication(simpler or path, formula))
            if simpler is None:
                self.gap = "A stands on more than one temporal operator"
            return
        if path.op is Op.NEXT:
            onward = implication(none, node(Op.ACROSS, negation(path.args[0])))
        elif path.op is Op.UNTIL:
            self._require(implication(none, negation(path.args[1])))
            onward = implication(conjunction([none, path.args[0]]), node(Op.ACROSS, none))
        else:
            waiting, met = path.args[0].args
            self._require(implication(none, disjunction([waiting, met])))
            onward = implication(conjunction([none, negation(met)]), node(Op.ACROSS, none))
            self.fair.append(implication(none, met))
            self.fair_on_every_run.append(self.fair[-1])
        self._rely_on(onward, True)
        self.steps.append(Step(onward))


def _looks_back_on_the_future(formulas: Sequence[Formula]) -> bool:
    parts = walk(*formulas, enter=lambda part: part.op not in ATTITUDES)
    return any(part.op in PAST and part.looks_ahead for part in parts)
