"""From syntax to formulas: names are looked up, and definitions and quantifiers are expanded."""

import functools
from collections.abc import Callable, Mapping, Sequence
from typing import TypeVar

from .errors import InputError, did_you_mean
from .library import LIBRARY, library_definitions, library_names
from .nodes import (
    ACTIONS,
    ARITHMETIC,
    ATTITUDES,
    COMPARISONS,
    FALSE,
    MAX_DEPTH,
    OF_GROUPS,
    TRUE,
    Binding,
    Call,
    Event,
    Formula,
    Op,
    Window,
    conjunction,
    constant,
    disjunction,
    in_pairs,
    node,
)
from .parser import parse_formula
from .sorts import SortError, Sorts, as_action, as_number, is_collection, members, name_node, name_of
from .syntax import Syntax
from .vocabulary import Definition, Scope, Vocabulary

MAX_EXPANSION = 1_000_000
MAX_CALL_DEPTH = 100

Bound = Mapping[str, Formula]
"""The values of parameters and quantified variables."""
T = TypeVar("T")

_BUILT_IN = {str(op): op for op in (*ATTITUDES, *OF_GROUPS, Op.HAPPENS, Op.DONE)}
_OF_DATA: dict[str, Callable[[Formula], int]] = {
    "Size": lambda value: len(members(value)) if is_collection(value) else 0,
    "IsAction": lambda value: value.op in ACTIONS,
}
_MEANT = {
    spelling: attitude
    for attitude, spellings in {
        "Know": "K",
        "Bel": "B Believe Believes Belief",
        "Goal": "D Wants Desire Desires",
        "Int": "I Intend Intends Intention INTEND",
    }.items()
    for spelling in spellings.split()
}
_INFIX = ARITHMETIC | COMPARISONS
_NONE: Bound = {}


def read_formula(text: str, vocabulary: Vocabulary | None = None, scope: Scope | None = None) -> Formula:
    return Resolver(vocabulary, scope).formula(parse_formula(text))


class Resolver:
    def __init__(self, vocabulary: Vocabulary | None = None, scope: Scope | None = None) -> None:
        self.vocabulary = vocabulary or Vocabulary()
        self.scope = scope or Scope()
        self.sorts = Sorts(self.vocabulary)
        for value in self.scope.constants.values():
            self.sorts.declare_symbols(value)
        self.sorts.suggestions = [*self.scope.constants, *self.scope.definitions]
        self._expanded: dict[tuple[int, tuple[Formula, ...]], tuple[Formula, Definition]] = {}
        """Each entry holds on to its definition, so that no other can come to have the same id."""
        self._calls = 0
        self._depth = 0
        self._work = 0

    def formula(self, syntax: Syntax, bound: Bound = _NONE) -> Formula:
        formula = self.read(self.sorts.formula, syntax, bound)
        if formula.op is Op.ATOM and syntax.kind in ("name", "call") and not self.vocabulary.closed:
            self._refuse_capital(syntax, bound)
        return formula

    def read(self, sort: Callable[[Formula], T], syntax: Syntax, bound: Bound = _NONE) -> T:
        """The value, read as one of the `sorts`."""
        value = self.value(syntax, bound)
        try:
            return sort(value)
        except SortError as error:
            error.span = error.span or syntax.span
            raise

    def value(self, syntax: Syntax, bound: Bound = _NONE) -> Formula:
        """The value, with its sort left open if it is a bare name."""
        self._work = self._work + 1 if self._depth else 0
        self._depth += 1
        try:
            if self._work > MAX_EXPANSION:
                raise SortError(f"this expands to more than {MAX_EXPANSION:,} parts")
            value = self._value(syntax, bound) if self._depth <= 2 * MAX_DEPTH else None
            if value is None or value.depth > MAX_DEPTH:
                raise SortError(f"this expands to more than {MAX_DEPTH} levels")
            return value
        except SortError as error:
            error.span = error.span or syntax.span
            raise
        finally:
            self._depth -= 1

    def domain(self, syntax: Syntax, bound: Bound = _NONE) -> Sequence[Formula]:
        """What a quantifier or a loop goes through."""
        values = self.read(self._members, syntax, bound)
        self.sorts.symbols.update(value.data for value in values if value.op is Op.NAME)
        return values

    def _members(self, value: Formula) -> Sequence[Formula]:
        if value.op is Op.NAME:
            if value.data == "goals" and self.vocabulary.goals is not None:
                return self.vocabulary.goals
            if value.data == "goals":
                raise SortError("only a trace has a set of goals", value)
            if value.data in self.vocabulary.agents:
                return [value]
            hint = did_you_mean(value.data, ["agents", "goals", *self.scope.constants])
            raise SortError(f"unknown set or group {value.data}{hint}", value)
        return members(value)

    def _value(self, syntax: Syntax, bound: Bound) -> Formula:
        kind, args = syntax.kind, syntax.args
        match kind:
            case "name":
                return self._name(syntax, bound)
            case "string":
                return name_node(syntax.data)
            case "resolved":
                # Another language's reader has done the work.
                assert isinstance(syntax.data, Formula)
                return syntax.data
            case "number":
                return constant(syntax.data)
            case "duration":
                raise syntax.error("a unit of time belongs in bounds, as in F[0,5s]")
            case "call":
                return self._call(syntax, bound)
            case "index" | "field":
                return self._select(self._owner(args[0], bound), syntax, bound)
            case "set":
                return node(Op.SET, *dict.fromkeys([self.value(arg, bound) for arg in args]))
            case "list":
                return node(Op.LIST, *[self._element(arg, bound) for arg in args])
            case "..":
                low, high = [self.read(as_number, arg, bound) for arg in args]
                return node(Op.RANGE, data=range(low, high + 1))
            case "negative":
                operand = self.value(args[0], bound)
                if operand.op is Op.VALUE and isinstance(operand.data, float):
                    return constant(-operand.data)
                return self.sorts.arithmetic(Op.MINUS, constant(0), operand)
            case "membership":
                return self.membership(self.value(args[0], bound), self.value(args[1], bound))
            case "conditional":
                return self._conditional(syntax, bound)
            case "forall" | "exists" | "count" | "sum":
                return self._quantified(syntax, bound)
            case "event":
                agent = self.read(self.sorts.agent, args[0], bound)
                return self.sorts.event(agent, self._label(args[1], bound))
            case ";" | "star":
                return node(Op(kind), *[self.read(as_action, arg, bound) for arg in args])
            case "&" | "|" | "->":
                return self._connective(syntax, bound)
            case "F" | "G" | "O" | "H":
                return node(Op(kind), self.formula(args[0], bound), data=self._window(args[1:], bound))
        if kind in _INFIX:
            return self._infix(syntax, bound)
        return node(Op(kind), *[self.formula(arg, bound) for arg in args])

    def _element(self, syntax: Syntax, bound: Bound) -> Formula:
        """Constants are read before a program's actions, so a list's events are looked up only on use."""
        if syntax.kind != "event":
            return self.value(syntax, bound)
        agent = self.read(self.sorts.agent, syntax.args[0], bound)
        return node(Op.EVENT, data=Event(agent, str(self._label(syntax.args[1], bound).data)))

    def _name(self, syntax: Syntax, bound: Bound) -> Formula:
        name = syntax.data
        if name in bound:
            return self._local(bound[name], syntax, bound)
        if syntax.source.file != LIBRARY.name:
            if name in self.scope.constants:
                return self.scope.constants[name]
            if 0 in self.scope.definitions.get(name, ()):
                return self._expand(self.scope.definitions[name][0], syntax, bound)
        if name == "agents":
            return node(Op.SET, *map(name_node, self.vocabulary.agents))
        return name_node(name)

    def _local(self, value: Formula, syntax: Syntax, bound: Bound) -> Formula:
        """A bound name may stand for one of the agent's own definitions."""
        if value.op is Op.NAME and "." in value.data and 0 in self.scope.definitions.get(value.data, ()):
            return self._expand(self.scope.definitions[value.data][0], syntax, bound)
        return value

    def _refuse_capital(self, syntax: Syntax, bound: Bound) -> None:
        name = syntax.data
        if name[0].isupper() and name not in bound and name not in self.scope.constants:
            hint = did_you_mean(name, [*self.scope.constants, *self.scope.definitions, *library_names()])
            raise syntax.error(f'an atom starts with a lower-case letter; write "{name}" in quotes{hint}')

    def _label(self, syntax: Syntax, bound: Bound) -> Formula:
        """A name with arguments, taken as a name even if a definition has it too."""
        if syntax.kind == "call":
            arguments = [self.read(name_of, arg, bound) for arg in syntax.args]
            return name_node(f"{syntax.data}({', '.join(arguments)})")
        value = bound.get(syntax.data) if syntax.kind == "name" else None
        # An agent's own variable may share its name with an action.
        if value is None or (value.op is Op.NAME and value.data.endswith(f".{syntax.data}")):
            return name_node(syntax.data)
        return value

    def _call(self, syntax: Syntax, bound: Bound) -> Formula:
        name, args = syntax.data, syntax.args
        if name in _BUILT_IN:
            return self._built_in(_BUILT_IN[name], syntax, bound)
        overloads = library_definitions(name)
        # The library keeps its meaning whatever names a user's file defines.
        if syntax.source.file != LIBRARY.name:
            own = bound[name].data if name in bound and bound[name].op is Op.NAME else name
            overloads = overloads | (self.scope.definitions.get(own) or self.scope.definitions.get(name, {}))
        if len(args) in overloads:
            return self._expand(overloads[len(args)], syntax, bound)
        if name == "sequences" and len(args) == 2:
            agent = self.read(self.sorts.agent, args[0], bound)
            return self.sorts.sequences(agent, self.read(as_number, args[1], bound))
        if name in _OF_DATA and len(args) == 1:
            return constant(_OF_DATA[name](self.value(args[0], bound)))
        if overloads:
            forms = " or ".join(f"{name}({', '.join(d.parameters)})" for d in overloads.values())
            raise syntax.error(f"wrong number of arguments; write {forms}")
        known = [*_BUILT_IN, *library_names(), *self.scope.definitions]
        if name[0].isupper() and not any(atom.startswith(f"{name}(") for atom in self.vocabulary.atoms):
            hint = f"; did you mean {_MEANT[name]}?" if name in _MEANT else did_you_mean(name, known)
            raise syntax.error(f"unknown definition {name}{hint}")
        try:
            return self._label(syntax, bound)
        except SortError as error:
            if hint := did_you_mean(name, known):
                raise syntax.error(f"unknown definition {name}{hint}") from error
            raise

    def _built_in(self, op: Op, syntax: Syntax, bound: Bound) -> Formula:
        args = syntax.args
        if op in (Op.HAPPENS, Op.DONE):
            if len(args) != 1:
                raise syntax.error(f"{op} takes one action, as in {op}(agent:event)")
            return node(op, self.read(as_action, args[0], bound))
        of_group = op is Op.MB or op in OF_GROUPS
        if len(args) != 2:
            raise syntax.error(f"wrong number of arguments; write {op}({'{a, b}' if of_group else 'a'}, p)")
        holder = self.read(self.sorts.group if of_group else self.sorts.agent, args[0], bound)
        return node(op, self.formula(args[1], bound), data=holder)

    def _expand(self, definition: Definition, call: Syntax, bound: Bound) -> Formula:
        written = call.args if definition.parameters else []
        arguments = tuple([self.value(arg, bound) for arg in written])
        key = (id(definition), arguments)
        if key in self._expanded:
            return self._expanded[key][0]
        if self._calls >= MAX_CALL_DEPTH:
            raise call.error(
                f"{definition.name} is defined in terms of itself, or over {MAX_CALL_DEPTH} deep"
            )
        self._calls += 1
        try:
            inner = {**definition.bound, **dict(zip(definition.parameters, arguments, strict=True))}
            body = self.value(definition.body, inner)
        except InputError as error:
            # The fault is in the caller's text if it lies with an argument, or if the body is the library's.
            culprit = error.value if isinstance(error, SortError) else None
            if culprit in arguments:
                error.span = written[arguments.index(culprit)].span
            elif definition.body.source.file == LIBRARY.name:
                error.span = call.span
            raise
        finally:
            self._calls -= 1
        if self._is_compound_formula(body):
            body = node(Op.DEFINED, body, data=Call(definition.name, arguments))
        self._expanded[key] = body, definition
        return body

    @staticmethod
    def _is_compound_formula(value: Formula) -> bool:
        other_sort = value.op in ACTIONS or value.op in ARITHMETIC or is_collection(value)
        return bool(value.args) and not other_sort and value.op is not Op.IF

    def _owner(self, syntax: Syntax, bound: Bound) -> Formula:
        """What stands before `[` or `.`. A family's name is its group elsewhere, but here it is a name."""
        if syntax.kind == "name" and syntax.data in self.vocabulary.arrays and syntax.data not in bound:
            return name_node(syntax.data)
        return self.value(syntax, bound)

    def _select(self, owner: Formula, syntax: Syntax, bound: Bound) -> Formula:
        if owner.op is Op.IF:
            branches = [self._select(branch, syntax, bound) for branch in owner.args[1:]]
            return node(Op.IF, owner.args[0], *branches)
        if owner.op is Op.UNDEFINED:
            return owner
        if syntax.kind == "field":
            return self._local(name_node(f"{name_of(owner)}.{syntax.data}"), syntax, bound)
        index = self.value(syntax.args[1], bound)
        if owner.op is Op.LIST:
            elements = {constant(number): element for number, element in enumerate(owner.args)}
        elif owner.data in self.vocabulary.arrays and owner.op is Op.NAME:
            indices = self.vocabulary.arrays[owner.data]
            if index in indices:
                return name_node(f"{owner.data}[{name_of(index)}]")
            elements = {key: name_node(f"{owner.data}[{name_of(key)}]") for key in indices}
        else:
            return name_node(f"{name_of(owner)}[{name_of(index)}]")
        if index in elements and elements[index].op is Op.EVENT:
            return self.sorts.event(elements[index].data.agent, name_node(elements[index].data.name))
        if index in elements:
            return elements[index]
        if self.sorts.term(index).op is Op.VALUE:
            raise syntax.args[1].error(f"{syntax.args[0].text} has no index {index}")
        missing = node(Op.UNDEFINED, data=f"the index of {syntax.text} is out of range")
        return self._pick(index, list(elements.items()), missing)

    def _pick(self, index: Formula, elements: list[tuple[Formula, Formula]], missing: Formula) -> Formula:
        """The element at an index that depends on the state, as a balanced tree of conditions."""
        if len(elements) <= 4:
            for key, element in reversed(elements):
                missing = node(Op.IF, self.sorts.equality(Op.EQUAL, index, key), element, missing)
            return missing
        first, second = elements[: len(elements) // 2], elements[len(elements) // 2 :]
        in_first = self._among(index, [key for key, _ in first])
        return node(Op.IF, in_first, self._pick(index, first, missing), self._pick(index, second, missing))

    def membership(self, value: Formula, collection: Formula) -> Formula:
        if collection.op is Op.IF:
            test, *branches = collection.args
            return node(Op.IF, test, *[self.membership(value, branch) for branch in branches])
        if collection.op is Op.UNDEFINED:
            return collection
        if collection.op is Op.RANGE:
            low, high = constant(collection.data.start), constant(collection.data.stop - 1)
            pairs = ((low, value), (value, high))
            return conjunction([self.sorts.arithmetic(Op.AT_MOST, *pair) for pair in pairs])
        for member in members(collection):
            self.sorts.refuse_foreign_value(value, member)
        return self._among(value, members(collection))

    def _among(self, value: Formula, options: Sequence[Formula]) -> Formula:
        return disjunction([self.sorts.equality(Op.EQUAL, value, option) for option in options])

    def _infix(self, syntax: Syntax, bound: Bound) -> Formula:
        op = Op(syntax.kind)
        left, right = [self.value(arg, bound) for arg in syntax.args]
        try:
            if op not in (Op.EQUAL, Op.UNEQUAL):
                return self.sorts.arithmetic(op, left, right)
            for written, value, other in zip(syntax.args, (left, right), (right, left), strict=True):
                if written.data not in bound:
                    self.sorts.refuse_foreign_value(other, value)
            return self.sorts.equality(op, left, right)
        except SortError as error:
            if error.value in (left, right):
                error.span = syntax.args[error.value is not left].span
            raise

    def _connective(self, syntax: Syntax, bound: Bound) -> Formula:
        op, args = Op(syntax.kind), syntax.args
        if op is Op.OR and (first := self.value(args[0], bound)).op in ACTIONS:
            return node(Op.CHOICE, first, *[self.read(as_action, arg, bound) for arg in args[1:]])
        operands: list[Formula] = []
        for arg in args:
            if op is Op.OR and not operands and self._is_compound_formula(first):
                operand = first
            elif op is Op.OR and not operands and first.op is Op.IF:
                operand = self.sorts.formula(first)
            else:
                operand = self.formula(arg, bound)
            # A test on constants guards what follows it, as in `i < N & busy[i + 1]`.
            decides = operand is (TRUE if op is Op.OR else FALSE) and arg.kind != operand.op
            if decides and arg is not args[-1]:
                return FALSE if op is Op.AND else TRUE
            operands.append(operand)
        return node(op, *operands)

    def _conditional(self, syntax: Syntax, bound: Bound) -> Formula:
        from .core import core

        test = self.formula(syntax.args[0], bound)
        if core(test) in (TRUE, FALSE):
            return self.value(syntax.args[1 if core(test) is TRUE else 2], bound)
        return node(Op.IF, test, *[self.value(arg, bound) for arg in syntax.args[1:]])

    def _quantified(self, syntax: Syntax, bound: Bound) -> Formula:
        domain, body = syntax.args
        values = tuple(self.domain(domain, bound))
        cases = [{**bound, syntax.data: value} for value in values]
        if syntax.kind in ("forall", "exists"):
            instances = [self.formula(body, case) for case in cases]
            return node(Op(syntax.kind), *instances, data=Binding(syntax.data, values))
        if syntax.kind == "sum":
            terms = [self.read(self.sorts.integer, body, case) for case in cases]
        else:
            terms = [node(Op.IF, self.formula(body, case), constant(1), constant(0)) for case in cases]
        return in_pairs(functools.partial(self.sorts.arithmetic, Op.PLUS), terms or [constant(0)])

    def _window(self, bounds: list[Syntax], bound: Bound) -> Window | None:
        if not bounds:
            return None
        values = []
        for syntax in bounds:
            value = constant(syntax.data) if syntax.kind == "duration" else self.value(syntax, bound)
            if value.op is not Op.VALUE or isinstance(value.data, str) or value.data < 0:
                raise SortError(f"a bound is a constant number, 0 or more, not {value}", value)
            values.append(value.data)
        in_seconds = any(syntax.kind == "duration" for syntax in bounds)
        if in_seconds and any(v and s.kind != "duration" for v, s in zip(values, bounds, strict=True)):
            raise SortError("give both bounds a unit, or neither")
        if values[0] > values[1]:
            raise SortError(f"the bounds are the wrong way round: {values[0]} is more than {values[1]}")
        return Window(values[0], values[1], in_seconds)
