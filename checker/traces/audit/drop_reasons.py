"""Whether an agent has a reason to drop a goal: it is achieved or impossible, or its reason is gone."""

from __future__ import annotations

from collections.abc import Callable, Mapping

from ....logic.formulas.nodes import Formula, Op, names_in, negation, node
from ....models.traces.trace import Trace
from ...bases.atoms import LINKED, AtomState
from ...bases.claims import ASSERTED, Claim, Shape
from ...bases.observer import Leaf, Observer
from ...memo import Memo
from ...names import believed_atoms
from ..doubts.unseen import unseen
from .goal_rules import GoalRules, is_for_belief
from .histories import AgentAudit, Commitment, Ending, GoalHistory

_LINKED = LINKED[Op.BEL]
_NONE: dict[str, Formula] = {}


class DropReasons:
    """The reader of an agent's reasons to drop its goals."""

    def __init__(
        self, rules: GoalRules, observer: Observer, trace: Trace, is_on_record: Callable[[AtomState], bool]
    ) -> None:
        self._rules = rules
        self._observer = observer
        self._trace = trace
        self._is_on_record = is_on_record
        """Some record has said that the atom is believed, denied or forgotten."""
        self.shows_beliefs = "beliefs" not in trace.cannot_show
        self.by_held = Memo(self._alone)
        """The reason to drop a goal of one atom, by what the atom holds, while no rule links it."""

    def history(self, owner: AgentAudit, goal: Claim) -> GoalHistory | None:
        """None for a procedure."""
        is_atom, name = goal.shape is ASSERTED, goal.atoms[0]
        conditions = self._rules.conditions(owner.agent, name) if self._rules and is_atom else _NONE
        if conditions is None:
            return None
        if conditions and self._trace.rules:
            self._trace.ask_about(believed_atoms(self._as_asked(owner.agent, conditions)))
        atom = self._observer.state.holders[owner.agent].atom(name) if is_atom and not conditions else None
        history = GoalHistory(owner, goal, conditions, atom)
        if atom is None:
            self._list_drop_reasons(history)
        return history

    def of(self, commitment: Commitment) -> Ending | None:
        """Unless the history's own atom settles it, the history is woken when it may have changed."""
        history, drop_reason = commitment.history, None
        if history.atom and not history.atom.held & _LINKED:
            return self.by_held[history.atom.held]
        for ending, leaf in history.drop_reasons or self._list_drop_reasons(history):
            if leaf(history):
                drop_reason, commitment.is_final = ending, leaf in history.lasting
                break
        if history.reason:
            stands = history.reason(history)
            drop_reason = drop_reason or (
                Ending.REASON_GONE if commitment.had_reason and not stands else None
            )
            commitment.had_reason |= stands
        return drop_reason

    def unseen(self, history: GoalHistory) -> str:
        """Why the log could not show a reason to drop it if there were one, or nothing."""
        trace, agent = self._trace, history.owner.agent
        if not (trace.cannot_show or trace.rules) or (self.shows_beliefs and not history.conditions):
            return ""
        if not history.conditions:
            why = trace.cannot_show.get("beliefs")
            return f"this log cannot show beliefs: {why}. A spec's goal statements can stand in"
        return str(
            next(unseen(self._as_asked(agent, history.conditions), trace, self._observer.state.goals), "")
        )

    def _as_asked(self, agent: str, conditions: Mapping[str, Formula]) -> list[Formula]:
        return [
            node(Op.BEL, each, data=agent) if self._is_believed(each) else each
            for each in conditions.values()
        ]

    def _alone(self, held: int) -> Ending | None:
        tables = [(ending, self._observer.table(Op.BEL, shape)) for ending, shape in _beliefs(ASSERTED)]
        return next((ending for ending, table in tables if table[held]), None)

    def _list_drop_reasons(self, history: GoalHistory) -> list[tuple[Ending, Leaf]]:
        agent, (shape, atoms), observer = history.owner.agent, history.goal, self._observer
        drop_reasons = history.drop_reasons = [
            (ending, observer.question(Op.BEL, agent, Claim(believed, atoms)))
            for ending, believed in _beliefs(shape)
        ]

        def add(ending: Ending, condition: Formula) -> None:
            drop_reasons.append((ending, leaf := self._leaf(agent, condition)))
            if condition.looks_back and not is_for_belief(condition):
                history.lasting += (leaf,)

        if shape.mock_atoms and (done := history.goal.formula).op is Op.DONE and done.args[0].op is Op.EVENT:
            add(Ending.ACHIEVED, done)
        for key, condition in history.conditions.items():
            if key == "reason":
                history.reason = self._leaf(agent, condition)
                if self._can_be_denied(agent, condition):
                    add(Ending.REASON_GONE, negation(condition))
            else:
                add(Ending(key), condition)
        return drop_reasons

    def _can_be_denied(self, agent: str, reason: Formula) -> bool:
        """A reason that never stood has not gone, though a closed world denies whatever is not believed."""
        state = self._observer.state
        atoms = map(state.holders[agent].atom, names_in(reason))
        is_closed = state.closed is True or state.is_closed_alone(agent)
        return self._is_believed(reason) and (not is_closed or any(map(self._is_on_record, atoms)))

    def _leaf(self, agent: str, condition: Formula) -> Leaf:
        if self._is_believed(condition):
            return self._observer.leaf(node(Op.BEL, condition, data=agent))
        return self._observer.leaf(condition)

    def _is_believed(self, condition: Formula) -> bool:
        """In a log that cannot show beliefs, facts take their place."""
        return is_for_belief(condition) and (self.shows_beliefs or not condition.is_propositional)


def _beliefs(goal: Shape) -> list[tuple[Ending, Shape]]:
    hopeless = goal.opposite if goal.formula.looks_ahead else goal.never
    return [(Ending.ACHIEVED, goal), (Ending.IMPOSSIBLE, hopeless)]
