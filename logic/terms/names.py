"""The name of a ground atom, event or agent is its term in standard spelling.

So `at(a,b)` in a file and `at(a, b)` in a formula are one name, and engines need know no terms.
"""

import functools
import re

from .printer import RESERVED, quote, show_value
from .reader import read_term
from .values import Object, Pattern, Term, Value, subvalues, text

SEND = "send"
"""The name of the action that stands for a message."""

_NOT_ATOMS = RESERVED | {"_"}
_NUMBERED = re.compile(r"0|[1-9][0-9]{0,17}")

term_of = functools.lru_cache(maxsize=1 << 14)(read_term)
"""The inverse of `name_of`."""


def name_of(value: Pattern) -> str:
    return value if isinstance(value, str) else show_value(value)


def canonical(name: str) -> str:
    """The name in standard spelling, if it is a term such as `at(robot[1], hall)`; else unchanged."""
    return name if name.isidentifier() else name_of(read_term(name))


@functools.lru_cache(maxsize=1 << 12)
def standard_name(written: str) -> str:
    """The name that a log means by this text."""
    return canonical(text(written.strip()))


@functools.lru_cache(maxsize=1 << 12)
def agent_value(name: str) -> Value:
    """A log may number its agents, and `at(1)` has a number in it, not a name."""
    return int(name) if _NUMBERED.fullmatch(name) else term_of(name)


def agent_name(value: Pattern) -> str | None:
    """The inverse of `agent_value`. None if no agent can be that value."""
    name = name_of(value) if isinstance(value, str | int | Term) else None
    return name if name and agent_value(name) == value else None


@functools.lru_cache(maxsize=1 << 14)
def spell(name: str) -> str:
    """How a formula writes an agent, an action or an enumerated value."""
    value = term_of(name)
    if isinstance(value, str):
        return show_value(name)
    parts = subvalues(value)
    needs_quotes = (isinstance(p, Object) or (isinstance(p, Term) and p.functor in RESERVED) for p in parts)
    return quote(name) if any(needs_quotes) else name


def spell_atom(name: str) -> str:
    if name[:1].isupper() or name in _NOT_ATOMS or name.startswith(("done(", "happens(")):
        return quote(name)
    return spell(name)
