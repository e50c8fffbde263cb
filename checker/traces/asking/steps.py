"""The steps of a conversation that is under way, made from Python's objects."""

from __future__ import annotations

import os
from collections.abc import Mapping
from decimal import Decimal
from typing import Any

import msgspec

from ....logic.terms.values import Object, Term, Value, from_json, term, text
from ....models.traces.formats.chat.actions import as_arguments, decoded_arguments
from ....models.traces.records import DeferredAction

TOOL = "tool"


class ChatStep(msgspec.Struct, gc=False):
    """A message, a call or a result."""

    agent: str
    action: Term | str | DeferredAction
    nanoseconds: int | None = None
    """Its time, if its message has a timestamp."""

    @property
    def name(self) -> str:
        return self.action if isinstance(self.action, str) else self.action.functor


def step_of(agent: str, name: str, arguments: Mapping[str, Value]) -> ChatStep:
    return ChatStep(agent, term(text(name), (), arguments.items()))


def arguments_of(written: object) -> Object:
    return as_arguments(as_value(decoded_arguments(written)))


def as_value(data: object) -> Value:
    """As if by way of JSON. Dataclasses and pydantic's models become objects, and the rest text."""
    if type(data) is str or type(data) is int:
        return from_json(data)
    try:
        return from_json(msgspec.to_builtins(data, builtin_types=(Decimal,), enc_hook=_simplified))
    except (TypeError, RecursionError):
        # It has itself as a part, or keys that JSON cannot spell.
        return f"<{type(data).__name__}>"


def _simplified(data: Any) -> object:
    if callable(getattr(data, "model_dump", None)):
        return data.model_dump()
    if isinstance(data, Mapping):
        return dict(data)
    # NumPy's numbers and arrays.
    if callable(getattr(data, "tolist", None)):
        return data.tolist()
    return os.fspath(data) if isinstance(data, os.PathLike) else str(data)
