// The model as a graph that can be panned, zoomed, walked with the arrow keys, and drawn on.

/** @import {Link, StateBox} from "./figures.js" */
/** @import {Point, Route} from "./layout.js" */
/** @import {Scene} from "./scene.js" */
import { button, fill, followPress, h, stepper, svg } from "./dom.js";
import { arrowHeads, boxesOf, linkFigures, linksOf, stateFigure, stressedEdges } from "./figures.js";
import { arrange, connect } from "./layout.js";

const MARGIN = 22;
const CONTROLS = 16;
const LEGIBLE = 0.7;

/** @type {Record<string, Point>} */
const DIRECTIONS = {
  ArrowLeft: { x: -1, y: 0 },
  ArrowRight: { x: 1, y: 0 },
  ArrowUp: { x: 0, y: -1 },
  ArrowDown: { x: 0, y: 1 },
};

export class GraphView {
  /** @type {StateBox[]} */ boxes = [];
  /** @type {Link[]} */ links = [];
  /** @type {Map<string, Route>} */ routes = new Map();
  view = { x: 0, y: 0, scale: 1 };
  #shape = "";
  #isSecondClick = false;

  /**
   * @param {Scene} scene
   * @param {{state: (key: string) => unknown, link: (link: Link) => unknown, ground: (point: Point) => unknown}} clicked
   */
  constructor(scene, clicked) {
    this.scene = scene;
    this.clicked = clicked;
    this.world = svg("g");
    this.canvas = svg("svg", { role: "group", "aria-label": "States and steps" }, arrowHeads(), this.world);
    this.canvas.addEventListener("pointerdown", (event) => this.#press(event));
    // Only a mouse event counts clicks, and it comes between the two pointer events.
    this.canvas.addEventListener("mousedown", (event) => (this.#isSecondClick = event.detail === 2));
    this.canvas.addEventListener("wheel", (event) => this.#wheel(event), { passive: false });
    const controls = [
      stepper("+", "Zoom in", () => this.zoom(1.25)),
      stepper("−", "Zoom out", () => this.zoom(0.8)),
      button("Fit", () => this.fit(0)),
      button("Tidy", () => (scene.pinned.clear(), this.render(true))),
    ];
    this.element = h(
      "div",
      { class: "graph", onkeydown: (event) => this.#key(event) },
      this.canvas,
      h("div", { class: "zoom" }, controls),
    );
    scene.on(["graph", "marks", "run", "agent", "tool"], () => this.render());
    new ResizeObserver(() => this.element.clientWidth && this.render(true)).observe(this.element);
  }

  get room() {
    return {
      width: this.element.clientWidth - 2 * MARGIN,
      height: this.element.clientHeight - 2 * MARGIN - CONTROLS,
    };
  }

  render(anew = false) {
    const { scene } = this;
    const [before, boxes] = [new Map(this.boxes.map((box) => [box.key, box])), boxesOf(scene)];
    [this.boxes, this.links] = [boxes, linksOf(scene)];
    const sizes = boxes.map(({ key, width, height }) => [key, width, height].join());
    const shape = JSON.stringify([sizes.sort(), this.links.map(({ id }) => id).sort()]);
    if (boxes.every(({ key }) => scene.pinned.has(key))) {
      for (const box of boxes) Object.assign(box, scene.pinned.get(box.key));
      this.routes = connect(boxes, this.links);
      this.#shape = "";
      if (anew && boxes.some(({ x, y }) => !this.#sees(x, y))) (this.#paint(), this.fit(LEGIBLE));
    } else if (anew || shape !== this.#shape) {
      scene.pinned.clear();
      this.routes = arrange(boxes, this.links, this.room);
      this.#shape = shape;
      this.#paint();
      this.fit(LEGIBLE);
    } else for (const box of boxes) ({ x: box.x, y: box.y } = before.get(box.key) ?? box);
    this.#paint();
  }

  #paint() {
    const { scene } = this;
    const stressed = stressedEdges(scene);
    const links = this.links.map((link) =>
      linkFigures(scene, link, /** @type {Route} */ (this.routes.get(link.id)), stressed),
    );
    fill(
      this.world,
      links.map(([line]) => line),
      links.map(([, label]) => label),
      this.boxes.map((box) => stateFigure(scene, box)),
    );
    this.element.dataset.tool = scene.tool;
  }

  /** @type {(x: number, y: number) => boolean} */
  #sees(x, y) {
    const [near, far] = [
      this.#toWorld(0, 0),
      this.#toWorld(this.element.clientWidth, this.element.clientHeight),
    ];
    return near.x < x && x < far.x && near.y < y && y < far.y;
  }

  /** From now on the states stay where they are. */
  pin() {
    for (const { key, x, y } of this.boxes) this.scene.pinned.set(key, { x, y });
  }

  /** A place for a new state that was asked for by keyboard. */
  freePlace() {
    const { width, height } = this.room;
    const places = [0.3, 0.7, 0.5, 0.1, 0.9].flatMap((y) =>
      [0.2, 0.5, 0.8].map((x) => this.#toWorld(MARGIN + x * width, MARGIN + y * height)),
    );
    /** @type {(point: Point) => number} */
    const clearance = ({ x, y }) =>
      Math.min(150, ...this.boxes.map((box) => Math.hypot(box.x - x, box.y - y)));
    return places.reduce((best, place) => (clearance(place) > clearance(best) ? place : best));
  }

  /** @param {number} least If all would be smaller than this, it shows what surrounds the selected state. */
  fit(least) {
    const [bounds, { width, height }] = [this.world.getBBox(), this.room];
    if (!bounds.width || width <= 0) return;
    const scale = Math.max(least, Math.min(1.1, width / bounds.width, height / bounds.height));
    const chosen = this.boxes.find(({ key }) => key === this.scene.selected);
    /** @type {(start: number, size: number, room: number, wanted: number) => number} */
    const centre = (start, size, room, wanted) => {
      const half = room / scale / 2;
      return size <= 2 * half
        ? start + size / 2
        : Math.max(start + half, Math.min(start + size - half, wanted));
    };
    const [x, y] = [
      centre(bounds.x, bounds.width, width, chosen?.x ?? 0),
      centre(bounds.y, bounds.height, height, chosen?.y ?? 0),
    ];
    this.#look({ x: MARGIN + width / 2 - x * scale, y: MARGIN + height / 2 - y * scale, scale });
  }

  /** @param {string | null} key */
  reveal(key) {
    const box = this.boxes.find((each) => each.key === key);
    if (!box) return;
    const [{ x, y, scale }, { width, height }] = [this.view, this.room];
    /** @type {(offset: number, centre: number, size: number, room: number) => number} */
    const inside = (offset, centre, size, room) =>
      Math.min(
        Math.max(offset, 8 - (centre - size / 2) * scale),
        2 * MARGIN - 8 + room - (centre + size / 2) * scale,
      );
    this.#look({ x: inside(x, box.x, box.width, width), y: inside(y, box.y, box.height, height), scale });
  }

  /** @param {number} factor */
  zoom(factor, x = this.element.clientWidth / 2, y = this.element.clientHeight / 2) {
    const fixed = this.#toWorld(x, y);
    const scale = Math.max(0.1, Math.min(3, this.view.scale * factor));
    this.#look({ x: x - fixed.x * scale, y: y - fixed.y * scale, scale });
  }

  /** @param {GraphView["view"]} view */
  #look(view) {
    this.view = view;
    this.world.setAttribute("transform", `translate(${view.x},${view.y}) scale(${view.scale})`);
  }

  /**
   * @param {number} x
   * @param {number} y
   */
  #toWorld(x, y) {
    return { x: (x - this.view.x) / this.view.scale, y: (y - this.view.y) / this.view.scale };
  }

  /** @param {WheelEvent} event */
  #wheel(event) {
    event.preventDefault();
    const { left, top } = this.canvas.getBoundingClientRect();
    this.zoom(Math.exp(-event.deltaY / 500), event.clientX - left, event.clientY - top);
  }

  /**
   * A press is a click, or else drags a state or the whole picture.
   * @param {PointerEvent} press
   */
  #press(press) {
    if (press.button || !(press.target instanceof Element)) return;
    const key = press.target.closest(".state")?.getAttribute("data-key");
    const id = press.target.closest("[data-link]")?.getAttribute("data-link");
    const [box, link, view] = [
      this.boxes.find((each) => each.key === key),
      this.links.find((each) => each.id === id),
      this.view,
    ];
    this.#isSecondClick = false;
    followPress(press, {
      drag: (dx, dy) => {
        if (!box) return this.#look({ ...view, x: view.x + dx, y: view.y + dy });
        this.pin();
        this.scene.pinned.set(box.key, { x: box.x + dx / view.scale, y: box.y + dy / view.scale });
        this.render();
      },
      click: () => {
        const { left, top } = this.canvas.getBoundingClientRect();
        if (this.#isSecondClick) return;
        if (box) this.clicked.state(box.key);
        else if (link) this.clicked.link(link);
        else this.clicked.ground(this.#toWorld(press.clientX - left, press.clientY - top));
      },
    });
  }

  /** @param {KeyboardEvent} event */
  #key(event) {
    const here = this.boxes.find(({ key }) => key === document.activeElement?.getAttribute("data-key"));
    const direction = DIRECTIONS[event.key];
    if (!here || !(direction || event.key === "Enter" || event.key === " ")) return;
    event.preventDefault();
    if (!direction) return void this.clicked.state(here.key);
    /** @param {Point} box */
    const cost = ({ x, y }) => {
      const ahead = (x - here.x) * direction.x + (y - here.y) * direction.y;
      return ahead > 1
        ? ahead + 2 * Math.abs((x - here.x) * direction.y + (y - here.y) * direction.x)
        : Infinity;
    };
    const nearest = this.boxes.reduce((best, box) => (cost(box) < cost(best) ? box : best), here);
    this.reveal(nearest.key);
    /** @type {SVGElement} */ (this.world.querySelectorAll(".state")[this.boxes.indexOf(nearest)]).focus({
      preventScroll: true,
    });
  }
}
