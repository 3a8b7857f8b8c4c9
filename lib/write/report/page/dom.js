// Building blocks. Text only ever enters the page as text nodes and attribute values.
import { markedName, nameOf, report } from "./data.js";
import { addressOf, change } from "./state.js";

/** @typedef {Node | string | false | null | undefined} Child */

/**
 * @template {Element} E
 * @param {E} element
 * @param {Record<string, string | number | undefined>} attributes
 * @param {Child[]} children
 */
function filled(element, attributes, children) {
  for (const [name, value] of Object.entries(attributes))
    if (value !== undefined) element.setAttribute(name, String(value));
  for (const child of children) if (child) element.append(child);
  return element;
}

/**
 * @template {keyof HTMLElementTagNameMap} Tag
 * @param {Tag} tag
 * @param {Record<string, string | number | undefined>} attributes
 * @param {Child[]} children
 */
export function html(tag, attributes = {}, ...children) {
  return filled(document.createElement(tag), attributes, children);
}

/**
 * @template {keyof SVGElementTagNameMap} Tag
 * @param {Tag} tag
 * @param {Record<string, string | number | undefined>} attributes
 * @param {Child[]} children
 */
export function svg(tag, attributes = {}, ...children) {
  return filled(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, children);
}

/** @param {string} id */
export function byId(id) {
  return /** @type {HTMLElement} */ (document.getElementById(id));
}

/**
 * @param {string} label
 * @param {string} title
 * @param {() => void} action
 */
export function toolButton(label, title, action) {
  const button = html(
    "button",
    { class: "tool", type: "button", title, "aria-label": title },
    label,
  );
  button.addEventListener("click", action);
  return button;
}

/** @type {WeakMap<Element, Partial<import("./state.js").State>>} */
const linkTargets = new WeakMap();

/** A link changes only a part of the state, so its address follows the rest. */
export function refreshLinks() {
  for (const anchor of document.querySelectorAll("#panel a, #views > :not([hidden]) a")) {
    const changes = linkTargets.get(anchor);
    if (changes) anchor.setAttribute("href", addressOf(changes));
  }
}

/**
 * @param {Partial<import("./state.js").State>} changes
 * @param {Record<string, string | undefined>} attributes
 * @param {Child[]} children
 */
export function link(changes, attributes, ...children) {
  const anchor = html("a", { ...attributes, href: addressOf(changes) }, ...children);
  linkTargets.set(anchor, changes);
  anchor.addEventListener("click", (event) => {
    if (event.ctrlKey || event.metaKey || event.shiftKey) return;
    event.preventDefault();
    change(changes);
  });
  return anchor;
}

/**
 * A name that loses its beginning when it does not fit, since the end tells more.
 * @param {string} name
 */
export function clipped(name) {
  return html("span", { class: "clipped" }, html("bdi", { dir: "ltr" }, name));
}

/**
 * @param {number} fn
 * @param {number} [line] Of its source, to be shown.
 */
export function functionLink(fn, line = 0) {
  if (fn < 0) return html("span", { class: "faint" }, nameOf(fn));
  const title = report.functions[fn].full ?? nameOf(fn);
  return link({ selected: fn, line }, { class: "name", title }, clipped(markedName(fn)));
}

/** @param {string} text */
export function code(text) {
  return html("code", {}, text);
}

/** @param {Child[]} children */
export function hint(...children) {
  return html("p", { class: "hint" }, ...children);
}

/**
 * A number with a bar beside it.
 * @param {string} text
 * @param {number} fraction
 * @param {string} tone
 */
export function measured(text, fraction, tone) {
  return html("span", { class: "measured" }, text, bar(fraction, tone));
}

/**
 * @param {number} fraction
 * @param {string} [tone] A class that sets the colour.
 */
export function bar(fraction, tone = "") {
  const width = 100 * Math.min(Math.max(fraction || 0, 0), 1);
  return html("span", { class: `bar ${tone}` }, html("i", { style: `width: ${width}%` }));
}

/**
 * @param {[title: string, className: string][]} columns
 * @param {Child[][]} rows
 */
export function table(columns, rows) {
  const titles = columns.map(([title, style]) => html("th", { class: style, scope: "col" }, title));
  const lines = rows.map((cells) =>
    html("tr", {}, ...cells.map((cell, i) => html("td", { class: columns[i][1] }, cell))),
  );
  const titled = columns.some(([title]) => title);
  return html(
    "table",
    {},
    titled && html("thead", {}, html("tr", {}, ...titles)),
    html("tbody", {}, ...lines),
  );
}

/**
 * @param {string} title
 * @param {Child[]} children
 */
export function section(title, ...children) {
  return html("section", {}, html("h3", {}, title), ...children);
}

/**
 * Shows lines of text beside the pointer while it is over an element, or after a tap on it.
 * @param {Element} element
 * @param {() => string[]} lines
 */
export function explainOnHover(element, lines) {
  const tooltip = byId("tooltip");
  /** @param {Event} event */
  function show(event) {
    const { clientX, clientY, pointerType, type } = /** @type {PointerEvent} */ (event);
    if ((pointerType === "touch") !== (type === "pointerup")) return;
    tooltip.replaceChildren(...lines().map((line) => html("div", {}, line)));
    tooltip.hidden = false;
    const above = clientY + 20 + tooltip.offsetHeight > innerHeight || pointerType === "touch";
    tooltip.style.left = `${Math.max(4, Math.min(clientX + 12, innerWidth - tooltip.offsetWidth - 8))}px`;
    tooltip.style.top = `${above ? Math.max(clientY - tooltip.offsetHeight - 12, 0) : clientY + 18}px`;
  }
  element.addEventListener("pointermove", show);
  element.addEventListener("pointerup", show);
  element.addEventListener("pointerleave", (event) => {
    if (/** @type {PointerEvent} */ (event).pointerType !== "touch") tooltip.hidden = true;
  });
}
