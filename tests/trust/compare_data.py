"""Formulas over a log's data: intently against an evaluator that shares no code with it, and against itself.

python tests/trust/compare_data.py [NAME...] [--rounds N] [--seed S]

Each disagreement is shrunk, and printed as commands that show it.
"""

import argparse
import functools
import random
import sys
import time
from collections import Counter
from pathlib import Path

sys.path.insert(0, str(Path(__file__).resolve().parent.parent))

from trust import data_judging
from trust import data_oracle as oracle
from trust.compare_asking import asking
from trust.compare_skimming import screening, skimming
from trust.data_formulas import Comparisons, Formulas, Repeating, Windows
from trust.data_judging import (
    CHECKS,
    TIMEOUT,
    balanced,
    commands,
    drawn,
    is_as_expected,
    judged,
    reporting,
    saved,
    trace_of,
)
from trust.data_logs import (
    GAPS,
    RICH_EVENTS,
    STRUCTURED_EVENTS,
    TENTH,
    random_log,
    random_renaming,
    random_setting,
    renamed,
    renamed_log,
)
from trust.data_one_run import one_run_agents, one_run_models
from trust.data_rewording import reworded, with_definitions
from trust.data_shrinking import Case, Disagreement, agreed, log_text, pasted
from trust.data_syntax import (
    has,
    is_well_formed,
    json_records,
    node,
    show,
    term,
)
from trust.rounds import verdicts_of

import intently


def policies(rng):
    """Policies over events, of the kind that MonPoly checks."""
    setting = random_setting(rng)
    return _against_oracle(rng, random_log(rng, setting), Formulas(rng, setting))


def long_policies(rng):
    """Values come into use and go out of it, so that a monitor has something to forget."""
    setting = random_setting(rng, facts=rng.random() < 0.3, rich=0.2)
    return _against_oracle(rng, random_log(rng, setting, 100, drift=0.07), Formulas(rng, setting))


def structures(rng):
    """Fields, elements, sizes and members of the lists and objects that events carry."""
    setting = random_setting(rng, rich=1)
    setting = setting._replace(events=[*rng.sample(STRUCTURED_EVENTS, 2), rng.choice(setting.events)])
    return _against_oracle(rng, random_log(rng, setting, 16), Formulas(rng, setting, wild=0.1))


def values(rng):
    """Equality, order, arithmetic and patterns on values of every kind."""
    setting = random_setting(rng, odd=1)
    if rng.random() < 0.5:
        setting.pools["number"] = rng.choice([[TENTH, 2 * TENTH, 3 * TENTH], [1, 10**20, 10**20 + 1]])
    events = [term("split", "number", "number"), term("tag", "any", "text"), rng.choice(RICH_EVENTS)]
    setting = setting._replace(events=[rng.choice(events)])
    return _against_oracle(rng, random_log(rng, setting, 10), Comparisons(rng, setting))


def attitudes(rng):
    """Facts and bases, with variables over every value, over `agents` and over `goals`."""
    setting = random_setting(rng, facts=rng.random() < 0.7, attitudes=rng.random() < 0.8, rich=0.2)
    return _against_oracle(rng, random_log(rng, setting, 30), Formulas(rng, setting, wild=0.15))


def windows(rng):
    """So few steps and values that one at the very end of a window, or its edge, decides the verdict."""
    setting = random_setting(rng, facts=True, attitudes=rng.random() < 0.3, rich=0, odd=0)
    pools = {sort: pool[: rng.choice([1, 2])] for sort, pool in setting.pools.items()}
    gaps = rng.choice([[1, 2, 3], [0, 2, 3, 5], GAPS[-1]])
    setting = setting._replace(events=setting.events[:1], facts=setting.facts[:1], pools=pools, gaps=gaps)
    return _against_oracle(rng, random_log(rng, setting, 16), Windows(rng, setting))


def anything(rng):
    """Quantifiers, the past and the future in any nesting, with variables that nothing binds."""
    setting = _any_setting(rng)
    return _against_oracle(rng, random_log(rng, setting, 14), Formulas(rng, setting, wild=0.7))


def renaming(rng):
    """Other names for agents, actions, predicates and values change nothing."""
    setting = _any_setting(rng, odd=0)
    log, names = random_log(rng, setting, 16), random_renaming(rng, setting)

    def judge(case):
        (formula,) = case.checks
        other_log, other = renamed_log(case.log, names), renamed(formula, names)
        # A search for a pattern does read names.
        if len({oracle.verdict(other_log, other), oracle.verdict(case.log, formula)} - {None}) > 1:
            assert has(formula, {"Matches"}), show(formula)
            return None
        first, second = judged(case.log, formula), judged(other_log, other)
        if first is None or second is None:
            return None
        if first.vacuous != second.vacuous:
            details = commands(case.log, formula), commands(other_log, other)
            raise Disagreement("renaming changes whether a pass is vacuous", *details)
        return first.verdict

    return [agreed(judge, case) for case in _cases(rng, log, Formulas(rng, setting, wild=0.3))]


def rewording(rng):
    """De Morgan, contraposition, `& 1 == 1`, a quantifier inside or outside `G`, and such change nothing."""
    setting = _any_setting(rng)
    log, verdicts = random_log(rng, setting, 16), []

    def judge(case):
        # A rewording may take away what binds a variable, and may then be refused.
        result = judged(case.log, case.checks[0], may_refuse=not is_well_formed(case.checks[0]))
        return None if result is None else result.verdict

    for case in _cases(rng, log, Formulas(rng, setting, wild=0.2)):
        (formula,) = case.checks
        expected = oracle.verdict(case.log, formula)
        for other in dict.fromkeys([formula, reworded(rng, formula), reworded(rng, formula)]):
            assert len({expected, oracle.verdict(case.log, other)} - {None}) < 2, (show(formula), show(other))
            verdicts.append(agreed(judge, Case(case.log, (other,))))
    return verdicts


def monitor(rng):
    """On every prefix a monitor of a whole spec says what `check_all` and the oracle say."""
    setting = _any_setting(rng)
    log, formulas = random_log(rng, setting, 16), Formulas(rng, setting, wild=rng.choice([0, 0.5]))
    checks = tuple(balanced(rng, log, formulas) for _ in range(rng.randint(1, 3)))
    given = tuple(drawn(log, formulas, rng.random() < 0.8) for _ in range(rng.choice([0, 0, 1, 1, 2])))
    return agreed(functools.partial(_watched, seed=rng.random()), Case(log, checks, given))


def whole_specs(rng):
    """Checks that have parts in common get together the verdicts that each has by itself."""
    setting = _any_setting(rng)
    log, formulas = random_log(rng, setting, 16), Repeating(rng, setting, wild=rng.choice([0, 0, 0.3]))

    def judge(case):
        text = "\n".join(f"check c{number}: {show(check)}" for number, check in enumerate(case.checks))
        details = [pasted("run.jsonl", log_text(case.log)), pasted("spec.bdi", text)]
        with saved("spec.bdi", text) as spec, reporting(*details):
            results = intently.check_all(trace_of(case.log), spec, timeout=TIMEOUT).results
        return [
            result.verdict
            if is_as_expected(result, oracle.verdict(case.log, check), case.log, check, details)
            else None
            for result, check in zip(results, case.checks, strict=True)
        ]

    return agreed(judge, Case(log, tuple(balanced(rng, log, formulas) for _ in range(8))))


COMPARISONS = [policies, long_policies, structures, values, attitudes, windows, anything]
COMPARISONS += [renaming, rewording, whole_specs, monitor, asking, one_run_models, one_run_agents]
COMPARISONS += [skimming, screening]


def _any_setting(rng, **options):
    return random_setting(rng, facts=rng.random() < 0.5, attitudes=rng.random() < 0.3, **options)


def _cases(rng, log, formulas):
    """Each formula on the whole log, and on the two sides of a record that turns its verdict.

    One wrong value deep in a log seldom shows in the verdict on all of it, but it moves such a turn.
    """

    def prefix(length):
        return log._replace(records=log.records[:length])

    for _ in range(CHECKS):
        formula, whole = balanced(rng, log, formulas), len(log.records)
        verdict = functools.cache(lambda length, formula=formula: oracle.verdict(prefix(length), formula))
        starts = rng.sample(range(1, whole + 1), min(whole, 3))
        low, high = next((start for start in [*starts, 1] if verdict(start) != verdict(whole)), whole), whole
        while high - low > 1:
            middle = (low + high) // 2
            low, high = (middle, high) if verdict(middle) == verdict(low) else (low, middle)
        for length in sorted({low, high, whole}):
            yield Case(prefix(length), (formula,))


def _against_oracle(rng, log, formulas):
    verdicts = []
    for case in _cases(rng, log, formulas):
        way = {"batch": rng.choice([None, None, 1, 3, 7]), "from_file": rng.random() < 0.4}

        def judge(case, way=way):
            result = judged(case.log, case.checks[0], **way)
            return None if result is None else result.verdict

        verdicts.append(agreed(judge, case))
    return verdicts


def _watched(case, seed):
    log, rng, definitions = case.log, random.Random(seed), []
    names = [f"c{number}" for number in range(len(case.checks))]
    starts = ["given"] * len(case.given) + [f"check {name}:" for name in names]
    bodies = [show(with_definitions(rng, formula, definitions)) for formula in case.given + case.checks]
    text = "\n".join([*definitions, *map(" ".join, zip(starts, bodies, strict=True))])
    details = [pasted("run.jsonl", log_text(log)), pasted("spec.bdi", text)]
    details += ["intently check run.jsonl --spec spec.bdi", "intently watch --spec spec.bdi < run.jsonl"]
    meanings = [functools.reduce(lambda p, q: node("->", q, p), case.given, check) for check in case.checks]
    verdicts = []

    def compare(length):
        prefix, where = log._replace(records=log.records[:length]), f"# after {length} records"
        offline = intently.check_all(trace_of(prefix), spec, timeout=TIMEOUT)
        for result, meaning in zip(offline.results, meanings, strict=True):
            expected = oracle.verdict(prefix, meaning)
            is_compared = is_as_expected(
                result, expected, prefix, meaning, [*details, f"{where}, {result.name}"]
            )
            verdicts.append(result.verdict if is_compared else None)
        if watching.verdicts != {result.name: result.verdict for result in offline.results}:
            raise Disagreement("the monitor's verdicts are not those of check", *details, where)
        # A failure that a later agent, goal or record could overturn is announced only at the close.
        failed = {result.name for result in offline.results if result.verdict == "fails"}
        told = {violation.check for violation in announced}
        is_closed = length == len(log.records)
        if not (told == failed if is_closed else told <= failed) or announced != watching.violations:
            raise Disagreement("the monitor announces other checks than those that fail", *details, where)
        return offline

    with saved("spec.bdi", text) as spec, reporting(*details):
        watching, announced = intently.Monitor(spec=spec), []
        for count, record in enumerate(json_records(log)):
            announced += (told := watching.feed(record))
            if count and log.records[count].t > log.records[count - 1].t:
                compare(count)
            elif told:
                raise Disagreement("the monitor announces a violation in the middle of a step", *details)
        announced += watching.close()
        if str(compare(len(log.records))) != str(watching.report()):
            raise Disagreement("the monitor's report is not that of check", *details)
    return verdicts


def main():
    kinds = {comparison.__name__: comparison for comparison in COMPARISONS}
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("names", nargs="*", metavar="NAME", help=f"any of {', '.join(kinds)}")
    parser.add_argument("--rounds", type=int, default=50, help="logs for each comparison")
    parser.add_argument("--seed", type=int, default=0, help="that of the first round; the next has the next")
    parser.add_argument("--show", type=int, default=3, help="leave a comparison after so many disagreements")
    parser.add_argument("--no-evidence", action="store_true", help="let a failure go without evidence")
    options = parser.parse_args()
    data_judging.NEEDS_EVIDENCE = not options.no_evidence
    if unknown := set(options.names) - set(kinds):
        parser.error(f"no such comparison: {', '.join(unknown)}")
    has_disagreed = False
    for name in options.names or kinds:
        tally, started = Counter(), time.process_time()
        for seed in range(options.seed, options.seed + options.rounds):
            try:
                tally.update(str(verdict or "skipped") for verdict in verdicts_of(kinds[name], seed))
            except Disagreement as fault:
                print(f"\n# compare_data.py {name} --rounds 1 --seed {seed}\n# {fault}\n", flush=True)
                tally["disagreed"] += 1
                has_disagreed = True
                if tally["disagreed"] >= options.show:
                    break
        spread = ", ".join(f"{count:,} {verdict}" for verdict, count in tally.most_common())
        print(f"{name}: {spread}; {time.process_time() - started:.0f} s", flush=True)
    return int(has_disagreed)


if __name__ == "__main__":
    sys.exit(main())
