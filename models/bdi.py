"""The `.bdi` language, compiled to a program."""

from __future__ import annotations

from collections.abc import Iterator, Sequence

from ..logic.errors import did_you_mean
from ..logic.names import RESERVED
from ..logic.nodes import ANY_EVENT, FALSE, TRUE, Event, Formula, Op, conjunction, node
from ..logic.resolve import Bound, Resolver
from ..logic.sorts import MAX_MEMBERS, SortError, name_node
from ..logic.syntax import Syntax
from ..logic.vocabulary import BOOLEAN, Domain, Vocabulary
from .effects import Action, Effects
from .minds import action_name, agent_blocks, amended, indexed, instances
from .ordering import declaration_order
from .program import Program
from .spec import MAX_REPETITIONS, BoundSpec, Declarations, Spec, each

MAX_VARIABLES = 20_000
MAX_RANGE = 2**62

_COMPOSITIONS = ("interleaved", "synchronous")


def compile_program(file: str, text: Spec) -> Program:
    """`text` is the file's statements; it has at least one `var`."""
    return _Compiler(file, text).compile()


class _Compiler:
    def __init__(self, file: str, text: Spec) -> None:
        self.text = text
        self.atoms: dict[str, None] = {}
        self.terms: dict[str, Domain] = {}
        self.arrays: dict[str, list[Formula]] = {}
        self.agents: list[str] = []
        self.events: dict[str, list[str]] = {}
        self.action_count = 0
        vocabulary = Vocabulary(True, self.atoms, self.terms, self.arrays, self.agents, self.events)
        self.program = Program(file, vocabulary)
        self.resolver = Resolver(vocabulary, self.program.scope)
        self.names = Declarations(self.resolver, text.overrides)
        self.effects = Effects(self.program, self.resolver)

    def compile(self) -> Program:
        statements, resolver, program = self.text.statements, self.resolver, self.program
        if misplaced := self.text.first("goal", "closed_world"):
            raise misplaced.error(f"{misplaced.kind} belongs in a spec for traces, not in a program")
        for statement in declaration_order(statements):
            self.names.declare(statement)
            self._declare_agents(statement)

        declared = [row for found in each(resolver, statements, ["var"]) for row in self._declare(*found, "")]
        for agent, statement, bound in list(agent_blocks(resolver, statements)):
            if agent not in self.events:
                raise statement.args[0].error("which agents there are cannot depend on `agents`")
            for found in each(resolver, statement.args[2:], ["var"], bound):
                declared += self._declare(*found, f"{agent}.")
        self._refuse_ambiguous_values(declared)

        blocks = list(agent_blocks(resolver, statements))
        own_names = {f"{agent}.": bound for agent, _, bound in blocks}
        starts = [
            self.effects.condition(found.args[0], b) for found, b in each(resolver, statements, ["init"])
        ]
        for name, statement, bound in declared:
            if len(statement.args) > 3:
                inner = {**own_names.get(name[: name.rfind(".") + 1], {}), **bound}
                starts += map(self.effects.start, self.effects.writes(name_node(name), statement, inner))
        program.initial = conjunction(starts)
        # What is undefined in a starting condition matters in the first state only.
        program.faults = [
            f._replace(condition=conjunction([program.initial, f.condition])) for f in program.faults
        ]

        rules = [rule for block in blocks for rule in self._rules(*block)]
        actions = [self._action(*rule) for rule in rules]
        program.guards = {action.event: action.guard for action in actions}
        (self.effects.synchronise if self._is_synchronous() else self.effects.interleave)(actions)
        for block in blocks:
            self._observations(*block)
        program.constant_names = self.text.constant_names
        program.spec = Spec(tuple(s for s in statements if s.kind in ("check", "given", "for")))
        return amended(program, BoundSpec(self.text, resolver))

    def _declare_agents(self, outermost: Syntax) -> None:
        for statement, outer in each(self.resolver, [outermost], ["agent"]):
            label, indices = statement.args[:2]
            family = str(outer.get(label.data, name_node(label.data)).data)
            rows = [values for values, _ in instances(self.resolver, family, indices.args, outer)]
            members = [self._enter(family, values, label) for values in rows]
            for agent in members:
                if agent in self.events:
                    raise label.error(f"there are two agents named {agent}")
                self.events[agent] = []
            self.agents += members
            if len(self.agents) > MAX_MEMBERS:
                raise label.error(f"a program may have at most {MAX_MEMBERS:,} agents")
            self.resolver.sorts.symbols.update(members)
            if indices.args:
                self.names.claim(family, label)
                self.program.scope.constants[family] = node(Op.SET, *map(name_node, members))

    def _enter(self, name: str, indices: Sequence[Formula], label: Syntax) -> str:
        """The full name of an element, which is recorded in each array that leads to it."""
        if label.data in RESERVED and label.kind == "name":
            raise label.error(f"{label.data} is an operator, so it cannot be a name")
        for length, index in enumerate(indices):
            known = self.arrays.setdefault(indexed(name, indices[:length]), [])
            if not known or known[-1] is not index:
                known.append(index)
        return indexed(name, indices)

    def _declare(self, statement: Syntax, outer: Bound, owner: str) -> Iterator[tuple[str, Syntax, Bound]]:
        label, indices, type_syntax = statement.args[:3]
        if not label.data.isidentifier():
            raise label.error("a variable's name is a plain word")
        self.names.claim(owner + label.data, label)
        for values, bound in instances(self.resolver, label.data, indices.args, outer):
            name = self._enter(owner + label.data, values, label)
            domain = self.program.variables[name] = self._domain(type_syntax, bound)
            if len(self.program.variables) > MAX_VARIABLES:
                raise label.error(f"a program may have at most {MAX_VARIABLES:,} variables")
            if domain is BOOLEAN:
                self.atoms[name] = None
            else:
                self.terms[name] = domain
            yield name, statement, bound

    def _domain(self, syntax: Syntax, bound: Bound) -> Domain:
        for member in syntax.args if syntax.kind == "set" else ():
            if member.kind == "name" and 0 in self.program.scope.definitions.get(member.data, ()):
                raise member.error(f"{member.data} is both a value and a definition; rename one")
        value = self.resolver.value(syntax, bound)
        if value.op is Op.NAME and value.data.lower() in ("bool", "boolean"):
            return BOOLEAN
        if value.op not in (Op.RANGE, Op.SET):
            hint = did_you_mean(str(value), ["bool", *self.program.scope.constants])
            raise syntax.error(f"a type is bool, a range such as 0..2, or a set such as {{open, shut}}{hint}")
        if not (value.data or value.args):
            raise syntax.error("this type has no values")
        if value.op is Op.RANGE:
            if value.data.stop - value.data.start > MAX_RANGE:
                raise syntax.error("a range may have at most 2^62 values")
            return range(value.data.start, value.data.stop)
        if {*value.args} == {TRUE, FALSE}:
            return BOOLEAN
        if len(value.args) > MAX_MEMBERS or any(
            not isinstance(m.data, int | str) or m.args for m in value.args
        ):
            raise syntax.error("the values of a type are names or whole numbers")
        self.resolver.sorts.declare_symbols(value)
        return tuple(dict.fromkeys(member.data for member in value.args))

    def _refuse_ambiguous_values(self, declared: Sequence[tuple[str, Syntax, Bound]]) -> None:
        values = {value for domain in self.terms.values() if isinstance(domain, tuple) for value in domain}
        for name, statement, _ in declared:
            bare = statement.args[0].data
            if bare in values and name.endswith(bare) and (name in self.terms or name != bare):
                raise statement.args[0].error(f"{bare} is both a variable and a value; rename one")

    def _rules(self, agent: str, block: Syntax, outer: Bound) -> Iterator[tuple[Event, Syntax, Bound]]:
        known = dict.fromkeys(self.events[agent])
        for statement, inner in each(self.resolver, block.args[2:], ["action_rule"], outer):
            label, parameters = statement.args[:2]
            if label.data in ("", ANY_EVENT):
                raise label.error("an action needs a name")
            for values, bound in instances(self.resolver, label.data, parameters.args, inner):
                name = action_name(label.data, values)
                if name in known:
                    raise label.error(f"{agent} has two actions named {name}; give it a parameter, or use if")
                known[name] = None
                self.events[agent].append(name)
                self.action_count += 1
                if self.action_count > MAX_REPETITIONS:
                    raise label.error(f"a program may have at most {MAX_REPETITIONS:,} actions")
                yield Event(agent, name), statement, bound

    def _action(self, event: Event, rule: Syntax, bound: Bound) -> Action:
        *guard, body = rule.args[2:]
        enabled = self.effects.condition(guard[0], bound) if guard else TRUE
        # A guard that constants make false may shield a body that would make no sense.
        if enabled is FALSE:
            return Action(event, FALSE, ())
        return self.effects.action(event, enabled, body, bound)

    def _observations(self, agent: str, block: Syntax, outer: Bound) -> None:
        statements = list(each(self.resolver, block.args[2:], ["observes"], outer))
        if not statements and not Spec(tuple(block.args[2:])).first("observes"):
            return
        seen = [name for name in self.program.variables if name.startswith(f"{agent}.")]
        for statement, bound in statements:
            for reference in statement.args:
                seen += self.resolver.read(self._observable, reference, bound)
        self.program.observes[agent] = frozenset(seen)

    def _observable(self, value: Formula) -> list[str]:
        if value.op is Op.SET:
            return [name for member in value.args for name in self._observable(member)]
        found = self._variables_of(value) if value.op is Op.NAME else []
        if not found and value.data not in self.events:
            hint = did_you_mean(str(value), [*self.program.variables, *self.arrays])
            raise SortError(f"{value} is not a variable, an array or an agent{hint}")
        return found

    def _variables_of(self, value: Formula) -> list[str]:
        """A variable, the elements of an array, or an agent's own variables."""
        name, variables = value.data, self.program.variables
        if name in variables:
            return [name]
        return [other for other in variables if other.startswith((f"{name}[", f"{name}."))]

    def _is_synchronous(self) -> bool:
        chosen = None
        for statement, _ in each(self.resolver, self.text.statements, ["composition"]):
            word = statement.args[0].data.lower()
            if word not in _COMPOSITIONS:
                raise statement.args[0].error(f"a composition is {' or '.join(_COMPOSITIONS)}")
            if chosen not in (None, word):
                raise statement.error(f"the composition is already {chosen}")
            chosen = word
        return chosen == "synchronous"
