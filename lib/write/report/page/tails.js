// Why the slowest calls of the worst functions are slow.
import { nameOf, report } from "./data.js";
import { bar, clipped, functionLink, html, link, section, table } from "./dom.js";
import {
  formatCount,
  formatCounted,
  formatExcess,
  formatShare,
  formatStat,
  formatValue,
} from "./format.js";
import { chartKey, histogramChart } from "./histogram.js";
import { state } from "./state.js";
import { timelineSection } from "./timeline.js";

/** @typedef {import("./data.js").Explanation} Explanation */

/**
 * @param {Explanation} tail
 * @param {number} fn
 */
function causeName(tail, fn) {
  if (fn < 0) return html("span", { class: "faint" }, "(preempted)");
  return html(
    "span",
    {},
    functionLink(fn),
    fn === tail.fn && html("span", { class: "faint" }, " (own code)"),
  );
}

/** @param {Explanation} tail */
function distribution({ fn, slow, typical }) {
  const { histogram } = report.functions[fn];
  /** @type {(from: number, to: number) => string} */
  const toneOf = (from, to) => (from <= typical.to && to > typical.from ? "plain" : "neither");
  const markers = [
    { label: "typical", value: typical.mean },
    { label: "slow from here", value: slow.from },
  ];
  return html(
    "div",
    {},
    histogram &&
      histogramChart(histogram, {
        markers,
        toneOf,
        slowCalls: slow.count,
        height: 130,
      }),
    html(
      "p",
      { class: "keys" },
      chartKey("plain", `Typical: ${typical.text}`),
      chartKey("slow", `Slow: ${slow.text}`),
    ),
  );
}

/** @param {Explanation} tail */
function causeTable(tail) {
  const gap = tail.slow.mean - tail.typical.mean;
  /**
   * @param {number} excess
   * @param {string} [text]
   */
  const amounts = (excess, text) => [
    text ?? formatExcess(excess),
    html("span", { class: "measured" }, formatShare(excess / gap), bar(excess / gap, "slow")),
  ];
  const rows = tail.causes.map(
    ({ fn, excess, excessText, beneath, state: doing, reason, spread }) => [
      html(
        "div",
        beneath ? { class: "branch", style: "--depth: 1" } : {},
        beneath && "of which in ",
        causeName(tail, fn),
        html("div", { class: "reason" }, doing && `${doing}; `, reason),
      ),
      ...amounts(excess, excessText),
      spread,
    ],
  );
  if (tail.otherCauses)
    rows.push([
      html("span", { class: "faint" }, formatCounted(tail.otherCauses, "other")),
      ...amounts(tail.otherExcess),
      "",
    ]);
  return section(
    `Where the extra ${formatValue(gap)} goes, by self time`,
    table(
      [
        ["Function", "wide"],
        ["Excess", "number"],
        ["Share", "number"],
        ["Slow calls", "spread"],
      ],
      rows,
    ),
    ...tail.waits.map((story) => html("p", { class: "note" }, story)),
    tail.missed && html("p", { class: "note" }, tail.missed),
  );
}

/** @param {Explanation} tail */
function slowestTable(tail) {
  const logged = tail.slowest.some(({ argument }) => argument !== undefined);
  /** @type {[string, string][]} */
  const columns = [
    ["Duration", "number"],
    ["Thread", "number"],
    ["Start", "number"],
    ["Excess", "number"],
    ["Largest cause", "wide"],
  ];
  if (logged) columns.splice(3, 0, ["Argument", "number"]);
  return section(
    "The slowest calls",
    tail.fewSamples ? html("p", { class: "hint" }, tail.fewSamples) : undefined,
    table(
      columns,
      tail.slowest.map((call, i) => [
        link(
          { tail: tail.fn, call: i, span: "" },
          {
            title: "Show its timeline",
            "aria-current": String(i === state.call),
          },
          formatValue(call.duration),
        ),
        call.thread,
        report.unit === "ns" ? `${(call.start / 1e9).toFixed(6)} s` : formatValue(call.start),
        ...(logged ? [call.argument] : []),
        formatExcess(call.excess),
        causeName(tail, call.cause),
      ]),
    ),
  );
}

/** @param {Explanation} tail */
function worstTree({ worst, slowest }) {
  const rows = worst.branches.map(([fn, depth, calls, total, self, totalText, selfText]) => [
    html("div", { class: "branch", style: `--depth: ${depth}` }, functionLink(fn)),
    html(
      "span",
      { class: "measured" },
      totalText ?? formatValue(total),
      bar(total / slowest[0].duration, "plain"),
    ),
    html(
      "span",
      { class: "measured" },
      selfText ?? formatValue(self),
      bar(self / slowest[0].duration, "slow"),
    ),
    formatStat("count", calls ? { count: calls } : {}),
  ]);
  return section(
    "Inside the slowest call",
    table(
      [
        ["Function", "wide"],
        ["Total", "number"],
        ["Self", "number"],
        ["Calls", "number"],
      ],
      rows,
    ),
    worst.leftOut > 0 &&
      html("p", { class: "hint" }, `Left out: ${formatCounted(worst.leftOut, "shorter path")}.`),
  );
}

/** @param {Explanation} tail */
function explanationOf(tail) {
  const { slow, typical } = tail;
  const factor = typical.mean
    ? `, ${formatCount(Math.round((10 * slow.mean) / typical.mean) / 10)}× the`
    : ", against a";
  return [
    html("h2", {}, functionLink(tail.fn)),
    html(
      "p",
      { class: "lead" },
      "A slow call takes ",
      html("b", {}, formatValue(slow.mean)),
      ` on average${factor} typical `,
      html("b", {}, formatValue(typical.mean)),
      ".",
    ),
    tail.preemption ? html("p", { class: "note" }, tail.preemption) : "",
    distribution(tail),
    causeTable(tail),
    slowestTable(tail),
    timelineSection(tail) ?? "",
    worstTree(tail),
  ];
}

/**
 * @param {Explanation[]} tails
 * @returns {import("./state.js").View}
 */
export function tailsView(tails) {
  const choices = tails.map(({ fn, cost }) =>
    link(
      { view: "tails", tail: fn, call: 0, span: "" },
      { title: nameOf(fn) },
      html("span", { class: "name" }, clipped(nameOf(fn))),
      cost !== undefined && html("small", {}, `costs ${formatValue(cost)}`),
    ),
  );
  const article = html("article");
  let shown = "";
  function update() {
    const tail =
      tails.find(({ fn }) => fn === state.tail) ?? (state.unknown ? undefined : tails[0]);
    const wanted = `${tail?.fn} ${state.call} ${state.span}`;
    if (wanted === shown) return;
    const sameTail = shown === "" || shown.startsWith(`${tail?.fn} `);
    const showsCall = sameTail && (shown !== "" || state.call > 0 || state.span !== "");
    shown = wanted;
    choices.forEach((choice, i) => choice.setAttribute("aria-current", String(tails[i] === tail)));
    article.replaceChildren(...(tail ? explanationOf(tail) : []));
    if (showsCall) article.querySelector(".timeline .lane")?.scrollIntoView({ block: "nearest" });
  }
  const list =
    tails.length > 1 &&
    html("nav", { class: "choices", "aria-label": "The tails that cost most" }, ...choices);
  return {
    element: html("div", { class: "scroller tails-view" }, list, article),
    update,
  };
}
