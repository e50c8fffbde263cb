"""A model's states as the page names them, and the steps out of one, found without exploring the rest."""

from __future__ import annotations

import functools
import itertools
import json
from collections.abc import Iterator

from ...checker.bdd import Bdd
from ...checker.budget import tick
from ...checker.results import Moment
from ...checker.symbolic.encoding import Encoding
from ...checker.symbolic.relation import Transitions
from ...logic.errors import InputError
from ...logic.vocabulary import Value
from ...models.explicit import ExplicitModel
from ...models.model import Model, State, Step
from ...models.program import Program, primed, show_value
from .documents import Json

MAX_STEPS = 200
"""Out of one state."""
MAX_INITIAL = 12

_STEPPING_NODES = 1 << 23


class States:
    """A state's key is its name, or in a program its values as JSON."""

    def __init__(self, model: Model) -> None:
        assert isinstance(model, ExplicitModel | Program)
        self.model = model
        self._mentioned: dict[str, State] = {}

    def key(self, state: State) -> str:
        key = self.model.name(state) if isinstance(self.model, ExplicitModel) else json.dumps(state)
        self._mentioned[key] = state
        return key

    def cards(self) -> Json:
        """What the page shows of each state whose key was given out since the last call."""
        mentioned, self._mentioned = self._mentioned, {}
        return {key: self._card(state) for key, state in mentioned.items()}

    def _card(self, state: State) -> Json:
        model = self.model
        listed = isinstance(model, ExplicitModel)
        return {
            "name": model.name(state) if listed else None,
            "facts": [_fact(name, value) for name, value in model.valuation(state).items()],
            "initial": model.is_initial(state),
        }

    def state(self, key: str) -> State:
        model = self.model
        try:
            if isinstance(model, ExplicitModel):
                return self._numbers[key]
            pairs = zip(json.loads(key), model.variables.values(), strict=True)
            return tuple([domain[domain.index(value)] for value, domain in pairs])
        except (KeyError, ValueError, TypeError):
            raise InputError(f"the model has no state {key[:80]}") from None

    @functools.cached_property
    def _numbers(self) -> dict[str, int]:
        assert isinstance(self.model, ExplicitModel)
        return {name: number for number, name in enumerate(self.model.names)}

    def of_moment(self, moment: Moment) -> State:
        model = self.model
        if isinstance(model, Program):
            assert moment.state is not None
            return tuple([moment.state[name] for name in model.variables])
        # Listed states may share a valuation, but a moment always begins by naming its own.
        return self._by_mention[moment.changes[0]]

    @functools.cached_property
    def _by_mention(self) -> dict[str, int]:
        model, states = self.model, self._numbers.values()
        return {told[0]: s for s in states for told in (model.describe(s), model.changes(s, s))}

    def initial(self) -> list[State]:
        """One more than is shown, if there are more."""
        if isinstance(self.model, ExplicitModel):
            return self.model.initial[: MAX_INITIAL + 1]
        encoding, variables = self.transitions.encoding, self.model.variables
        starts = encoding.condition(self.model.initial) & encoding.in_domain(variables)
        return list(itertools.islice(states_in(encoding, starts), MAX_INITIAL + 1))

    def steps(self, state: State) -> list[Step]:
        """One more than is shown, if there are more."""
        if isinstance(self.model, ExplicitModel):
            return self.model.steps(state)[: MAX_STEPS + 1]
        found = list(itertools.islice(self.program_steps(state), MAX_STEPS + 1))
        return found if found or self.model.stops_at_dead_ends else [Step((), state)]

    @functools.cached_property
    def transitions(self) -> Transitions:
        assert isinstance(self.model, Program)
        return Transitions(Encoding(self.model, _STEPPING_NODES))

    def program_steps(self, state: State) -> Iterator[Step]:
        encoding = self.transitions.encoding
        program, here, seen = encoding.program, encoding.state_cube(state), set()
        for move, factors in self.transitions.moves:
            options, written = here, list(map(primed, move.writes))
            for factor in factors:
                options &= factor.relation
            while (solution := options.pick_cube()) is not None:
                encoding.manager.tick()
                inputs = dict(zip(program.inputs, encoding.decode(program.inputs, solution), strict=True))
                new = dict(zip(move.writes, encoding.decode(written, solution), strict=True))
                target = tuple(map(new.get, program.variables, state))
                step = Step(program.events_of(move, inputs), target)
                # Choices of inputs that carry the same events to the same state are one step.
                same = encoding.cube(encoding.bits_of(written), solution)
                for event, when in move.events.items():
                    same &= encoding.condition(when) if event in step.events else ~encoding.condition(when)
                options &= ~same
                if step not in seen:
                    seen.add(step)
                    yield step

    def step_json(self, step: Step) -> Json:
        return {"events": list(map(str, step.events)), "to": self.key(step.target)}

    def exits(self, state: State, steps: list[Step]) -> Json:
        return {"steps": list(map(self.step_json, steps[:MAX_STEPS])), "more": len(steps) > MAX_STEPS}

    def unfolded(self, starts: list[State], limit: int) -> Json:
        """The steps out of the starts, and out of what follows until more than `limit` states are met."""
        met, queue, steps = set(starts), list(starts), {}
        for at, state in enumerate(queue):
            if at >= len(starts) and len(met) > limit:
                break
            tick()
            out = self.steps(state)
            steps[self.key(state)] = self.exits(state, out)
            queue += dict.fromkeys(step.target for step in out if step.target not in met)
            met.update(step.target for step in out)
        return steps


def _fact(name: str, value: Value) -> str:
    if isinstance(value, bool):
        return name if value else f"!{name}"
    return f"{name} = {show_value(value)}"


def states_in(encoding: Encoding, states: Bdd) -> Iterator[State]:
    while (solution := states.pick_cube()) is not None:
        yield encoding.decode(encoding.program.variables, solution)
        states &= ~encoding.cube(encoding.state_bits, solution)
