// What a comparison found: each benchmark's verdict, and the functions that are to blame.
import { largest, report } from "./data.js";
import { code, functionLink, hint, html, link, section } from "./dom.js";
import { formatExcess, formatShare, formatStat } from "./format.js";
import { busiestLine, chiefLine, lineLink } from "./source.js";
import { statusBadge } from "./table.js";

/**
 * @typedef {import("./data.js").Benchmark} Benchmark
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
 * The calls from and to a function that changed most, and its busiest line.
 * @param {number} fn
 * @returns {Child[][]}
 */
function leads(fn) {
  const { change, stats } = report.functions[fn];
  const sign = Math.sign(change?.effect ?? 0);
  /** @param {import("./data.js").Edge} edge */
  const growth = ({ stats: head, base }) =>
    Math.max(sign * ((head?.sum ?? 0) - (base?.sum ?? 0)), 0);
  const [out] = largest(
    report.edges.filter(({ caller, callee }) => caller === fn && callee !== fn),
    growth,
  );
  const [into] = largest(
    report.edges.filter(({ caller, callee }) => callee === fn && caller >= 0 && caller !== fn),
    growth,
  );
  const busiest = busiestLine(report.functions[fn]);
  /** @param {import("./data.js").Edge} edge */
  const where = (edge) => {
    const place = lineLink(edge.caller, chiefLine(edge));
    return place ? [" at ", place] : [];
  };
  /** @param {import("./data.js").Edge} edge */
  const counts = ({ stats: head, base }) =>
    !head?.count || Math.abs(head.count / (base?.count ?? 0) - 1) < 0.1
      ? ""
      : base?.count
        ? `, ${formatStat("count", head)} times where the base did ${formatStat("count", base)}`
        : `, ${formatStat("count", head)} times where the base never did`;
  const callsMatter = out && growth(out) > 0.3 * Math.abs(change?.effect ?? 0);
  return [
    callsMatter ? ["It calls ", functionLink(out.callee), ...where(out), counts(out), "."] : [],
    ...(change?.beneath ?? []).map(({ name, effect, waits }) => [
      `${formatExcess(effect)} of it is ${waits ? "waiting in" : "in"} `,
      code(name),
      ".",
    ]),
    busiest && stats && !callsMatter
      ? [`${formatShare(busiest.share)} of its samples fall on `, lineLink(fn, busiest.line), "."]
      : [],
    into ? [functionLink(into.caller), " calls it", ...where(into), counts(into), "."] : [],
  ].filter((words) => words.length);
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
    explained &&
      fn >= 0 &&
      html("p", { class: "sentence" }, ...leads(fn).flatMap((words) => [...words, " "])),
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
        interval && html("span", { class: "faint" }, ` (${interval})`),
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
    html("p", { class: "lead" }, remarks[0] ?? ""),
    regressions,
    benchmarkSection(diff),
    ...others,
  ];
}
