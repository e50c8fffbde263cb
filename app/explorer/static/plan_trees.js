// Shared plans at one step, as trees: each goal, its recipe's parts, who does them, and who does not know.

/** @import {Records, Step} from "./records.js" */
/** @import {Aim, PlanBelief} from "./types.js" */
import { h } from "./dom.js";

const MAX_TREES = 30;

/** @typedef {PlanBelief & {since: number, holders: Set<string>}} Held */

/**
 * @param {Records} records
 * @param {Step} step
 */
export function planTrees(records, step) {
  const standing = records.held(step, null).filter((record) => records.until[record] >= step.end);
  /** @type {Map<string, Held>} */
  const beliefs = new Map();
  for (const record of standing) {
    const text = records.what(record);
    const known = records.plans.get(text);
    if (!known || records.op(record) !== "believe") continue;
    const held = beliefs.get(text) ?? { ...known, since: record, holders: new Set() };
    beliefs.set(text, {
      ...held,
      since: record,
      holders: held.holders.add(records.agents[records.agent(record)]),
    });
  }
  const held = [...beliefs.values()].sort((a, b) => a.since - b.since);
  const about = Map.groupBy(held, ({ aim }) => aim.text);
  const believed = new Set(
    standing
      .filter((record) => records.op(record) === "believe")
      .map((record) => `${records.agents[records.agent(record)]} ${records.what(record)}`),
  );

  /** @type {(aim: Aim, recipe: Held) => boolean} */
  function isDone({ text, action }, { since, group }) {
    if (!action) return group.some((member) => believed.has(`${member} ${text}`));
    for (let at = since; at < step.end; at++) {
      if (
        records.op(at) === "do" &&
        records.what(at) === action.name &&
        records.agents[records.agent(at)] === action.agent
      )
        return true;
    }
    return false;
  }

  /**
   * @param {Aim} aim
   * @param {Held | null} parent The recipe that it is a part of.
   * @param {string[]} above
   * @returns {{element: HTMLElement, full: boolean}}
   */
  function tree(aim, parent, above) {
    const own = above.includes(aim.text) ? [] : (about.get(aim.text) ?? []);
    const [team, recipe] = ["team", "recipe"].map((says) => own.findLast((each) => each.says === says));
    const who = [...new Set((team ? [team] : own).flatMap((each) => each.who ?? []))];
    const parts = recipe?.parts?.map((part) => tree(part, recipe, [...above, aim.text])) ?? [];
    const done = parent !== null && isDone(aim, parent);
    const full =
      done || (team || recipe ? parts.length > 0 && parts.every((part) => part.full) : who.length > 0);
    const lack =
      !team && !recipe ? "nobody has taken it" : recipe ? "partial plan" : "partial plan: no recipe yet";
    const status = done ? "✓ done" : !full ? `◌ ${lack}` : recipe ? "● full plan" : "";
    const gaps = own.flatMap(({ says, group, holders }) => {
      const missing = group.filter((member) => !holders.has(member));
      const what = { team: "that there is a team", recipe: "the recipe", task: "who does it" }[says];
      return missing.length
        ? [
            h(
              "p",
              { class: "gap" },
              `! ${missing.join(", ")} ${missing[1] ? "do" : "does"} not believe ${what}`,
            ),
          ]
        : [];
    });
    const label = aim.action ? aim.action.name : aim.text;
    const head = h(
      "div",
      { class: `aim ${done ? "done" : full ? "full" : "partial"}` },
      h("code", {}, label),
      who.map((name) => h("span", { class: "chip" }, name)),
      h("span", { class: "status" }, status),
      gaps,
    );
    return {
      element: h(
        "li",
        {},
        head,
        parts.length > 0 &&
          h(
            "ul",
            {},
            parts.map(({ element }) => element),
          ),
      ),
      full,
    };
  }

  const inner = new Set(
    held.flatMap(
      ({ parts, aim }) => parts?.map(({ text }) => text).filter((text) => text !== aim.text) ?? [],
    ),
  );
  const roots = [...about.values()].filter(
    (own) => !inner.has(own[0].aim.text) && own.some(({ says }) => says !== "task"),
  );
  if (!roots.length) return [h("p", { class: "note" }, "No plan is shared at this step.")];
  return [
    h(
      "ul",
      { class: "plans", "aria-label": "Shared plans" },
      roots.slice(0, MAX_TREES).map(([{ aim }]) => tree(aim, null, []).element),
    ),
    roots.length > MAX_TREES && h("p", { class: "note" }, `and ${roots.length - MAX_TREES} more`),
  ];
}

/**
 * The time of the next or the previous step at which a belief about a plan comes or goes.
 * @param {Records} records
 * @param {Step} step
 * @param {number} by
 */
export function planChange(records, step, by) {
  for (let at = by > 0 ? step.end : step.start - 1; at >= 0 && at < records.length; at += by) {
    if (records.plans.has(records.what(at))) return records.t[at];
  }
  return step.t;
}
