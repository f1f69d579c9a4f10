// Elements are built from nodes and strings, never from markup, so text stays text.

/** @typedef {Node | string | null | undefined | false} Child */
/** @typedef {Record<string, string | number | boolean | undefined | ((event: any) => void)>} Attributes */

/**
 * @template {Element} E
 * @param {E} element
 * @param {Attributes} attributes A function under `onclick` and the like is a listener.
 * @param {Child[]} children
 */
function filled(element, attributes, children) {
  for (const [name, value] of Object.entries(attributes)) {
    if (typeof value === "function") {
      element.addEventListener(name.slice(2), value);
    } else if (value !== undefined && value !== false) {
      element.setAttribute(name, value === true ? "" : String(value));
    }
  }
  element.append(...present(children));
  return element;
}

/** @param {Child[]} children */
function present(children) {
  return /** @type {(Node | string)[]} */ (children.filter(Boolean));
}

/**
 * @template {keyof HTMLElementTagNameMap} Tag
 * @param {Tag} tag
 * @param {Attributes} attributes
 * @param {Child[]} children
 */
export function html(tag, attributes = {}, ...children) {
  return filled(document.createElement(tag), attributes, children);
}

/**
 * @param {string} tag
 * @param {Attributes} attributes
 * @param {Child[]} children
 */
export function svg(tag, attributes = {}, ...children) {
  return filled(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, children);
}

/**
 * @param {string} label
 * @param {() => void} onclick
 * @param {Attributes} attributes
 */
export function button(label, onclick, attributes = {}) {
  return html("button", { type: "button", "data-key": label, onclick, ...attributes }, label);
}

/** @param {string} name One of the symbols in index.html. */
export const icon = (name) =>
  svg("svg", { "aria-hidden": "true" }, svg("use", { href: `#icon-${name}` }));

let unfinished = 0;

/**
 * Marks the page as busy until `work` ends.
 * @template T
 * @param {Promise<T>} work
 */
export function whileBusy(work) {
  document.body.ariaBusy = `${++unfinished > 0}`;
  return work.finally(() => {
    document.body.ariaBusy = `${--unfinished > 0}`;
  });
}

/**
 * @template {Element} E
 * @param {string} id
 * @param {new () => E} type
 */
export function byId(id, type) {
  const element = document.getElementById(id);
  if (!(element instanceof type)) throw new Error(`the page lacks #${id}`);
  return element;
}

/**
 * Replaces what `parent` holds. The focus stays on the control with the same `data-key`.
 * @param {Element} parent
 * @param {Child[]} children
 */
export function refill(parent, ...children) {
  const focused = document.activeElement;
  const key = parent.contains(focused) ? focused?.getAttribute("data-key") : null;
  parent.replaceChildren(...present(children));
  if (!key) return;
  const controls = [...parent.querySelectorAll("[data-key]:not(:disabled)")];
  const heir = controls.find((control) => control.getAttribute("data-key") === key) ?? controls[0];
  if (heir instanceof HTMLElement) heir.focus({ preventScroll: true });
}
