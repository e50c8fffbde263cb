"""An ISPL file as a program: one joint move, with an input for each agent's action."""

from __future__ import annotations

import copy
from collections.abc import Callable, Iterator
from typing import TypeVar

from ...logic.errors import LimitError, Source, UnsupportedError
from ...logic.formulas.nodes import (
    FALSE,
    TRUE,
    Event,
    Formula,
    Op,
    conjunction,
    constant,
    disjunction,
    names_in,
    negation,
    node,
    rewritten,
    walk,
)
from ...logic.limits import MAX_DECLARED
from ...logic.resolve.sorts import name_node
from ...logic.resolve.vocabulary import BOOLEAN, Distinct, Domain, Vocabulary
from ...logic.syntax.tree import Syntax
from ..model import Condition
from ..program import ErrorCondition, Move, Program, choice_of, primed, takes, variable_node
from ..spec import Check, Spec
from .conditions import COMPARISON, ENVIRONMENT, Conditions
from .evolution import EvolutionLine, evolution, protocol
from .formulas import Formulas
from .tokens import Tokens

T = TypeVar("T")

_SEMANTICS = {"MultiAssignment": False, "MA": False, "SingleAssignment": True, "SA": True}
_MAX_QUOTIENTS = 4096


def read_ispl(source: Source) -> Program:
    return _IsplReader(source).read()


def _in_any_order(meaning: object) -> object:
    """The same for two conditions that differ only in the order of what `and` and `or` join."""

    def ordered(part: Formula) -> Formula:
        return node(part.op, *sorted(part.args, key=id)) if part.op in (Op.AND, Op.OR) else part

    return rewritten(meaning, ordered) if isinstance(meaning, Formula) else meaning


class _IsplReader:
    """Reads the sections of one ISPL file into a program."""

    def __init__(self, source: Source) -> None:
        self.tokens = Tokens(source)
        self.program = Program(source.file, Vocabulary())
        self.program.reads_as_mcmas = self.program.stops_at_dead_ends = True
        self.conditions = Conditions(self.tokens, self.program.variables)
        self.single = False
        self.actions: dict[str, Distinct[str]] = {}
        self.lines: dict[str, list[EvolutionLine]] = {}
        self.public: list[str] = []
        self.groups: dict[str, list[str]] = {}
        self._effects: dict[tuple[str, tuple[str, ...]], tuple[dict[str, Formula], Formula]] = {}
        """What an agent's assignments do, and when they fit, by their words. Many lines have the same."""
        self._short_assignments: dict[tuple[str, ...], tuple[str, Formula, Formula]] = {}
        """Those of three words, by the agent, the words and the word that follows."""

    def read(self) -> Program:
        tokens, program, conditions = self.tokens, self.program, self.conditions
        if tokens.skip("Semantics"):
            tokens.expect("=")
            if tokens.next not in _SEMANTICS:
                raise tokens.unexpected("MultiAssignment or SingleAssignment")
            self.single = _SEMANTICS[tokens.take()]
            tokens.expect(";")
        self._agent()
        while tokens.next == "Agent":
            self._agent()
        for (agent, action), at in conditions.tested_actions.items():
            if agent not in self.actions:
                raise tokens.unknown("agent", agent, self.actions, at - 4)
            self._check_action(agent, action, at)
        conditions.agent = ""
        for _ in self._section("Evaluation"):
            at, name = tokens.at, tokens.name()
            tokens.expect("if")
            self._declare(program.atoms, name, conditions.condition(), at)
        program.initial = conjunction([conditions.condition() for _ in self._section("InitStates")])
        for _ in self._section("Groups", optional=True):
            self._group()
        formulas = Formulas(tokens, program.atoms, self.actions, self.groups)
        for start in self._section("Fairness", optional=True):
            program.fair += (Condition(formulas.formula(), tokens.span(start)),)
            if any(part.op is Op.CAN for part in walk(program.fair[-1].formula)):
                raise tokens.error(
                    "a fairness condition cannot speak of strategies", start, kind=UnsupportedError
                )
        checks = [self._check(formulas, start) for start in self._section("Formulae")]
        if tokens.next:
            raise tokens.unexpected("the end of the file")
        program.spec = Spec(checks=tuple(Check(f"formula {n}", check) for n, check in enumerate(checks, 1)))
        self._finish()
        return program

    def _section(self, title: str, colon: bool = False, optional: bool = False) -> Iterator[int]:
        """Yields at the start of each entry, and reads the semicolon after it."""
        if optional and self.tokens.next != title:
            return
        self.tokens.expect(title, *":" * colon)
        while not self.tokens.ends(title):
            yield self.tokens.at
            self.tokens.expect(";")

    def _declare(self, declared: dict[str, T], name: str, meaning: T, at: int) -> None:
        """MCMAS goes on past a repeated declaration. That is safe only if both say the same."""
        first = declared.setdefault(name, meaning)
        if first != meaning and _in_any_order(first) != _in_any_order(meaning):
            raise self.tokens.error(f"{name} is declared twice, in different ways", at)

    def _agent(self) -> None:
        tokens, program, conditions = self.tokens, self.program, self.conditions
        tokens.expect("Agent")
        agent = conditions.agent = tokens.name(*[ENVIRONMENT] * (not self.actions))
        if agent in self.actions:
            raise tokens.error(f"{agent} is declared twice")
        if agent == ENVIRONMENT:
            self.public = self._variables("Obsvars", agent)
        seen = list(self.public)
        if tokens.skip("Lobsvars"):
            tokens.expect("=")
            seen += [f"{ENVIRONMENT}.{name}" for name in tokens.names()]
            for name in [name for name in seen if name not in program.variables]:
                raise tokens.unknown("variable", name, program.variables)
            tokens.expect(";")
        conditions.visible = program.observes[agent] = frozenset([*seen, *self._variables("Vars", agent)])
        red = disjunction([conditions.condition() for _ in self._section("RedStates", True, optional=True)])
        program.atoms |= {f"{agent}.RedStates": red, f"{agent}.GreenStates": negation(red)}
        tokens.expect("Actions", "=")
        self.actions[agent] = Distinct(dict.fromkeys(tokens.names()))
        tokens.expect(";")
        rules = [self._protocol_line(agent) for _ in self._section("Protocol", colon=True)]
        if self.actions[agent]:
            program.inputs[choice_of(agent)] = tuple(self.actions[agent])
            program.protocols[agent] = protocol(agent, rules) if rules else TRUE
        self.lines[agent] = [self._evolution_line(agent, at) for at in self._section("Evolution", colon=True)]
        tokens.expect("end", "Agent")

    def _variables(self, title: str, agent: str) -> list[str]:
        tokens, names = self.tokens, []
        for _ in self._section(title, colon=True, optional=True):
            at, name = tokens.at, f"{agent}.{tokens.name()}"
            if name in self.public:
                raise tokens.error(f"{name} is declared twice, in Obsvars and in Vars")
            tokens.expect(":")
            domain: Domain
            if tokens.skip("boolean"):
                domain = BOOLEAN
            elif tokens.next == "{":
                domain = Distinct(dict.fromkeys(tokens.names()))
            else:
                low = tokens.integer()
                tokens.expect("..")
                domain = range(low, tokens.integer() + 1)
            if not domain:
                raise tokens.error(f"{name} has no values")
            self._declare(self.program.variables, name, domain, at)
            names.append(name)
            if len(self.program.variables) > (limit := MAX_DECLARED["variables"]):
                raise tokens.error(f"there may be at most {limit:,} variables", kind=LimitError)
        return names

    def _check_action(self, agent: str, action: str, at: int | None = None) -> None:
        if action not in self.actions[agent]:
            raise self.tokens.unknown(f"action of {agent}:", action, self.actions[agent], at)

    def _protocol_line(self, agent: str) -> tuple[Formula | None, list[str]]:
        condition = None if self.tokens.skip("Other") else self.conditions.condition()
        self.tokens.expect(":")
        actions = self.tokens.names()
        for action in actions:
            self._check_action(agent, action)
        return condition, actions

    def _evolution_line(self, agent: str, start: int) -> EvolutionLine:
        tokens = self.tokens
        phrase = tokens.ahead_to("if")
        if (agent, phrase) not in self._effects:
            updates, fits = dict[str, Formula](), list[Formula]()
            self._assignments(agent, updates, fits.append)
            if self.single and len(updates) > 1:
                raise tokens.error("under SingleAssignment, a line assigns one variable", start)
            tokens.expect("if")
            self._effects[agent, phrase] = updates, conjunction(fits)
        tokens.at = start + len(phrase) + 1
        updates, fit = self._effects[agent, phrase]
        self.conditions.may_test_actions = True
        conditions = self.conditions.row()
        self.conditions.may_test_actions = False
        return EvolutionLine(updates, conditions, fit, start)

    def _assignments(
        self, agent: str, updates: dict[str, Formula], demand: Callable[[Formula], None]
    ) -> None:
        tokens = self.tokens
        while True:
            if tokens.skip("("):
                self._assignments(agent, updates, demand)
                tokens.expect(")")
            else:
                name, update, fits = self._assignment(agent)
                updates[name] = conjunction([updates[name], update]) if name in updates else update
                demand(fits)
            if not tokens.skip("and"):
                return

    def _assignment(self, agent: str) -> tuple[str, Formula, Formula]:
        """The variable, the constraint on its next value, and when that fits."""
        tokens, variables, at = self.tokens, self.program.variables, self.tokens.at
        if known := self._short_assignments.get(key := (agent, *tokens.words[at : at + 4])):
            tokens.at += 3
            return known
        if (name := f"{agent}.{tokens.name()}") not in variables:
            raise tokens.unknown("variable", name, variables)
        tokens.expect("=")
        old, new = (variable_node(spelt, variables[name]) for spelt in (name, primed(name)))
        value = self.conditions.expression(COMPARISON)
        update = self.conditions.compare(Op.EQUAL, old, value, at, new)
        found = name, update, self._fits(value, variables[name], at)
        if tokens.at == at + 3:
            self._short_assignments[key] = found
        return found

    def _fits(self, value: Formula, domain: Domain, at: int) -> Formula:
        if not isinstance(domain, range) or value.op is Op.VALUE:
            return TRUE

        def compared(op: Op, number: int) -> Formula:
            return self.conditions.compare(op, node(Op.PLUS, value, constant(0)), constant(number), at)

        if len(domain) <= _MAX_QUOTIENTS and any(part.op is Op.DIVIDE for part in walk(value)):
            return disjunction([compared(Op.EQUAL, number) for number in domain])
        return conjunction([compared(Op.AT_LEAST, domain[0]), compared(Op.AT_MOST, domain[-1])])

    def _group(self) -> None:
        at, name = self.tokens.at, self.tokens.name()
        self.tokens.expect("=")
        self._declare(self.groups, name, self.tokens.names(ENVIRONMENT), at)
        for member in [member for member in self.groups[name] if member not in self.actions]:
            raise self.tokens.unknown("agent", member, self.actions)
        self.program.scope.constants[name] = node(Op.SET, *map(name_node, self.groups[name]))

    def _check(self, formulas: Formulas, start: int) -> Syntax:
        formula = formulas.formula()
        source = self.tokens.excerpt(start, self.tokens.at)
        return Syntax("resolved", [], formula, source, 0, len(source.text))

    def _finish(self) -> None:
        program = self.program
        booleans = [name for name, domain in program.variables.items() if domain is BOOLEAN]
        others = {name: domain for name, domain in program.variables.items() if domain is not BOOLEAN}
        atoms = dict.fromkeys([*program.atoms, *booleans])
        program.vocabulary = Vocabulary(True, atoms, others, {}, list(self.actions), self.actions)
        for name in program.scope.constants.keys() & {*atoms, *self.actions}:
            del program.scope.constants[name]
        program.moves = [self._joint_move(lenient=False)]
        for line in [line for lines in self.lines.values() for line in lines if line.fits is not TRUE]:
            actors = [name[1:] for name in names_in(*line.conditions) if name in program.inputs]
            possible = [
                *line.conditions,
                *(program.protocols[actor] for actor in actors),
                negation(line.fits),
            ]
            message = f"the value given to {' or '.join(line.updates)} can be out of range or not whole"
            if conjunction(possible) is not FALSE:
                program.overflows.append(
                    ErrorCondition(conjunction(possible), message, self.tokens.span(line.token))
                )
        program.without_overflows, program.groups = self._lenient, self.groups

    def _lenient(self, model: Program) -> Program:
        variant = copy.copy(model)
        variant.moves, variant.engine = [self._joint_move(lenient=True)], None
        return variant

    def _joint_move(self, lenient: bool) -> Move:
        program = self.program
        changes = [
            c
            for lines in self.lines.values()
            for c in evolution(lines, program.variables, self.single, lenient)
        ]
        writes = {name: None for lines in self.lines.values() for line in lines for name in line.updates}
        events = {
            Event(agent, name): takes(agent, name) for agent, names in self.actions.items() for name in names
        }
        return Move((*program.protocols.values(), *changes), tuple(writes), events)
