"""Specs: checks and definitions that are read before their subject is known, and then bound to it."""

from __future__ import annotations

import copy
import functools
import os
from collections.abc import Collection, Iterable, Iterator, Mapping
from pathlib import Path
from typing import NamedTuple

from ..logic.errors import InputError, Source, Span, UsageError, error_class
from ..logic.formulas.evaluation import evaluate
from ..logic.formulas.frames import Frame
from ..logic.formulas.nodes import FALSE, TRUE, Formula, Op, Value, conjunction, names_in, node
from ..logic.formulas.operators import BUILT_IN
from ..logic.limits import MAX_IMPORT_DEPTH
from ..logic.resolve.extent import refuse_too_many
from ..logic.resolve.resolver import Resolver
from ..logic.resolve.sorts import SortError, members, name_of
from ..logic.resolve.vocabulary import Bound, Definition, Scope, Vocabulary
from ..logic.syntax.parser import parse_file, parse_formula
from ..logic.syntax.tree import Syntax
from ..logic.terms.predicates import Predicate, Predicates, supplied
from ..logic.terms.values import WILDCARD
from .ordering import declaration_order

Overrides = Mapping[str, Value]
"""Values for constants, as `-D` gives them. A string is read as an expression."""

_ONCE_ONLY = (
    "import",
    "const",
    "group",
    "def",
    "predicate",
    "frame",
    "composition",
    "strategies",
    "closed_world",
    "known",
    "environment",
)


class Check(NamedTuple):
    """A named formula, as written, that is to hold, or is expected to fail."""

    name: str
    syntax: Syntax
    bound: Bound = {}
    expected_to_fail: bool = False


class Spec(NamedTuple):
    """The statements of a spec and of its imports, before any name is looked up."""

    statements: tuple[Syntax, ...] = ()
    overrides: Overrides = {}
    checks: tuple[Check, ...] = ()
    """Those that came from elsewhere than a statement: a `.json` model, or `-f`."""
    predicates: Mapping[str, Predicate] = {}
    """Those that a Python program has supplied."""

    @classmethod
    def read(cls, source: Source, overrides: Overrides | None = None) -> Spec:
        statements = _with_imports(source, [Path(source.file).resolve()], set())
        return cls(tuple(statements), overrides or {})

    @classmethod
    def of_formulas(cls, texts: Iterable[str]) -> Spec:
        parsed = [parse_formula(text) for text in texts]
        for syntax in parsed:
            if syntax.kind == "field" and syntax.word == "bdi":
                raise syntax.error("this is a file's name, not a formula; give it as a spec")
        return cls(checks=tuple(Check(syntax.text, syntax) for syntax in parsed))

    def joined(self, other: Spec) -> Spec:
        # A file that both import counts once.
        known = {(statement.source, statement.start) for statement in self.statements}
        added = tuple(new for new in other.statements if (new.source, new.start) not in known)
        return Spec(
            self.statements + added,
            {**self.overrides, **other.overrides},
            self.checks + other.checks,
            {**self.predicates, **other.predicates},
        )

    def with_predicates(self, functions: Predicates | None) -> Spec:
        if not functions:
            return self
        predicates = supplied(functions)
        defined = {each.args[0].word for each in self.statements if each.kind == "def" and each.args[2:]}
        for name in sorted(predicates.keys() & {*defined, *BUILT_IN}):
            raise UsageError(f"{name} has a meaning already, so it cannot be a predicate")
        return self._replace(predicates={**self.predicates, **predicates})

    def without_checks(self) -> Spec:
        return self._replace(statements=_without_checks(self.statements), checks=())

    @property
    def first_state(self) -> Syntax | None:
        """The first statement that gives it a state, and so makes it a program."""
        return self.first("var", "channel")

    def first(self, *kinds: str) -> Syntax | None:
        """The first statement of one of these kinds, wherever it stands."""
        return _known_first(self.statements, kinds)

    @property
    def has_checks(self) -> bool:
        return bool(self.checks) or self.first("check") is not None

    @property
    def constant_names(self) -> list[str]:
        return [statement.args[0].word for statement in self.statements if statement.kind == "const"]

    @property
    def known_names(self) -> set[str]:
        """Those that it vouches for: they are meant, though a log may have only a near miss."""
        return {
            name.word for statement in self.statements if statement.kind == "known" for name in statement.args
        }

    @property
    def frame(self) -> Frame | None:
        statements = [statement for statement in self.statements if statement.kind == "frame"]
        frames = [_read_frame(statement) for statement in statements]
        if any(frame.conditions != frames[0].conditions for frame in frames):
            raise statements[-1].error(f"the frame is already {frames[0].name}")
        return frames[0] if frames else None

    def bind(self, vocabulary: Vocabulary, outer: Scope | None = None) -> BoundSpec:
        """Work out the constants, groups and definitions, over those of the subject."""
        resolver = Resolver(vocabulary, (outer or Scope()).including(Scope()))
        resolver.scope.predicates |= self.predicates
        names = Declarations(resolver, self.overrides)
        for statement in declaration_order(self.statements):
            names.declare(statement)
        # The subject was built with its own value, so another would hold in only half of a check.
        for label in [statement.args[0] for statement in self.statements if statement.kind == "const"]:
            own = resolver.scope.constants[label.word]
            if outer and outer.constants.get(label.word, own) is not own:
                raise label.error(
                    f"the model has {label.word} = {outer.constants[label.word]}; change it with -D"
                )
        resolver.foresee(self.statements)
        return BoundSpec(self, resolver)


class BoundSpec:
    """A spec with a resolver for the names of one subject, and with its loops written out."""

    def __init__(self, spec: Spec, resolver: Resolver) -> None:
        self.spec = spec
        self.resolver = resolver
        self.checks = [*self._checks(), *spec.checks]
        self.givens = [(statement.args[0], bound) for statement, bound in self.each("given")]

    def each(self, *kinds: str) -> Iterator[tuple[Syntax, Bound]]:
        return each(self.resolver, self.spec.statements, kinds)

    def premise(self) -> Formula:
        """All that is `given`."""
        return conjunction([self.resolver.formula(syntax, bound) for syntax, bound in self.givens])

    def _checks(self) -> Iterator[Check]:
        seen = set()
        for statement, bound in self.each("check"):
            label, *expectation, body = statement.args
            name = label.word + "".join(f"[{name_of(value)}]" for value in bound.values())
            if (label.source.file, name) in seen:
                raise label.error(f"there are two checks named {name}")
            seen.add((label.source.file, name))
            refuse_too_many("checks", len(seen), label)
            conditions = [read_truth(self.resolver, c, bound) for e in expectation for c in e.args]
            yield Check(name, body, bound, bool(expectation) and all(conditions))


class Declarations:
    """Enters constants, groups and definitions in a scope, and sees that no name is declared twice."""

    def __init__(self, resolver: Resolver, overrides: Overrides) -> None:
        self.resolver = resolver
        self._overrides = overrides
        self._claimed: dict[str, tuple[Syntax, set[int | None]]] = {}

    def claim(self, name: str, where: Syntax, arity: int | None = None) -> None:
        earlier, arities = self._claimed.setdefault(name, (where, set()))
        both_bare = not arity and any(not other for other in arities)
        if arity in arities or both_bare:
            raise where.error(f"{name} is already declared at {earlier.span}")
        arities.add(arity)

    def declare(self, statement: Syntax) -> None:
        if statement.kind == "def":
            definition = Definition.from_statement(statement)
            self.claim(definition.name, statement.args[0], len(definition.parameters))
            self.resolver.scope.define(definition)
        elif statement.kind == "predicate":
            self._predicate(*statement.args)
        elif statement.kind in ("const", "group"):
            label, body = statement.args
            self.claim(label.word, label)
            value = self._constant(label, body) if statement.kind == "const" else self._group(body)
            self.resolver.scope.constants[label.word] = value
            self.resolver.sorts.declare_symbols(value)
        else:
            return
        self.resolver.sorts.suggestions.append(statement.args[0].word)

    def _predicate(self, label: Syntax, *parameters: Syntax) -> None:
        scope, name = self.resolver.scope, label.word
        if name in BUILT_IN or any(scope.definitions.get(name, ())):
            raise label.error(f"{name} has a meaning already, so it cannot be a predicate")
        self.claim(name, label, len(parameters))
        scope.predicates.setdefault(name, Predicate(name))
        scope.predicate_parameters[name] = [parameter.word for parameter in parameters]

    def _group(self, body: Syntax) -> Formula:
        self.resolver.read(self.resolver.sorts.group, body)
        return node(Op.SET, *self.resolver.read(members, body))

    def _constant(self, label: Syntax, body: Syntax) -> Formula:
        value = self._settled(body)
        if label.word not in self._overrides:
            return value
        option = f"-D {label.word}"
        override = self._settled(_parse_value(str(self._overrides[label.word]), option))
        if _kind(override) != _kind(value):
            raise InputError(
                f"{label.word} must be {_kind(value)}, like {value}, not {override}", Span(option)
            )
        return override

    def _settled(self, body: Syntax) -> Formula:
        if _lists_underscore(body) and self.resolver.vocabulary.closed:
            self.resolver.sorts.symbols.add(WILDCARD.name)
        value = self.resolver.value(body)
        if value.op in (Op.NOT, Op.AND, Op.OR, Op.IMPLIES, Op.IFF, Op.FORALL, Op.EXISTS, Op.DEFINED):
            return TRUE if self.resolver.read(_constant_truth, body) else FALSE
        return value


def _lists_underscore(body: Syntax) -> bool:
    """As in `const BLANK = _` or `[x, _]`, where it is a model's own value and no pattern."""
    if body.kind == "list":
        return any(map(_lists_underscore, body.args))
    return body.kind == "name" and body.word == WILDCARD.name


def _parse_value(text: str, option: str) -> Syntax:
    # A list is no formula, so it is read as a `const` statement.
    if text.startswith("[") and len(found := parse_file(Source(option, f"const _ = {text}"))) == 1:
        return found[0].args[1]
    return parse_formula(text, option)


def read_truth(resolver: Resolver, condition: Syntax, bound: Bound) -> bool:
    """The value of a condition on constants."""
    return resolver.read(lambda value: _constant_truth(resolver.sorts.formula(value)), condition, bound)


def _constant_truth(formula: Formula) -> bool:
    if not formula.is_propositional or names_in(formula):
        raise SortError(f"expected a constant, but {formula} depends on the state", formula)
    return bool(evaluate(formula, {}))


def _kind(value: Formula) -> str:
    if value in (TRUE, FALSE):
        return "true or false"
    return {Op.VALUE: "a number", Op.NAME: "a name"}.get(value.op, "a set, a range or a list")


def each(
    resolver: Resolver, statements: Iterable[Syntax], kinds: Collection[str], bound: Bound | None = None
) -> Iterator[tuple[Syntax, Bound]]:
    """The statements of these kinds, with `for` loops unrolled."""
    bound = bound or {}
    for statement in statements:
        if statement.kind in kinds:
            yield statement, bound
        elif statement.kind == "for" and _first(statement.args[2:], kinds, inside_agents=False):
            variable, domain, *body = statement.args
            values = resolver.domain(domain, bound)
            resolver.spend(len(values), domain)
            for value in values:
                yield from each(resolver, body, kinds, {**bound, variable.word: value})


def _first(statements: Iterable[Syntax], kinds: Collection[str], inside_agents: bool = True) -> Syntax | None:
    for statement in statements:
        if statement.kind in kinds:
            return statement
        has_members = statement.kind == "for" or (inside_agents and statement.kind == "agent")
        if has_members and (found := _first(statement.args[2:], kinds, inside_agents)):
            return found
    return None


_known_first = functools.lru_cache(maxsize=16)(_first)
"""Each of many logs asks the same of one spec."""


def _without_checks(statements: Iterable[Syntax]) -> tuple[Syntax, ...]:
    kept = [copy.copy(statement) for statement in statements if statement.kind != "check"]
    for loop in [statement for statement in kept if statement.kind == "for"]:
        loop.args = list(_without_checks(loop.args))
    return tuple(kept)


def _read_frame(statement: Syntax) -> Frame:
    try:
        return Frame.read(setting.word for setting in statement.args)
    except InputError as error:
        raise statement.error(error.message, error_class(error.code)) from None


def _with_imports(source: Source, chain: list[Path], seen: set[Path]) -> Iterator[Syntax]:
    for statement in parse_file(source):
        if statement.kind == "for" and (misplaced := _first(statement.args[2:], _ONCE_ONLY, False)):
            raise misplaced.error(f"{misplaced.kind} cannot stand inside a for loop")
        if statement.kind not in ("import", "version"):
            yield statement
        if statement.kind != "import":
            continue
        if len(chain) > MAX_IMPORT_DEPTH:
            raise statement.error(f"imports are nested more than {MAX_IMPORT_DEPTH} deep")
        path = Path(source.file).parent / statement.args[0].word
        if not os.path.isfile(path):
            raise statement.args[0].error(f"there is no file {path}")
        if path.resolve() in chain:
            raise statement.error(f"{path} imports itself")
        if path.resolve() not in seen:
            seen.add(path.resolve())
            yield from _with_imports(Source.read(path), [*chain, path.resolve()], seen)
