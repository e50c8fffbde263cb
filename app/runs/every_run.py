"""Every run of an agent file, and the exact probability of a check over them."""

from __future__ import annotations

import contextlib
import time
from collections.abc import Collection, Mapping
from pathlib import Path
from typing import Any

from ...agent import World, load_world, run_file, users_code
from ...agent.exploration import DEFAULT_STATES, Explorer
from ...agent.parameters import Parameter
from ...checker.budget import DEFAULT_MEMORY_MB, Budget, OutOfBudget, current_budget, report_progress, tick
from ...checker.results import Report, Verdict
from ...logic.errors import InputError, Span
from ...models.explored import ExploredModel
from ...models.load import as_spec
from ...models.spec import Spec

Constants = Mapping[str, object]

MAX_FRACTION, MAX_FORMULA = 40, 400

_NEARBY = 0.93
_STEPS_BETWEEN_LOOKS = 64


def explore(
    agent: World | str | Path,
    *,
    constants: Constants | None = None,
    parameters: Collection[str] = (),
    max_states: int = DEFAULT_STATES,
    timeout: float | None = None,
    max_memory: int = DEFAULT_MEMORY_MB,
) -> ExploredModel:
    """A model of every run of a world, or of the one in an agent file. `intently.check` takes it.

    The constants named in `parameters` stay symbols in `probability`. At a limit the model is cut off.
    """
    budget = Budget(timeout, max_memory)
    if isinstance(agent, World):
        if constants or parameters:
            raise InputError("constants and parameters are those of a file; give its path, not a World")
        return _explored(agent, "world", max_states, budget)
    parameters = [parameters] if isinstance(parameters, str) else parameters
    constants = constants or {}
    values = {name: _value_of(name, agent, constants) for name in parameters}
    model = _explored(load_world(agent, {**constants, **_symbols(values)}), str(agent), max_states, budget)
    model.parameters = values
    # A parameter that goes through `math.exp`, say, loses its symbol, and nothing else would show that.
    for name, value in values.items():
        nearby = value * _NEARBY or 1 - _NEARBY
        world = load_world(agent, {**constants, **_symbols({**values, name: nearby})})
        if not _agree(model, _explored(world, str(agent), len(model.minds), Budget(timeout, max_memory))):
            raise InputError(
                f"the runs at {name}={value:g} and at {nearby:g} differ in more than a formula in {name}. "
                "A parameter may only set chances and weights, through + - * / and whole powers, "
                "and at its value none of them may be 0 or 1",
                Span(f"--parameter {name}"),
            )
    return model


def _value_of(name: str, agent: str | Path, constants: Constants) -> float:
    value = constants[name] if name in constants else run_file(agent).get(name)
    if name in constants or isinstance(value, float):
        with contextlib.suppress(ValueError):
            return float(str(value))
    raise InputError(
        f'a parameter is a constant whose default is a float, as in {name} = constant("{name}", 0.5)',
        Span(f"--parameter {name}"),
    )


def _symbols(values: Mapping[str, float]) -> Constants:
    if not values:
        return {}
    import sympy

    return {name: Parameter(value, sympy.Symbol(name)) for name, value in values.items()}


def _agree(one: ExploredModel, other: ExploredModel) -> bool:
    """As far as both go."""
    steps = [zip(model.sources, model.targets, model.draws, strict=True) for model in (one, other)]
    pairs = [*zip(one.openings, other.openings, strict=False), *zip(*steps, strict=False)]
    same_length = len(one.sources) == len(other.sources) or bool(one.cut_off or other.cut_off)
    return same_length and all(ours == theirs for ours, theirs in pairs)


def _explored(world: World, file: str, max_states: int, budget: Budget) -> ExploredModel:
    calls = 0

    def limit(states: int, size: int) -> str | None:
        nonlocal calls
        calls += 1
        if states > max_states:
            return f"the limit of {max_states:,} states ran out"
        if calls % _STEPS_BETWEEN_LOOKS:
            return None
        tick()
        current_budget().activity = f"{states:,} states explored"
        # The checks need room too.
        if size > budget.memory_mb << 19:
            return f"the states fill half of the memory limit of {budget.memory_mb:,} MB"
        if budget.deadline is not None and time.monotonic() > budget.deadline:
            return f"the {budget.timeout:g} s for exploring ran out"
        return None

    explorer = Explorer(world, file, limit)
    try:
        with users_code(file):
            return explorer.explore()
    except InputError as error:
        if choices := explorer.choices_so_far():
            error.detail = "\n".join(
                filter(None, [error.detail, f"A run meets this with --replay {spell_choices(choices)}"])
            )
        raise


def spell_choices(choices: Collection[int]) -> str:
    return ",".join(map(str, choices))


def probability(model: ExploredModel, formula: str, *, spec: Spec | str | Path | None = None) -> Any:
    """The exact probability that a run satisfies the formula, as a sympy expression in the parameters.

    Raises an IntentlyError if only bounds are known, as when the model is cut off.
    """
    from ...checker.explored.inquiry import Inquiry, speaks_of_one_run
    from ...checker.explored.probability import bounds

    if not isinstance(model, ExploredModel):
        raise InputError("only an explored agent has probabilities; give what `intently.explore` returns")
    inquiry = Inquiry(model, as_spec(spec).without_checks().joined(Spec.of_formulas([formula])))
    asked = inquiry.checks[0][1]
    if not speaks_of_one_run(inquiry.demand(asked)):
        raise InputError(_NO_PROBABILITY)
    least, most = bounds(inquiry, asked)
    if least != most:
        raise OutOfBudget(f"the probability lies between {least} and {most}: {_doubt(model)}")
    return least


_NO_PROBABILITY = "A, E and knowledge speak of other runs, so this has no probability"


def _doubt(model: ExploredModel) -> str:
    return model.cut_off or "on some endless runs it was not decided"


def add_probabilities(model: ExploredModel, spec: Spec, report: Report) -> None:
    """To the results that the spec's checks have in the report."""
    from ...checker.explored.inquiry import Inquiry, speaks_of_one_run
    from ...checker.explored.probability import bounds

    inquiry = Inquiry(model, spec)
    for (_, formula), result in zip(inquiry.checks, report.results, strict=True):
        if not speaks_of_one_run(inquiry.demand(formula)):
            result.notes.append(_NO_PROBABILITY)
            continue
        report_progress(f"working out the probability of {result.name}")
        result.notes.append(unfinished := "its probability was not reached")
        least, most = bounds(inquiry, formula)
        result.notes.remove(unfinished)
        low, high = [model.value_of(bound) for bound in (least, most)]
        if least == most:
            result.details["probability"] = {"exact": str(least), "value": low}
            result.notes.append(f"probability {_shown(least, low, model)}")
        else:
            result.details["probability"] = {"least": str(least), "most": str(most), "interval": [low, high]}
            result.notes.append(f"probability between {low:.4g} and {high:.4g}: {_doubt(model)}")
        if inquiry.model.fair and result.verdict is Verdict.HOLDS and least != 1:
            result.notes.append("the verdict is of the fair runs, and the probability of all")


def _shown(exact: Any, value: float, model: ExploredModel) -> str:
    if exact.is_Integer:
        return str(exact)
    # Only 1 itself is shown as 1.
    number = f"{value:.6g}" if value < 1 - 1e-6 else f"1 - {model.value_of(1 - exact):.3g}"
    if not exact.free_symbols:
        return (
            f"{exact} ≈ {number}"
            if len(str(exact)) <= MAX_FRACTION
            else f"≈ {number}; --json has the fraction"
        )
    at = ", ".join(f"{name}={each:g}" for name, each in model.parameters.items())
    if len(str(exact)) > MAX_FORMULA:
        return f"{number} at {at}; --json has the formula"
    return f"{exact}, which is {number} at {at}"
