"""The names that a formula may use: those of its subject, and those that a spec defines."""

from __future__ import annotations

from collections.abc import Collection, Mapping, Sequence
from typing import NamedTuple

from .nodes import Formula
from .syntax import Syntax

Value = bool | int | str
Domain = Sequence[Value]
"""The values of a variable: a `range`, or a tuple."""
BOOLEAN: Domain = (False, True)


class Vocabulary(NamedTuple):
    """In a closed vocabulary, a model's, an unknown name is an error; in an open one it is a new name."""

    closed: bool = False
    atoms: Collection[str] = ()
    variables: Mapping[str, Domain] = {}
    """Those that are not Boolean."""
    arrays: Mapping[str, Sequence[Formula]] = {}
    """The indices of each array and each family of agents."""
    agents: Sequence[str] = ()
    events: Mapping[str, Sequence[str]] = {}
    goals: Sequence[Formula] | None = None


class Definition(NamedTuple):
    name: str
    parameters: tuple[str, ...]
    body: Syntax
    bound: Mapping[str, Formula] = {}
    """What was bound where it stands: an agent template's index, and the agent's own variables."""

    @classmethod
    def from_statement(cls, statement: Syntax) -> Definition:
        name, *parameters, body = statement.args
        names = tuple(parameter.data for parameter in parameters)
        if len(set(names)) < len(names):
            raise name.error(f"two parameters of {name.data} have the same name")
        return cls(name.data, names, body)


class Scope:
    """Constants, groups and definitions. Definitions of one name differ in their number of parameters."""

    def __init__(self) -> None:
        self.constants: dict[str, Formula] = {}
        self.definitions: dict[str, dict[int, Definition]] = {}

    def define(self, definition: Definition) -> None:
        self.definitions.setdefault(definition.name, {})[len(definition.parameters)] = definition

    def including(self, other: Scope) -> Scope:
        """Both scopes; `other` wins where they define the same name."""
        merged = Scope()
        for scope in (self, other):
            merged.constants.update(scope.constants)
            for name, overloads in scope.definitions.items():
                merged.definitions.setdefault(name, {}).update(overloads)
        return merged
