// The worlds that an agent cannot rule out, believes, wants and intends at the selected state, one inside another.

/** @import {Scene} from "./scene.js" */
/** @import {Attitude, Layer} from "./types.js" */
import { Channel } from "./backend.js";
import { button, counted, cut, entry, fill, h, menu } from "./dom.js";
import { notes, problemBox, sentence } from "./results.js";
import { tell } from "./status.js";

const VERBS = { Know: "cannot rule out", Bel: "believes", Goal: "wants", Int: "intends" };
const BASES_NOTE = "In an agent's runs, attitudes are what its bases entail, as on a trace.";
const STANDINGS = { applies: "✓", inactive: "–", given_up: "✗" };

/** @param {{attitude: Attitude | "Des", members: string[]}} base */
function baseBox({ attitude, members }) {
  const verb = attitude === "Des" ? "desires" : VERBS[attitude];
  return h(
    "section",
    { class: `layer ${attitude === "Des" ? "Know" : attitude}`, "aria-label": attitude },
    h(
      "h3",
      {},
      h("span", { class: "letter" }, attitude[0]),
      verb,
      !members.length && h("span", { class: "note" }, "nothing"),
    ),
    h(
      "ul",
      { class: "members" },
      members.map((member) => h("li", {}, h("code", {}, member))),
    ),
  );
}

/** @param {string} count With commas. It may be beyond any number that JavaScript has. */
function rounded(count) {
  const digits = count.replaceAll(",", "");
  const power = [...String(digits.length - 1)].map((digit) => "⁰¹²³⁴⁵⁶⁷⁸⁹"[Number(digit)]).join("");
  return digits.length > 5 ? `${digits[0]}×10${power}` : count;
}

/** @param {Scene} scene */
export function mindPanel(scene) {
  const [head, body] = [h("div", { class: "row" }), h("div")];
  const channel = new Channel((problem) => {
    body.ariaBusy = "false";
    fill(body, problem.message === scene.problem?.message ? notes([problem.message]) : problemBox(problem));
  });
  const futures = new Channel(tell);

  function refresh() {
    const { selected: state, agent, document } = scene;
    const agents = menu("Agent", document.agents, agent, (chosen) =>
      Object.assign(scene, { agent: chosen }).emit("agent"),
    );
    fill(
      head,
      document.agents.length > 0 && agents,
      state !== null && document.agents.length > 0 && h("span", {}, "at ", h("b", {}, scene.label(state))),
    );
    scene.layers = [];
    scene.futures = null;
    futures.drop();
    channel.drop();
    if (state === null || !agent || document.problem)
      return fill(
        body,
        h(
          "p",
          { class: "note" },
          agent || document.problem ? "There is no model to look into yet." : "The model has no agents.",
        ),
      );
    body.ariaBusy = "true";
    channel.ask("mind", { ...scene.about, agent, state }, (answer) => {
      scene.learn(answer);
      scene.layers = answer.layers;
      body.ariaBusy = "false";
      if (answer.bases) fill(body, answer.bases.toReversed().map(baseBox), notes([BASES_NOTE]));
      else render();
      scene.emit("marks");
    });
  }

  /** @param {Attitude} attitude */
  function toggleFutures(attitude) {
    if (scene.futures?.attitude === attitude) return (scene.showFutures(null), render());
    futures.ask(
      "futures",
      { ...scene.about, agent: scene.agent, state: scene.selected, attitude },
      (answer) => {
        scene.learn(answer);
        scene.showFutures({ ...answer, attitude });
        render();
      },
    );
  }

  function followOne() {
    if (!scene.futures?.run || scene.selected === null) return;
    const { run, attitude } = scene.futures;
    const moments = run.steps.map((step, at) => scene.moment(step, at, run.steps[at - 1]?.to));
    const title = `A world that ${scene.agent} ${VERBS[attitude]} at ${scene.label(scene.selected)}`;
    scene.follow({ title, moments, loop: run.loop, worlds: [] }, { parent: scene.run });
  }

  /** @param {string} key */
  function world(key) {
    const real = key === scene.selected;
    const facts =
      scene.cards.get(key)?.name === null
        ? scene.differences(key, scene.selected)
        : (scene.cards.get(key)?.facts ?? []);
    const told = real ? "the real state" : cut(facts.join(", "), 70);
    return button([h("b", {}, scene.label(key)), " ", told], () => scene.select(key), {
      class: `world${real ? " real" : ""}`,
      title: !real && facts.join("\n"),
    });
  }

  /**
   * @param {Layer} layer
   * @param {HTMLElement | undefined} inner
   */
  function box({ attitude, count, worlds, more, outlook, clauses }, inner) {
    const { agent, futures: shown, document } = scene;
    const open = shown?.attitude === attitude;
    const rules = clauses.map(({ text, standing, why, index }) =>
      h(
        "p",
        { class: `clause ${standing}` },
        `${STANDINGS[standing]} `,
        h("code", {}, text),
        standing === "applies" ? [] : sentence(` ${why}`),
        document.drawing &&
          button("×", () => scene.draw({ edit: "removeclause", agent, attitude, index }), {
            class: "link",
            "aria-label": `Remove ${text}`,
          }),
      ),
    );
    return h(
      "section",
      { class: `layer ${attitude}`, "aria-label": attitude },
      h(
        "div",
        { class: "row" },
        h("h3", {}, h("span", { class: "letter" }, attitude[0]), VERBS[attitude]),
        h(
          "span",
          { class: "note", title: counted(count, "state") },
          count.length > 6 ? rounded(count) : counted(count, "state"),
        ),
        button("Futures", () => toggleFutures(attitude), {
          "aria-pressed": open,
          "data-key": attitude,
          class: "small",
        }),
      ),
      open &&
        h(
          "p",
          { class: "note" },
          `Its runs are drawn bold${shown.partial ? ", near their start" : ""}. `,
          shown.run && button("Step through one", followOne, { class: "link" }),
        ),
      rules,
      outlook.length > 0 &&
        h(
          "ul",
          { class: "outlook", "aria-label": "In all these worlds" },
          outlook.map((text) => h("li", {}, text)),
        ),
      worlds.length > 0 &&
        h(
          "div",
          { class: "worlds" },
          worlds.map(world),
          more !== "0" && h("span", { class: "note" }, `and ${rounded(more)} more`),
        ),
      inner,
    );
  }

  function render() {
    /** @type {HTMLElement[]} */
    const boxes = [];
    scene.layers
      .toReversed()
      .forEach((layer, index, layers) =>
        boxes.unshift(box(layer, layers[index - 1]?.nested ? boxes.shift() : undefined)),
      );
    const legend =
      "A world is a state with its run. Each box holds the worlds of those inside it, and lists what is newly true in all of its own.";
    fill(body, boxes, h("p", { class: "note" }, legend), scene.document.drawing && clauseEntry(scene));
  }

  scene.on(["selection", "agent", "document"], refresh);
  return h("div", { class: "mind" }, head, body);
}

/** @param {Scene} scene */
function clauseEntry(scene) {
  return entry("Clause", "a clause, such as: wants F p", (text) => {
    const [, word = "", formula] = text.match(/^(assumes|wants|intends)\s+(.*)/) ?? [];
    const attitude = { assumes: "Bel", wants: "Goal", intends: "Int" }[word];
    if (attitude) scene.draw({ edit: "clause", agent: scene.agent, attitude, formula });
    else tell({ message: "A clause begins with assumes, wants or intends." });
  });
}
