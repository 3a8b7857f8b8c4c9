// The side panel: the selected function, or else where to look first.
import { everyFunction, nameOf, report, statNames, statTitles } from "./data.js";
import { bar, clipped, functionLink, html, link, section, table, toolButton } from "./dom.js";
import {
  formatChange,
  formatCount,
  formatCounted,
  formatExcess,
  formatShare,
  formatStat,
  formatValue,
} from "./format.js";
import { chartKey, histogramChart } from "./histogram.js";
import { addressOf, change, state } from "./state.js";
import { statusBadge } from "./table.js";

/**
 * @typedef {import("./data.js").Func} Func
 * @typedef {import("./data.js").Edge} Edge
 */

const shortList = 8;

/** @param {Func} fn */
function statTable({ stats, base }) {
  const own = stats ?? base;
  const shown = statNames.filter(
    (stat) => stat !== "sum" || formatStat("sum", own?.sum) !== formatStat("total", own?.total),
  );
  const title = (/** @type {import("./data.js").StatName} */ stat) =>
    html("span", { title: statTitles[stat][1] }, statTitles[stat][0]);
  if (report.diff)
    return table(
      [
        ["", "wide"],
        ["Base", "number"],
        ["Head", "number"],
        ["Change", "number"],
      ],
      shown.map((stat) => [
        title(stat),
        formatStat(stat, base?.[stat]),
        formatStat(stat, stats?.[stat]),
        formatChange(base?.[stat], stats?.[stat]),
      ]),
    );
  return html(
    "dl",
    { class: "stats" },
    ...shown.map((stat) =>
      html(
        "div",
        {},
        html(
          "dt",
          {},
          title(stat),
          (stat === "self" || stat === "total") &&
            ` ${formatShare((stats?.[stat] ?? NaN) / report.whole)}`,
        ),
        html("dd", {}, formatStat(stat, stats?.[stat])),
      ),
    ),
  );
}

/** @param {Func} fn */
function latency({ histogram, stats }) {
  if (!histogram) return undefined;
  const markers = [
    { label: "median", value: stats?.med },
    { label: "p90", value: stats?.p90 },
    { label: "p99", value: stats?.p99 },
  ];
  return section("Calls by duration", histogramChart(histogram, { markers }));
}

/**
 * @param {string} title
 * @param {import("./data.js").Histogram | undefined} histogram
 */
function overlay(title, histogram) {
  return (
    histogram &&
    section(
      title,
      histogramChart(histogram, { height: 120 }),
      html("p", { class: "keys" }, chartKey("base", "Base"), chartKey("head", "Head")),
    )
  );
}

/**
 * @param {string} title
 * @param {Edge[]} edges
 * @param {(edge: Edge) => number} other
 */
function neighbours(title, edges, other) {
  if (!edges.length) return undefined;
  const size = (/** @type {Edge} */ edge) => Math.max(edge.stats?.sum ?? 0, edge.base?.sum ?? 0);
  const sorted = [...edges].sort((a, b) => size(b) - size(a));
  /** @type {import("./data.js").StatName[]} */
  const wanted = ["count", "sum", "p99"];
  const shown = wanted.filter((stat) =>
    edges.some((edge) => (edge.stats ?? edge.base)?.[stat] !== undefined),
  );
  /** @type {[string, string][]} */
  const columns = report.diff
    ? [
        ["", "wide"],
        ["Base", "number"],
        ["Head", "number"],
      ]
    : [
        ["", "wide"],
        ...shown.map((stat) => /** @type {[string, string]} */ ([statTitles[stat][0], "number"])),
      ];
  const listOf = (/** @type {Edge[]} */ some) =>
    table(
      columns,
      some.map((edge) => [
        functionLink(other(edge)),
        ...(report.diff
          ? [formatStat("sum", edge.base?.sum), formatStat("sum", edge.stats?.sum)]
          : shown.map((stat) =>
              stat === "count"
                ? formatCount(edge.stats?.count ?? 0)
                : formatStat(stat, edge.stats?.[stat]),
            )),
      ]),
    );
  const list = html("div", {}, listOf(sorted.slice(0, shortList)));
  if (sorted.length > shortList)
    list.append(
      toolButton(`Show all ${sorted.length}`, `Show all ${title.toLowerCase()}`, () =>
        list.replaceChildren(listOf(sorted)),
      ),
    );
  return section(title, list);
}

/** @param {number} fn */
function tailTeaser(fn) {
  const tail = report.tails?.find((candidate) => candidate.fn === fn);
  if (!tail) return undefined;
  const [cause] = tail.causes;
  return link(
    { view: "tails", tail: fn },
    { class: "note" },
    "Why its slow calls are slow: ",
    html("b", {}, cause.fn === fn ? "its own code" : nameOf(cause.fn)),
    `, ${cause.reason} ›`,
  );
}

function copyLinkButton() {
  const button = toolButton("Copy link", "Copy a link to this function", async () => {
    try {
      await navigator.clipboard.writeText(new URL(addressOf({}), location.href).href);
      button.textContent = "Copied";
    } catch {
      button.textContent = "Copy the address bar";
    }
  });
  return button;
}

/**
 * @param {Func} fn
 * @param {import("./data.js").Change} changed
 */
function changeSummary(fn, { measure, before, after, amount, effect }) {
  return html(
    "p",
    {},
    statusBadge(fn),
    ` ${measure} ${before} → ${after} `,
    html("b", {}, amount),
    html("span", { class: "faint" }, ` (${formatExcess(effect)} in one run)`),
  );
}

/** @param {number} place */
function details(place) {
  const fn = report.functions[place];
  const open = fn.stats?.open;
  return [
    html(
      "div",
      { class: "panel-head" },
      html("h2", { class: "name" }, fn.name),
      copyLinkButton(),
      toolButton("×", "Close (Esc)", () => change({ selected: -1 })),
    ),
    fn.full && html("p", { class: "signature", tabindex: 0 }, fn.full),
    fn.place && html("p", { class: "place" }, fn.place),
    fn.change && fn.change.status !== "unchanged" && changeSummary(fn, fn.change),
    report.diff && overlay("Calls by self time", fn.selfHistogram),
    report.diff && overlay("Calls by duration", fn.histogram),
    statTable(fn),
    open
      ? html(
          "p",
          { class: "hint" },
          `Not counted: ${formatCounted(open, "call")} that did not end.`,
        )
      : undefined,
    !report.diff && latency(fn),
    tailTeaser(place),
    neighbours(
      "Callers",
      report.edges.filter(({ callee }) => callee === place),
      ({ caller }) => caller,
    ),
    neighbours(
      "Callees",
      report.edges.filter(({ caller }) => caller === place),
      ({ callee }) => callee,
    ),
  ];
}

/**
 * @param {string} title
 * @param {{name: Node, value: number}[]} entries
 * @param {(value: number) => string} format
 * @param {string} tone
 */
function leaders(title, entries, format, tone) {
  const first = entries.slice(0, shortList);
  const largest = Math.max(...first.map(({ value }) => Math.abs(value)));
  return (
    first.length > 0 &&
    section(
      title,
      table(
        [
          ["", "wide"],
          ["", "number"],
        ],
        first.map(({ name, value }) => [
          name,
          html("span", { class: "measured" }, format(value), bar(Math.abs(value) / largest, tone)),
        ]),
      ),
    )
  );
}

/** @param {NonNullable<import("./data.js").Report["diff"]>} diff */
function changesOverview({ verdict, remarks, lists }) {
  const effectOf = (/** @type {number} */ fn) => report.functions[fn].change?.effect ?? 0;
  return [
    html("h2", {}, verdict),
    ...lists.map(({ title, functions }) =>
      leaders(
        `${title} (${functions.length})`,
        functions.map((fn) => ({ name: functionLink(fn), value: effectOf(fn) })),
        formatExcess,
        title === "Regressions" ? "slow" : "plain",
      ),
    ),
    ...remarks.map((remark) => html("p", { class: "hint" }, remark)),
  ];
}

function costsOverview() {
  const selfOf = (/** @type {number} */ fn) => report.functions[fn].stats?.self ?? 0;
  const busiest = everyFunction
    .filter(selfOf)
    .sort((a, b) => selfOf(b) - selfOf(a))
    .slice(0, shortList);
  const tails = (report.tails ?? [])
    .filter(({ cost }) => cost)
    .map(({ fn, cost }) => ({
      name: link(
        { view: "tails", tail: fn },
        { class: "name", title: nameOf(fn) },
        clipped(nameOf(fn)),
      ),
      value: cost ?? 0,
    }));
  return [
    html("h2", {}, "Where to look"),
    leaders(
      ["ns", "ticks"].includes(report.unit)
        ? "Most self time"
        : `Most ${report.unit} in their own code`,
      busiest.map((fn) => ({ name: functionLink(fn), value: selfOf(fn) })),
      formatValue,
      "slow",
    ),
    leaders("Costliest tails: time above typical", tails, formatValue, "plain"),
  ];
}

function overview() {
  return [
    ...(report.diff ? changesOverview(report.diff) : costsOverview()),
    report.notes.length > 0 &&
      section("Worth knowing", ...report.notes.map((note) => html("p", { class: "note" }, note))),
    html("p", { class: "hint" }, "Select a function in any view for its details."),
  ];
}

/** @param {HTMLElement} panel */
export function panelUpdater(panel) {
  /** @type {number | undefined} */
  let shown;
  return () => {
    if (shown === state.selected) return;
    shown = state.selected;
    const hadFocus = panel.contains(document.activeElement);
    panel.replaceChildren(html("div", {}, ...(shown >= 0 ? details(shown) : overview())));
    panel.classList.toggle("chosen", shown >= 0);
    panel.scrollTop = 0;
    if (hadFocus) panel.focus();
  };
}
