"""A log that is skimmed, in stretches of a few lines, against the same log read in full."""

import contextlib
import itertools
import json
import re
from unittest import mock

from trust.data_judging import reporting, saved
from trust.data_shrinking import Disagreement, pasted

import intently
from intently.checker.traces.check import check_trace
from intently.checker.traces.monitor import spec_monitor
from intently.checker.traces.monitor.outcomes import Unsupported
from intently.checker.traces.monitor.relations.engine import Loop, RelationalEngine
from intently.checker.traces.monitor.skimming import reading, skimmer
from intently.checker.traces.monitor.skimming.carrying import carried
from intently.checker.traces.monitor.skimming.screen import Screen
from intently.models.load import read_spec
from intently.models.traces import log_file
from intently.models.traces.formats.action_columns import ActionColumns, NotPlain
from intently.models.traces.registry import open_log

NAMES = ["o1", "O1", "7", "12345678", "123456789", "eight_ch", "eight_cha", "a_name_of_three_words"]
NAMES += ["true", "True", "null"]
ASK = "done(a:ask(k, n))"
GRAMMAR = {
    "rule": [
        *["forall a, k, n: G({trigger} -> {demand})"] * 8,
        *["forall a, k, n: G({trigger} -> {ever})"] * 3,
        "forall a, k: G({event} -> {ever})",
        f"forall a, k, n: ({ASK} -> {{demand}}) W done(a:shut_the_door(k))",
        f"forall a, k, n: G({ASK} -> X {{past}})",
        "forall a, k: G(Y {event} -> {past})",
        "forall a, k: G({event} & X {event} -> X {past})",
        "forall a, k: G(Times({event}, {number}) < 3)",
        "forall a, k: G({event} | {event} -> {past})",
        "forall a: G !done(a:go({name}))",
    ],
    "trigger": [ASK, ASK, f"{ASK} & {{test}}", f"{ASK} & {{past}}", f"{ASK} & {{past}} & {{test}}"],
    "demand": ["{past}", "{past}", "{future}", "{future}", "{past} | {future}", "{test} | {past}", "{total}"],
    "event": [
        *["done(a:go(k))", "done(a:stop(k))", "done(a:shut_the_door(k))"] * 3,
        *[
            "(exists b: done(b:go(k)))",
            "done(a:give(k, _))",
            "done(a:stop)",
            "done(a:_)",
            "done(a:give(k, k))",
        ],
        "(done(a:go(k)) | done(a:give(_, k)))",
        "(exists m: done(a:ask(k, m)) & m > {number})",
    ],
    "past": [
        *["O{window} {event}", "!O{window} {event}", "Y O{window} {event}", "Y {event}", "!Y Y {event}"],
        *["(!{event} S{window} {event})", "!Y(!{event} S {event})", "(!({event} | {event}) S {event})"],
        *["O{window}({event} & {past})", "({past} | {past})", "({past} <-> {past})", "H{window} !{event}"],
        "(exists w: O{window} done(a:give(k, w)) & O{window} done(a:go(w)))",
        "O{window}(exists w: done(a:give(k, w)) & (!done(a:stop(w)) S done(a:go(w))))",
        "(exists w: done(a:go(w)) & w == k | exists v: v == k & O{window} done(a:stop(v)))",
        "O(({event} | {event}) & k != {name})",
        "(exists w: !done(a:give(k, w)) S done(a:go(k)) & O{window} done(a:stop(w)))",
        "(forall w: O{window} done(a:give(k, w)) -> w != k)",
    ],
    "ever": [
        *["O {event}", "!Y O {event}", "(Y O {event} <-> O {event})", "(!O {event} | {future})"],
        "F[0,3]({event} & Y O {event})",
        "O[0,6]({event} & !Y O {event})",
        "(count m: O done(a:ask(k, m))) <= {number}",
        "(exists w: O done(a:give(k, w)) & O done(a:go(w)))",
        "(exists k: done(a:give(k, _)) & Y O done(a:go(k)))",
    ],
    "future": [
        *[
            "F{window} {event}",
            "G{window} !{event}",
            "(!{event} U{window} {event})",
            "X {event}",
            "!X {event}",
        ],
        *["F{window}({event} & {past})", "F[0,4]({event} & {future})", "!(!{event} U{window} {event})"],
        "F{window}(exists m: done(a:ask(k, m)) & m < n)",
        "F[1,3](done(a:stop(k)) | exists w: done(a:give(k, w)) & F{window} done(a:go(w)))",
        "G{window}({event} -> {future})",
    ],
    "total": [
        "(count w: O{window} done(a:go(w))) <= {number}",
        "(count b, w: O{window} done(b:give(k, w)) & {past}) < n",
        "(sum w, m: if O{window} done(a:ask(w, m)) then m else 0) - n < 2 * {number}",
        "(sum m: if !done(a:stop(k)) S done(a:ask(k, m)) then m + 1 else 0) < 3 * {number}",
        "Times({event}, {number}) <= 1",
        "(count w: O{window} done(a:go(w)) | O{window} done(a:stop(w))) == {number}",
        "(sum m: if O{window} done(a:ask(k, m)) then m else 0) == n",
    ],
    "test": [
        "n > {number}",
        "n % 2 == 0",
        "(n - 4) / 3 < 0",
        "k != {name}",
        "k in [{name}, {name}]",
        "a != k",
        "n * n >= Now % 9",
        "k > 6",
        "(if n < 2 then k else a) == {name}",
    ],
    "window": ["", "", "[0,0]", "[0,1]", "[0,3]", "[0,8]", "[0,20]", "[1,1]", "[1,6]", "[3,12]"],
    "number": ["1", "2", "3", "5"],
    "name": [*NAMES, "a_name_that_no_log_has", "absent"],
}


class Parts:
    """Random parts of a rule, by the names that the templates have for them."""

    def __init__(self, rng):
        self.rng = rng

    def __getitem__(self, kind):
        return self.rng.choice(GRAMMAR[kind]).format_map(self)


def random_log(rng):
    """New names keep coming, so that each violation is likely to have a binding of its own."""
    names, agents = rng.sample(NAMES, rng.choice([1, 2, 3])), rng.sample(["ann", "7", "agent_number_1"], 2)
    keys, separators = rng.sample(["t", "op", "agent", "what"], 4), rng.choice([(",", ":"), (", ", ": ")])
    forms = [
        "go({})",
        "stop({})",
        "shut_the_door({})",
        "give({}, {})",
        "give({},{})",
        "ask({0}, {2})",
        "stop",
    ]
    weights, drift = [rng.choice([1, 2, 5]) for _ in forms], rng.choice([0.03, 0.1, 0.3])
    t, gaps, lines = rng.choice([0, 99_999_990]), rng.choice([[1], [0, 1], [0, 0, 1], [0, 1, 2, 5]]), []
    for number in range(rng.randint(20, 150)):
        t += rng.choice(gaps)
        if rng.random() < drift:
            names = [*names[1:], rng.choice([f"n{number}", f"long_name_{number}", str(number)])]
        what = rng.choices(forms, weights)[0].format(*rng.choices(names, k=2), rng.randrange(6))
        agent = agents[rng.random() < 0.2] if rng.random() < 0.98 else f"new{number}"
        record = {"t": t, "op": "do", "agent": agent, "what": what}
        if rng.random() < 0.002:
            record |= rng.choice(
                [{"op": "believe"}, {"what": "go(-1)"}, {"what": "go(07)"}, {"agent": "true"}]
            )
        lines.append(json.dumps({key: record[key] for key in keys}, separators=separators))
    return "\n".join(lines + [json.dumps({"t": t, "op": "end"})] * (rng.random() < 0.5))


def findings(path, spec):
    """The report, and when each binding first failed, which the report does not tell."""
    report = intently.Report(str(path))
    deciders = check_trace(open_log(path), read_spec(spec), report).deciders
    engines = [
        deciders.engines[demand] for demand, is_reported in deciders._is_reported.items() if is_reported
    ]
    broken = [getattr(engine, "broken", {}) for engine in engines]
    times = [[([(v.name, value) for v, value in key], t) for key, t in each.items()] for each in broken]
    known = report.names.known if report.names else ()
    # Of two spellings of one action, a warning may name either.
    text = re.sub(r".* are different actions\n", "", str(report)), "different actions" in str(report)
    return text, [[name in known for name in result.uses.names] for result in report.results], times


@contextlib.contextmanager
def in_stretches(size):
    """It gives the number of records that were passed over in each stretch."""
    passed, pass_over = [], spec_monitor.SpecMonitor.pass_over
    with (
        mock.patch.object(reading, "MIN_BYTES", 1),
        mock.patch.multiple(
            skimmer,
            STRETCH_BYTES=size,
            MAX_BROKEN_IN_A_ROW=-1,
            MIN_NEW_PER_CARRIED=0,
            MAX_OLD_LINES=size // 300,
        ),
        mock.patch.object(
            spec_monitor.SpecMonitor, "pass_over", lambda *given: passed.append(given[1]) or pass_over(*given)
        ),
    ):
        yield passed


def skimming(rng):
    text, verdicts = random_log(rng), []
    for _ in range(6):
        checks = "\n".join([f"check c{n}: {Parts(rng)['rule']}" for n in range(rng.choice([1, 1, 1, 2]))])
        chunk, size = rng.choice([100, 200]), rng.choice([120, 120, 300, 1000])
        details = pasted("run.jsonl", text), pasted("spec.bdi", checks), f"# chunks {chunk}, stretches {size}"
        with (
            saved("run.jsonl", text) as path,
            saved("spec.bdi", checks) as spec,
            mock.patch.object(log_file, "CHUNK_BYTES", chunk),
            reporting(*details),
        ):
            expected = findings(path, spec)
            with in_stretches(size) as passed:
                found = findings(path, spec)
        if found != expected:
            raise Disagreement("skimming changes what is found", *details, f"# {expected}", f"# {found}")
        verdicts.append(None if not passed else "fails" if any(found[-1]) else "holds")
    return verdicts


class Only:
    """In place of the loop's first open step, it opens this one alone."""

    def __init__(self, step):
        self.step = step

    def __le__(self, step):
        return step == self.step


def offends_at(t, deciders, trace):
    engines = [RelationalEngine(demand, deciders.state) for demand in deciders.engines]
    loop = Loop(deciders._program, engines, trace.clock, deciders.observer, Only(t))
    for batch in trace.batches(may_be_coarse=True):
        loop.feed(batch)
    loop.flush()
    return [not engine.outcome().value for engine in engines]


def screened(lines, offences, cuts):
    """For each step that is decided, whether each offence is true there. A stretch ends at each cut."""
    found, kept = {}, b""
    for start, end in itertools.pairwise([0, *cuts, len(lines)]):
        screen = Screen(ActionColumns(kept + b"".join(lines[start:end])))
        first = int(screen.times.searchsorted(max(found, default=-1), "right"))
        steps = [screen.satisfying(screen.between(first, screen.end), each).step for each in offences]
        screen.undecided = max(first, screen.undecided)
        found |= {
            int(screen.times[at]): [at in each for each in steps] for at in range(first, screen.undecided)
        }
        old, recent = carried(screen, offences)
        kept = screen.columns.text_of(old) + screen.columns.text[screen.columns.starts[recent] :]
    return found


def screening(rng):
    """One wrong step seldom shows in a report, so here the screen and the loop are compared at each."""
    lines = [f"{line}\n".encode() for line in random_log(rng).splitlines()[:60] if '"end"' not in line]
    text, verdicts = b"".join(lines).decode(), []
    for _ in range(6):
        check, cuts = f"check c: {Parts(rng)['rule']}", sorted(rng.sample(range(1, len(lines)), 8))
        details = pasted("run.jsonl", text), pasted("spec.bdi", check), f"# cuts {cuts}"
        with saved("run.jsonl", text) as path, saved("spec.bdi", check) as spec, reporting(*details):
            monitor = spec_monitor.SpecMonitor(open_log(path), read_spec(spec), is_whole=True)
            monitor.read()
            deciders, found = monitor.deciders, {}
            with contextlib.suppress(Unsupported, NotPlain):
                found = (
                    screened(lines, deciders._program.offences, cuts) if deciders.reads_only_events else {}
                )
            for t, offends in found.items():
                if offends != offends_at(t, deciders, monitor.trace):
                    raise Disagreement(f"the screen and the loop differ at t={t}", *details)
        verdicts.append(
            None if not found else "fails" if any(each[0] for each in found.values()) else "holds"
        )
    return verdicts
