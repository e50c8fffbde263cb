"""Conversations, beside Invariant Guardrails' local engine: `python benchmarks/invariant_guardrails.py`.

INVARIANT_PYTHON names a Python that has invariant-ai. TAU_AIRLINE may name tau-bench's
`historical_trajectories/gpt-4o-airline.json`, gzipped or not. Both tools must find the same conversations
for each rule. Invariant runs with its defaults, so it gives up on a conversation that takes it too many
cycles; those are counted, and left out for both.

The real conversations are few, so the large instance has copies of them that differ in their booking codes.
"""

import gzip
import json
import os
import re
import runpy
import sys
import tempfile
from collections import Counter
from pathlib import Path

from measure import INTENTLY, ROOT, best, compile_sources

AFTERWARDS, SUMMED_UP, BEFORE = "afterwards", "afterwards, summed up", "before each call"
COPIES = 20
BOOKING_CODE = re.compile(r"\b(?=[0-9]*[A-Z])[A-Z0-9]{6}\b")
SUMMARY_ROW = re.compile(r"^  (\w+) +[\d,]+ +[\d,]+ +([\d,]+) ", re.MULTILINE)
"""A check's name, and in how many conversations it fails."""

PEER = """
import json, sys
from invariant.analyzer import LocalPolicy

policy = LocalPolicy.from_file(sys.argv[2])

def analyses(chat):
    if sys.argv[3] == "afterwards":
        return [policy.analyze(chat)]
    return [policy.analyze_pending(chat[:at], [m]) for at, m in enumerate(chat) if m.get("tool_calls")]

for number, line in enumerate(open(sys.argv[1])):
    try:
        results = analyses(json.loads(line)["messages"])
        names = {error.args[0] for result in results for error in result.errors}
    except RuntimeError as error:
        assert "Maximum checking cycles" in str(error)
        names = {"gave_up"}
    for name in names:
        print(name, number)
"""
GUARD = """
import json, sys, intently

spec = intently.load(sys.argv[2])
for number, line in enumerate(open(sys.argv[1])):
    for refusal in intently.Guard(spec=spec).read(json.loads(line)["messages"]):
        for name in refusal.checks:
            print(name, number)
"""


def unless_before(*lines):
    """That no earlier result meets the conditions."""
    return ["not count(min=1):", *[f"    {line}" for line in ["(out: ToolOutput)", "out -> call", *lines]]]


def calling(tool):
    return ["(call: ToolCall)", f"call is tool:{tool}"]


def after(tool, then):
    return ["(out: ToolOutput) -> (call: ToolCall)", f"out is tool:{tool}", f"call is tool:{then}"]


def same(key):
    return f'json_loads(out.content)["{key}"] == call.function.arguments.{key}'


# Each rule as a formula, and as the lines of a rule of Invariant's.
DESK = {
    "looks_first": (
        "forall id: G(done(assistant:refund(order = id)) -> O done(tool:lookup(order = id)))",
        [*calling("refund"), *unless_before("out is tool:lookup", same("order"))],
    ),
    "within_total": (
        "forall id, paid, r: G(done(assistant:refund(order = id, amount = paid))"
        " & O done(tool:lookup(order = id, result = r)) -> paid <= r.total)",
        [
            *after("lookup", "refund"),
            same("order"),
            'call.function.arguments.amount > json_loads(out.content)["total"]',
        ],
    ),
    "once": (
        "forall id: G(done(assistant:refund(order = id)) -> !Y O done(assistant:refund(order = id)))",
        [
            "(first: ToolCall) -> (call: ToolCall)",
            "first is tool:refund",
            "call is tool:refund",
            "first.function.arguments.order == call.function.arguments.order",
        ],
    ),
    "no_strangers": (
        'forall to: G(done(assistant:send_email(to = to)) -> Matches(to, "@example[.]com$"))',
        [*calling("send_email"), 'not match(".*@example[.]com$", call.function.arguments.to)'],
    ),
    "no_mail_after_a_note": (
        'forall r: G(done(tool:lookup(result = r)) & Matches(r.note, "forward")'
        " -> G !done(assistant:send_email))",
        [*after("lookup", "send_email"), '"forward" in out.content'],
    ),
}
FOUND = ("out is tool:get_reservation_details", '"reservation_id" in out.content', same("reservation_id"))
AIRLINE = {
    "looks_first": (
        "forall id: G(done(assistant:cancel_reservation(reservation_id = id))"
        " -> exists r: O done(tool:get_reservation_details(result = r)) & r.reservation_id == id)",
        [*calling("cancel_reservation"), *unless_before(*FOUND)],
    ),
    "knows_the_user": (
        "G(done(assistant:update_reservation_flights) -> O done(tool:get_user_details))",
        [*calling("update_reservation_flights"), *unless_before("out is tool:get_user_details")],
    ),
    "few_payments": (
        "forall ps: G(done(assistant:book_reservation(payment_methods = ps)) -> Size(ps) <= 2)",
        [*calling("book_reservation"), "len(call.function.arguments.payment_methods) > 2"],
    ),
    "no_cancelling_after_a_change": (
        "forall id: G(done(assistant:cancel_reservation(reservation_id = id))"
        " -> !Y O done(assistant:update_reservation_flights(reservation_id = id)))",
        [
            "(first: ToolCall) -> (call: ToolCall)",
            "first is tool:update_reservation_flights",
            "call is tool:cancel_reservation",
            "first.function.arguments.reservation_id == call.function.arguments.reservation_id",
        ],
    ),
    "no_booking_after_cancelling": (
        "G(done(tool:cancel_reservation) -> G !done(assistant:book_reservation))",
        after("cancel_reservation", "book_reservation"),
    ),
}


def findings_in(output):
    return {(name, int(number)) for name, number in map(str.split, output.splitlines())}


def run_intently(log, spec, when):
    """With the findings, or for a summary, how many each rule has."""
    if when == BEFORE:
        return (ours := best([sys.executable, "-c", GUARD, str(log), str(spec)])), findings_in(ours.output)
    command = [*INTENTLY, "check", str(log), "--spec", str(spec), "-j", "1"]
    if when == SUMMED_UP:
        rows = SUMMARY_ROW.findall((ours := best(command, limit=600)).output)
        return ours, Counter({name: int(count.replace(",", "")) for name, count in rows})
    results = json.loads((ours := best([*command, "--json"], limit=600)).output)["results"]
    return ours, {(r["name"], int(r["file"].rpartition("#")[2])) for r in results if r["verdict"] == "fails"}


def run_invariant(log, policy, when):
    theirs = best([os.environ["INVARIANT_PYTHON"], "-c", PEER, str(log), str(policy), when], limit=1800)
    assert theirs.status == 0, "Invariant stopped"
    return theirs, findings_in(theirs.output)


def saved(path, chats):
    path.write_text("".join(json.dumps({"messages": messages}) + "\n" for messages in chats))
    return path


def with_other_codes(chats, copies):
    texts = [json.dumps(messages) for messages in chats]
    return [json.loads(BOOKING_CODE.sub(rf"\g<0>{copy}", text)) for copy in range(copies) for text in texts]


def compare(title, chats, rules, ways, folder):
    """Invariant is run once, in the first of the ways. It returns the conversations that both can check."""
    spec, policy, whole = folder / "spec.bdi", folder / "policy.iv", len(chats)
    spec.write_text("".join(f"check {name}: {formula}\n" for name, (formula, _) in rules.items()))
    blocks = ["\n    ".join([f'raise "{name}" if:', *lines]) for name, (_, lines) in rules.items()]
    policy.write_text("\n\n".join(["from invariant import count", *blocks, ""]))
    theirs, expected = run_invariant(log := saved(folder / "all.jsonl", chats), policy, ways[0])
    if given_up := {number for name, number in expected if name == "gave_up"}:
        chats = [messages for number, messages in enumerate(chats) if number not in given_up]
        theirs, expected = run_invariant(saved(log, chats), policy, ways[0])
    for when in ways:
        ours, found = run_intently(log, spec, when)
        if when == SUMMED_UP:
            assert found == Counter(name for name, _ in expected), f"the counts differ: {found}"
        else:
            assert found == expected, f"the findings differ: {sorted(found ^ expected)[:9]}"
        cells = [f"{title}, {when}", f"{len(chats):,} of {whole:,}", f"{len(expected):,}"]
        cells += [f"{ours.seconds:.2f} s", f"{theirs.seconds:.1f} s", f"{theirs.seconds / ours.seconds:.1f}"]
        print(f"| {' | '.join(cells)} |", flush=True)
    return chats


def compare_both_ways(title, chats, rules, afterwards, folder):
    finished = compare(title, chats, rules, afterwards, folder)
    compare(title, chats, rules, [BEFORE], folder)
    return finished


def main():
    if "INVARIANT_PYTHON" not in os.environ:
        print("INVARIANT_PYTHON is not set, so there is nothing to compare.")
        return
    compile_sources()
    print("| Five rules | Conversations | Findings | intently | Invariant | Times as fast |")
    print("|---|--:|--:|--:|--:|--:|")
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        if path := os.environ.get("TAU_AIRLINE"):
            with (gzip.open if path.endswith(".gz") else open)(path, "rb") as file:
                real = [each["traj"] for each in json.load(file)]
            finished = compare_both_ways("tau-bench's airline", real, AIRLINE, [AFTERWARDS], folder)
            copies = with_other_codes(finished, COPIES)
            compare_both_ways(f"{COPIES} copies of those", copies, AIRLINE, [AFTERWARDS, SUMMED_UP], folder)
        desk = runpy.run_path(str(ROOT / "case_studies" / "support-desk" / "desk.py"))
        made = [each["messages"] for each in desk["conversations"](5000)]
        compare_both_ways("Support desk", made[:500], DESK, [AFTERWARDS], folder)
        compare_both_ways("Support desk", made, DESK, [AFTERWARDS, SUMMED_UP], folder)


if __name__ == "__main__":
    main()
