"""How soon the explorer shows a huge model and a long trace, and how long a frame of the timeline takes.

It needs playwright, and Chromium on PATH.
"""

import json
import random
import statistics
import sys
import tempfile
import time
from pathlib import Path

import intently
from intently.app.explorer.documents import Document
from intently.app.explorer.report import write_report
from intently.app.explorer.workspace import Workspace
from intently.logic.errors import Source

sys.path.insert(0, str(Path(__file__).parents[1] / "tests"))
from explorer_tools import LAPTOP, chromium, explorer

ROBOTS = Path(__file__).with_name("robots.bdi")
RECORDS = 1_000_000

# Each key is pressed in one frame, and what the page then paints in that frame is timed with it.
FRAMES = """async (keys) => {
  const lanes = document.querySelector(".lanes"), times = [];
  for (const key of keys) {
    let start;
    const painted = new Promise((done) => {
      requestAnimationFrame(() => (start = performance.now()));
      const before = performance.now();
      lanes.dispatchEvent(new KeyboardEvent("keydown", { key }));
      const handling = performance.now() - before;
      requestAnimationFrame(() => done(handling + performance.now() - start));
    });
    times.push(await painted);
  }
  return times;
}"""
FILTER = """(text) => {
  const box = document.querySelectorAll("input[type=search]")[1], start = performance.now();
  box.value = text;
  box.dispatchEvent(new Event("input"));
  return performance.now() - start;
}"""


def write_trace(path):
    """200 agents, each with up to 12 goals at once."""
    choose, held, rows = random.Random(1), set(), []
    while len(rows) < RECORDS:
        t, agent, goal = len(rows), f"robot{choose.randrange(200)}", f"delivered(p{choose.randrange(12)})"
        if (agent, goal) not in held:
            step = [("believe", f"!{goal}"), ("adopt", goal), ("intend", goal)]
        else:
            step = [("do", "move"), ("believe", goal), ("drop_intention", goal), ("drop_goal", goal)]
        held ^= {(agent, goal)}
        rows += [json.dumps({"t": t, "agent": agent, "op": op, "what": what}) for op, what in step]
    path.write_text("\n".join(rows[:RECORDS]))


def timed(label, work):
    start = time.process_time()
    outcome = work()
    print(f"{label:<46}{time.process_time() - start:8.3f} s of CPU")
    return outcome


def answers(trace):
    workspace = Workspace()

    def ask(question, document, **arguments):
        return workspace.answer(question, {"document": document["number"], **arguments})

    model = timed("robots: read", lambda: workspace.open(Document.opened(Source.read(ROBOTS))))
    start = timed("robots: the first state and its steps", lambda: ask("start", model))
    state = start["steps"][start["initial"][0]]["steps"][0]["to"]
    timed("robots: unfold a state", lambda: ask("unfold", model, state=state))
    timed("robots: a first mind", lambda: ask("mind", model, agent="robot[0]", state=start["initial"][0]))
    timed(
        "robots: the same agent at another state", lambda: ask("mind", model, agent="robot[0]", state=state)
    )
    log = workspace.open(Document(str(trace), intently.load(trace)))
    timed("trace: the timeline", lambda: ask("timeline", log))
    timed("trace: the audit", lambda: ask("audit", log))


def reports(trace):
    for path in (ROBOTS.parents[1] / "case_studies/bomber/model.bdi", trace):
        subject, output = intently.load(path), trace.with_name("report.html")
        report = intently.check_all(subject)
        timed(f"report on {path.name}", lambda: write_report(output, [report], [subject]))  # noqa: B023
        print(f"{'':<46}{output.stat().st_size / 1e6:8.1f} MB")


def frames(trace):
    with chromium() as browser, explorer(trace) as url:
        page = browser.new_page(viewport=LAPTOP)
        page.goto(url)
        page.locator(".summary").wait_for(timeout=300_000)
        for label, keys in [("zoom", ["+"] * 15 + ["-"] * 15), ("step", ["End"] + ["ArrowLeft"] * 30)]:
            times = page.evaluate(FRAMES, keys)
            print(
                f"{'page: ' + label:<46}{statistics.median(times):8.1f} ms a frame, at worst {max(times):.0f}"
            )
        times = [page.evaluate(FILTER, text) for text in ("d", "de", "p1", "p11", "")]
        print(f"{'page: filter':<46}{statistics.median(times):8.1f} ms, at worst {max(times):.0f}")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        write_trace(trace := Path(folder) / "long.jsonl")
        answers(trace)
        reports(trace)
        frames(trace)
