"""The generated loop: it files each event under the patterns that match it, and ends each step."""

from __future__ import annotations

from collections.abc import Sequence

from .....logic.formulas.nodes import Formula, Op
from .....logic.formulas.variables import TESTS, free_variables
from .....logic.terms.matching import functor_of
from .....logic.terms.names import agent_name
from .....logic.terms.values import WILDCARD, Pattern, Term, Variable, variables_of
from .code import Code, Lines, block, row
from .idling import with_idle_steps_skipped
from .queries import Queries
from .tables import EventRows


def source_of(queries: Queries, step: Lines, demands: int, shown: Sequence[str]) -> str:
    """It defines the generator `run`, whose locals are all the state of one trace.

    That yields the `shown` containers, and is then sent lists of records. One with no `t` ends the last step.
    """
    code, tables = queries.code, list(queries.tables.values())
    early = [line for table in tables if not table.is_lagged for line in table.update()]
    late = [line for table in reversed(tables) if table.is_lagged for line in table.update()]
    events = queries.events.values()
    ending = with_idle_steps_skipped(
        [*early, *step, *late, *[f"{name}.clear()" for name in events], "previous = now"], events
    )
    sweeps = [line for table in tables for line in table.sweep()]
    by_functor, unnamed = _grouped(queries)
    beginning = "step, now = t, t and time_of(t)" if code.has_ties else "step = now = t"
    each_record = [
        "t = record.t",
        *block("if t != step", [*block("if step is not None", ending), beginning]),
        *(block('if record.op != "do"', ["take(record)", "continue"]) if queries.asks_present else []),
        *(block("if record.what and type(record) is not Sending", unnamed) if unnamed else []),
        *_dispatch(queries, by_functor),
    ]
    setting_up = [
        *[f"{name} = {maker}" for name, maker in code.state.items()],
        *[f"fail_{at}, broken_{at} = engines[{at}].fail, engines[{at}].broken" for at in range(demands)],
        "step, now, previous = None, None, NEVER",
    ]
    body = [
        *setting_up,
        *block("def in_general(record)", _in_general(queries, by_functor)),
        f"yield [{', '.join(shown)}]",
        *block("while True", [*block("for record in (yield)", each_record), *sweeps]),
    ]
    return "\n".join(block("def run(engines, first_open, time_at, time_of, values, take, holds)", body))


def filing(queries: Queries) -> Lines:
    """What files the event `record` under its patterns, with no short cut through its text."""
    by_functor, unnamed = _grouped(queries)
    return [*unnamed, *_in_general(queries, by_functor)]


def _grouped(queries: Queries) -> tuple[dict[str | None, list[EventRows]], Lines]:
    """The patterns by their functor, and what files an event under those that have none."""
    by_functor: dict[str | None, list[EventRows]] = {}
    for rows in queries.events:
        by_functor.setdefault(functor_of(rows.action), []).append(rows)
    return by_functor, [line for rows in by_functor.pop(None, ()) for line in _unnamed(queries, rows)]


def _conditions(queries: Queries, rows: EventRows, names: dict[Variable, str]) -> list[str]:
    return [queries.test(condition, frozenset(names), names) for condition in rows.conditions]


def _insertion(queries: Queries, rows: EventRows, names: dict[Variable, str], tests: Sequence[str]) -> Lines:
    keys, results = (row([names[variable] for variable in some]) for some in (rows.keys, rows.results))
    line = rows.insertion(queries.events[rows], keys, results)
    return block(f"if {' and '.join(tests)}", [line]) if tests else [line]


def _flat(
    code: Code, rows: EventRows, arguments: Sequence[tuple[Pattern, str]]
) -> tuple[dict[Variable, str], list[str]]:
    """For a pattern of variables and values, each with the expression that it must match: names and tests."""
    if isinstance(rows.agent, Variable):
        return _matched(code, [*arguments, (rows.agent, "agents[record.agent]")])
    names, tests = _matched(code, arguments)
    return names, [f"record.agent == {code.constant(agent_name(rows.agent) or '')}", *tests]


def _matched(code: Code, arguments: Sequence[tuple[Pattern, str]]) -> tuple[dict[Variable, str], list[str]]:
    names, tests = dict[Variable, str](), []
    for pattern, expression in arguments:
        if not isinstance(pattern, Variable):
            tests.append(f"{expression} == {code.constant(pattern)}")
        elif pattern is not WILDCARD and names.setdefault(pattern, expression) != expression:
            tests.append(f"{expression} == {names[pattern]}")
    return names, tests


def _unnamed(queries: Queries, rows: EventRows) -> Lines:
    """`a:_`, or a variable in place of the action."""
    names, tests = _flat(queries.code, rows, [(rows.action, "record.action")])
    return _insertion(queries, rows, names, tests + _conditions(queries, rows, names))


def _is_leaf(part: Pattern) -> bool:
    return isinstance(part, Variable) or not variables_of(part)


def _is_flat(action: Pattern) -> bool:
    if isinstance(action, Term):
        return not action.keyed and all(map(_is_leaf, action.args))
    return action == functor_of(action)


def _dispatch(queries: Queries, by_functor: dict[str | None, list[EventRows]]) -> Lines:
    """Arguments that are plain names and numbers are cut out of the text. Any others go to the one reader."""
    code, lines = queries.code, ['name, _, rest = record.what.partition("(")']
    keyword = "if"
    for functor, group in by_functor.items():
        arities = {len(rows.action.args) for rows in group if isinstance(rows.action, Term)}
        if len(arities) <= 1 and all(_is_flat(rows.action) for rows in group):
            body = _filing(queries, group, max(arities, default=0))
            lines += block(f"{keyword} name == {code.constant(functor)}", body)
            keyword = "elif"
    functors = code.constant(frozenset(by_functor))
    otherwise = block(f"{keyword} name in {functors} or name.strip() in {functors}", ["in_general(record)"])
    return lines + otherwise if by_functor else []


def _filing(queries: Queries, group: list[EventRows], arity: int) -> Lines:
    """If only one pattern has the functor, a threshold is tested before the other arguments are read."""
    arguments = [f"argument_{place}" for place in range(arity)]
    then: Lines = []
    early: list[str] = []
    tested: set[str] = set()
    used: set[str] = set()
    for rows in group:
        parts = [*zip(rows.action.args, arguments, strict=True)] if isinstance(rows.action, Term) else []
        used |= {name for part, name in parts if part is not WILDCARD}
        names, tests = _flat(queries.code, rows, parts)
        if parts and len(group) == 1 and not tests and all(map(_is_threshold, rows.conditions)):
            early = _conditions(queries, rows, names)
            tested = {names[each] for condition in rows.conditions for each in free_variables(condition)}
        else:
            tests += _conditions(queries, rows, names)
        then += _insertion(queries, rows, names, tests)
    if not arguments:
        return then
    cut = "rest[:-1]" + '.split(", ")' * (arity > 1)
    lines = [*block('if rest[-1] != ")"', ["raise ValueError"]), f"{', '.join(arguments)} = {cut}"]
    lines += [f"{name} = values[{name}]" for name in arguments if name in tested]
    lines += block(f"if not ({' and '.join(early)})", ["continue"]) if early else []
    for name in [name for name in arguments if name not in tested]:
        is_no_name = f"not {name}.isidentifier(){f' or {name} in CONSTANTS' * (name in used)}"
        lines += block(f"if {is_no_name}", [f"{name} = values[{name}]"])
    return [
        *block("try", lines),
        *block("except (ValueError, IndexError)", ["in_general(record)"]),
        *block("else", then),
    ]


def _is_threshold(condition: Formula) -> bool:
    """It compares with a number."""
    return condition.op in TESTS and any(side.op is Op.VALUE for side in condition.args)


def _is_flat_by_key(rows: EventRows) -> bool:
    if not isinstance(rows.action, Term) or rows.action.args:
        return False
    return _is_leaf(rows.agent) and all(_is_leaf(part) for _, part in rows.action.keyed)


def _by_key(code: Code, rows: EventRows) -> tuple[dict[Variable, str], list[str]]:
    """Names and tests for a pattern whose arguments are variables and values, all by key."""
    assert isinstance(rows.action, Term)
    keys = code.constant(frozenset([key for key, _ in rows.action.keyed]))
    arguments = [(part, f"keyed[{code.constant(key)}]") for key, part in rows.action.keyed]
    names, tests = _matched(code, [(rows.agent, "agent"), *arguments])
    tests.insert(not isinstance(rows.agent, Variable), f"(keyed := record.keyed({keys})).keys() >= {keys}")
    return names, tests


def _by_matching(code: Code, rows: EventRows) -> tuple[dict[Variable, str], list[str]]:
    """The same for any pattern."""
    names = {v: f"found[{code.constant(v)}]" for v in variables_of((rows.agent, rows.action))}
    event = f"{code.constant(rows.agent)}, {code.constant(rows.action)}"
    tests = [f"agent == {code.constant(rows.agent)}"] if isinstance(rows.agent, str) else []
    if not tests or rows.action != functor_of(rows.action):
        tests.append(f"(found := match_event({event}, agent, record.action)) is not None")
    return names, tests


def _in_general(queries: Queries, by_functor: dict[str | None, list[EventRows]]) -> Lines:
    code: Code = queries.code
    lines = ["name, agent = record.functor, agents[record.agent]"]
    for functor, group in by_functor.items():
        body: Lines = []
        for rows in group:
            # A reader may not have made the action yet, so it is asked for last, and only for its arguments.
            names, tests = _by_key(code, rows) if _is_flat_by_key(rows) else _by_matching(code, rows)
            then = _insertion(queries, rows, names, _conditions(queries, rows, names))
            body += block(f"if {' and '.join(tests)}", then)
        lines += block(f"if name == {code.constant(functor)}", body)
    return lines
