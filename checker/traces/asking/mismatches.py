"""Signs that a spec does not fit a guard's tools. Each is an error: the rule would let every call through."""

from __future__ import annotations

import functools
from collections.abc import Collection, Mapping

from ....logic.errors import UnknownNameError, UsageError, did_you_mean
from ....logic.formulas.nodes import walk
from ....logic.formulas.operators import EVENTS
from ....logic.formulas.variables import event_pattern
from ....logic.spelling import is_slip
from ....logic.terms.values import Variable
from ....models.spec import Spec
from ....models.traces.formats.chat.actions import OUTCOME_KEYS, SAY
from ....models.traces.header import Aspect
from ....models.traces.trace import Trace
from ...names import Name
from ..compiled import CompiledSpec, Listing, compiled
from ..doubts.unseen import unseen
from .steps import TOOL

_ROLES = ("assistant", "user", "system", "developer", TOOL)
_ONLY_DEEDS: dict[Aspect, str] = dict.fromkeys(
    ("beliefs", "desires", "goals", "intentions", "facts"),
    "a guard sees only messages, tool calls and their results",
)
_NO_ERROR_MARKS = "these messages do not mark them; wrap the tool, or look at the result itself"


def names_of(spec: Spec, agent: str) -> SpecNames:
    """It refuses a spec that no guard of this agent could enforce."""
    if not spec.has_checks:
        raise UsageError("there is no check to guard; give a formula, or a spec with checks")
    return _vetted(compiled(spec) or compiled(spec, Listing((agent,), ((SAY,),), ())), agent)


@functools.lru_cache(maxsize=8)
def _vetted(checks: CompiledSpec, agent: str) -> SpecNames:
    (names := SpecNames(checks, agent)).refuse_unguardable()
    return names


class SpecNames:
    """The names that a spec's checks use, but for those that it vouches for with `known`."""

    def __init__(self, checks: CompiledSpec, agent: str) -> None:
        self.has_units = checks.in_seconds is not None
        self._agent, self._queries = agent, checks.queries
        self._names: dict[Name, str] = {
            name: query.check.name for query in checks.queries if query.uses for name in query.uses.names
        }
        self._may_ask_for_errors = True
        self.agents = {name.text for name in self._names if name.kind == "agent"}

    def refuse_unguardable(self) -> None:
        self._refuse_unseen(_ONLY_DEEDS)
        for name, check in self._names.items():
            if name.kind == "action" and name.arity > 0:
                raise UsageError(f"{check}: a tool's arguments stand by key, as in {name.text}(key = x)")
        self._refuse_slips("agent", {self._agent, *_ROLES})
        events = [part for part in walk(*[query.formula for query in self._queries]) if part.op in EVENTS]
        doers = {event_pattern(event)[0] for event in events}
        if doers and not any(isinstance(doer, Variable) or doer == self._agent for doer in doers):
            mend = f"write {self._agent}:NAME, or give agent="
            raise UsageError(f"no check speaks of {self._agent}, who makes the calls; {mend}")

    def refuse_unknown_keys(self, tool: str, keys: Collection[str] | None) -> None:
        for name, check in self._names.items() if keys is not None else ():
            is_known = name.text in (keys or ()) or name.text.removeprefix("argument_") in OUTCOME_KEYS
            if name.kind == "key" and name.within == tool and not is_known:
                hint = did_you_mean(name.text, keys or ())
                raise UnknownNameError(f"{check}: {tool} has no parameter {name.text}{hint}")

    def refuse_near_misses(self, tools: Collection[str]) -> None:
        """Once all tools are wrapped."""
        self._refuse_slips("action", {*tools, SAY})

    def refuse_unmarked_errors(self) -> None:
        if self._may_ask_for_errors:
            self._refuse_unseen({"errors": _NO_ERROR_MARKS})
            self._may_ask_for_errors = False

    def _refuse_unseen(self, aspects: Mapping[Aspect, str]) -> None:
        trace = Trace("", lambda _: (), cannot_show=aspects)
        for query in self._queries:
            for note in unseen([query.formula], trace, ()):
                raise UsageError(f"{query.check.name}: {note}")

    def _refuse_slips(self, kind: str, real: Collection[str]) -> None:
        for name, check in self._names.items():
            near = [each for each in sorted(real) if is_slip(name.text, each)]
            if name.kind == kind and name.text not in real and near:
                raise UnknownNameError(
                    f"{check}: there is no {kind} {name.text}; did you mean {near[0]}?"
                    f" If it is meant, say `known {name.text}` in the spec"
                )
