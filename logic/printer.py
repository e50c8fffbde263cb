"""Formulas as text that reads back as the same formula."""

from .names import spell, spell_atom
from .nodes import ATTITUDES, COMPARISONS, OF_GROUPS, Event, Formula, Op, Window, walk

_OPEN, _IFF, _IMPLIES, _OR, _AND, _UNTIL, _PREFIX, _EVENT, _COMPARE, _SUM, _PRODUCT, _PRIMARY = range(12)

_UNTILS = (Op.UNTIL, Op.UNLESS, Op.RELEASE, Op.SINCE)
# An operator's level, and the least level of its first and of its other operands.
_INFIX = {
    Op.IFF: (_IFF, _IFF, _IMPLIES),
    Op.IMPLIES: (_IMPLIES, _OR, _IMPLIES),
    Op.OR: (_OR, _AND, _AND),
    Op.AND: (_AND, _UNTIL, _UNTIL),
    **dict.fromkeys(_UNTILS, (_UNTIL, _PREFIX, _UNTIL)),
    **dict.fromkeys(COMPARISONS, (_COMPARE, _SUM, _SUM)),
    **dict.fromkeys((Op.PLUS, Op.MINUS), (_SUM, _SUM, _PRODUCT)),
    **dict.fromkeys((Op.TIMES, Op.DIVIDE, Op.MODULO), (_PRODUCT, _PRODUCT, _PRIMARY)),
}
_TEMPORAL_PREFIXES = frozenset("XFGYOHAE")


def show(formula: Formula, *, explicit: bool = False) -> str:
    """With `explicit`, temporal operators that are operands stand in parentheses, needed or not."""
    return _Printer(explicit).text(formula, _OPEN)


def show_event(event: Event) -> str:
    return f"{spell(event.agent)}:{spell(event.name)}"


def show_window(window: Window | None) -> str:
    if window is None:
        return ""
    unit = "s" if window.in_seconds else ""
    return f"[{_number(window.low)}{unit},{_number(window.high)}{unit}]"


def _number(value: float) -> str:
    return str(int(value)) if value == int(value) else f"{value:.12f}".rstrip("0")


class _Printer:
    def __init__(self, explicit: bool) -> None:
        self.explicit = explicit

    def text(self, formula: Formula, least: int) -> str:
        text, level = self._render(formula)
        return text if level >= least else f"({text})"

    def _list(self, formulas: tuple[Formula, ...], separator: str = ", ", least: int = _OPEN) -> str:
        return separator.join([self.text(formula, least) for formula in formulas])

    def _operand(self, formula: Formula, least: int) -> str:
        temporal = formula.op in _TEMPORAL_PREFIXES or formula.op in _UNTILS
        return self.text(formula, _PRIMARY if self.explicit and temporal else least)

    def _infix(self, op: Op, args: tuple[Formula, ...]) -> tuple[str, int]:
        if len(args) == 1:
            return self._render(args[0])
        if not args:
            return ("true" if op is Op.AND else "false"), _PRIMARY
        level, first, others = _INFIX[op]
        parts = [self._operand(arg, others if index else first) for index, arg in enumerate(args)]
        return f" {op} ".join(parts), level

    def _render(self, formula: Formula) -> tuple[str, int]:
        op, args, data = formula.op, formula.args, formula.data
        if op in _INFIX:
            return self._infix(op, args)
        if op is Op.NOT:
            return "!" + self.text(args[0], _PRIMARY if args[0].op in COMPARISONS else _PREFIX), _PREFIX
        if op in _TEMPORAL_PREFIXES:
            operand = self.text(args[0], _PREFIX)
            window = show_window(data) if isinstance(data, Window) else ""
            gap = "" if operand.startswith("(") and not window else " "
            return f"{op}{window}{gap}{operand}", _PREFIX
        match op:
            case Op.FORALL | Op.EXISTS:
                return self._infix(Op.AND if op is Op.FORALL else Op.OR, args)
            case Op.IF:
                test, then, otherwise = (self.text(arg, _OPEN) for arg in args)
                return f"if {test} then {then} else {otherwise}", _OPEN
            case Op.EVENT:
                return show_event(data), _EVENT
            case Op.SEQUENCE:
                return self._list(args, " ; ", _EVENT), -1
            case Op.CHOICE:
                return (self._list(args, " | ", _EVENT), _OR) if args else ("(false)?", _EVENT)
            case Op.STAR:
                return self.text(args[0], _EVENT) + "*", _EVENT
            case Op.TEST:
                return f"({self.text(args[0], _OPEN)})?", _EVENT
            case Op.RANGE:
                return f"{data.start}..{data.stop - 1}", _COMPARE
            case _:
                return self._primary(formula), _PRIMARY

    def _primary(self, formula: Formula) -> str:
        op, args, data = formula.op, formula.args, formula.data
        if op in ATTITUDES or op in OF_GROUPS:
            holder = "{" + ", ".join(map(spell, data)) + "}" if isinstance(data, tuple) else spell(data)
            return f"{op}({holder}, {self.text(args[0], _OPEN)})"
        match op:
            case Op.ATOM:
                return spell_atom(data)
            case Op.VARIABLE | Op.NAME | Op.VALUE:
                return spell(data) if isinstance(data, str) else _number(data)
            case Op.HAPPENS | Op.DONE:
                return f"{op}({self.text(args[0], -1)})"
            case Op.DID:
                return f"done({' | '.join(map(show_event, data))})"
            case Op.DEFINED:
                return f"{data.name}({self._list(data.arguments, least=-1)})".removesuffix("()")
            case Op.SET:
                return "{" + self._list(args) + "}"
            case Op.LIST:
                return f"[{self._list(args)}]"
            case _:
                return str(op)


def reading_in_doubt(formula: Formula, written: str) -> str | None:
    """The formula with more parentheses, if its author may have meant another grouping.

    That is so for `G p -> q`, where G may be meant to cover both, and for `p U q & r`.
    """
    for part in walk(formula, enter=lambda part: part.op is not Op.DEFINED):
        if part.op in (Op.IMPLIES, Op.IFF, Op.AND, Op.OR) or part.op in _UNTILS:
            first, last = part.args[0], part.args[-1]
            covers_less = first.op in (Op.ALWAYS, Op.ALL_RUNS, Op.SOME_RUN) and not first.args[0].args[1:]
            doubtful = [first] * (covers_less and last.is_state_formula and last.op is not first.op)
            doubtful += [arg for arg in part.args if arg.op in _UNTILS and part.op in (Op.AND, Op.OR)]
            squeezed = written.replace(" ", "")
            for text in [show(arg).replace(" ", "") for arg in doubtful]:
                if text in squeezed and f"({text})" not in squeezed:
                    return show(formula, explicit=True)
    return None
