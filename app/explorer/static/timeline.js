// The lanes, a window on them that pans and zooms, and a cursor at one step.

/** @import {Filter, Lane} from "./lanes.js" */
/** @import {Records} from "./records.js" */
/** @import {Violation} from "./violations.js" */
import { button, cut, fill, followPress, h } from "./dom.js";
import { agentsPassing, lanesOf, stack } from "./lanes.js";
import { AXIS, GUTTER, Painter, Scale } from "./painter.js";
import { firstWhere } from "./records.js";

const MINIMAP = 28;
const FLAG = 24;

export class Timeline {
  /** @type {Lane[]} */ lanes = [];
  /** @type {Violation[]} Those of the agents that are shown, in time order. */ violations = [];
  #frame = 0;

  /**
   * @param {Records} records
   * @param {{moved: () => unknown, chose: (violation: Violation) => unknown}} listener
   */
  constructor(records, listener) {
    this.records = records;
    this.listener = listener;
    this.step = records.stepNear(records.first);
    this.agent = 0;
    /** Whether each agent passes the filter, and the times of the records of those that do. */
    this.shown = records.agents.map(() => true);
    this.times = records.t;
    this.from = records.first;
    this.to = Math.max(records.last, records.first + (records.last > records.first ? 0 : 1));
    this.whole = this.to - this.from;
    this.canvas = h("canvas", {
      onpointerdown: (event) => this.#press(event),
      onmousemove: (event) => this.#hover(event),
    });
    this.flags = h("div", { class: "flags" });
    this.spacer = h("div", {}, h("div", { class: "window" }, this.canvas, this.flags));
    const label = "Timeline. Left and right move by a step, up and down by an agent; plus and minus zoom.";
    this.scroller = h(
      "div",
      { class: "lanes", tabindex: 0, role: "group", "aria-label": label, onscroll: () => this.repaint() },
      this.spacer,
    );
    this.scroller.addEventListener("keydown", (event) => this.#key(event));
    this.scroller.addEventListener("wheel", (event) => this.#wheel(event), { passive: false });
    /** @param {PointerEvent} event */
    const slide = (event) =>
      event.buttons &&
      this.look(this.#minimapScale.t(event.offsetX) - (this.to - this.from) / 2, this.to - this.from);
    this.minimap = h("canvas", {
      class: "minimap",
      "aria-hidden": true,
      onpointerdown: slide,
      onpointermove: slide,
    });
    this.element = h("div", { class: "timeline" }, this.minimap, this.scroller);
    new ResizeObserver(() => this.repaint()).observe(this.scroller);
    addEventListener("theme", () => this.repaint());
  }

  get scale() {
    return new Scale(this.from, this.to, this.scroller.clientWidth);
  }

  get #minimapScale() {
    return new Scale(this.records.first, this.records.first + this.whole, this.scroller.clientWidth);
  }

  /** @param {Filter} filter */
  filter(filter) {
    const { records } = this;
    const shown = (this.shown = agentsPassing(records, filter));
    this.times = shown.every(Boolean) ? records.t : records.t.filter((_, at) => shown[records.agent(at)]);
    this.lanes = lanesOf(records, filter);
    this.unfold(null);
  }

  /** @param {number | null} agent The one whose lane is to show all its rows. */
  unfold(agent) {
    for (const lane of this.lanes) if (lane.agent === agent) lane.rows = lane.all;
    this.spacer.style.height = `${AXIS + stack(this.lanes)}px`;
    this.repaint();
  }

  /**
   * @param {number} from
   * @param {number} span
   */
  look(from, span) {
    const { first } = this.records;
    const kept = Math.min(this.whole, Math.max(span, this.whole / 1e8, Math.abs(first) * 1e-13));
    this.from = Math.max(first, Math.min(from, first + this.whole - kept));
    this.to = this.from + kept;
    this.repaint();
  }

  /** @param {number} factor */
  zoom(factor, fixed = Math.max(this.from, Math.min(this.to, this.step.t))) {
    this.look(fixed - (fixed - this.from) / factor, (this.to - this.from) / factor);
  }

  /**
   * Put the cursor at the step nearest to a time, and bring it into view.
   * @param {number} t
   */
  go(t, agent = this.agent, reveal = agent !== this.agent) {
    const [step, span] = [(this.step = this.records.stepNear(t)), this.to - this.from];
    if (step.t < this.from || step.t > this.to) this.look(step.t - span / 2, span);
    const lane = this.lanes.find((each) => each.agent === agent);
    const { scrollTop, clientHeight } = this.scroller;
    if (
      lane &&
      reveal &&
      (lane.y < scrollTop ||
        lane.y + Math.min(lane.height, clientHeight / 2) > scrollTop + clientHeight - AXIS)
    )
      this.scroller.scrollTop = lane.y;
    this.agent = agent;
    this.repaint();
    this.listener.moved();
  }

  /** @param {number} by One step on or back. */
  advance(by) {
    const { times, step } = this;
    const after = firstWhere(times.length, (at) => (by > 0 ? times[at] > step.t : times[at] >= step.t));
    const t = times[by > 0 ? after : after - 1];
    if (t !== undefined) this.go(t);
    return t !== undefined;
  }

  repaint() {
    this.#frame ||= requestAnimationFrame(() => {
      this.#frame = 0;
      const { scale, records } = this;
      const { scrollTop, clientHeight } = this.scroller;
      if (!clientHeight) return;
      new Painter(this.canvas, records, scale, clientHeight).paint(this.lanes, scrollTop, {
        agent: this.agent,
        t: this.step.t,
      });
      new Painter(this.minimap, records, this.#minimapScale, MINIMAP).minimap(
        scale,
        this.times,
        this.violations.map(({ t }) => t),
      );
      fill(this.flags, this.#flags(scale, scrollTop, clientHeight));
    });
  }

  /**
   * A button for each violation in view, in its agent's lane. Those too close to tell apart share one.
   * @param {Scale} scale
   * @param {number} top
   * @param {number} height
   */
  #flags(scale, top, height) {
    const lanes = new Map(
      this.lanes.filter(({ y }) => y >= top && y < top + height - AXIS).map((lane) => [lane.agent, lane]),
    );
    // What goes wrong at the end of a run belongs with the facts, which may have no lane.
    const [first] = this.lanes;
    if (lanes.has(first?.agent) && !this.lanes.some(({ agent }) => !agent)) lanes.set(0, first);
    const seen = this.violations.filter(({ t, agent }) => t >= this.from && t <= this.to && lanes.has(agent));
    const clusters = Map.groupBy(
      seen,
      ({ t, agent }) => `${lanes.get(agent)?.agent} ${Math.floor(scale.x(t) / (2 * FLAG))}`,
    );
    return [...clusters.values()].map(([violation, ...others]) => {
      const lane = /** @type {Lane} */ (lanes.get(violation.agent));
      const x = scale.x(violation.t);
      const named = seen.length === 1 && x < scale.width - 170;
      const name = `Violation of ${violation.name} at t=${this.records.time(violation.t)}`;
      const text = others.length ? `✗ ${others.length + 1}` : named ? `✗ ${cut(violation.name, 22)}` : "✗";
      const flag = button(text, () => this.listener.chose(violation), {
        class: "violation",
        "aria-label": name,
        title: name,
        "data-key": `${name} ${lane.agent}`,
      });
      Object.assign(flag.style, { left: `${x - 10}px`, top: `${AXIS + lane.y - top + 1}px` });
      return flag;
    });
  }

  /** @param {number} y */
  #laneAt(y) {
    const place = y - AXIS + this.scroller.scrollTop;
    const lane =
      this.lanes[firstWhere(this.lanes.length, (at) => this.lanes[at].y + this.lanes[at].height > place)];
    return { lane, row: lane?.rows.find((row) => row.y <= place && place < row.y + row.height) };
  }

  /** @param {MouseEvent} event */
  #hover({ offsetX, offsetY }) {
    const { records, scale } = this;
    const { row } = this.#laneAt(offsetY);
    const [early, late] = [scale.t(offsetX - 6), scale.t(offsetX + 6)];
    const list = row?.records ?? [];
    const first = firstWhere(
      list.length,
      (at) => (row?.bars ? records.endTime(list[at]) : records.t[list[at]]) >= early,
    );
    const near = list.slice(first, first + 8).filter((record) => records.t[record] <= late);
    this.canvas.title = near
      .map((record) =>
        [`t=${records.time(records.t[record])}`, records.told(record), records.ending(record)]
          .filter(Boolean)
          .join("  "),
      )
      .join("\n");
  }

  /** @param {PointerEvent} press */
  #press(press) {
    const { scale, from, to } = this;
    const t = press.offsetX < GUTTER ? this.step.t : scale.t(press.offsetX);
    const { lane } = this.#laneAt(press.offsetY);
    followPress(press, {
      drag: (dx) => this.look(from - dx * scale.perPixel, to - from),
      click: () => (this.unfold(lane?.agent ?? null), this.go(t, lane?.agent, false)),
    });
  }

  /**
   * The wheel scrolls the lanes if they are too many to see, and otherwise, or with Ctrl, zooms.
   * @param {WheelEvent} event
   */
  #wheel(event) {
    const { scale, scroller } = this;
    const sideways = event.shiftKey || Math.abs(event.deltaX) > Math.abs(event.deltaY);
    if (!sideways && !event.ctrlKey && scroller.scrollHeight > scroller.clientHeight) return;
    event.preventDefault();
    if (sideways) this.look(this.from + (event.deltaX || event.deltaY) * scale.perPixel, this.to - this.from);
    else
      this.zoom(
        Math.exp(-event.deltaY / 300),
        scale.t(event.clientX - scroller.getBoundingClientRect().left),
      );
  }

  /** @param {KeyboardEvent} event */
  #key(event) {
    const span = this.to - this.from;
    /** @type {(by: number) => unknown} */
    const turn = (by) =>
      this.go(this.step.t, this.lanes[this.lanes.findIndex(({ agent }) => agent === this.agent) + by]?.agent);
    /** @type {Record<string, () => unknown>} */
    const keys = {
      ArrowLeft: () => (event.shiftKey ? this.look(this.from - span / 4, span) : this.advance(-1)),
      ArrowRight: () => (event.shiftKey ? this.look(this.from + span / 4, span) : this.advance(1)),
      ArrowUp: () => turn(-1),
      ArrowDown: () => turn(1),
      Enter: () => this.unfold(this.agent),
      Home: () => this.go(this.times[0] ?? this.step.t),
      End: () => this.go(this.times.at(-1) ?? this.step.t),
      "+": () => this.zoom(2),
      "=": () => this.zoom(2),
      "-": () => this.zoom(0.5),
    };
    if (!keys[event.key] || event.target !== this.scroller || event.ctrlKey || event.metaKey) return;
    event.preventDefault();
    keys[event.key]();
  }
}
