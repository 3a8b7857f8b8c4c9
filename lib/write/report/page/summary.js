// The first view: the few findings that matter, in sentences that link to their evidence.
import { changesSummary, shortList } from "./changes.js";
import { everyFunction, largest, nameOf, report, timeOf, timeWhile } from "./data.js";
import { clipped, functionLink, html, link, measured, section, table } from "./dom.js";
import {
  formatCount,
  formatCounted,
  formatRoughShare,
  formatShare,
  formatStat,
  formatValue,
} from "./format.js";
import { labelTables, requestWords } from "./requests.js";
import { busiestLine, chiefLine, clueTo, lineLink, mention, quotedLine } from "./source.js";
import { causeWords, tailLink, worstWords } from "./tails.js";
import { byHolder, waiterWords, waitWords } from "./waits.js";

/** @typedef {import("./dom.js").Child} Child */

const mostFindings = 3;
const notableShare = 0.05;
const measuresTime = ["ns", "ticks"].includes(report.unit);

/** @param {number} fn */
function selfOf(fn) {
  return report.functions[fn].stats?.self ?? 0;
}

/**
 * @param {string} title
 * @param {Child[][]} sentences
 */
function findings(title, sentences) {
  const items = sentences.map((words) => html("li", { class: "sentence" }, ...words));
  return (
    items.length > 0 &&
    html("section", { class: "findings" }, html("h2", {}, title), html("ul", {}, ...items))
  );
}

/**
 * Who makes most of a function's calls, looking through a library's own wrappers.
 * @param {number} fn
 * @param {number} [steps]
 * @returns {Child[]}
 */
function callerWords(fn, steps = 4) {
  const edges = largest(
    report.edges.filter(({ caller, callee }) => callee === fn && caller !== fn),
    timeOf,
  );
  const share =
    edges.length && timeOf(edges[0]) / edges.reduce((sum, edge) => sum + timeOf(edge), 0);
  if (share < 0.4 || edges[0].caller < 0) return [];
  const [{ caller }] = edges;
  if (share > 0.95 && report.functions[caller].library && steps > 0)
    return callerWords(caller, steps - 1);
  return [
    share > 0.95 ? " It is called from " : ` ${formatRoughShare(share)} of that comes from `,
    ...mention(caller, chiefLine(edges[0])),
    ".",
  ];
}

/**
 * @param {number} fn
 * @returns {Child[]}
 */
function costWords(fn) {
  const own = report.functions[fn];
  const { stats, library, module, blocked = 0, suspended = 0 } = own;
  const share = selfOf(fn) / report.whole;
  const busiest = busiestLine(own);
  const place = busiest && busiest.share >= 0.2 && lineLink(fn, busiest.line);
  const waits = blocked > selfOf(fn) / 2;
  return [
    functionLink(fn),
    ...clueTo(fn),
    library && module && ` of ${module}`,
    " takes ",
    html("b", {}, stats?.sampled?.self ? `~${formatRoughShare(share)}` : formatShare(share)),
    ` of the ${measuresTime ? "time" : report.unit}`,
    waits
      ? `, mostly ${suspended > blocked / 2 ? "suspended" : "blocked"}`
      : !library && " in its own code",
    ` (${formatStat("self", stats)}${stats?.count ? ` in ${formatCount(stats.count)} call${stats.count === 1 ? "" : "s"}` : ""}).`,
    ...(place && !waits
      ? [` ${formatRoughShare(busiest.share)} of its samples fall on `, place, "."]
      : []),
    ...callerWords(fn),
    place && !waits && quotedLine(fn, busiest.line),
  ];
}

function libraryShares() {
  /** @type {Map<string, number>} */
  const sums = new Map();
  for (const { library, module, stats } of report.functions)
    if (library && module) sums.set(module, (sums.get(module) ?? 0) + (stats?.self ?? 0));
  return largest([...sums], ([, self]) => self);
}

function timeFindings() {
  const leading = largest(everyFunction, selfOf)
    .slice(0, mostFindings)
    .filter((fn, i) => i === 0 || selfOf(fn) >= notableShare * report.whole);
  const flat = leading.length > 0 && selfOf(leading[0]) < notableShare * report.whole;
  return findings(
    `Where the ${measuresTime ? "time goes" : `${report.unit} go`}`,
    leading.map((fn) => [flat && "No function stands out. ", ...costWords(fn)]),
  );
}

/** Nested functions share their slow calls, so each cause is told once, with a label if it can be. */
function tailFindings() {
  const notable = (report.tails ?? []).filter(
    ({ slow, typical, cost }) => cost === undefined || slow.mean >= 2 * typical.mean,
  );
  const labelledFirst = [...notable.filter(({ chiefLabel }) => chiefLabel), ...notable];
  const distinct = [...new Set(notable.map(({ causes }) => causes[0].fn))]
    .flatMap((fn) => labelledFirst.find(({ causes }) => causes[0].fn === fn) ?? [])
    .filter(({ cost = 0 }) => cost >= 0.1 * (notable[0].cost ?? 0));
  const sentences = distinct
    .slice(0, mostFindings)
    .map((tail, i) => [
      tail.slow.count > 1
        ? `The ${formatCount(tail.slow.count)} slowest calls of `
        : "The slowest call of ",
      functionLink(tail.fn),
      tail.slow.count > 1 ? " take " : " takes ",
      html("b", {}, formatValue(tail.slow.mean)),
      `${tail.slow.count > 1 ? " on average" : ""}, and a typical one ${formatValue(tail.typical.mean)}. `,
      ...causeWords(tail),
      ...(i === 0 ? worstWords(tail) : []),
      tail.chiefLabel && ` ${tail.chiefLabel}`,
      " ",
      tailLink(tail.fn, { class: "more" }, "See why ›"),
    ]);
  const steady =
    report.tails && !sentences.length
      ? [["No function's slow calls take twice as long as its typical ones."]]
      : [];
  return findings("What makes the tail", [...sentences, ...steady]);
}

/**
 * A library only makes the switch, so the sentence goes on to its caller's caller.
 * @returns {Child[][]}
 */
function suspensionWords() {
  const [fn] = largest(everyFunction, (each) => report.functions[each].suspended);
  const { suspended = 0, library } = report.functions[fn] ?? {};
  if (suspended <= 0.01 * report.whole) return [];
  const [call] = largest(
    report.edges.filter(({ caller, callee }) => callee === fn && caller >= 0),
    timeOf,
  );
  const outer = library && call && timeOf(call) > 0.9 * suspended;
  return [
    [
      ...(outer ? mention(call.caller, chiefLine(call)) : [functionLink(fn)]),
      " was suspended for ",
      html("b", {}, formatValue(suspended)),
      ", while its thread was free for other work.",
      ...callerWords(outer ? call.caller : fn),
    ],
  ];
}

function waitFindings() {
  const { rows = [], total: all = 0 } = report.waits ?? {};
  const groups = all >= 0.01 * report.whole ? byHolder(rows) : [];
  const sentences = groups
    .filter(({ total }, i) => i === 0 || (i < mostFindings && total >= 2 * notableShare * all))
    .map(({ rows: [first, ...rest], total, count, max }) => {
      const others = new Set(
        rest.map(({ waiter }) => waiter?.fn).filter((fn) => fn !== first.waiter?.fn),
      ).size;
      return [
        ...waiterWords(first),
        others > 0 && ` and ${formatCounted(others, "other function")}`,
        " waited ",
        html("b", {}, formatValue(total)),
        ...waitWords(first, true),
        count > 1 && max > 0
          ? `. The longest of ${formatCounted(count, "wait")} took ${formatValue(max)}. `
          : ". ",
        link({ view: "waits" }, { class: "more" }, "All waits ›"),
      ];
    });
  const little = `Hardly anything: threads waited ${formatValue(all)} in all while they had work.`;
  const none =
    report.waits && !report.waits.onlyHeld
      ? [[all ? little : "Nothing: no thread waited while it had work."]]
      : [];
  const found = [...sentences, ...suspensionWords()];
  return findings("What is waited for", found.length ? found : none);
}

/**
 * @param {string} title
 * @param {{name: Node, value: number, text?: string}[]} entries Largest first.
 * @param {string} tone
 */
function leaders(title, entries, tone) {
  const rows = entries
    .slice(0, shortList)
    .map(({ name, value, text }) => [
      name,
      measured(text ?? formatValue(value), value / entries[0].value, tone),
    ]);
  return (
    rows.length > 0 &&
    section(
      title,
      table(
        [
          ["", "wide"],
          ["", "number"],
        ],
        rows,
      ),
    )
  );
}

/** @param {"blocked" | "suspended"} reason */
function waitLeaders(reason) {
  const valueOf = (/** @type {number} */ fn) => timeWhile(report.functions[fn], reason);
  const first = largest(everyFunction, valueOf).slice(0, shortList);
  const entries = first.map((fn) => ({ name: functionLink(fn), value: valueOf(fn) }));
  return leaders(`Most time ${reason}`, entries, "plain");
}

function rankings() {
  const blockedOf = (/** @type {number} */ fn) => report.functions[fn].blocked ?? 0;
  const runningOf = (/** @type {number} */ fn) => Math.max(selfOf(fn) - blockedOf(fn), 0);
  const waiting = largest(everyFunction, blockedOf);
  const running = largest(everyFunction, runningOf)
    .slice(0, shortList)
    .map((fn) => ({
      name: functionLink(fn),
      value: runningOf(fn),
      text: blockedOf(fn) ? undefined : report.functions[fn].stats?.sampled?.self,
    }));
  const tails = largest(report.tails ?? [], ({ cost }) => cost).map(({ fn, cost = 0 }) => ({
    name: tailLink(fn, { class: "name", title: nameOf(fn) }, clipped(nameOf(fn))),
    value: cost,
  }));
  const libraries = libraryShares().map(([module, self]) => ({
    name: link({ view: "functions", query: module }, { class: "name" }, clipped(module)),
    value: self,
    text: formatShare(self / report.whole),
  }));
  return html(
    "div",
    { class: "rankings" },
    leaders(
      measuresTime
        ? `Most self time${waiting.length ? ", running" : ""}`
        : `Most ${report.unit} in their own code`,
      running,
      "slow",
    ),
    waitLeaders("blocked"),
    waitLeaders("suspended"),
    leaders("Costliest tails: time above typical", tails, "plain"),
    leaders("Time in libraries", libraries, "slow"),
  );
}

/** @returns {import("./state.js").View} */
export function summaryView() {
  const notes = report.notes.map((note) => html("p", { class: "note" }, note));
  const nameless = largest(everyFunction, selfOf)
    .slice(0, 20)
    .some((fn) => report.functions[fn].unnamed);
  const parts = report.diff
    ? changesSummary(report.diff)
    : [
        nameless &&
          html(
            "p",
            { class: "note first" },
            "Some functions have no names, so they go by their addresses or numbers. The notes below tell how to get them.",
          ),
        findings("Requests", requestWords()),
        ...labelTables(),
        timeFindings(),
        tailFindings(),
        waitFindings(),
        rankings(),
        notes.length > 0 && section("Worth knowing", ...notes),
      ];
  return {
    element: html(
      "div",
      { class: "scroller page" },
      html("article", { class: "summary" }, ...parts),
    ),
    update() {},
  };
}
