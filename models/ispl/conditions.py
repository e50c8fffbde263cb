"""ISPL's conditions and terms."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Collection, Mapping

from ...logic.errors import LimitError, WrongTypeError
from ...logic.formulas.evaluation import OPERATIONS
from ...logic.formulas.nodes import Formula, Op, conjunction, constant, disjunction, negation, node
from ...logic.formulas.operators import ARITHMETIC
from ...logic.limits import MAX_DEPTH, TOO_DEEP
from ...logic.resolve.vocabulary import Domain
from ..program import takes, variable_node
from .tokens import Tokens

ENVIRONMENT = "Environment"

_COMPARISONS = {
    "=": Op.EQUAL,
    "<>": Op.UNEQUAL,
    "<": Op.LESS,
    "<=": Op.AT_MOST,
    ">": Op.GREATER,
    ">=": Op.AT_LEAST,
}
_NOT, COMPARISON, _COMPLEMENT = 3, 4, 7
_LEVELS = {"or": 1, "and": 2, **dict.fromkeys(_COMPARISONS, COMPARISON), "|": 5, "^": 5, "&": 6}
_LEVELS |= {"+": 8, "-": 8, "*": 9, "/": 9}
_ENDS = frozenset(["and", "or", ")", ";", ":"])
_ONE = constant(1)
_SHORT_GROUP = 24
"""Brackets with no more words than this are remembered as a comparison is."""


class Conditions:
    """The parser of ISPL's Boolean conditions and arithmetic terms."""

    def __init__(self, tokens: Tokens, variables: Mapping[str, Domain]) -> None:
        self.tokens = tokens
        self.variables = variables
        self.agent = ""
        """Whose variables are written bare. Outside every agent, all variables can be read."""
        self.visible: Collection[str] = ()
        self.may_test_actions = False
        self.tested_actions: dict[tuple[str, str], int] = {}
        """They may be declared further on, so they are looked up at the end."""
        self._comparisons: defaultdict[tuple[str, bool], dict[str, Formula]] = defaultdict(dict)
        """Those read so far, by where they stand, and then by their words with blanks between."""
        self._divides = False
        self._negations = 0

    def condition(self) -> Formula:
        start = self.tokens.at
        return self._of_kind(bool, self.expression(), start)

    def row(self) -> tuple[Formula, ...]:
        """A condition as its conjuncts. A generated table has too many rows to make a formula of each."""
        words, known = self.tokens.ahead_to(";"), self._comparisons[self.agent, self.may_test_actions]
        try:
            row = tuple(map(known.__getitem__, " ".join(words).split(" and ")))
        except KeyError:
            return self._new_row()
        self.tokens.at += len(words)
        return row

    def _new_row(self) -> tuple[Formula, ...]:
        start, parts = self.tokens.at, self._conjuncts()
        if self.tokens.next in _LEVELS:
            self.tokens.at = start
            return (self.condition(),)
        self._of_kind(bool, parts[0], start)
        return tuple(parts)

    def expression(self, above: int = 0) -> Formula:
        tokens = self.tokens
        start = tokens.at
        left = self._operand() if above >= _LEVELS["and"] else self._conjunction()
        while (level := _LEVELS.get(tokens.words[tokens.at], 0)) > above:
            at, word = tokens.at, tokens.take()
            if word == "or":
                parts = [
                    self._of_kind(bool, left, start),
                    self._of_kind(bool, self.expression(level), at + 1),
                ]
                while tokens.skip(word):
                    parts.append(self._of_kind(bool, self.expression(level), tokens.at))
                left = disjunction(parts)
            else:
                left = self._join(word, left, self.expression(level), at)
            if left.depth > MAX_DEPTH:
                raise tokens.error(TOO_DEEP, at, kind=LimitError)
        return left

    def _conjunction(self) -> Formula:
        parts = self._conjuncts()
        whole = conjunction(parts) if parts[1:] else parts[0]
        if whole.depth > MAX_DEPTH:
            raise self.tokens.error(TOO_DEEP, self.tokens.at, kind=LimitError)
        return whole

    def _conjuncts(self) -> list[Formula]:
        """Generated files repeat a few short comparisons endlessly, so each is parsed only once.

        If there is just one part, it may be a term.
        """
        tokens, parts = self.tokens, list[Formula]()
        words, at = tokens.words, tokens.at
        known = self._comparisons[self.agent, self.may_test_actions]
        while True:
            end = at + 3 if words[at + 3] in _ENDS else at + 5
            if words[at] == "(" and ")" in (ahead := words[at : at + _SHORT_GROUP]):
                end = at + ahead.index(")") + 1
            part = known.get(phrase := " ".join(words[at:end]))
            if part is None or words[end] not in _ENDS:
                tokens.at = at
                part = self.expression(_LEVELS["and"])
                if tokens.at == end and self._kind(part) is bool:
                    known[phrase] = part
                if not parts and tokens.next != "and":
                    return [part]
                part, end = self._of_kind(bool, part, at), tokens.at
            parts.append(part)
            if words[end] != "and":
                tokens.at = end
                return parts
            at = end + 1

    def _join(self, word: str, left: Formula, right: Formula, at: int) -> Formula:
        if word in _COMPARISONS:
            return self.compare(_COMPARISONS[word], left, right, at)
        if word in "|^&":
            pair = self._of_kind(bool, left, at), self._of_kind(bool, right, at)
            if word == "^":
                return negation(node(Op.IFF, *pair))
            return conjunction(pair) if word == "&" else disjunction(pair)
        self._divides |= word == "/"
        return node(Op(word), self._of_kind(int, left, at), self._of_kind(int, right, at))

    def _operand(self) -> Formula:
        tokens = self.tokens
        word = tokens.words[tokens.at]
        if word == "(":
            tokens.at += 1
            inner = self.expression()
            tokens.expect(")")
            return inner
        if word in ("!", "~"):
            at, count = tokens.at, 0
            while tokens.skip(word):
                count += 1
            self._negations += 1
            if self._negations > MAX_DEPTH:
                raise tokens.error(TOO_DEEP, at, kind=LimitError)
            inner = self._of_kind(bool, self.expression(_NOT if word == "!" else _COMPLEMENT), at)
            self._negations -= 1
            return negation(inner) if count % 2 else inner
        if word in ("true", "false"):
            return constant(tokens.take() == "true")
        if word == "-" or word.isdigit():
            return constant(tokens.integer())
        owner, name = self.agent, tokens.name(ENVIRONMENT, "Action")
        qualified = tokens.skip(".")
        if qualified:
            owner, name = name, tokens.name("Action")
        if name == "Action":
            return self._action_test(owner)
        variable = f"{owner}.{name}"
        if variable not in self.variables:
            if qualified:
                raise tokens.unknown("variable", variable, self.variables)
            return constant(name)
        if self.agent and owner != self.agent and variable not in self.visible:
            raise tokens.error(f"{self.agent} cannot see {variable}; it is not among the Obsvars or Lobsvars")
        return variable_node(variable, self.variables[variable])

    def _action_test(self, agent: str) -> Formula:
        if not self.may_test_actions:
            raise self.tokens.error("only the conditions of Evolution can test an action")
        self.tokens.expect("=")
        self.tested_actions.setdefault((agent, self.tokens.next), self.tokens.at)
        return takes(agent, self.tokens.name())

    def _kind(self, term: Formula) -> type:
        if term.op is Op.VARIABLE:
            return int if isinstance(self.variables[term.name], range) else str
        return type(term.value) if term.op is Op.VALUE else int if term.op in ARITHMETIC else bool

    def _of_kind(self, kind: type, term: Formula, at: int) -> Formula:
        if self._kind(term) is kind:
            return term
        if term.op is Op.VALUE and isinstance(term.value, str):
            own = [name.removeprefix(f"{self.agent}.") for name in self.variables]
            raise self.tokens.unknown("variable", term.value, own, at)
        raise self.tokens.error(
            f"{term} is not {'a number' if kind is int else 'true or false'}", at, kind=WrongTypeError
        )

    def compare(
        self, op: Op, left: Formula, right: Formula, at: int, target: Formula | None = None
    ) -> Formula:
        """With a `target`, the types are checked against `left` but the result speaks of the target."""
        kinds = {self._kind(left), self._kind(right)}
        kind = int if op not in (Op.EQUAL, Op.UNEQUAL) or int in kinds else bool if bool in kinds else str
        if kind is str:
            self._check_values(left, right, at)
            return node(op, target or left, right)
        left, right = self._of_kind(kind, left, at), self._of_kind(kind, right, at)
        if kind is bool:
            same = node(Op.IFF, target or left, right)
            return same if op is Op.EQUAL else negation(same)
        self._check_values(left, right, at)
        return _exactly(op, target or left, right) if self._divides else node(op, target or left, right)

    def _check_values(self, left: Formula, right: Formula, at: int) -> None:
        for variable, value in ((left, right), (right, left)):
            if variable.op is Op.VARIABLE and value.op is Op.VALUE:
                domain = self.variables[variable.name]
                if value.value not in domain:
                    known = [] if isinstance(domain, range) else list(map(str, domain))
                    raise self.tokens.unknown(f"value of {variable.name}:", str(value.value), known, at)
        if left.op is Op.VALUE and right.op is Op.VALUE and isinstance(left.value, str):
            self._of_kind(int, left, at)


def _times(left: Formula, right: Formula) -> Formula:
    if left.op is Op.VALUE and right.op is Op.VALUE:
        return constant(int(left.value) * int(right.value))
    return right if left is _ONE else left if right is _ONE else node(Op.TIMES, left, right)


def _fraction(term: Formula) -> tuple[Formula, Formula]:
    if term.op not in ARITHMETIC:
        return term, _ONE
    (a, b), (c, d) = _fraction(term.args[0]), _fraction(term.args[1])
    if term.op is Op.TIMES:
        return _times(a, c), _times(b, d)
    if term.op is Op.DIVIDE:
        return _times(a, d), _times(b, c)
    return node(term.op, _times(a, d), _times(c, b)), _times(b, d)


def _exactly(op: Op, left: Formula, right: Formula) -> Formula:
    """ISPL's division does not round, so compare fractions. Nothing is true of a division by zero."""
    (a, b), (c, d) = _fraction(left), _fraction(right)
    one, other, scale = _times(a, d), _times(c, b), _times(b, d)

    def scaled(sign: Op) -> Formula:
        known = scale.op is Op.VALUE
        return constant(OPERATIONS[sign](scale.value, 0)) if known else node(sign, scale, constant(0))

    positive = conjunction([scaled(Op.GREATER), node(op, one, other)])
    return disjunction([positive, conjunction([scaled(Op.LESS), node(op, other, one)])])
