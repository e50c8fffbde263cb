// Building elements. Strings only ever become text nodes, so no name in a user's file can turn into markup.

/**
 * @typedef {Node | string | false | null | undefined} Child
 * @typedef {Record<string, string | number | boolean | null | undefined | ((event: any) => unknown)>} Attributes
 */

const DRAG_PIXELS = 4;

/**
 * @template {Element} E
 * @param {E} element
 * @param {Attributes} attributes Those that are functions are listeners, as in `onclick`.
 * @param {(Child | Child[])[]} children
 */
function built(element, attributes, children) {
  for (const [name, value] of Object.entries(attributes)) {
    if (typeof value === "function") element.addEventListener(name.slice(2), value);
    else if (name.startsWith("aria-") && value != null) element.setAttribute(name, String(value));
    else if (value !== false && value != null)
      element.setAttribute(name, value === true ? "" : String(value));
  }
  for (const child of children.flat()) if (child) element.append(child);
  return element;
}

/**
 * @template {keyof HTMLElementTagNameMap} T
 * @param {T} tag
 * @param {Attributes} attributes
 * @param {(Child | Child[])[]} children
 */
export function h(tag, attributes = {}, ...children) {
  return built(document.createElement(tag), attributes, children);
}

/**
 * @template {keyof SVGElementTagNameMap} T
 * @param {T} tag
 * @param {Attributes} attributes
 * @param {(Child | Child[])[]} children
 */
export function svg(tag, attributes = {}, ...children) {
  return built(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, children);
}

/**
 * @param {Child | Child[]} label
 * @param {(event: MouseEvent) => unknown} onclick
 * @param {Attributes} attributes
 */
export function button(label, onclick, attributes = {}) {
  return h("button", { type: "button", onclick, ...attributes }, label);
}

/**
 * Replace the children. The keyboard's focus goes to the new element with the same `data-key`, or text.
 * @param {Element} parent
 * @param {(Child | Child[])[]} children
 */
export function fill(parent, ...children) {
  /** @param {Element} element */
  const identity = (element) => element.getAttribute("data-key") ?? element.textContent;
  const focused = parent.contains(document.activeElement) ? document.activeElement : null;
  parent.replaceChildren();
  built(parent, {}, children);
  if (!focused) return;
  const heir = [...parent.querySelectorAll(focused.localName)].find(
    (each) => identity(each) === identity(focused),
  );
  if (heir instanceof HTMLElement || heir instanceof SVGElement) heir.focus({ preventScroll: true });
}

/**
 * A one-line form that hands over its text, and empties itself if that is accepted.
 * @param {string} label
 * @param {string} placeholder
 * @param {(text: string) => boolean | Promise<boolean>} submit
 */
export function entry(label, placeholder, submit, verb = "Add") {
  const input = h("input", { "aria-label": label, "data-key": label, placeholder, spellcheck: "false" });
  /** @param {Event} event */
  const onsubmit = async (event) => {
    event.preventDefault();
    const text = input.value.trim();
    if (text && (await submit(text)) && input.value.trim() === text) input.value = "";
  };
  return h(
    "form",
    { class: "entry", onsubmit },
    input,
    h("button", { "aria-label": `${label}: ${verb}` }, verb),
  );
}

/**
 * @param {string} label
 * @param {boolean} checked
 * @param {(checked: boolean) => unknown} change
 * @param {Attributes} attributes
 */
export function checkbox(label, checked, change, attributes = {}) {
  const box = h("input", { type: "checkbox", checked, "data-key": label, ...attributes });
  box.addEventListener("change", () => change(box.checked));
  return h("label", { class: "choice" }, box, label);
}

/**
 * @param {string} label
 * @param {string[]} options
 * @param {string} chosen
 * @param {(option: string) => unknown} change
 */
export function menu(label, options, chosen, change) {
  const choices = options.map((value) => h("option", { value, selected: value === chosen }, value));
  const select = h("select", { "data-key": label, "aria-label": label }, choices);
  select.addEventListener("change", () => change(select.value));
  return h("label", { class: "menu" }, label, select);
}

/**
 * A name that can be typed over.
 * @param {string} label
 * @param {string} name
 * @param {(name: string) => Promise<boolean>} rename If it refuses, the old name comes back.
 */
export function nameField(label, name, rename) {
  const input = h("input", {
    value: name,
    class: "code name",
    "aria-label": label,
    "data-key": label,
    spellcheck: "false",
  });
  input.addEventListener("change", async () => (await rename(input.value)) || (input.value = name));
  return input;
}

/**
 * The first few of many rows, with a button that adds more.
 * @template T
 * @param {HTMLElement} list
 * @param {T[]} items
 * @param {(item: T) => HTMLElement} row
 * @param {number} size
 */
export function paged(list, items, row, size) {
  const more = button("", () => showUpTo(list.childElementCount + 4 * size), { class: "link more" });
  /** @param {number} count */
  function showUpTo(count) {
    list.append(...items.slice(list.childElementCount, count).map(row));
    more.hidden = count >= items.length;
    more.textContent = `Show more (${(items.length - count).toLocaleString("en")} left)`;
  }
  showUpTo(size);
  return [list, more];
}

/** A double click acts once, unless its button is one to press again and again, which has `data-repeats`. */
export function ignoreSecondClicks() {
  /** @param {MouseEvent} event */
  function ignore(event) {
    if (event.detail !== 2 || !(event.target instanceof Element)) return;
    if (!event.target.closest("button:not([data-repeats])")) return;
    event.preventDefault();
    event.stopPropagation();
  }
  addEventListener("click", ignore, true);
}

/**
 * A small button that moves on by one, however fast it is pressed.
 * @param {string} face
 * @param {string} label
 * @param {() => unknown} move
 */
export function stepper(face, label, move, isAtEnd = false) {
  const attributes = { "aria-label": label, title: label, "data-key": label, "aria-disabled": isAtEnd };
  return button(face, move, { ...attributes, class: "small", "data-repeats": true });
}

/** Panels of which one shows at a time. The arrow keys move between their tabs. */
export class Tabs {
  /**
   * @param {string} label
   * @param {Record<string, HTMLElement>} panels
   * @param {(name: string) => unknown} changed
   */
  constructor(label, panels, changed = () => {}) {
    this.panels = panels;
    this.changed = changed;
    this.current = "";
    this.list = h("div", { role: "tablist", onkeydown: (event) => this.move(event) });
    this.body = h("div", { role: "tabpanel", class: "panel" });
    this.element = h("aside", { "aria-label": label }, this.list, this.body);
    this.show(Object.keys(panels)[0]);
  }

  /** @param {string} name */
  show(name) {
    const tabs = Object.keys(this.panels).map((each) =>
      button(each, () => this.show(each), {
        role: "tab",
        "aria-selected": each === name,
        tabindex: each === name ? 0 : -1,
      }),
    );
    fill(this.list, tabs);
    if (name === this.current) return;
    this.current = this.element.dataset.showing = name;
    this.body.setAttribute("aria-label", name);
    this.body.replaceChildren(this.panels[name]);
    this.changed(name);
  }

  /** @param {KeyboardEvent} event */
  move(event) {
    const names = Object.keys(this.panels);
    const by = { ArrowLeft: names.length - 1, ArrowRight: 1 }[event.key];
    if (!by) return;
    const index = (names.indexOf(this.current) + by) % names.length;
    this.show(names[index]);
    this.list.querySelectorAll("button")[index].focus();
  }
}

/**
 * The text, with each match of the pattern replaced.
 * @param {string} text
 * @param {RegExp} pattern
 * @param {(match: RegExpExecArray) => Node | string} replacement
 */
export function highlighted(text, pattern, replacement) {
  const pieces = [];
  let end = 0;
  for (const match of text.matchAll(pattern)) {
    pieces.push(text.slice(end, match.index), replacement(match));
    end = match.index + match[0].length;
  }
  return [...pieces, text.slice(end)];
}

/**
 * Show it until it is closed.
 * @param {HTMLDialogElement} dialog
 */
export function showDialog(dialog) {
  dialog.addEventListener("close", () => dialog.remove());
  document.body.append(dialog);
  dialog.showModal();
}

/**
 * @param {string} text
 * @param {number} length
 */
export function cut(text, length) {
  return text.length > length ? `${text.slice(0, length - 1)}…` : text;
}

/**
 * @param {string | number} number
 * @param {string} noun
 */
export function counted(number, noun) {
  return `${number.toLocaleString("en")} ${noun}${String(number) === "1" ? "" : "s"}`;
}

/** @param {KeyboardEvent} event */
export function isTyping(event) {
  return (
    event.target instanceof Element && event.target.matches("textarea, select, input:not([type=checkbox])")
  );
}

/**
 * A press is a click, unless the pointer moves some way before it is let go.
 * @param {PointerEvent} press
 * @param {{drag: (dx: number, dy: number) => unknown, click: () => unknown}} listener
 */
export function followPress(press, { drag, click }) {
  const gesture = new AbortController();
  let dragged = false;
  /** @param {PointerEvent} event */
  const move = (event) => {
    const [dx, dy] = [event.clientX - press.clientX, event.clientY - press.clientY];
    if ((dragged ||= Math.hypot(dx, dy) > DRAG_PIXELS)) drag(dx, dy);
  };
  addEventListener("pointermove", move, gesture);
  addEventListener("pointerup", () => (gesture.abort(), dragged || click()), gesture);
  addEventListener("pointercancel", () => gesture.abort(), gesture);
}
