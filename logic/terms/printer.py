"""Values as text that reads back as the same value."""

import re
from decimal import Decimal
from json.encoder import encode_basestring

from .values import Object, Pattern, Term, Truth, Variable

OPERATOR_WORDS = {
    **{letters: letters for letters in "X F G Y O H A E AX AF AG EX EF EG GF FG".split()},  # noqa: SIM905
    "not": "!",
    "next": "X",
    "eventually": "F",
    "always": "G",
    "previously": "Y",
    "once": "O",
    "historically": "H",
}
RESERVED = frozenset({*OPERATOR_WORDS, *"UWRS", "forall", "exists", "if", "true", "false"})
"""The words that a formula never reads as names."""

CONSTANTS: dict[str, Truth | None] = {
    **dict.fromkeys(("true", "True", "TRUE"), Truth.TRUE),
    **dict.fromkeys(("false", "False", "FALSE"), Truth.FALSE),
    "null": None,
}
_NOT_BARE = RESERVED | CONSTANTS.keys()
_WORD = r"[^\W\d]\w*"
_FUNCTOR = re.compile(_WORD)
_INDEX = r'\[(?:-?[0-9]+|"(?:[^"\\\n]|\\.)*"|[^\W\d](?:[\w.]|\[\w+\])*)\]'
_PATH = re.compile(rf"({_WORD})(?:\.{_WORD}|{_INDEX})*")
"""A word, or a member of a family, such as `robot[1].arm`."""


def quote(text: str) -> str:
    return encode_basestring(text)


def show_value(value: Pattern) -> str:
    if isinstance(value, str):
        path = _PATH.fullmatch(value)
        is_bare = path and path[1] not in _NOT_BARE and (path[1] != "_" or value == "_")
        return value if is_bare else quote(value)
    if isinstance(value, Term):
        keyed = [f"{show_value(key)} = {show_value(part)}" for key, part in value.keyed]
        functor = value.functor if _FUNCTOR.fullmatch(value.functor) else quote(value.functor)
        return f"{functor}({', '.join([*map(show_value, value.args), *keyed])})"
    if isinstance(value, tuple):
        return f"[{', '.join(map(show_value, value))}]"
    if isinstance(value, Object):
        fields = [f"{show_value(key)} = {show_value(part)}" for key, part in sorted(value.items())]
        return f"{{{', '.join(fields)}}}"
    if isinstance(value, Decimal):
        return f"{value:f}".rstrip("0")
    if isinstance(value, Truth):
        return value.value
    return "null" if value is None else value.name if isinstance(value, Variable) else str(value)
