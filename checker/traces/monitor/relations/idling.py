"""Letting the generated loop pass quickly through a step at which no pattern has matched an event."""

from __future__ import annotations

import ast
from collections.abc import Collection
from itertools import groupby

from .code import Lines, block


def with_idle_steps_skipped(lines: Lines, events: Collection[str]) -> Lines:
    """The same statements in the same order. Those that do nothing while all `events` are empty share a test.

    The statements may empty those containers, but must not add to them.
    """
    if len(events) < 2:
        return lines
    guarded = [f"has_events = True if {' or '.join(events)} else False"]
    statements = ast.parse("\n".join(lines)).body
    for needs_one, run in groupby(statements, lambda statement: _needs_an_event(statement, events)):
        some = [line for statement in run for line in lines[statement.lineno - 1 : statement.end_lineno]]
        guarded += block("if has_events", some) if needs_one else some
    return guarded


def _needs_an_event(statement: ast.stmt, events: Collection[str]) -> bool:
    match statement:
        case (
            ast.For(iter=ast.Name(name), orelse=[])
            | ast.If(test=ast.Name(name), orelse=[])
            | ast.Expr(ast.Call(ast.Attribute(ast.Name(name), "clear")))
        ) if name in events:
            return True
        case ast.If(test, body, []):
            is_pure = not any(isinstance(part, ast.Call | ast.NamedExpr) for part in ast.walk(test))
            return is_pure and all(_needs_an_event(each, events) for each in body)
    return False
