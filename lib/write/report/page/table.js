// Every function, in rows that can be sorted and searched.
import { everyFunction, report, statNames, statTitles } from "./data.js";
import { bar, functionLink, html, toolButton } from "./dom.js";
import { formatCounted, formatExcess, formatShare, formatStat, formatValue } from "./format.js";
import { change, matches, state } from "./state.js";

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

/**
 * @param {import("./data.js").StatName} stat
 * @returns {Column}
 */
function statColumn(stat) {
  const [title, meaning] = statTitles[stat];
  /** @param {Func} fn */
  function cell({ stats }) {
    const value = stats?.[stat];
    if ((stat !== "self" && stat !== "total") || value === undefined)
      return formatStat(stat, value);
    const share = value / report.whole;
    return html(
      "span",
      { class: "measured", title: `${formatShare(share)} of the whole` },
      formatValue(value),
      bar(share, stat === "self" ? "slow" : "plain"),
    );
  }
  return { title, meaning, style: "number", key: (fn) => fn.stats?.[stat], cell };
}

/** @param {Func} fn */
export function statusBadge(fn) {
  const status = fn.change?.status ?? "unchanged";
  return status !== "unchanged" && html("span", { class: `badge ${status}` }, status);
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
      title: "Change",
      meaning: "With the machine's drift taken out",
      style: "number",
      key: (fn) => fn.change?.fraction,
      cell: (fn) => fn.change?.amount,
    },
    {
      title: "Self",
      meaning: "In the function's own code, in one run of the head",
      style: "number",
      key: (fn) => fn.stats?.self,
      cell: (fn) => formatStat("self", fn.stats?.self),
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

/** @returns {import("./state.js").View} */
export function tableView() {
  const listed = statNames.filter((stat) => !["min", "sum", "mean"].includes(stat));
  const columns = [nameColumn, ...(report.diff ? diffColumns() : listed.map(statColumn))];
  const body = html("tbody");
  const footer = html("p", { class: "hint", role: "status" });
  let sortColumn = report.diff ? undefined : columns.find(({ title }) => title === "Self");
  let descending = true;
  let order = sortedBy(sortColumn, descending);
  let limit = rowsAtOnce;
  /** @type {Map<number, HTMLElement>} */
  let rows = new Map();
  /** @type {string | undefined} */
  let drawnQuery;

  const headers = columns.map((column) => {
    const button = html("button", { type: "button", title: column.meaning }, column.title);
    button.addEventListener("click", () => {
      descending = column === sortColumn ? !descending : column !== nameColumn;
      sortColumn = column;
      order = sortedBy(column, descending);
      draw();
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
    const found = order.filter(matches);
    drawnQuery = state.query;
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
  }

  function update() {
    if (drawnQuery !== state.query) draw();
    for (const [fn, line] of rows) line.classList.toggle("selected", fn === state.selected);
    rows.get(state.selected)?.scrollIntoView({ block: "nearest" });
  }

  /** @param {string} key */
  function press(key) {
    if (key !== "ArrowDown" && key !== "ArrowUp") return false;
    const shown = [...rows.keys()];
    const next = shown[shown.indexOf(state.selected) + (key === "ArrowDown" ? 1 : -1)];
    if (next !== undefined) change({ selected: next });
    return true;
  }

  const grid = html(
    "table",
    { class: "functions" },
    html("thead", {}, html("tr", {}, ...headers)),
    body,
  );
  return { element: html("div", { class: "scroller" }, grid, footer), update, press };
}
