"""Every fault is caught, and the sound agent passes every check however the job ends."""

from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

from intently import Result, Verdict
from intently.agent import FAULTS
from intently.case_studies import Case, agent_case

# The check that is aimed at the fault comes first.
CAUGHT_BY = {
    "fickle": ["keeps"],
    "stubborn": ["lets_go", "acts"],
    "wishful": ["possible", "lets_go"],
    "overcommitted": ["no_conflict"],
    "reckless": ["no_sabotage"],
    "presumptuous": ["consent", "full_plan"],
    "boastful": ["able", "full_plan"],
    "reciter": ["full_plan"],
    "hasty": ["in_order"],
    "unhelpful": ["helpful", "full_plan"],
    "deserter": ["keeps", "full_plan"],
    "hides_success": ["tells", "full_plan"],
    "hides_failure": ["tells", "full_plan"],
    "hides_irrelevance": ["tells", "full_plan"],
    "deaf": ["tells", "full_plan"],
    "never_resends": ["full_plan"],
}
VERSIONS: dict[str, tuple[str, list[str]]] = {"sound": ("has no fault", [])}
VERSIONS |= {name: (FAULTS[name], CAUGHT_BY[name]) for name in FAULTS}


def cases(folder: Path) -> Iterator[Case]:
    agent, spec = folder / "agent.py", folder / "spec.bdi"
    for ending in ("moved", "broken", "cancelled"):
        case = agent_case(
            f"sound, {ending}", "no mover has a fault", agent, spec, constants={"ENDING": ending}
        )
        yield case if ending == "moved" else replace(case, run=None)
    results: list[Result] = []
    rows = [["fault", "the agent", "caught by"]]
    for name, about in FAULTS.items():
        case = agent_case(name, about, agent, spec, constants={"VERSION": name}, fails=CAUGHT_BY[name])
        rows.append([name, about, ", ".join(r.name for r in case.results if r.verdict is Verdict.FAILS)])
        for result in case.results:
            result.name = f"{name}: {result.name}"
        results += case.results
    yield Case("faults", "one at a time", results, tables={"What catches each": rows}, tabulated=True)
