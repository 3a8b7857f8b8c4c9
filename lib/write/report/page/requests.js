// Kinds of request side by side: the rows that --by-label makes of a function, and spans.
import { shortList } from "./changes.js";
import { everyFunction, largest, report, statTitles } from "./data.js";
import { clipped, code, functionLink, html, link, measured, table } from "./dom.js";
import { formatCounted, formatRoughShare, formatStat, formatValue } from "./format.js";

/** @typedef {import("./dom.js").Child} Child */

const mostFamilies = 3;

/** @param {number} fn */
function latencyOf(fn) {
  return report.functions[fn].stats?.sum ?? 0;
}

/**
 * @param {number[]} rows
 * @param {(fn: number) => number | undefined} valueOf
 */
function sumOver(rows, valueOf) {
  return rows.reduce((sum, fn) => sum + (valueOf(fn) ?? 0), 0);
}

/** The rows of each labelled function. Both are in the order of their time. */
function families() {
  /** @type {Map<string, number[]>} */
  const rows = new Map();
  for (const fn of largest(everyFunction, latencyOf)) {
    const { labelOf } = report.functions[fn];
    if (labelOf) rows.set(labelOf, [...(rows.get(labelOf) ?? []), fn]);
  }
  return largest([...rows], ([, members]) => sumOver(members, latencyOf)).slice(0, mostFamilies);
}

/** @param {number} fn */
function labelLink(fn) {
  const { label, name } = report.functions[fn];
  return link({ selected: fn, line: 0 }, { class: "name", title: name }, clipped(`[${label}]`));
}

/**
 * @param {[name: string, rows: number[]]} family
 * @returns {Child[]}
 */
function familyWords([name, rows]) {
  const statsOf = (/** @type {number} */ fn) => report.functions[fn].stats ?? {};
  const [first] = rows;
  const [slowest = first] = largest(rows, (fn) => statsOf(fn).med);
  const calls = (statsOf(first).count ?? 0) / sumOver(rows, (fn) => statsOf(fn).count);
  return [
    `Of the ${formatCounted(rows.length, "label")} of `,
    code(name),
    ", ",
    labelLink(first),
    " has ",
    html("b", {}, formatRoughShare(latencyOf(first) / sumOver(rows, latencyOf))),
    ` of its time and ${formatRoughShare(calls)} of its calls. `,
    ...(slowest === first ? ["It"] : [labelLink(slowest)]),
    ` is the slowest, with a median of ${formatStat("med", statsOf(slowest))}.`,
  ];
}

/**
 * @param {number} fn
 * @returns {Child[]}
 */
function spanWords(fn) {
  const { stats, queued = 0 } = report.functions[fn];
  return [
    "The span ",
    functionLink(fn),
    ` takes ${formatStat("med", stats)} at the median and `,
    html("b", {}, formatStat("p99", stats)),
    ` at p99. Of the time of its ${formatCounted(stats?.count ?? 0, "request")}, ${formatRoughShare(queued / latencyOf(fn))} is in the queue.`,
  ];
}

/** @returns {Child[][]} */
export function requestWords() {
  const spans = largest(everyFunction, (fn) => (report.functions[fn].span ? latencyOf(fn) : 0));
  return [
    ...spans.slice(0, mostFamilies).map(spanWords),
    ...families()
      .filter(([, rows]) => rows.length > 1)
      .map(familyWords),
  ];
}

export function labelTables() {
  /** @type {import("./data.js").StatName[]} */
  const shown = ["count", "med", "p99"];
  return families().map(([name, rows]) =>
    html(
      "section",
      { class: "findings" },
      html("h3", {}, code(name), " by label"),
      table(
        [
          ["Label", "wide"],
          ...shown.map((stat) => /** @type {[string, string]} */ ([statTitles[stat][0], "number"])),
          ["Time", "number"],
        ],
        rows
          .slice(0, shortList)
          .map((fn) => [
            labelLink(fn),
            ...shown.map((stat) => formatStat(stat, report.functions[fn].stats)),
            measured(formatValue(latencyOf(fn)), latencyOf(fn) / latencyOf(rows[0]), "slow"),
          ]),
      ),
      rows.length > shortList &&
        link(
          { view: "functions", query: `${name} [`, sort: "-Total" },
          { class: "more" },
          `All ${rows.length} labels ›`,
        ),
    ),
  );
}
