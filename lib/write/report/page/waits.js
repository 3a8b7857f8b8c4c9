// What threads waited for, and who kept them waiting.
import { largest, report } from "./data.js";
import { code, hint, html, measured, section } from "./dom.js";
import { formatCounted, formatValue } from "./format.js";
import { clueTo, mention, outsideLink } from "./source.js";

/**
 * @typedef {import("./data.js").Wait} Wait
 * @typedef {import("./dom.js").Child} Child
 */

const holderStates = {
  running: "was running",
  preempted: "was ready to run, but the processors were busy",
  blocked: "was waiting too",
};

/**
 * @param {import("./data.js").Party} party
 * @returns {Child[]}
 */
function partyWords({ fn, name, place, url, line }) {
  if (fn !== undefined) return mention(fn, line);
  return [code(name ?? ""), place && " at ", place && outsideLink(place, url)];
}

/**
 * " in read on /var/log/a", or " for lock, held by dump at a.c:3, which was running".
 * @param {Wait} wait
 * @param {boolean} [brief] A lock's address is left out.
 * @returns {Child[]}
 */
export function waitWords({ in: call, on, holder, relation, holderState }, brief = false) {
  const held = relation === "held by" || /_lock$/.test(call ?? "");
  return [
    ...(call === "page fault"
      ? [" for a page fault"]
      : call && !(held && on)
        ? [" in ", code(call)]
        : []),
    ...(on
      ? [held ? " for " : " on ", brief && held && on.startsWith("0x") ? "a lock" : code(on)]
      : []),
    ...(holder ? [`, ${relation} `, ...partyWords(holder)] : []),
    ...(holder?.fn === undefined ? [] : clueTo(holder.fn)),
    holder && holderState && `, which ${holderStates[holderState]}`,
  ];
}

/**
 * @param {Wait} wait
 * @returns {Child[]}
 */
export function waiterWords({ waiter }) {
  return waiter ? partyWords(waiter) : ["A thread"];
}

/**
 * @param {Wait} wait
 * @param {number} whole That its bar is a part of.
 */
export function waitEntry(wait, whole) {
  const { total, count, p99, max, story } = wait;
  const chain = story?.match(/That thread was .*/)?.[0];
  const figures = [
    formatCounted(count, "wait"),
    count >= 100 && p99 !== undefined && `p99 ${formatValue(p99)}`,
    count > 1 && max !== undefined && `longest ${formatValue(max)}`,
  ];
  return html(
    "div",
    { class: "wait" },
    measured(formatValue(total), total / whole, "plain"),
    html(
      "div",
      {},
      html("p", { class: "sentence" }, ...waiterWords(wait), " waited", ...waitWords(wait), "."),
      html("p", { class: "reason" }, figures.filter(Boolean).join(", ")),
      chain && html("p", { class: "reason" }, chain),
    ),
  );
}

/**
 * The waits that one function ended belong together, since it is the one to mend. Largest first.
 * @param {Wait[]} waits
 */
export function byHolder(waits) {
  /** @type {Map<number | Wait, Wait[]>} */
  const groups = new Map();
  for (const wait of waits) {
    const key = wait.holder?.fn ?? wait;
    groups.set(key, [...(groups.get(key) ?? []), wait]);
  }
  const sums = [...groups.values()].map((rows) => ({
    rows,
    total: rows.reduce((sum, { total }) => sum + total, 0),
    count: rows.reduce((sum, { count }) => sum + count, 0),
    max: Math.max(...rows.map(({ max }) => max ?? 0)),
  }));
  return largest(sums, ({ total }) => total);
}

/**
 * @param {string} title
 * @param {(wait: Wait) => boolean} belongs
 */
export function waitSection(title, belongs) {
  const rows = (report.waits?.rows ?? []).filter(belongs).slice(0, 5);
  return rows.length > 0 && section(title, ...rows.map((wait) => waitEntry(wait, rows[0].total)));
}

/**
 * @param {import("./data.js").Waits} waits
 * @returns {import("./state.js").View}
 */
export function waitsView({ rows, total, idle, leftOut, onlyHeld }) {
  const lead = rows.length
    ? `Threads waited ${formatValue(total)} in all${onlyHeld ? " for other threads" : ""}.`
    : "No thread waited while it had work.";
  const element = html(
    "div",
    { class: "scroller page" },
    html(
      "article",
      {},
      html(
        "p",
        { class: "lead" },
        lead,
        idle ? ` Besides, they were idle for ${formatValue(idle)}.` : "",
      ),
      ...rows.map((wait) => waitEntry(wait, total)),
      leftOut > 0 && hint(`Left out: ${formatCounted(leftOut, "smaller row")}.`),
      rows.some(({ holder }) => holder?.line) &&
        hint("A holder's line is the one where it let go."),
      onlyHeld && hint("A report made from a trace also tells what was waited for, and where."),
    ),
  );
  return { element, update() {} };
}
