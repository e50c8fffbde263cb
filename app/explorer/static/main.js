// The frame of the page: its open documents, and the theme.

/** @import {Opened, View} from "./types.js" */
import { ask, isReport } from "./backend.js";
import { button, fill, h } from "./dom.js";
import { galleryView } from "./gallery.js";
import { modelView } from "./model_view.js";
import { notes, problemBox, resultInFull, tableOf } from "./results.js";
import { busyIndicator, messages } from "./status.js";
import { traceView } from "./trace_view.js";

const MAX_TABS = 6;

/** @type {{name: () => string, made: View | null, make: () => View}[]} A view is made when it is first shown. */
const tabs = [];
let current = 0;
const nav = h("nav", { "aria-label": "Documents" });
const stage = h("main");
const closer = button("Close", close, { class: "quiet", hidden: true, "aria-label": "Close this document" });

function showTabs() {
  if (tabs.length > MAX_TABS) {
    const options = tabs.map((tab, at) => h("option", { selected: at === current }, tab.name()));
    const select = h("select", { "aria-label": "Document", "data-key": "documents" }, options);
    select.addEventListener("change", () => show(select.selectedIndex));
    fill(nav, select);
  } else
    fill(
      nav,
      tabs.map((tab, at) => button(tab.name(), () => show(at), { "aria-current": at === current })),
    );
  closer.hidden = isReport || current === 0;
}

function close() {
  if (tabs[current].made?.unsaved?.() && !confirm("Close it without saving?")) return;
  tabs.splice(current, 1);
  show(current - 1);
}

/** @param {number} index */
function show(index) {
  const tab = tabs[(current = index)];
  tab.made ??= tab.make();
  stage.replaceChildren(h("h2", { class: "unseen" }, tab.name()), tab.made.element);
  showTabs();
}

/** @param {Opened} opened */
function add(opened) {
  const views = {
    model: () => modelView(opened, showTabs),
    trace: () => traceView(opened),
    verdicts: () => verdictsView(opened),
  };
  const outcome = opened.passes === undefined ? "" : opened.passes ? "✓ " : "✗ ";
  /** @type {(typeof tabs)[number]} */
  const tab = {
    name: () => outcome + (tab.made?.name() ?? opened.name),
    made: null,
    make: views[opened.kind],
  };
  return tabs.push(tab) - 1;
}

/**
 * @param {Opened} opened
 * @returns {View}
 */
function verdictsView(opened) {
  const element = h("div", { class: "sheet" });
  ask("verdicts", { document: opened.number }).then((report) =>
    fill(
      element,
      h("h2", {}, opened.file),
      notes([report.summary, ...report.notes]),
      h("ul", { class: "results" }, report.results.map(resultInFull)),
      report.tables.map(tableOf),
    ),
  );
  return { element, name: () => opened.name };
}

function themeSwitch() {
  const root = document.documentElement;
  const system = matchMedia("(prefers-color-scheme: dark)");
  /** @param {boolean} dark */
  function apply(dark) {
    root.dataset.theme = dark ? "dark" : "light";
    toggle.textContent = dark ? "Light theme" : "Dark theme";
    dispatchEvent(new Event("theme"));
  }
  const toggle = button("", () => apply(root.dataset.theme !== "dark"), { class: "quiet" });
  system.addEventListener("change", () => apply(system.matches));
  apply(system.matches);
  return toggle;
}

const title = h("h1", {}, "intently", isReport && h("span", {}, " report"));
document.body.append(h("header", {}, title, nav, busyIndicator(), closer, themeSwitch()), stage, messages);
addEventListener(
  "keydown",
  (event) => document.querySelector("dialog[open]") || tabs[current]?.made?.onKey?.(event),
);
addEventListener(
  "beforeunload",
  (event) => tabs.some((tab) => tab.made?.unsaved?.()) && event.preventDefault(),
);
if (!isReport)
  tabs.push({ name: () => "Start", made: null, make: () => galleryView((opened) => show(add(opened))) });
ask("given").then(
  ({ documents }) => show(documents.map(add)[0] ?? 0),
  (problem) => fill(stage, problemBox(problem)),
);
