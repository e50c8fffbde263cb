// A trace: its verdicts, its timeline, and what lies behind each violation.

/** @import {Filter, Group} from "./lanes.js" */
/** @import {Evidence, Fault, Opened, Report, Result, View} from "./types.js" */
import { Channel, ask, isReport, unpacked } from "./backend.js";
import { Tabs, button, checkbox, counted, entry, fill, h, isTyping, menu } from "./dom.js";
import { GROUPS } from "./lanes.js";
import { ENDINGS } from "./painter.js";
import { planChange, planTrees } from "./plan_trees.js";
import { Records } from "./records.js";
import { evidenceList, notes, problemBox, resultItem, tableOf } from "./results.js";
import { tell } from "./status.js";
import { mindAt, recordsAt } from "./step_panels.js";
import { Grid } from "./tileworld.js";
import { Timeline } from "./timeline.js";

/** @typedef {{name: string, summary: string, t: number, agent: number, evidence: Evidence}} Violation */

const MAX_LISTED = 200;
const MAX_AGENTS_IN_MENU = 500;
const RECORDS_AROUND = 30;

/** @type {Record<Group, string>} */
const SIGNS = {
  intentions: "▬",
  goals: "▭",
  desires: "▭",
  beliefs: "●",
  actions: "▲",
  messages: "◆",
  facts: "■",
};

/**
 * @param {Opened} opened
 * @returns {View}
 */
export function traceView(opened) {
  const element = h("div", { class: "workbench" }, h("p", { class: "sheet note" }, "Reading the trace…"));
  /** @type {TraceView | undefined} */
  let view;
  function read() {
    ask("timeline", { document: opened.number })
      .then(Records.of)
      .then(
        (records) => fill(element, (view = new TraceView(opened, records)).parts),
        async (problem) => {
          const report = isReport ? await ask("verdicts", { document: opened.number }) : null;
          const results = h(
            "ul",
            { class: "results" },
            report?.results.map((result) => resultItem(result, null)),
          );
          fill(
            element,
            h("div", { class: "sheet" }, problemBox(problem), report ? results : button("Try again", read)),
          );
        },
      );
  }
  read();
  return { element, name: () => opened.name, onKey: (event) => view?.onKey(event) };
}

class TraceView {
  /** @type {Report | null} */ report = null;
  /** @type {Result[]} Of formulas that the user typed. */ asked = [];
  /** @type {Fault[]} */ faults = [];
  /** @type {Violation | null} */ chosen = null;
  /** @type {Filter} */ filter = { agent: "", what: "", hidden: new Set() };
  checks = h("div");
  list = h("div");
  heading = h("div", { class: "row cursor" });
  mind = h("div");
  stepRecords = h("div");
  plans = h("div");
  explanation = h("section", {
    class: "dock explanation",
    "aria-label": "Explanation",
    "aria-live": "polite",
    tabindex: 0,
  });

  /**
   * @param {Opened} opened
   * @param {Records} records
   */
  constructor(opened, records) {
    const about = { document: opened.number };
    this.records = records;
    this.timeline = new Timeline(records, {
      moved: () => this.#showStep(),
      chose: (violation) => this.choose(violation),
    });
    const refusal = h("div");
    const checking = new Channel((problem) => fill(refusal, problemBox(problem)));
    const question = entry(
      "Formula",
      "a formula",
      (formula) => {
        fill(refusal);
        checking.ask(
          "trace_verdict",
          { ...about, formula },
          ({ results }) => (this.asked.push(...results), this.#showVerdicts()),
        );
      },
      "Check",
    );
    const left = new Tabs("Verdicts", {
      Checks: h("div", {}, this.checks, !isReport && question, refusal),
      Violations: this.list,
    });
    this.grid = Grid.of(records, this.timeline);
    const panels = {
      Mind: this.mind,
      Records: this.stepRecords,
      ...(records.plans.size > 0 && { Plans: this.#plansPanel() }),
      ...(this.grid && { Grid: this.grid.element }),
    };
    this.right = new Tabs("The step at the cursor", panels, () => this.right && this.#showStep());
    this.right.element.prepend(this.heading);
    this.parts = [
      left.element,
      h("div", { class: "centre" }, this.#filters(), this.timeline.element, this.explanation),
      this.right.element,
    ];
    this.timeline.filter(this.filter);
    this.timeline.go(records.first, this.timeline.lanes[0]?.agent);
    this.#explain();
    this.#showVerdicts();
    this.#check(about).catch((problem) =>
      this.report
        ? tell(problem)
        : fill(
            this.checks,
            problemBox(problem),
            button("Check again", () => this.#check(about).catch(tell)),
          ),
    );
  }

  /** @param {{document: number}} about */
  async #check(about) {
    const { records } = this;
    if (records.checked || isReport) {
      this.report = await ask("verdicts", about);
      this.#showVerdicts();
    }
    const { endings, names, faults, report } = await ask("audit", about);
    records.endings = new Int8Array(await unpacked(endings).arrayBuffer());
    [records.endingNames, this.faults] = [names, faults];
    this.report ??= report;
    this.#showVerdicts();
    this.#showStep();
  }

  #plansPanel() {
    const { records, timeline } = this;
    /** @type {(label: string, by: number) => HTMLElement} */
    const jump = (label, by) =>
      button(label, () => timeline.go(planChange(records, timeline.step, by)), { class: "small" });
    return h(
      "div",
      {},
      h("div", { class: "row" }, jump("Previous change", -1), jump("Next change", 1)),
      this.plans,
    );
  }

  #filters() {
    const { filter, timeline, records } = this;
    /** @type {(key: "agent" | "what", label: string) => HTMLElement} */
    const search = (key, label) =>
      h("input", {
        type: "search",
        "aria-label": label,
        placeholder: label,
        oninput: (event) => timeline.filter(Object.assign(filter, { [key]: event.target.value })),
      });
    const ops = new Set(records.kinds.filter((_, at) => at % 4 === 1));
    const present = /** @type {Group[]} */ (Object.keys(GROUPS)).filter((group) =>
      GROUPS[group].some((op) => ops.has(records.ops.indexOf(op))),
    );
    const groups = present.map((group) =>
      checkbox(
        `${SIGNS[group]} ${group}`,
        true,
        (shown) => (filter.hidden[shown ? "delete" : "add"](group), timeline.filter(filter)),
      ),
    );
    const zoom = [
      button("+", () => timeline.zoom(2), { "aria-label": "Zoom in" }),
      button("−", () => timeline.zoom(0.5), { "aria-label": "Zoom out" }),
      button("Fit", () => timeline.look(records.first, Infinity)),
    ];
    return h(
      "div",
      { class: "formula-bar" },
      h(
        "div",
        { class: "row" },
        search("agent", "Only these agents"),
        search("what", "Only records about"),
        zoom,
      ),
      h("div", { class: "totals" }, groups),
    );
  }

  /**
   * It belongs to the agent that its binding names, or else to that of the record which broke it.
   * @param {Fault} fault
   * @returns {Violation}
   */
  #placed({ binding, ...fault }) {
    const { records } = this;
    const [{ start, end }, where] = [
      records.stepNear(fault.t),
      fault.evidence.moments.find(({ broken }) => broken)?.where,
    ];
    const named = Object.values(binding)
      .map((name) => records.agents.indexOf(name))
      .find((agent) => agent > 0);
    let culprit = start;
    while (named === undefined && culprit < end - 1 && records.where(culprit) !== where) culprit++;
    const words = fault.summary.split(/[\s(),{}]+/);
    const mentioned = records.agents.findIndex((name) => name && words.includes(name));
    const own = records.agent(culprit);
    return {
      ...fault,
      agent: named ?? (words.includes(records.agents[own] || " ") || mentioned < 0 ? own : mentioned),
    };
  }

  #showVerdicts() {
    const { report, records, timeline } = this;
    const results = [...(report?.results ?? []), ...this.asked];
    const audited = new Set(this.faults.map(({ name, t }) => `${t} ${name}`));
    const failures = results.flatMap(({ name, formula, verdict, t, binding, evidence }) =>
      verdict === "fails" && t !== null && !audited.has(`${t} ${name}`)
        ? [
            {
              name,
              summary: formula,
              t,
              binding,
              evidence: evidence ?? { title: "", moments: [], loop: null, worlds: [] },
            },
          ]
        : [],
    );
    const violations = (timeline.violations = [...failures, ...this.faults]
      .map((fault) => this.#placed(fault))
      .sort((a, b) => a.t - b.t));
    timeline.repaint();
    if (!this.chosen) this.#explain();
    const items = results.map((result) => {
      const first = violations.find(({ name }) => name === result.name);
      const { evidence } = result;
      return resultItem(
        result,
        first ? () => this.choose(first) : evidence && (() => fill(this.explanation, evidenceList(evidence))),
      );
    });
    fill(
      this.checks,
      report ? h("p", { class: "summary" }, h("b", {}, report.summary), report.tally) : notes(["Checking…"]),
      h("ul", { class: "results" }, items),
      notes(report?.notes ?? []),
    );
    const rows = violations
      .slice(0, MAX_LISTED)
      .map((each) =>
        button(
          [
            h("b", {}, `t=${records.time(each.t)}`),
            h("span", {}, `${records.agents[each.agent]} · ${each.name}`),
            h("span", { class: "note" }, each.summary),
          ],
          () => this.choose(each),
          { class: "case" },
        ),
      );
    const count =
      violations.length > MAX_LISTED
        ? `The first ${MAX_LISTED}. The keys n and p go through more.`
        : `${counted(violations.length, "violation")}. A check shows its first; the audit shows each.`;
    fill(
      this.list,
      notes([count]),
      h("div", { class: "cases" }, rows),
      report?.tables.slice(0, 1).map(tableOf),
    );
  }

  /** @param {Violation} violation */
  choose(violation) {
    const { records, timeline } = this;
    this.chosen = violation;
    // Close enough to read what its agent did before and after.
    const { start, end } = records.stepNear(violation.t);
    const [before, after] = [-1, 1].map((by) => {
      let at = by < 0 ? start : end - 1;
      for (let own = 0; own < RECORDS_AROUND && records.t[at + by] !== undefined; at += by)
        own += Number(records.agent(at) === violation.agent);
      return records.t[at];
    });
    if (after > before && timeline.to - timeline.from > 2 * (after - before))
      timeline.look(before, after - before);
    timeline.unfold(violation.agent);
    timeline.go(violation.t, violation.agent, true);
    this.#explain();
  }

  #explain() {
    const { chosen, records, timeline } = this;
    if (!chosen) {
      const endings = Object.entries(ENDINGS)
        .map(([name, glyph]) => `${glyph} ${name}`.replaceAll(" ", "\u00a0"))
        .join("   ");
      const help = "Click in a lane for that agent's mind. Drag to pan; Ctrl and the wheel zoom.";
      const [first] = timeline.violations;
      const start =
        first && button("Go to the first violation", () => this.choose(first), { class: "small danger" });
      return fill(
        this.explanation,
        h("div", { class: "row" }, start, notes([help])),
        h("p", { class: "note legend" }, `How an intention ends:   ${endings}   →\u00a0still\u00a0held`),
      );
    }
    const { name, summary, evidence } = chosen;
    /** @param {number} index */
    const visit = (index) => {
      const written = evidence.moments[index].label.replace("t=", "");
      const t = records.timestamps ? Date.parse(written) / 1000 : Number(written);
      if (!Number.isNaN(t)) timeline.go(t);
    };
    fill(
      this.explanation,
      h(
        "h3",
        {},
        h("span", { class: "wrong" }, `✗ ${name}`),
        name !== summary && h("span", { class: "note" }, summary),
      ),
      evidenceList(evidence, visit),
    );
    this.explanation.querySelector(".broken")?.scrollIntoView({ block: "nearest" });
  }

  #showStep() {
    const { records, timeline } = this;
    const { step, agent } = timeline;
    const names = records.agents.map((name) => name || "the world");
    const choices = names.length > MAX_AGENTS_IN_MENU ? [names[agent]] : names;
    fill(
      this.heading,
      menu("Agent", choices, names[agent], (name) => timeline.go(step.t, names.indexOf(name))),
      h(
        "b",
        { "aria-live": "polite", title: records.time(step.t) },
        `${records.timestamps ? "" : "t="}${records.clock(step.t)}`,
      ),
      button("◀", () => timeline.advance(-1), { "aria-label": "Previous step", class: "small" }),
      button("▶", () => timeline.advance(1), { "aria-label": "Next step", class: "small" }),
    );
    if (this.right.current === "Mind") fill(this.mind, mindAt(records, step, agent));
    if (this.right.current === "Plans") fill(this.plans, planTrees(records, step));
    if (this.right.current === "Grid") this.grid?.show(step);
    if (this.right.current === "Records") fill(this.stepRecords, recordsAt(records, step, agent));
  }

  /** @param {KeyboardEvent} event */
  onKey(event) {
    if (isTyping(event) || event.ctrlKey || event.metaKey) return;
    const { violations } = this.timeline;
    const at = violations.findIndex(({ evidence }) => evidence === this.chosen?.evidence);
    const next = { n: violations[at + 1], p: violations[at - 1] }[event.key];
    if (next) this.choose(next);
    if (event.key === "[" || event.key === "]") this.timeline.advance(event.key === "[" ? -1 : 1);
  }
}
