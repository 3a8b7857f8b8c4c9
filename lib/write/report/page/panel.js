// The side panel, with the details of the selected function.
import { changeSummary, shortList } from "./changes.js";
import { markedName, nameOf, report, statNames, statTitles, timeWhile } from "./data.js";
import { functionLink, hint, html, section, table, toolButton } from "./dom.js";
import {
  formatChange,
  formatCount,
  formatCounted,
  formatShare,
  formatStat,
  formatValue,
} from "./format.js";
import { chartKey, histogramChart } from "./histogram.js";
import { addressOf, change, state } from "./state.js";
import { chiefLine, placeLine, revealLine, sourceSection } from "./source.js";
import { tailLink } from "./tails.js";
import { waitSection } from "./waits.js";

/**
 * @typedef {import("./data.js").Func} Func
 * @typedef {import("./data.js").Edge} Edge
 */

/** @param {Func} fn */
function statTable({ stats, base }) {
  const own = stats ?? base;
  const shown = statNames
    .filter((stat) => (stats?.[stat] ?? base?.[stat]) !== undefined)
    .filter((stat) => stat !== "sum" || formatStat("sum", own) !== formatStat("total", own));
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
        formatStat(stat, base),
        formatStat(stat, stats),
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
        html("dd", {}, formatStat(stat, stats)),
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
 * @param {Edge} edge
 * @param {number} fn One of its ends.
 */
function neighbourName(edge, fn) {
  const line = chiefLine(edge);
  const more = (edge.lines?.length ?? 0) > 1 ? "…" : "";
  return html(
    "span",
    { class: "neighbour" },
    functionLink(fn, fn === edge.caller ? line : 0),
    edge.guessed && !report.functions[fn].guessed && html("small", {}, "?"),
    line ? html("small", { title: "The line of the call" }, `:${line}${more}`) : undefined,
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
        other(edge) < 0
          ? html("span", { class: "faint" }, "(no traced caller)")
          : neighbourName(edge, other(edge)),
        ...(report.diff
          ? [formatStat("sum", edge.base), formatStat("sum", edge.stats)]
          : shown.map((stat) =>
              stat === "count" && edge.stats?.count !== undefined
                ? formatCount(edge.stats.count)
                : formatStat(stat, edge.stats),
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
  return tailLink(
    fn,
    { class: "note" },
    "Why its slow calls are slow: ",
    html(
      "b",
      {},
      cause.fn !== fn ? nameOf(cause.fn) : cause.state === "queued" ? "the queue" : "its own code",
    ),
    `, ${["blocked", "suspended"].includes(cause.state ?? "") ? `${cause.state}, ` : ""}${cause.reason} ›`,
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

/** @param {number} place */
function details(place) {
  const fn = report.functions[place];
  const open = fn.stats?.open;
  const remarks = [
    open && `In no percentile: ${formatCounted(open, "open call")}.`,
    timeWhile(fn, "blocked") &&
      `Of its self time, ${formatValue(timeWhile(fn, "blocked"))} is blocked, not running.`,
    fn.suspended &&
      `Of its self time, ${formatValue(fn.suspended)} is suspended: its thread was free for other work.`,
    fn.span && "It is a span: a request from one function's entry to another's exit.",
    fn.queued &&
      `Its calls were queued for ${formatValue(fn.queued)}, which is in their durations but not in the total.`,
    fn.idle && `Besides its total, it was idle for ${formatValue(fn.idle)}.`,
    fn.sampling,
    fn.library && "It belongs to a library, so its self time has all that it does there.",
    fn.guessed && "?: when some of its calls ended is a guess, after a jump or an exception.",
  ].filter(Boolean);
  return [
    html(
      "div",
      { class: "panel-head" },
      html("h2", { class: "name" }, markedName(place)),
      copyLinkButton(),
      toolButton("×", "Close (Esc)", () => change({ selected: -1 })),
    ),
    fn.full && html("p", { class: "signature", tabindex: 0 }, fn.full),
    placeLine(fn),
    fn.change && changeSummary(fn.change),
    report.diff && sourceSection(place),
    report.diff && overlay("Calls by self time", fn.selfHistogram),
    report.diff && overlay("Calls by duration", fn.histogram),
    statTable(fn),
    remarks.length > 0 && hint(remarks.join(" ")),
    !report.diff && sourceSection(place),
    waitSection("It keeps others waiting", ({ holder }) => holder?.fn === place),
    waitSection("It waits", ({ waiter }) => waiter?.fn === place),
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

/** @param {HTMLElement} panel */
export function panelUpdater(panel) {
  let shown = "";
  return () => {
    const { selected, line } = state;
    if (shown === `${selected} ${line}`) return;
    shown = `${selected} ${line}`;
    const hadFocus = panel.contains(document.activeElement);
    panel.replaceChildren(html("div", {}, ...(selected >= 0 ? details(selected) : [])));
    panel.hidden = selected < 0;
    panel.classList.toggle("with-source", Boolean(report.functions[selected]?.source));
    panel.scrollTop = 0;
    revealLine(panel, line);
    if (hadFocus && selected >= 0) panel.focus({ preventScroll: true });
    else if (hadFocus) panel.blur();
  };
}
