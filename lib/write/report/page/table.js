// Every function, in rows that can be sorted and searched.
import { everyFunction, report, statNames, statTitles, timeWhile } from "./data.js";
import { bar, functionLink, hint, html, toolButton } from "./dom.js";
import { formatCounted, formatExcess, formatShare, formatStat, formatValue } from "./format.js";
import { adjust, change, matches, state } from "./state.js";

/**
 * @typedef {import("./data.js").Func} Func
 * @typedef {object} Column
 * @property {string} title
 * @property {string} meaning
 * @property {string} style
 * @property {(fn: Func) => number | string | undefined} key
 * @property {(fn: Func, place: number) => import("./dom.js").Child} cell
 */

const rowsAtOnce = 300;

/** @type {Column} */
const nameColumn = {
  title: "Function",
  meaning: "Sort by name",
  style: "wide",
  key: (fn) => fn.name.toLowerCase(),
  cell: (_, place) => functionLink(place),
};

/** @param {Func} fn */
function kindOf({ library, module, untimed, span }) {
  return (
    [span && "span", library && (module ?? "library"), untimed].filter(Boolean).join(", ") ||
    undefined
  );
}

/** @type {Column} */
const kindColumn = {
  title: "Kind",
  meaning: "A function's library, and whether it was counted or only sampled, and not timed",
  style: "faint",
  key: kindOf,
  cell: kindOf,
};

/**
 * A part of the self time in which a function did not run.
 * @param {string} title
 * @param {"blocked" | "suspended"} reason
 * @returns {Column}
 */
function waitColumn(title, reason) {
  return {
    title,
    meaning: `The part of the self time in which it was ${reason}`,
    style: "number",
    key: (fn) => timeWhile(fn, reason) || undefined,
    cell: (fn) => timeWhile(fn, reason) > 0 && formatValue(timeWhile(fn, reason)),
  };
}

/** @returns {Column[]} */
function profileColumns() {
  const stats = statNames.filter((stat) => !["min", "sum", "mean"].includes(stat));
  const further = [
    waitColumn("Blocked", "blocked"),
    waitColumn("Suspended", "suspended"),
    kindColumn,
  ];
  return [...stats.map(statColumn), ...further.filter(({ key }) => report.functions.some(key))];
}

/**
 * @param {import("./data.js").StatName} stat
 * @returns {Column}
 */
function statColumn(stat) {
  const [title, meaning] = statTitles[stat];
  /** @param {Func} fn */
  function cell({ stats, holdsCounted }) {
    const value = stats?.[stat];
    if ((stat !== "self" && stat !== "total") || value === undefined)
      return formatStat(stat, stats);
    const share = value / report.whole;
    return html(
      "span",
      { class: "measured", title: `${formatShare(share)} of the whole` },
      formatStat(stat, stats) + (holdsCounted && stat === "self" ? "*" : ""),
      bar(share, stat === "self" ? "slow" : "plain"),
    );
  }
  return {
    title,
    meaning,
    style: "number",
    key: (fn) => fn.stats?.[stat],
    cell,
  };
}

/** @param {{change?: import("./data.js").Change}} fn */
export function statusBadge(fn) {
  const status = fn.change?.status ?? "unchanged";
  const tone = status === "unchanged" || !report.diff?.knowsNoise ? "faint" : `badge ${status}`;
  return html("span", { class: tone }, status);
}

/** @returns {Column[]} */
function diffColumns() {
  const statuses = ["unchanged", "follows", "removed", "added", "faster", "slower"];
  return [
    {
      title: "Status",
      meaning: "What the comparison found",
      style: "",
      key: (fn) => statuses.indexOf(fn.change?.status ?? ""),
      cell: statusBadge,
    },
    {
      title: "Effect",
      meaning: "What the change adds to one run",
      style: "number",
      key: (fn) => fn.change?.effect,
      cell: (fn) => formatExcess(fn.change?.effect ?? 0),
    },
    {
      title: "Measure",
      meaning: "The measure that tells most about the function",
      style: "faint",
      key: (fn) => fn.change?.measure,
      cell: (fn) => fn.change?.measure,
    },
    {
      title: "Base → head",
      meaning: "That measure, in a typical run",
      style: "number",
      key: (fn) => fn.change?.fraction,
      cell: (fn) => `${fn.change?.before} → ${fn.change?.after}`,
    },
    {
      title: "Net change",
      meaning: "With the machine's drift taken out, so it can differ from head over base",
      style: "number",
      key: (fn) => fn.change?.fraction,
      cell: (fn) => fn.change?.amount,
    },
    {
      title: "95% interval",
      meaning: "Where the true change probably lies",
      style: "number",
      key: (fn) => fn.change?.fraction,
      cell: (fn) => fn.change?.interval,
    },
    {
      title: "Self",
      meaning: "In the function's own code, in one run of the head",
      style: "number",
      key: (fn) => fn.stats?.self,
      cell: (fn) => formatStat("self", fn.stats),
    },
  ];
}

/**
 * Rows without a value come last either way, and ties keep the report's order.
 * @param {Column | undefined} column
 * @param {boolean} descending
 */
function sortedBy(column, descending) {
  const keys = report.functions.map((fn) => column?.key(fn));
  return [...everyFunction].sort((left, right) => {
    const [a, b] = [keys[left], keys[right]];
    if (a === undefined || b === undefined)
      return Number(a === undefined) - Number(b === undefined);
    return (a < b ? -1 : a > b ? 1 : 0) * (descending ? -1 : 1);
  });
}

function markRemarks() {
  const has = (/** @type {(fn: Func) => unknown} */ test) => report.functions.some(test);
  return [
    has((fn) => fn.stats?.sampled) &&
      hint("~: from samples. A counted function has no percentiles."),
    has((fn) => fn.holdsCounted) &&
      hint("*: it holds counted functions' time, for want of samples."),
    has((fn) => fn.guessed) && hint("?: when some of its calls ended is a guess."),
  ];
}

/** @returns {import("./state.js").View} */
export function tableView() {
  const columns = [nameColumn, ...(report.diff ? diffColumns() : profileColumns())];
  const body = html("tbody");
  const footer = html("p", { class: "hint", role: "status" });
  function sorting() {
    const sort = state.sort || (report.diff ? "" : "-Self");
    const column = columns.find(({ title }) => title === sort.replace(/^-/, ""));
    return { sortColumn: column, descending: sort.startsWith("-") };
  }
  let limit = rowsAtOnce;
  /** @type {Map<number, HTMLElement>} */
  let rows = new Map();
  /** @type {string | undefined} */
  let drawnFor;
  /** @type {number[]} */
  let found = [];
  /** The last that was selected, from which the arrows go on. */
  let cursor = -1;

  const headers = columns.map((column) => {
    const button = html("button", { type: "button", title: column.meaning }, column.title);
    button.addEventListener("click", () => {
      const { sortColumn, descending } = sorting();
      const next = column === sortColumn ? !descending : column !== nameColumn;
      change({ sort: `${next ? "-" : ""}${column.title}` });
    });
    return html("th", { class: column.style, scope: "col" }, button);
  });

  /** @param {number} fn */
  function row(fn) {
    const cells = columns.map(({ style, cell }) =>
      html("td", { class: style }, cell(report.functions[fn], fn)),
    );
    const line = html("tr", {}, ...cells);
    line.classList.toggle("selected", fn === state.selected);
    line.classList.toggle("faint", report.functions[fn].change?.status === "unchanged");
    line.addEventListener(
      "click",
      (event) => event.target instanceof HTMLAnchorElement || change({ selected: fn }),
    );
    return line;
  }

  function draw() {
    const { sortColumn, descending } = sorting();
    found = sortedBy(sortColumn, descending).filter(matches);
    drawnFor = `${state.sort}\n${state.query}`;
    while (found.indexOf(state.selected) >= limit) limit *= 4;
    rows = new Map(found.slice(0, limit).map((fn) => [fn, row(fn)]));
    body.replaceChildren(...rows.values());
    headers.forEach((header, i) =>
      header.setAttribute(
        "aria-sort",
        columns[i] !== sortColumn ? "none" : descending ? "descending" : "ascending",
      ),
    );
    footer.replaceChildren(
      `${rows.size < found.length ? `${rows.size} of ` : ""}${formatCounted(found.length, "function")}${state.query ? " found" : ""} `,
    );
    if (rows.size < found.length) footer.append(toolButton("Show more", "Show more", showMore));
  }

  function showMore() {
    limit *= 4;
    draw();
    update();
  }

  function update() {
    const unseen = !rows.has(state.selected) && found.includes(state.selected);
    const reordered = drawnFor !== undefined && drawnFor !== `${state.sort}\n${state.query}`;
    if (unseen || reordered || drawnFor === undefined) draw();
    const moved = state.selected >= 0 && state.selected !== cursor;
    if (moved || reordered) cursor = state.selected;
    const tabStop = rows.has(cursor) ? cursor : found[0];
    for (const [fn, line] of rows) {
      line.classList.toggle("selected", fn === state.selected);
      line.querySelector("a")?.setAttribute("tabindex", fn === tabStop ? "0" : "-1");
    }
    if (reordered) element.scrollTop = 0;
    if (moved) rows.get(cursor)?.scrollIntoView({ block: "nearest" });
  }

  /** @param {string} key */
  function press(key) {
    const at = found.indexOf(cursor);
    const entersFilter = key === "Enter" && document.activeElement?.id === "search";
    if (key !== "ArrowDown" && key !== "ArrowUp" && !entersFilter) return false;
    const next = found[entersFilter ? Math.max(at, 0) : at + (key === "ArrowDown" ? 1 : -1)];
    if (next !== undefined) (at < 0 || state.selected < 0 ? change : adjust)({ selected: next });
    if (entersFilter || body.contains(document.activeElement))
      rows.get(state.selected)?.querySelector("a")?.focus();
    return true;
  }

  const grid = html(
    "table",
    { class: "functions" },
    html("thead", {}, html("tr", {}, ...headers)),
    body,
  );
  const element = html("div", { class: "scroller" }, grid, footer, ...markRemarks());
  return { element, update, press };
}
