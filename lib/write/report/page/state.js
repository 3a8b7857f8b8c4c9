// What the reader is looking at. All but the search lives in the address, so it can be linked to.
import { everyFunction, nameOf, report } from "./data.js";

/**
 * @typedef {object} State
 * @property {string} view
 * @property {number} selected A function, or -1.
 * @property {number} tail The function whose tail is open, or -1 for the first.
 * @property {string} query
 *
 * @typedef {object} View
 * @property {HTMLElement} element
 * @property {() => void} update Called while it is shown, whenever the state changes.
 * @property {(key: string) => boolean} [press] Returns whether the key meant something.
 */

/** @type {State} */
export const state = { view: "", selected: -1, tail: -1, query: "" };

/** @type {(() => void)[]} */
const listeners = [];
const byName = new Map(everyFunction.map((fn) => [nameOf(fn), fn]));
const searchTexts = report.functions.map((fn) => `${fn.name}\n${fn.full ?? ""}`.toLowerCase());

/** @param {() => void} listener */
export function onChange(listener) {
  listeners.push(listener);
}

/** @param {Partial<State>} changes */
export function addressOf(changes) {
  const { view, selected, tail } = { ...state, ...changes };
  const fields = new URLSearchParams({ view });
  if (selected >= 0) fields.set("function", nameOf(selected));
  if (tail >= 0) fields.set("tail", nameOf(tail));
  return `#${fields}`;
}

/** @param {Partial<State>} changes */
export function change(changes) {
  const moved = addressOf(changes) !== addressOf({});
  Object.assign(state, changes);
  if (moved) location.hash = addressOf({});
  for (const listener of listeners) listener();
}

/** @param {string[]} views The first is the default. */
export function followAddress(views) {
  const read = () => {
    if (location.hash === addressOf({}) && state.view) return;
    const fields = new URLSearchParams(location.hash.slice(1));
    state.view = views.find((view) => view === fields.get("view")) ?? views[0];
    state.selected = byName.get(fields.get("function") ?? "\n") ?? -1;
    state.tail = byName.get(fields.get("tail") ?? "\n") ?? -1;
    for (const listener of listeners) listener();
  };
  addEventListener("hashchange", read);
  read();
}

/**
 * Whether a function's name has every word of the search. All do when there is none.
 * @param {number} fn
 */
export function matches(fn) {
  const text = searchTexts[fn] ?? "";
  return state.query
    .toLowerCase()
    .split(" ")
    .every((word) => text.includes(word));
}
