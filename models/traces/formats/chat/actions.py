"""The actions of a conversation's steps. Most are never looked into, so each is made when it is needed."""

from __future__ import annotations

import json
from collections.abc import Collection, Mapping

from .....logic.terms.values import Object, Term, Truth, Value, from_json, term, text
from ...records import DeferredAction
from ..embedded import structure_in

SAY = "say"
OUTCOME_KEYS = ("result", "error")


class SaidAction(DeferredAction, gc=False):
    """The text of a message."""

    said: str

    def keyed(self, keys: Collection[str] | None = None) -> Mapping[str, Value]:
        return {"text": text(self.said)}


class CallAction(DeferredAction, gc=False):
    """A call of a tool."""

    decoded: object
    """Its arguments as JSON gives them. Anything but an object stands under the key `arguments`."""
    arguments: Object | None = None

    def keyed(self, keys: Collection[str] | None = None) -> Object:
        if self.arguments is None:
            self.arguments = as_arguments(from_json(self.decoded))
        return self.arguments


class ResultAction(DeferredAction, gc=False):
    """A tool's answer, which has the arguments of its call too."""

    call: CallAction | None
    content: object
    """As the log has it."""
    is_error: bool | None
    """With None, it has no key `error`."""
    whole: Mapping[str, Value] | None = None

    def keyed(self, keys: Collection[str] | None = None) -> Mapping[str, Value]:
        if self.whole is None:
            arguments = self.call.keyed() if self.call else {}
            if keys is not None and "result" not in keys:
                return _with_outcome(arguments, None, self.is_error)
            # Most forms can hold a result only as text, so a number is one in all.
            content = json.dumps(self.content) if isinstance(self.content, int | float) else self.content
            self.whole = _with_outcome(arguments, from_json(structure_in(content)), self.is_error)
        return self.whole


def said_action(said: str) -> SaidAction:
    return SaidAction(SAY, None, said)


def call_action(tool: str, written: object) -> CallAction:
    return CallAction(text(tool), None, decoded_arguments(written))


def decoded_arguments(written: object) -> object:
    """A model may have written anything in place of an object or its JSON text."""
    is_blank = written is None or (isinstance(written, str) and written.strip() in ("", "null"))
    return {} if is_blank else structure_in(written)


def as_arguments(value: Value) -> Object:
    return value if isinstance(value, Object) else Object(arguments=value)


def result_action(tool: str, call: CallAction | None, content: object, is_error: bool | None) -> ResultAction:
    """`tool` names it if it answers no call."""
    return ResultAction(call.functor if call else text(tool), None, call, content, is_error)


def result_term(
    tool: str, arguments: Mapping[str, Value], result: Value, is_error: bool | None
) -> Term | str:
    return term(tool, (), _with_outcome(arguments, result, is_error).items())


def _with_outcome(arguments: Mapping[str, Value], result: Value, is_error: bool | None) -> dict[str, Value]:
    keyed = dict(arguments)
    for key in OUTCOME_KEYS:
        if key in keyed:
            other = f"argument_{key}"
            while other in keyed:
                other = f"argument_{other}"
            keyed[other] = keyed.pop(key)
    keyed["result"] = result
    if is_error is not None:
        keyed["error"] = Truth.TRUE if is_error else Truth.FALSE
    return keyed
