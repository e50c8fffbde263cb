"""JSON within a text, as in a CSV cell, or a tool call's arguments or result."""

import json

import msgspec

from .jsonl import MAX_NESTING, is_too_deep

_decode = msgspec.json.Decoder().decode


def decoded(text: str) -> object:
    """As `json.loads`. That is slower, but reads `NaN` and half characters, and says where a fault is."""
    try:
        return _decode(text)
    except (ValueError, TypeError):
        return json.loads(text)


def structure_in(data: object) -> object:
    """The object or list that a text spells. Anything else stays as it is."""
    if not (isinstance(data, str) and data.lstrip().startswith(("{", "["))):
        return data
    if len(data) > MAX_NESTING and is_too_deep(data):
        return data
    try:
        return decoded(data)
    except ValueError:
        return data
