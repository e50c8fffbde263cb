"""Facts about a run, put into words."""

import itertools

from ..logic.nodes import Formula, Op, negation
from .blame import Blame, Fact, Run

MAX_QUOTED = 160

# The verb when it is so, and when it is not.
_VERBS = {
    Op.KNOW: ("knows", "know"),
    Op.BEL: ("believes", "believe"),
    Op.GOAL: ("wants", "want"),
    Op.INT: ("intends", "intend"),
    Op.DES: ("desires", "desire"),
}


def reasons_by_position(run: Run, blame: Blame) -> dict[int, list[str]]:
    """Sentences, each at the position where it is best told."""
    reasons: dict[int, list[str]] = {}
    ordered = sorted(blame.facts, key=lambda fact: fact.position)
    for (position, within), facts in itertools.groupby(ordered, lambda fact: (fact.position, fact.within)):
        sentences = [f"{_sentence(run, fact)}." for fact in facts]
        if within is not None:
            sentences[-1] = f"{sentences[-1][:-1]} (see {quoted(within)})."
        reasons.setdefault(position, []).extend(sentences)
    return reasons


def binding_notes(blame: Blame) -> list[str]:
    """Which value of each quantified variable the evidence is about."""
    notes = []
    for binding, chosen, others in blame.bindings:
        rest = f", and for {others:,} other{'s' * (others > 1)}" if others else ""
        notes.append(f"for {binding.variable} = {binding.values[chosen]}{rest}")
    return notes


def quoted(formula: Formula) -> str:
    text = str(formula)
    return text if len(text) <= MAX_QUOTED else text[: MAX_QUOTED - 1] + "…"


def _sentence(run: Run, fact: Fact) -> str:
    formula, value, at, stretch = fact.formula, fact.value, fact.position, fact.stretch
    if fact.for_ever:
        return f"From here on, {statement(formula, value, 'always' if value else 'never')}"
    if stretch is not None:
        span = f"from {run.label(stretch[0])} to {run.label(stretch[-1])}"
        return f"{statement(formula, value)} at {'every' if value else 'any'} point {span}"
    changed = at > 0 and formula.op in _VERBS and run.value(formula, at - 1) is (not value)
    return statement(formula, value, ("now" if value else "no longer") if changed else "")


def statement(formula: Formula, value: bool, adverb: str = "") -> str:
    """That the formula has the value. An adverb (`never`, `no longer`) takes the place of `not`."""
    op = formula.op
    if op in _VERBS:
        does, do = _VERBS[op]
        verb = f"{adverb} {does}" if adverb else does if value else f"does not {do}"
        return f"{formula.data} {verb} {_content(op, formula.args[0])}"
    qualifier = f"{adverb} " if adverb else "" if value else "not "
    match op:
        case Op.MB:
            return f"it is {qualifier}mutual belief of {' and '.join(formula.data)} that {quoted(formula.args[0])}"
        case Op.DONE:
            return f"{quoted(formula.args[0])} has {qualifier}just been done"
        case Op.HAPPENS:
            return f"{quoted(formula.args[0])} is {qualifier}what happens next"
        case Op.ALL_RUNS if not adverb:
            return f"{'every' if value else 'not every'} continuation satisfies {quoted(formula.args[0])}"
        case Op.SOME_RUN if not adverb:
            return f"{'some' if value else 'no'} continuation satisfies {quoted(formula.args[0])}"
    return f"{quoted(formula)} is {qualifier}true"


def _content(attitude: Op, content: Formula) -> str:
    """What is believed or intended, with the commonest temporal forms in words."""
    plain = content.data is None and len(content.args) == 1
    if attitude in (Op.GOAL, Op.INT):
        if content.op is Op.DEFINED and content.data.name == "later" and len(content.data.arguments) == 1:
            return f"to bring about {quoted(content.data.arguments[0])}"
        if content.op is Op.EVENTUALLY and plain:
            return f"that eventually {quoted(content.args[0])}"
    elif content.op is Op.ALWAYS and plain and content.args[0].op is Op.NOT:
        return f"that {quoted(negation(content.args[0]))} is impossible"
    return f"that {quoted(content)}"
