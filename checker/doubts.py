"""A doubt is not a pass: signs that a check does not ask what its author meant make its verdict `unknown`."""

from __future__ import annotations

import functools
from collections.abc import Iterable, Iterator, Sequence

from ..logic.notes import Note
from ..logic.spelling import is_slip
from ..logic.terms.printer import quote
from .names import ANY_ARITY, Name, Names, Uses, folded
from .results import Report, Result, Verdict

MAX_DOUBTS = 4
_OPERATORS = ("Bel", "Goal", "Int", "Des", "Matches")
"""In lower case, each is a plain atom."""
_ABSENT = "absent-name"
_MAX_KEYS = 8
_OF_NAMES = ("unknown-name", "no-facts", "no-future")
"""The doubts that another log of the same command can lift."""


def doubt(result: Result, notes: Iterable[Note]) -> None:
    """A verdict that is not the expected one stands: it will be looked at anyway."""
    for note in notes:
        if result.verdict is (result.expected or Verdict.HOLDS):
            result.doubted, result.verdict = result.verdict, Verdict.UNKNOWN
        if note not in result.doubts:
            result.doubts.append(note)
            result.notes.append(note)


def settle_doubts(reports: Sequence[Report]) -> None:
    """Judge the names of each check by all these logs together. It may be called again with more."""
    names = Names()
    for each in {id(report.names): report.names for report in reports if report.names}.values():
        names.update(each)
    judge_names([result for report in reports if report.names for result in report.results], names)


def judge_names(results: Iterable[Result], names: Names) -> None:
    doubts = functools.cache(lambda uses, holds: [*dict.fromkeys(_doubts(uses, holds, names))][:MAX_DOUBTS])
    absences = functools.cache(lambda uses, is_vacuous: [*_absences(uses, is_vacuous, names)][:MAX_DOUBTS])
    for result in results:
        if result.uses is not None:
            if result.doubts:
                lift_name_doubts(result)
            verdict = result.doubted or result.verdict
            if verdict is not Verdict.UNKNOWN and (found := doubts(result.uses, verdict is Verdict.HOLDS)):
                doubt(result, found)
            if result.notes:
                result.notes = [note for note in result.notes if note.code != _ABSENT]
            if result.verdict is Verdict.HOLDS:
                result.notes += absences(result.uses, result.vacuous)


def lift_name_doubts(result: Result) -> None:
    """For one who will judge its names by more logs."""
    if lifted := [note for note in result.doubts if note.code in _OF_NAMES]:
        result.doubts = [note for note in result.doubts if note not in lifted]
        result.notes = [note for note in result.notes if note not in lifted]
        if result.doubted and not result.doubts:
            result.verdict, result.doubted = result.doubted, None


def _doubts(uses: Uses, holds: bool, names: Names) -> Iterator[Note]:
    unread = sorted(uses.taken_apart & names.unread.keys())
    for action in unread:
        text = f"the action {names.unread[action][:80]} is no term, so no pattern sees its arguments."
        text += (
            f" In the log, put texts in quotes. If it is meant, say `known {_written(action)}` in the spec"
        )
        yield Note("unknown-name", text)
    for name in uses.names:
        if name.kind == "action" and name.text in unread:
            continue
        if name not in names.known and (cause := _near_miss(name, names.known, uses)):
            yield Note("unknown-name", cause)
    needed = [atom for atom, value in uses.facts if value != holds and not names.has_facts]
    for atom in needed[:1]:
        text = f"no record is a fact, so {atom} would be false whatever happened;"
        text += f" log it, or ask about Bel(AGENT, {atom})"
        yield Note("no-facts", text)
    for goal, asking in uses.aims:
        if goal in names.goals:
            yield Note(
                "no-future",
                f"the goal {goal} stands for later({goal}), which this never sees; write {asking}",
            )


def _absences(uses: Uses, is_vacuous: bool, names: Names) -> Iterator[Note]:
    """Keys and fields that are like none in the logs. They may be optional, so a pass stands."""
    for name in [name for name in uses.names if name.kind in ("key", "field") and name not in names.known]:
        keys = [each for each in names.known if each.kind == "key"]
        vouch = f" If it is meant, say `known {_written(name.text)}` in the spec"
        if name.kind == "field" and not is_vacuous and all(each.text != name.text for each in keys):
            text = f"no record has the field {name.text}, so it is null throughout.{vouch}"
            yield Note(_ABSENT, text, is_warning=True)
        others = sorted(each.text for each in keys if each.within == name.within)
        if name.kind == "key" and is_vacuous and others:
            text = (
                f"no record has the key {name.text} of {name.within}, only {', '.join(others[:_MAX_KEYS])}."
            )
            yield Note(_ABSENT, text + vouch, is_warning=True)


def _near_miss(name: Name, known: set[Name], uses: Uses) -> str:
    kind, text = name.kind, name.text
    vouch = f" If it is meant, say `known {text if kind == 'value' else _written(text)}` in the spec"
    peers = sorted(
        each for each in known if each.kind == kind and (each.within == name.within or kind == "value")
    )
    if kind == "value":
        if text in uses.capitals and all(each.text != text for each in peers):
            ways = f'For a variable, write `forall {text}: …`; for a value, write "{text}" in quotes'
            return f"no record has {text}. {ways}"
        there = [each.text for each in peers if each.within == name.within]
        alike = [each for each in there if folded(each) == folded(text)]
        # Other values, such as ids, are often one letter apart.
        if Name("agent", text) not in known:
            alike += [each for each in there if Name("agent", each) in known and is_slip(text, each)]
        return f"no record has the value {text} there; did you mean {alike[0]}?{vouch}" if alike else ""
    if arities := [each.arity for each in peers if each.text == text and each.arity != ANY_ARITY]:
        keys = [each.text for each in sorted(known) if each.kind == "key" and each.within == text]
        form = _form(text, arities[-1], keys)
        return f"no record has {_form(text, name.arity, [])}; did you mean {form}?{vouch}"
    if kind == "predicate" and any(each.text == (bare := text.partition("[")[0]) for each in peers):
        return f"no record has {bare}[…]; annotations are left out, so did you mean {bare}?{vouch}"
    if kind in ("action", "predicate") and text in uses.bound_functors:
        cause = f"before arguments, {text} is that name and no variable. Write a pattern for each {kind}"
        return f"no record has the {kind} {text}: {cause}.{vouch}"
    if kind == "predicate" and name.arity == 2 and text.capitalize() in _OPERATORS:
        return f"no record has the predicate {text}; did you mean {text.capitalize()}?{vouch}"
    if kind == "message" and text == "tell" and peers:
        return f"no message has the content tell(…); what is told stands bare, as in content = p.{vouch}"
    near = [each.text for each in peers if is_slip(text, each.text) and each.text not in uses.goal_names]
    if near:
        owner = f" of {name.within}" if kind == "key" else ""
        return f"no record has the {kind} {text}{owner}; did you mean {_written(near[0])}?{vouch}"
    if kind == "action" and Name("message", text) in known:
        form = f"send(content = {_form(text, name.arity, [])})"
        return f"no record has the action {text}, but a message has that content; did you mean {form}?{vouch}"
    by_position = [each.arity for each in known if each[:2] == ("action", name.within) and each.arity > 0]
    if kind == "key" and by_position and not peers:
        return f"{name.within} has no keys; did you mean {_form(name.within, by_position[0], [])}?{vouch}"
    return ""


def _written(name: str) -> str:
    return name if name.isidentifier() or name.isdecimal() else quote(name)


def _form(functor: str, arity: int, keys: Sequence[str]) -> str:
    arguments = ["_"] * arity or [f"{key} = _" for key in keys[:3]]
    return f"{functor}({', '.join(arguments)})" if arguments else functor
