// What the reader is looking at. It all lives in the address, so it can be linked to.
import { everyFunction, nameOf, report } from "./data.js";

/**
 * @typedef {object} State
 * @property {string} view
 * @property {number} selected A function, or -1.
 * @property {number} line Of its source, or 0.
 * @property {number} tail The function whose tail is open, or -1 for the first.
 * @property {number} call Which of its slowest calls the timeline shows.
 * @property {string} span The part of the timeline in view, as "FROM-TO", or "" for all.
 * @property {number} frame The branch that the flame graph is zoomed to, or -1.
 * @property {string} sort A column's title, after a "-" if descending.
 * @property {string} query
 * @property {string} unknown What the address names and the report lacks.
 *
 * @typedef {object} View
 * @property {HTMLElement} element
 * @property {() => void} update Called while it is shown, whenever the state changes.
 * @property {(key: string) => boolean} [press] Returns whether the key meant something.
 */

const extras = { line: 0, call: 0, span: "", frame: -1, sort: "", query: "" };

/** @type {State} */
export const state = {
  view: "",
  selected: -1,
  tail: -1,
  unknown: "",
  ...extras,
};

/** @type {(() => void)[]} */
const listeners = [];
const byName = new Map(
  /** @type {const} */ (["full", "drawnAs", "name"]).flatMap((spelling) =>
    everyFunction.map((fn) => [report.functions[fn][spelling], fn]),
  ),
);
const searchTexts = report.functions.map((fn) =>
  [fn.name, fn.drawnAs, fn.full, fn.library ? fn.module : ""].join("\n").toLowerCase(),
);

/** @param {() => void} listener */
export function onChange(listener) {
  listeners.push(listener);
}

/**
 * A line belongs to the function that it was chosen with.
 * @param {Partial<State>} changes
 */
function changed(changes) {
  return { ...state, ...("selected" in changes && { line: 0 }), ...changes };
}

/** @param {Partial<State>} changes */
export function addressOf(changes) {
  const wanted = changed(changes);
  const { view, selected, tail } = wanted;
  const fields = new URLSearchParams({ view });
  if (selected >= 0) fields.set("function", nameOf(selected));
  if (tail >= 0) fields.set("tail", nameOf(tail));
  for (const key of /** @type {(keyof typeof extras)[]} */ (Object.keys(extras)))
    if (wanted[key] !== extras[key]) fields.set(key, String(wanted[key]));
  return `#${fields}`;
}

/**
 * @param {Partial<State>} changes
 * @param {"pushState" | "replaceState"} step
 */
export function change(changes, step = "pushState") {
  const moved = addressOf(changes) !== addressOf({});
  Object.assign(state, changed(changes), { unknown: "" });
  try {
    if (moved) history[step](null, "", addressOf({}));
  } catch {
    // A sandboxed frame has no history, and browsers refuse a burst of changes.
  }
  for (const listener of listeners) listener();
}

/**
 * A change too small for a step of history.
 * @param {Partial<State>} changes
 */
export function adjust(changes) {
  change(changes, "replaceState");
}

/** @param {URLSearchParams} fields */
function findUnknown(fields) {
  const [selected, tail] = [fields.get("function"), fields.get("tail")];
  const quoted = (/** @type {string} */ name) => `'${name.replaceAll("'", "'\\''")}'`;
  if (tail !== null && !report.tails?.some(({ fn }) => fn === state.tail))
    return `This report has no tail of ${tail}. To get it: xgraph tail TRACE --function ${quoted(tail)} -o tail.html`;
  if (selected !== null && state.selected < 0)
    return `This report has no function ${selected}. To look for it: xgraph account TRACE | grep -F ${quoted(selected)}`;
  return "";
}

/** @param {string[]} views The first is the default. */
export function followAddress(views) {
  const read = () => {
    const fields = new URLSearchParams(location.hash.slice(1));
    const usual =
      fields.has("function") && views[0] === "summary" && report.graph ? "graph" : views[0];
    state.view = views.find((view) => view === fields.get("view")) ?? usual;
    state.selected = byName.get(fields.get("function") ?? "\n") ?? -1;
    state.tail = byName.get(fields.get("tail") ?? "\n") ?? -1;
    state.line = Number(fields.get("line")) || 0;
    state.call = Number(fields.get("call")) || 0;
    state.frame = Number(fields.get("frame") ?? -1);
    for (const key of /** @type {const} */ (["span", "sort", "query"]))
      state[key] = fields.get(key) ?? "";
    state.unknown = findUnknown(fields);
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
