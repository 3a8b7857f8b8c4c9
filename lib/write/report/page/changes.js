// What a comparison found: each benchmark's verdict, and the functions that are to blame.
import { largest, report } from "./data.js";
import { code, functionLink, hint, html, link, section } from "./dom.js";
import { formatCount, formatExcess, formatRoughShare } from "./format.js";
import { busiestLine, chiefLine, lineLink, quotedLine } from "./source.js";
import { statusBadge } from "./table.js";

/**
 * @typedef {import("./data.js").Benchmark} Benchmark
 * @typedef {import("./data.js").Edge} Edge
 * @typedef {import("./dom.js").Child} Child
 */

export const shortList = 8;

/** @param {import("./data.js").Change} changed */
export function changeSummary(changed) {
  const { measure, before, after, amount, interval, effect } = changed;
  return html(
    "p",
    { class: "change" },
    statusBadge({ change: changed }),
    ` ${measure} ${before} → ${after} `,
    html("b", {}, amount),
    html(
      "span",
      { class: "faint" },
      ` (${interval && `95% interval ${interval}; `}${formatExcess(effect)} in one run)`,
    ),
  );
}

/**
 * The call from or to a function whose time changed most in the same direction.
 * @param {number} fn
 * @param {"caller" | "callee"} end At which the function is.
 */
function changedCall(fn, end) {
  const effect = report.functions[fn].change?.effect ?? 0;
  /** @param {Edge} edge */
  const part = ({ stats, base }) => Math.max(((stats?.sum ?? 0) - (base?.sum ?? 0)) / effect, 0);
  const edges = report.edges.filter(
    (edge) => edge[end] === fn && edge.caller >= 0 && edge.caller !== edge.callee,
  );
  return largest(edges, part).find((edge) => part(edge) > 0.3);
}

/** @param {Edge} edge */
function callsChanged({ stats, base }) {
  return Boolean(stats?.count) && Math.abs((stats?.count ?? 0) / (base?.count ?? 0) - 1) >= 0.1;
}

/**
 * @param {Edge} edge
 * @returns {Child[]}
 */
function callWords(edge) {
  const { caller, callee, stats, base, lines = [] } = edge;
  const place = lineLink(caller, chiefLine(edge));
  const before = base?.count ? `did ${formatCount(base.count)}` : "never did";
  return [
    functionLink(caller, chiefLine(edge)),
    " calls ",
    functionLink(callee),
    callsChanged(edge) && ` ${formatCount(stats?.count ?? 0)} times, where the base ${before}`,
    place && (lines.length > 1 ? ", mostly at " : callsChanged(edge) ? ", at " : " at "),
    place,
    ". ",
  ];
}

/**
 * Where to look: at the call that is made more often, or else at the function's own code.
 * @param {number} fn
 * @returns {Child[]}
 */
function leads(fn) {
  const own = report.functions[fn];
  const [into, out] = [changedCall(fn, "callee"), changedCall(fn, "caller")];
  const call = [into, out].find((edge) => edge && callsChanged(edge)) ?? out;
  if (call) return [...callWords(call), quotedLine(call.caller, chiefLine(call))];
  const busiest = busiestLine(own);
  const place = busiest && lineLink(fn, busiest.line);
  return [
    ...(own.change?.beneath ?? []).flatMap(({ name, effect, waits }) => [
      `${formatExcess(effect)} of it is ${waits ? "waiting in" : "in"} `,
      code(name),
      ". ",
    ]),
    ...(into ? callWords(into) : []),
    ...(place
      ? [
          `${formatRoughShare(busiest.share)} of its samples fall on `,
          place,
          ".",
          quotedLine(fn, busiest.line),
        ]
      : []),
  ];
}

/**
 * @param {number} fn -1 for the whole program.
 * @param {import("./data.js").Change} whole
 * @param {boolean} explained
 */
function changeEntry(fn, whole, explained) {
  const place = fn >= 0 && lineLink(fn, report.functions[fn].line);
  return html(
    "div",
    { class: "entry" },
    html(
      "p",
      { class: "sentence" },
      fn < 0 ? html("b", {}, "(whole program)") : functionLink(fn),
      " ",
      place,
    ),
    changeSummary(report.functions[fn]?.change ?? whole),
    explained && fn >= 0 && html("p", { class: "sentence" }, ...leads(fn)),
  );
}

/**
 * A change and its interval, over the band in which a change is too small to count.
 * @param {Benchmark} benchmark
 * @param {number} reach The logarithm at either end.
 * @param {number} threshold
 */
function rangePlot({ range, status }, reach, threshold) {
  if (!range) return html("span");
  const at = (/** @type {number} */ change) =>
    50 + 50 * Math.min(Math.max(Math.log1p(change) / reach, -1), 1);
  /** @type {(name: string, from: number, to: number) => HTMLElement} */
  const part = (name, from, to) =>
    html("i", { class: name, style: `left: ${from}%; width: ${to - from}%` });
  return html(
    "span",
    { class: `range ${status}`, "aria-hidden": "true" },
    part("band", 100 - at(threshold), at(threshold)),
    part("interval", at(range[0]), at(range[2])),
    part("point", at(range[1]), at(range[1])),
  );
}

/** @param {import("./data.js").Diff} diff */
function benchmarkSection({ benchmarks, benchmarksTitle, threshold }) {
  const sizes = benchmarks.map(({ range }) => Math.abs(Math.log1p(range?.[1] ?? 0)));
  const reach = 1.2 * Math.max(2 * Math.log1p(threshold), 0.05, ...sizes);
  const rows = benchmarks.map((benchmark) => {
    const { name, status, before, after, amount, interval } = benchmark;
    return html(
      "div",
      { class: "benchmark" },
      html("b", {}, name),
      html(
        "span",
        {},
        html("span", { class: status === "unchanged" ? "faint" : `badge ${status}` }, status),
      ),
      html(
        "span",
        {},
        amount && `${before} → ${after} `,
        html("b", {}, amount),
        " ",
        interval && html("span", { class: "faint more" }, `(${interval})`),
      ),
      rangePlot(benchmark, reach, threshold),
    );
  });
  return (
    rows.length > 0 &&
    section(
      benchmarksTitle,
      html("div", { class: "benchmarks" }, ...rows),
      hint("Each change has its 95% interval. Within the grey band, it is too small to count."),
    )
  );
}

/**
 * @param {import("./data.js").Diff} diff
 * @returns {Child[]}
 */
export function changesSummary(diff) {
  const { lists, whole, remarks } = diff;
  const [regressions, ...others] = lists.map(
    ({ title, functions }, list) =>
      functions.length > 0 &&
      section(
        `${title} (${functions.length})`,
        // The table has no row for the whole program.
        ...functions
          .filter((fn, i) => i < shortList || fn < 0)
          .map((fn) => changeEntry(fn, whole, list < 2)),
        functions.slice(shortList).some((fn) => fn >= 0) &&
          hint(link({ view: "functions" }, {}, "The others are in the table ›")),
      ),
  );
  return [
    diff.leadsWithWhole && html("p", { class: "lead" }, remarks[0]),
    regressions,
    benchmarkSection(diff),
    ...others,
  ];
}
