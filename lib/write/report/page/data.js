// What lib/write/report/*.c put in the page. Values are in the report's unit, and functions are
// referred to by their place in `functions`.

/**
 * @typedef {"count" | "min" | "med" | "mean" | "p90" | "p99" | "max" | "sum" | "total" | "self"} StatName
 * @typedef {Partial<Record<StatName | "open", number>> & {sampled?: Partial<Record<StatName, string>>}} Stats
 *   `sampled` spells out the times that rest on samples.
 *
 * @typedef {object} Histogram Bins of equal width on a logarithmic axis.
 * @property {number} from
 * @property {number} to
 * @property {number[]} [counts]
 * @property {number[]} [base]
 *
 * @typedef {object} Change In the words of the other outputs of a diff.
 * @property {string} status "slower", "faster", "added", "removed", "follows" or "unchanged"
 * @property {string} measure The one that tells most about the function.
 * @property {string} before
 * @property {string} after
 * @property {string} amount
 * @property {string} interval Its 95% interval, or "".
 * @property {number} [fraction] The amount as a number.
 * @property {number} effect The time that it adds to one run.
 * @property {{name: string, effect: number, waits?: boolean}[]} [beneath] Library code that is
 *   charged to the function, or functions that wait for it.
 *
 * @typedef {object} Func
 * @property {string} name Short, and distinct from all others.
 * @property {string} [full]
 * @property {string} [module]
 * @property {boolean} [unnamed]
 * @property {boolean} [library]
 * @property {string} [label] Of a row of --by-label.
 * @property {string} [labelOf] With that, the name of its function.
 * @property {boolean} [span] It is a request, from one function's entry to another's exit.
 * @property {number} [queued] Of a span: it is in the durations, and not in `self` or `total`.
 * @property {boolean} [guessed] When some of its calls ended is not known.
 * @property {boolean} [holdsCounted] Its self time has counted functions' in it.
 * @property {"counted" | "sampled"} [untimed]
 * @property {string} [file]
 * @property {number} [line]
 * @property {string} [url] With "{line}" in it.
 * @property {[line: number, text: string][]} [source] Of a long function, only some lines.
 * @property {number} [lastLine]
 * @property {string} [sourceRemark]
 * @property {number} [blocked] The part of its self time in which it did not run.
 * @property {number} [suspended] The part of that in which its fiber or coroutine was switched out.
 * @property {number} [idle] Time in it or beneath it that is in neither its self time nor its total.
 * @property {string} [sampling] What counting means for its numbers.
 * @property {[line: number, samples: number][]} [samples]
 * @property {string} [drawnAs] Its name in the graph, which need differ only from those drawn.
 * @property {string} [node] The id of its group in the graph.
 * @property {Stats} [stats] Missing for a function that a diff removed.
 * @property {Stats} [base]
 * @property {Change} [change]
 * @property {Histogram} [histogram]
 * @property {Histogram} [selfHistogram] Only in a diff, whose verdicts go by self time.
 *
 * @typedef {[line: number, count?: number, partOfTime?: number]} CallLine
 *   Line 0 is unknown. The numbers are there if several lines make the calls, and can be told apart.
 * @typedef {{caller: number, callee: number, stats?: Stats, base?: Stats, guessed?: boolean, lines?: CallLine[]}} Edge
 *   `caller` is -1 for the root.
 * @typedef {{text: string, swatches: {colour: string, label: string}[]}} Caption
 * @typedef {{svg: string, captions: Caption[]}} Graph
 *
 * @typedef {[fn: number, depth: number, calls: number, total: number, self: number, totalText?: string, selfText?: string]} Branch
 *   In depth-first order. `fn` is -1 for calls that were lumped together. The texts are there if
 *   samples went into the times.
 * @typedef {{branches: Branch[], leftOut: number}} CallTree
 *
 * @typedef {[what: number | string, row: number, calls: number, from: number, to: number, beganEarlier?: boolean, goesOn?: boolean]} Interval
 *   `what` is a function, -1 for short calls of several, or the name of a wait.
 * @typedef {{thread: string, heldUp: boolean, intervals: Interval[]}} Lane
 * @typedef {[fromLane: number, toLane: number, released: number, woke: number]} Wake
 * @typedef {{length: number, threadsLeftOut: number, lanes: Lane[], wakes: Wake[]}} Timeline
 *
 * @typedef {{fn?: number, name?: string, place?: string, url?: string, line?: number}} Party
 *   It has a name only if the report lacks the function.
 *
 * @typedef {object} Wait All those at one place, for one thing and one holder.
 * @property {Party} [waiter]
 * @property {string} [in] The library's function, or the system call.
 * @property {string} [on]
 * @property {Party} [holder] Its place is that of the release.
 * @property {string} [relation] "held by" or "ended by"
 * @property {"running" | "preempted" | "blocked"} [holderState] During the longest.
 * @property {number} count
 * @property {number} total
 * @property {number} [p99]
 * @property {number} [max]
 * @property {string} [story]
 *
 * @typedef {{rows: Wait[], total: number, leftOut: number, idle?: number, onlyHeld?: boolean}} Waits
 *
 * @typedef {object} Cause
 * @property {number} fn
 * @property {number} excess
 * @property {string} [excessText] If it rests on samples.
 * @property {boolean} [beneath] It is a library's part in the cause before it.
 * @property {boolean} [onlyInSlow]
 * @property {string | null} state
 * @property {string} reason
 * @property {string} spread
 *
 * @typedef {object} SlowCall
 * @property {number} duration
 * @property {string} thread
 * @property {number} start
 * @property {string} [label]
 * @property {number} [queued]
 * @property {Timeline} [timeline]
 * @property {CallTree} [tree]
 * @property {number} cause
 * @property {number} excess
 *
 * @typedef {object} Explanation
 * @property {number} fn
 * @property {{text: string, mean: number, from: number, count: number}} slow
 * @property {{text: string, mean: number, from: number, to: number, timeline?: Timeline}} typical
 * @property {string | null} preemption
 * @property {string | null} fewSamples
 * @property {number} [cost]
 * @property {Cause[]} causes
 * @property {number} otherCauses
 * @property {number} otherExcess
 * @property {Wait[]} waits In the slow calls.
 * @property {string} [missed]
 * @property {string} [chiefLabel] A sentence.
 * @property {{queued: number, sentence?: string, tree: CallTree}} [meanwhile] What a span's worker did
 *   while a slow call was queued, on average.
 * @property {SlowCall[]} slowest
 *
 * @typedef {object} Benchmark
 * @property {string} name
 * @property {string} status
 * @property {string} before
 * @property {string} after
 * @property {string} amount
 * @property {string} interval
 * @property {[low: number, change: number, high: number]} [range]
 *
 * @typedef {object} Diff
 * @property {string} sentence
 * @property {string} verdict
 * @property {"pass" | "fail" | "unclear" | "unknown"} outcome
 * @property {string} benchmarksTitle
 * @property {Benchmark[]} benchmarks Those that changed come first.
 * @property {boolean} leadsWithWhole
 * @property {number} threshold
 * @property {boolean} knowsNoise
 * @property {Change} whole
 * @property {string[]} remarks
 * @property {{title: string, functions: number[]}[]} lists -1 is the whole program.
 *
 * @typedef {object} Report
 * @property {string} title
 * @property {string} unit "ns", "ticks", or what the values count.
 * @property {number} whole What shares are shares of.
 * @property {number} clockStep No time is shown more finely; 0 if it is not known.
 * @property {boolean} approximate Whether percentiles come from histograms.
 * @property {string[]} facts
 * @property {string[]} notes
 * @property {Diff} [diff]
 * @property {Func[]} functions
 * @property {Edge[]} edges
 * @property {Graph} [graph]
 * @property {CallTree} [flame]
 * @property {Explanation[]} [tails]
 * @property {Waits} [waits]
 * @property {"own" | "wall" | "cpu"} [clock]
 * @property {string} [firstView]
 * @property {Record<string, string | null>} missing Why a view is not there, by its name.
 */

/** @type {Report} */
export const report = JSON.parse(document.getElementById("data")?.textContent ?? "");

/** @type {StatName[]} */
const statOrder = ["count", "total", "self", "med", "p90", "p99", "min", "mean", "max", "sum"];

/** The statistics that this input has. */
export const statNames = statOrder.filter((stat) =>
  report.functions.some((fn) => (fn.stats ?? fn.base)?.[stat] !== undefined),
);

/** @type {Record<StatName, [title: string, meaning: string]>} */
export const statTitles = {
  count: ["Calls", "Calls that ended"],
  total: ["Total", "In the function and beneath it, recursion counted once"],
  self: ["Self", "In the function's own code"],
  sum: ["Sum", "All calls added up, nested ones too"],
  mean: ["Mean", "The mean call"],
  min: ["Min", "The shortest call"],
  med: ["Median", "Half of the calls take no longer"],
  p90: ["p90", "90% of the calls take no longer"],
  p99: ["p99", "99% of the calls take no longer"],
  max: ["Max", "The longest call"],
};

/** The places of all functions, in the order of `report.functions`. */
export const everyFunction = report.functions.map((_, place) => place);

/** @param {number} fn */
export function nameOf(fn) {
  return report.functions[fn]?.name ?? "(other calls)";
}

/**
 * With the mark of a time that rests on a guess.
 * @param {number} fn
 */
export function markedName(fn) {
  return nameOf(fn) + (report.functions[fn]?.guessed ? " ?" : "");
}

/**
 * The part of a function's self time in which it did not run, for one reason.
 * @param {Func} fn
 * @param {"blocked" | "suspended"} reason
 */
export function timeWhile({ blocked = 0, suspended = 0 }, reason) {
  return reason === "suspended" ? suspended : Math.max(blocked - suspended, 0);
}

/**
 * The time along an edge.
 * @param {Edge} edge
 */
export function timeOf({ stats }) {
  return stats?.total || stats?.sum || 0;
}

/**
 * Largest first. Those of size 0 are left out.
 * @template Item
 * @param {Item[]} items
 * @param {(item: Item) => number | undefined} sizeOf
 */
export function largest(items, sizeOf) {
  return items.filter(sizeOf).sort((a, b) => (sizeOf(b) ?? 0) - (sizeOf(a) ?? 0));
}
