// Why the slowest calls of the worst functions are slow.
import { largest, nameOf, report } from "./data.js";
import { clipped, functionLink, html, link, measured, section, table } from "./dom.js";
import {
  formatCount,
  formatCounted,
  formatExcess,
  formatRoughShare,
  formatShare,
  formatStat,
  formatValue,
} from "./format.js";
import { chartKey, histogramChart } from "./histogram.js";
import { busiestLine, chiefLine, clueTo, lineLink, mention } from "./source.js";
import { state } from "./state.js";
import { pressInTimeline, timelineSection } from "./timeline.js";
import { waitEntry, waitWords } from "./waits.js";

/** @typedef {import("./data.js").Explanation} Explanation */

/**
 * @param {number} fn
 * @param {Record<string, string>} attributes
 * @param {import("./dom.js").Child[]} children
 */
export function tailLink(fn, attributes, ...children) {
  return link(
    { view: "tails", tail: fn, call: 0, span: "", selected: -1 },
    attributes,
    ...children,
  );
}

/**
 * "save at a.c:3, which waits for lock, held by …"
 * @param {Explanation} tail
 * @param {number} fn
 * @param {import("./data.js").Wait | undefined} wait
 * @param {number | undefined} line Unless the wait tells it.
 * @returns {import("./dom.js").Child[]}
 */
function culpritWords(tail, fn, wait, line) {
  if (fn === tail.fn && report.functions[fn].span) return ["the queue"];
  const own = wait?.waiter?.fn === fn ? wait.waiter.line : line;
  const place = lineLink(fn, own);
  return [
    ...(fn === tail.fn ? ["its own code", place && " at ", place] : mention(fn, own)),
    ...(wait ? [", which waits", ...waitWords(wait, true)] : clueTo(fn)),
  ];
}

/** @param {number} fn */
function hotLine(fn) {
  const busiest = busiestLine(report.functions[fn]);
  return busiest && busiest.share > 0.5 ? busiest.line : report.functions[fn].line;
}

/**
 * The function beneath which another has most of its self time.
 * @param {import("./data.js").Branch[]} branches
 * @param {number} fn
 */
function chiefCaller(branches, fn) {
  const [chief] = largest(branches, ([own, , , , self]) => (own === fn ? self : 0));
  const above = branches.slice(0, Math.max(branches.indexOf(chief), 0)).reverse();
  return above.find(([, depth]) => depth < chief[1])?.[0];
}

/**
 * The chief cause, in a sentence.
 * @param {Explanation} tail
 * @returns {import("./dom.js").Child[]}
 */
export function causeWords(tail) {
  const { causes, waits, slow, typical } = tail;
  const [{ fn, excess, reason, onlyInSlow, state: doing }, next] = causes;
  const share = Math.min(excess / (slow.mean - typical.mean), 1);
  const lead =
    share > 0.95
      ? "Nearly all of the difference"
      : share < 0.4
        ? `There are several causes; the largest, with ${formatRoughShare(share)} of the difference,`
        : `${formatRoughShare(share)} of the difference`;
  if (fn < 0) return [`${lead} is preemption: they were ${reason}.`];
  if (doing === "queued") return [`${lead} is in the queue. `, tail.meanwhile?.sentence];
  const wait =
    doing === "blocked" ? (waits.find(({ waiter }) => waiter?.fn === fn) ?? waits[0]) : undefined;
  const library = !wait && next?.beneath && next.excess > excess / 2 ? next.fn : undefined;
  const call = report.edges.find(({ caller, callee }) => caller === fn && callee === library);
  const how = onlyInSlow && fn !== tail.fn ? ", which typical calls do not reach" : `: ${reason}`;
  return [
    `${lead} is in `,
    ...culpritWords(tail, fn, wait, (call && chiefLine(call)) || hotLine(fn)),
    !wait && how + (doing && doing !== "running" ? `, while ${doing}` : ""),
    ...(library === undefined ? [] : [", mostly in ", functionLink(library)]),
    ".",
  ];
}

/**
 * A sentence on the slowest call, if the mean of the slow ones hides it.
 * @param {Explanation} tail
 * @returns {import("./dom.js").Child[]}
 */
export function worstWords(tail) {
  const [worst] = tail.slowest;
  if (!worst || worst.duration < 5 * tail.slow.mean || worst.cause < 0) return [];
  const { duration, cause, excess } = worst;
  const wait = tail.waits.find(({ waiter, max = 0 }) => waiter?.fn === cause && max >= excess / 2);
  const caller = chiefCaller(worst.tree?.branches ?? [], cause);
  return [
    " The very slowest takes ",
    html("b", {}, formatValue(duration)),
    `, ${excess > 0.95 * duration ? "nearly all" : formatRoughShare(excess / duration)} of it in `,
    ...culpritWords(tail, cause, wait, hotLine(cause)),
    ...(wait || caller === undefined || caller < 0 || caller === tail.fn
      ? []
      : [", called by ", functionLink(caller)]),
    ".",
  ];
}

/**
 * @param {Explanation} tail
 * @param {number} fn
 */
function causeName(tail, fn) {
  if (fn < 0) return html("span", { class: "faint" }, "(preempted)");
  if (fn === tail.fn && report.functions[fn].span) return "(queued)";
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
    measured(formatShare(excess / gap), excess / gap, "slow"),
  ];
  const rows = tail.causes.map(
    ({ fn, excess, excessText, beneath, state: doing, reason, spread }) => [
      html(
        "div",
        beneath ? { class: "branch", style: "--depth: 1" } : {},
        beneath && "of which in ",
        causeName(tail, fn),
        html("div", { class: "reason" }, doing && doing !== "queued" && `${doing}; `, reason),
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
    tail.missed && html("p", { class: "note" }, tail.missed),
  );
}

/** @param {Explanation} tail */
function slowestTable(tail) {
  const labelled = tail.slowest.some(({ label }) => label !== undefined);
  const { span } = report.functions[tail.fn];
  /** @type {[string, string][]} */
  const columns = [
    ["Duration", "number"],
    ["Thread", "number"],
    ["Start", "number"],
    ["Excess", "number"],
    ["Largest cause", "wide"],
  ];
  if (span) columns.splice(1, 0, ["Queued", "number"]);
  if (labelled) columns.splice(1, 0, ["Label", "label"]);
  return section(
    "The slowest calls",
    tail.fewSamples ? html("p", { class: "hint" }, tail.fewSamples) : undefined,
    table(
      columns,
      tail.slowest.map((call, i) => [
        link(
          { tail: tail.fn, call: i, span: "" },
          { class: "call", title: "Show its timeline" },
          formatValue(call.duration),
        ),
        ...(labelled ? [call.label] : []),
        ...(span ? [formatValue(call.queued ?? 0)] : []),
        call.thread,
        report.unit === "ns" ? `${(call.start / 1e9).toFixed(6)} s` : formatValue(call.start),
        formatExcess(call.excess),
        causeName(tail, call.cause),
      ]),
    ),
    labelled &&
      !report.functions[tail.fn].labelOf &&
      html("p", { class: "hint" }, "A report made with --by-label compares the labels."),
  );
}

/**
 * @param {string} title
 * @param {import("./data.js").CallTree} tree
 * @param {number} duration
 */
function callTree(title, tree, duration) {
  const counted = tree.branches.some(([, , calls]) => calls);
  const rows = tree.branches.map(([fn, depth, calls, total, self, totalText, selfText]) => [
    html("div", { class: "branch", style: `--depth: ${depth}` }, functionLink(fn)),
    measured(totalText ?? formatValue(total), total / duration, "plain"),
    measured(selfText ?? formatValue(self), self / duration, "slow"),
    counted && formatStat("count", calls ? { count: calls } : {}),
  ]);
  return section(
    title,
    table(
      [
        ["Function", "wide"],
        ["Total", "number"],
        ["Self", "number"],
        [counted ? "Calls" : "", "number"],
      ],
      rows,
    ),
    report.functions[tree.branches[0]?.[0]]?.span &&
      html("p", { class: "hint" }, "A span's self time here is its time in the queue."),
    tree.leftOut > 0 &&
      html("p", { class: "hint" }, `Left out: ${formatCounted(tree.leftOut, "shorter path")}.`),
  );
}

/** @param {Explanation} tail */
function explanationOf(tail) {
  const { slow, typical, meanwhile } = tail;
  const factor = typical.mean
    ? `, ${formatCount(Math.round((10 * slow.mean) / typical.mean) / 10)}× the`
    : ", against a";
  return [
    html("h2", {}, functionLink(tail.fn)),
    html(
      "p",
      { class: "lead sentence" },
      "A slow call takes ",
      html("b", {}, formatValue(slow.mean)),
      ` on average${factor} typical `,
      html("b", {}, formatValue(typical.mean)),
      ". ",
      ...causeWords(tail),
      ...worstWords(tail),
      tail.chiefLabel && ` ${tail.chiefLabel}`,
    ),
    tail.preemption ? html("p", { class: "note" }, tail.preemption) : "",
    distribution(tail),
    causeTable(tail),
    meanwhile
      ? callTree(
          "What the worker did while a slow call was queued, on average",
          meanwhile.tree,
          meanwhile.queued,
        )
      : "",
    tail.waits.length
      ? section(
          "What the slow calls waited for",
          ...tail.waits.map((wait) => waitEntry(wait, tail.waits[0].total)),
        )
      : "",
    slowestTable(tail),
  ];
}

/**
 * @param {Explanation[]} tails
 * @returns {import("./state.js").View}
 */
export function tailsView(tails) {
  const choices = tails.map(({ fn, cost }) =>
    tailLink(
      fn,
      { title: nameOf(fn) },
      html("span", { class: "name" }, clipped(nameOf(fn))),
      cost !== undefined && html("small", {}, `costs ${formatValue(cost)}`),
    ),
  );
  const list =
    tails.length > 1 &&
    html("nav", { class: "choices", "aria-label": "The tails that cost most" }, ...choices);
  const [article, chosenCall] = [html("article"), html("div")];
  const element = html("div", { class: "scroller page tails-view" }, list, article);
  /** @type {Explanation | undefined} */
  let shown;
  let shownPart = "";

  function update() {
    const tail =
      tails.find(({ fn }) => fn === state.tail) ?? (state.unknown ? undefined : tails[0]);
    const [fresh, part] = [tail !== shown, `${state.call} ${state.span}`];
    if (!fresh && part === shownPart) return;
    [shown, shownPart] = [tail, part];
    if (fresh) {
      choices.forEach((choice, i) =>
        choice.setAttribute("aria-current", String(tails[i] === tail)),
      );
      article.replaceChildren(...(tail ? [...explanationOf(tail), chosenCall] : []));
      element.scrollTop = 0;
    }
    if (!tail) return;
    article
      .querySelectorAll(".call")
      .forEach((call, i) => call.setAttribute("aria-current", String(i === state.call)));
    const hadFocus = chosenCall.contains(document.activeElement);
    const { tree, duration } = tail.slowest[state.call] ?? tail.slowest[0] ?? {};
    chosenCall.replaceChildren(
      timelineSection(tail) ?? "",
      tree ? callTree(`Inside the call of ${formatValue(duration)}`, tree, duration) : "",
    );
    const first = chosenCall.querySelector(".lane button");
    if (hadFocus && first instanceof HTMLElement) first.focus({ preventScroll: true });
    const top = chosenCall.getBoundingClientRect().top - element.getBoundingClientRect().top;
    const hidden = top < -100 || top > element.clientHeight / 2;
    if (hidden && (!fresh || state.call > 0 || state.span))
      chosenCall.scrollIntoView({ block: "start" });
  }

  /** @param {string} key */
  function press(key) {
    const timeline = (shown?.slowest[state.call] ?? shown?.slowest[0])?.timeline;
    return timeline !== undefined && pressInTimeline(timeline, key);
  }
  return { element, update, press };
}
