// The search box. Each view shows the matches in its own way; this lists the best of them.
import { everyFunction, nameOf, report } from "./data.js";
import { clipped, html } from "./dom.js";
import { formatStat } from "./format.js";
import { adjust, change, matches, state } from "./state.js";

const listedMatches = 10;

/** Names that are the query, or have it, come before those that match by their signature. */
function bestMatches() {
  const query = state.query.toLowerCase();
  /** @param {number} fn */
  const rank = (fn) => {
    const name = nameOf(fn).toLowerCase();
    if (report.functions[fn].drawnAs?.toLowerCase() === query) return -1;
    return name === query ? 0 : name.endsWith(`::${query}`) ? 1 : name.includes(query) ? 2 : 3;
  };
  return everyFunction
    .filter(matches)
    .map((fn) => [rank(fn), fn])
    .sort(([a], [b]) => a - b)
    .map(([, fn]) => fn);
}

/**
 * @param {HTMLInputElement} input
 * @param {HTMLElement} list
 */
export function connectSearch(input, list) {
  /** @type {number[]} */
  let found = [];
  let active = 0;

  /** @param {boolean} open */
  function show(open) {
    list.hidden = !open;
    input.setAttribute("aria-expanded", String(open));
  }

  /** @param {number} fn */
  function choose(fn) {
    input.value = "";
    input.blur();
    change({ selected: fn, query: "" });
  }

  function draw() {
    const options = found.slice(0, listedMatches).map((fn, i) => {
      const { stats } = report.functions[fn];
      const option = html(
        "li",
        {
          id: `match-${i}`,
          role: "option",
          "aria-selected": String(i === active),
        },
        html("span", { class: "name" }, clipped(nameOf(fn))),
        html("small", {}, formatStat(stats?.total === undefined ? "self" : "total", stats)),
      );
      option.addEventListener("click", () => choose(fn));
      return option;
    });
    const more = found.length - options.length;
    list.replaceChildren(...options);
    if (more || !found.length)
      list.append(
        html("li", { class: "hint" }, more ? `and ${more} more` : "No function matches."),
      );
    input.setAttribute("aria-activedescendant", options[active]?.id ?? "");
    // The table is itself a list of the matches.
    show(state.query !== "" && state.view !== "functions");
  }

  function search() {
    adjust({ query: input.value.trim() });
    found = state.query ? bestMatches() : [];
    active = 0;
    draw();
  }

  input.addEventListener("input", search);
  input.addEventListener("focus", search);
  input.addEventListener("blur", () => show(false));
  list.addEventListener("mousedown", (event) => event.preventDefault());
  input.addEventListener("keydown", (event) => {
    if (state.view === "functions") return;
    const count = Math.min(found.length, listedMatches);
    if (event.key === "Enter" && count) choose(found[active]);
    if ((event.key !== "ArrowDown" && event.key !== "ArrowUp") || !count) return;
    event.preventDefault();
    active = (active + (event.key === "ArrowDown" ? 1 : count - 1)) % count;
    draw();
  });
}
