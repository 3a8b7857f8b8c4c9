// What the side panel shows while no function is selected: where to look first.
import { everyFunction, nameOf, report } from "./data.js";
import { bar, clipped, functionLink, html, link, section, table } from "./dom.js";
import { formatExcess, formatValue } from "./format.js";
import { placeLine } from "./source.js";
import { statusBadge } from "./table.js";

export const shortList = 8;

/**
 * @param {string} title
 * @param {{name: Node, value: number, text?: string}[]} entries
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
        first.map(({ name, value, text }) => [
          name,
          html(
            "span",
            { class: "measured" },
            text ?? format(value),
            bar(Math.abs(value) / largest, tone),
          ),
        ]),
      ),
    )
  );
}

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

/** @param {import("./data.js").Benchmark} benchmark */
function benchmarkEntry({ name, status, before, after, amount, interval }) {
  return html(
    "div",
    { class: "entry" },
    html("b", {}, name),
    html(
      "p",
      { class: "change" },
      html("span", { class: status === "unchanged" ? "faint" : `badge ${status}` }, status),
      amount && ` ${before} → ${after} `,
      html("b", {}, amount),
      interval && html("span", { class: "faint" }, ` (95% interval ${interval})`),
    ),
  );
}

/** @param {import("./data.js").Diff} diff */
function changesOverview({ verdict, remarks, lists, whole, benchmarks, benchmarksTitle }) {
  /** @param {number} fn */
  const entry = (fn) =>
    html(
      "div",
      { class: "entry" },
      fn < 0 ? html("b", {}, "(whole program)") : functionLink(fn),
      fn >= 0 && placeLine(report.functions[fn]),
      changeSummary(report.functions[fn]?.change ?? whole),
    );
  return [
    html("h2", {}, verdict),
    html("p", {}, remarks[0] ?? ""),
    ...lists.map(
      ({ title, functions }) =>
        functions.length > 0 &&
        section(
          `${title} (${functions.length})`,
          // The table has no row for the whole program.
          ...functions.filter((fn, i) => i < shortList || fn < 0).map(entry),
          functions.slice(shortList).some((fn) => fn >= 0) &&
            html("p", { class: "hint" }, "The others are in the table."),
        ),
    ),
    benchmarks.length > 0 && section(benchmarksTitle, ...benchmarks.map(benchmarkEntry)),
  ];
}

function costsOverview() {
  const selfOf = (/** @type {number} */ fn) =>
    (report.functions[fn].stats?.self ?? 0) - (report.functions[fn].blocked ?? 0);
  const blockedOf = (/** @type {number} */ fn) => report.functions[fn].blocked ?? 0;
  const waiting = everyFunction.filter(blockedOf).sort((a, b) => blockedOf(b) - blockedOf(a));
  const busiest = everyFunction
    .filter(selfOf)
    .sort((a, b) => selfOf(b) - selfOf(a))
    .slice(0, shortList);
  const tails = (report.tails ?? [])
    .filter(({ cost }) => cost)
    .map(({ fn, cost }) => ({
      name: link(
        { view: "tails", tail: fn, call: 0, span: "" },
        { class: "name", title: nameOf(fn) },
        clipped(nameOf(fn)),
      ),
      value: cost ?? 0,
    }));
  return [
    html("h2", {}, "Where to look"),
    leaders(
      ["ns", "ticks"].includes(report.unit)
        ? `Most self time${waiting.length ? ", running" : ""}`
        : `Most ${report.unit} in their own code`,
      busiest.map((fn) => ({
        name: functionLink(fn),
        value: selfOf(fn),
        text: blockedOf(fn) ? undefined : report.functions[fn].stats?.sampled?.self,
      })),
      formatValue,
      "slow",
    ),
    leaders(
      "Most time blocked",
      waiting.map((fn) => ({ name: functionLink(fn), value: blockedOf(fn) })),
      formatValue,
      "plain",
    ),
    leaders("Costliest tails: time above typical", tails, formatValue, "plain"),
  ];
}

export function overview() {
  return [
    ...(report.diff ? changesOverview(report.diff) : costsOverview()),
    !report.diff &&
      report.notes.length > 0 &&
      section("Worth knowing", ...report.notes.map((note) => html("p", { class: "note" }, note))),
    html("p", { class: "hint" }, "Select a function in any view for its details."),
  ];
}
