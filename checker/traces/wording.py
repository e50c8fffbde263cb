"""Records, in words."""

from collections.abc import Iterable, Mapping, Sequence

from ...logic.errors import shortened
from ...logic.formulas.nodes import Formula, Op
from ...logic.notes import Note
from ...logic.terms.printer import quote, show_value
from ...logic.terms.values import Pattern, Term, Truth, Value, Variable
from ...models.traces.messages import Sending
from ...models.traces.records import (
    FAIL_PLAN,
    FINISH_PLAN,
    PROCEDURE,
    STEP,
    TAIL_CALL,
    WITHDRAW,
    Entry,
    Record,
)
from ..explain.sentences import quoted
from ..results import Moment

SO_FAR = Note("so-far", "so far: the trace has no end record")

_LONGEST_ACTION = 150
_MAX_TOLD = 6
TOTALS = {Op.COUNT: "the count", Op.SUM: "the sum", Op.TALLY: "the number of times"}
_RELATIONS = {
    Op.EQUAL: ("is", "is not"),
    Op.UNEQUAL: ("is not", "is"),
    Op.LESS: ("is less than", "is not less than"),
    Op.AT_MOST: ("is at most", "is more than"),
    Op.GREATER: ("is more than", "is not more than"),
    Op.AT_LEAST: ("is at least", "is less than"),
    Op.MEMBER: ("is in", "is not in"),
}
_VERBS = {
    "believe": "believes",
    "forget": "no longer believes",
    "desire": "desires",
    "drop_desire": "drops the desire",
    "adopt": "adopts the goal",
    "drop_goal": "drops the goal",
    "intend": "intends",
    "drop_intention": "drops the intention",
    "send": "sends",
    FINISH_PLAN: "finishes its plan for",
    FAIL_PLAN: "fails in its plan for",
    TAIL_CALL: "makes a tail call for",
    WITHDRAW: "no longer needs",
    PROCEDURE: "calls the procedure",
}


def told(record: Record) -> str:
    op = record.op
    if op == "end":
        return f"{record.agent}'s log ends" if record.agent else "the run ends"
    if op == "fact":
        return f"{record.what} becomes a fact"
    if op == "do":
        return f"{record.agent} {_deed(record)}" + (f" for {record.serves}" if record.serves else "")
    return "time passes" if op == STEP else f"{record.agent} {_VERBS[op]} {record.what}"


def _deed(record: Record) -> str:
    if isinstance(record, Sending):
        to = "" if record.receiver is None else f" to {show_value(record.receiver)}"
        return f"sends {shortened(show_value(record.content), _LONGEST_ACTION)}{to}"
    if not isinstance(action := record.action, Term):
        return f"does {shortened(record.text or '', _LONGEST_ACTION)}"
    keyed = dict(action.keyed)
    if action.functor == "say" and isinstance(said := keyed.get("text"), str):
        return f"says {quote(shortened(' '.join(said.split()), _LONGEST_ACTION))}"
    if record.agent == "tool" and "result" in keyed:
        result = shortened(show_value(keyed.pop("result")), _LONGEST_ACTION)
        verb = "fails" if keyed.pop("error", None) is Truth.TRUE else "answers"
        return f"{verb} {_in_brief(action, keyed)} with {result}"
    text = record.text or ""
    return f"does {_in_brief(action, keyed) if len(text) > _LONGEST_ACTION else text}"


def _in_brief(action: Term, keyed: Mapping[str, Pattern]) -> str:
    named = [("", value) for value in action.args] + [(f"{key} = ", value) for key, value in keyed.items()]
    most = max(20, _LONGEST_ACTION // max(len(named), 1))
    parts = [key + _cut_to(most, value) for key, value in named]
    return (
        f"{action.functor}({shortened(', '.join(parts), 2 * _LONGEST_ACTION)})" if parts else action.functor
    )


def _cut_to(most: int, value: Pattern) -> str:
    """A list or an object that is cut off in the middle is harder to read than none."""
    shown = show_value(value)
    return f"{shown[0]}…{shown[-1]}" if len(shown) > most and shown[0] in "[{" else shortened(shown, most)


def compared(test: Formula, is_true: bool, sides: Sequence[tuple[Formula, Value]]) -> str:
    """How a test came out, given the value of each of its operands."""
    if test.op is Op.PREDICATE:
        about = " and ".join([_shown(value) for _, value in sides])
        return f"the Python predicate {test.predicate.name} says {'yes' if is_true else 'no'} of {about}"
    (left, value), *others = sides
    if test.op is Op.MATCHES:
        verb = f"{'matches' if is_true else 'does not match'} {quote(test.name)}"
    else:
        right, other = others[0]
        is_idle = test.op not in (Op.EQUAL, Op.UNEQUAL, Op.MEMBER) and None in (value, other)
        relation = "cannot be compared with" if is_idle else _RELATIONS[test.op][not is_true]
        verb = (
            f"{relation} {_named(right)} ({_shown(other)})"
            if _named(right)
            else f"{relation} {_shown(other)}"
        )
        if _named(left) and not _named(right) and test.op in (Op.EQUAL, Op.UNEQUAL):
            return f"{_named(left)} is {_shown(value)}" + f", not {_shown(other)}" * (value != other)
    return f"{_named(left)} is {_shown(value)}, which {verb}" if _named(left) else f"{_shown(value)} {verb}"


def _named(term: Formula) -> str:
    """Nothing for one that is written as its value."""
    is_named = term.args or term.op is Op.NOW or (term.op is Op.TERM and isinstance(term.pattern, Variable))
    return TOTALS.get(term.op) or quoted(term) if is_named else ""


def _shown(value: Value) -> str:
    return shortened(show_value(value), 80)


def place(entry: Entry) -> str:
    return f"{entry[1]}:{entry[2]}"


def moment_of(position: int, label: str, entries: Iterable[Entry]) -> Moment:
    listed = list(entries)
    changes = [*dict.fromkeys(told(record) for record, _, _ in listed)]
    if len(changes) > _MAX_TOLD:
        changes[_MAX_TOLD - 1 :] = [f"and {len(changes) - _MAX_TOLD + 1:,} more"]
    return Moment(position, label, changes=tuple(changes), where=place(listed[-1]) if listed else "")
