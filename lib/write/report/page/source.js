// A function's place in the source, and its lines with their samples, calls and waits.
import { largest, markedName, report, timeOf } from "./data.js";
import { clipped, code, functionLink, hint, html, link, measured, section, table } from "./dom.js";
import {
  formatCount,
  formatCounted,
  formatRoughShare,
  formatShare,
  formatStat,
  formatValue,
} from "./format.js";

/**
 * @typedef {import("./data.js").Func} Func
 * @typedef {import("./data.js").Edge} Edge
 * @typedef {import("./dom.js").Child} Child
 */

const listedLines = 5;

/**
 * @param {string} text
 * @param {string | undefined} url
 */
export function outsideLink(text, url) {
  const safe = url && /^(?!javascript:|data:)[a-z][\w+.-]*:/i.test(url);
  return safe ? html("a", { href: url, rel: "noreferrer" }, text) : text;
}

/**
 * @param {Func} fn
 * @param {number | undefined} line
 */
function urlOf({ url }, line) {
  return url?.replaceAll("{line}", String(line || 1));
}

/** @param {Func} fn */
export function placeLine(fn) {
  const text = fn.file ? fn.file + (fn.line ? `:${fn.line}` : "") : fn.module;
  return text && html("p", { class: "place" }, outsideLink(text, urlOf(fn, fn.line)));
}

/**
 * "file.c:12", which leads to that line in the details; or nothing if it is not known.
 * @param {number} fn
 * @param {number | undefined} line
 */
export function lineLink(fn, line) {
  const { file } = report.functions[fn];
  if (!file || !line) return undefined;
  return link(
    { selected: fn, line },
    { class: "place", title: file },
    `${file.split("/").at(-1)}:${line}`,
  );
}

/**
 * What a function calls in libraries is the only clue to one without a name.
 * @param {number} fn
 * @returns {Child[]}
 */
export function clueTo(fn) {
  if (!report.functions[fn].unnamed) return [];
  const calls = report.edges.filter(
    ({ caller, callee }) =>
      caller === fn && report.functions[callee].library && !/lock/.test(markedName(callee)),
  );
  const names = largest(calls, timeOf)
    .slice(0, 2)
    .map(({ callee }) => code(markedName(callee)));
  return names.length ? [" (which calls ", names[0], names[1] && " and ", names[1], ")"] : [];
}

/**
 * A function in a sentence: "dump at items.c:12".
 * @param {number} fn
 * @param {number | undefined} line
 * @returns {Child[]}
 */
export function mention(fn, line) {
  const place = lineLink(fn, line);
  return [functionLink(fn, line), place && " at ", place];
}

/**
 * One line of a function, if the report has it.
 * @param {number} fn
 * @param {number | undefined} line
 */
export function quotedLine(fn, line) {
  const text = report.functions[fn]?.source?.find(([number]) => number === line)?.[1].trim();
  return text && link({ selected: fn, line }, { class: "quoted" }, text);
}

/** @param {Func} fn */
function sampleCount({ samples = [] }) {
  return samples.reduce((sum, [, count]) => sum + count, 0);
}

/**
 * The line with most of a function's samples, if there are enough to tell.
 * @param {Func} fn
 */
export function busiestLine(fn) {
  const [[line, count] = [0, 0]] = largest(fn.samples ?? [], ([, samples]) => samples);
  return count >= 5 ? { line, share: count / sampleCount(fn) } : undefined;
}

/**
 * The line that makes most of an edge's calls, if that is known.
 * @param {Edge} edge
 */
export function chiefLine({ lines = [] }) {
  return (
    lines.length === 1 ? lines[0] : largest(lines, ([, count, part]) => part ?? count)[0]
  )?.[0];
}

/**
 * @param {number} share Of the function's total.
 * @param {string} figures
 * @param {Child[]} subject
 */
function lineNote(share, figures, ...subject) {
  const note = html(
    "div",
    { class: "line-note", style: `--heat: ${100 * Math.min(share, 1)}%` },
    html("span", { class: "subject" }, ...subject),
    html("span", { class: "figures" }, figures),
  );
  return { share, note };
}

/**
 * @param {Edge} edge
 * @param {import("./data.js").CallLine} own
 */
function callNote(edge, [line, ownCount, part]) {
  const { caller, callee, stats, lines = [], guessed } = edge;
  const others = lines.map(([other]) => other).filter((other) => other !== line);
  const together = others.some(Boolean)
    ? `with line${others.length > 1 ? "s" : ""} ${others.filter(Boolean).join(", ")}`
    : "with other lines";
  const count = ownCount ?? stats?.count;
  const time = timeOf(edge) * (part ?? 1);
  const share = stats?.total ? time / (report.functions[caller].stats?.total ?? Infinity) : 0;
  const ofEdge = stats?.sampled?.[stats.total ? "total" : "sum"];
  const rough =
    ofEdge && (part === undefined ? ofEdge : `~${formatValue(Number(time.toPrecision(2)))}`);
  const times = [
    time > 0 && (rough || formatValue(time)),
    share >= 0.001 &&
      (ofEdge ? `~${formatRoughShare(share)}`.replace("~<", "<") : formatShare(share)),
  ];
  const figures = [
    count ? `${formatCount(count)}×` : undefined,
    ...times,
    !others.length &&
      (count ?? 0) > 1 &&
      stats?.p99 !== undefined &&
      `p99 ${formatStat("p99", stats)}`,
  ];
  const shared = others.length > 0 && part === undefined;
  const scope = !shared
    ? ""
    : ownCount === undefined
      ? ` (together ${together})`
      : ` (the time ${together})`;
  return lineNote(
    shared ? share * (ownCount ? ownCount / (stats?.count ?? ownCount) : 1 / lines.length) : share,
    figures.filter(Boolean).join(", ") + (guessed ? " ?" : "") + scope,
    link({ selected: callee }, { title: markedName(callee) }, clipped(markedName(callee))),
  );
}

/**
 * The notes of each line. Those of line 0 have no known line.
 * @param {number} place
 */
function notesByLine(place) {
  /** @type {Map<number, ReturnType<typeof lineNote>[]>} */
  const notes = new Map();
  /** @type {(line: number, note: ReturnType<typeof lineNote>) => unknown} */
  const add = (line, note) => notes.set(line, [...(notes.get(line) ?? []), note]);
  for (const edge of report.edges.filter(({ caller, stats }) => caller === place && stats))
    for (const own of edge.lines ?? [/** @type {[number]} */ ([0])])
      add(own[0], callNote(edge, own));
  for (const { waiter, holder, on, count, total } of report.waits?.rows ?? []) {
    const figures = `${formatCounted(count, "wait")}, ${formatValue(total)}`;
    if (waiter?.fn === place && waiter.line && holder?.fn !== undefined)
      add(
        waiter.line,
        lineNote(
          0,
          figures,
          "waits for ",
          link({ selected: holder.fn, line: holder.line ?? 0 }, {}, markedName(holder.fn)),
        ),
      );
    if (holder?.fn === place && holder.line && waiter?.fn !== undefined)
      add(
        holder.line,
        lineNote(
          0,
          figures,
          `releases ${on || "it"} for `,
          link({ selected: waiter.fn, line: waiter.line ?? 0 }, {}, markedName(waiter.fn)),
        ),
      );
  }
  return notes;
}

/** @param {number} lines */
function gapRow(lines) {
  return lines > 0 && html("div", { class: "gap" }, `… ${formatCounted(lines, "line")} left out`);
}

/**
 * @param {number} place
 * @param {[number, string][]} source
 */
function listing(place, source) {
  const fn = report.functions[place];
  const [samples, all] = [new Map(fn.samples), sampleCount(fn)];
  const running = ((fn.stats?.self ?? 0) - (fn.blocked ?? 0)) / (fn.stats?.total || Infinity);
  const notes = notesByLine(place);
  const indent = Math.min(...source.map(([, text]) => (text ? text.search(/\S/) : Infinity)));
  const rows = source.flatMap(([line, text], i) => {
    const own = notes.get(line) ?? [];
    notes.delete(line);
    const share = (samples.get(line) ?? 0) / (all || 1);
    const weight = share * running + own.reduce((sum, note) => sum + note.share, 0);
    const words = text.slice(indent);
    const row = html(
      "div",
      { class: "line", "data-line": line, "data-weight": weight },
      html(
        "div",
        { class: "code", style: `--heat: ${100 * share * running}%` },
        html("span", { class: "faint" }, outsideLink(String(line), urlOf(fn, line))),
        all > 0 &&
          html(
            "span",
            {
              class: "samples",
              title: `${samples.get(line) ?? 0} of ${formatCounted(all, "sample")}`,
            },
            share > 0 && formatRoughShare(share),
          ),
        html(
          "span",
          { class: "text", style: `--indent: ${Math.max(words.search(/\S/), 0)}` },
          words.trimStart(),
        ),
      ),
      ...own.map(({ note }) => note),
    );
    return [gapRow(i && line - source[i - 1][0] - 1), row];
  });
  const rest = largest([...notes.values()].flat(), ({ share }) => share + 1e-9);
  return [
    all > 0 &&
      hint(
        `Beside a line: its share of the ${formatCounted(all, "sample")} in this function's own code. Beneath it: its calls, with their share of the total.`,
      ),
    html(
      "div",
      { class: "source", tabindex: 0 },
      ...rows,
      gapRow((fn.lastLine ?? 0) - source[source.length - 1][0]),
      rest.length > 0 &&
        html(
          "div",
          { class: "gap" },
          notes.size > 1 || !notes.has(0)
            ? "On other or unknown lines:"
            : "Calls whose line is not known:",
        ),
      ...rest.map(({ note }) => note),
    ),
  ];
}

/** @param {Func} fn */
function busiestLines(fn) {
  const all = sampleCount(fn);
  const rows = largest(fn.samples ?? [], ([, count]) => count)
    .slice(0, listedLines)
    .map(([line, count]) => [
      outsideLink(`line ${line}`, urlOf(fn, line)),
      formatCounted(count, "sample"),
      measured(formatShare(count / all), count / all, "slow"),
    ]);
  return (
    all > 0 &&
    table(
      [
        ["", "wide"],
        ["", "number"],
        ["", "number"],
      ],
      rows,
    )
  );
}

/** @param {number} place */
export function sourceSection(place) {
  const fn = report.functions[place];
  const remark = fn.sourceRemark && hint(fn.sourceRemark);
  if (fn.source?.length) return section("Source", ...listing(place, fn.source), remark);
  return fn.samples?.length ? section("Busiest lines", busiestLines(fn), remark) : remark;
}

/**
 * Brings a line into view, or else the costliest one.
 * @param {HTMLElement} panel
 * @param {number} wanted 0 for none.
 */
export function revealLine(panel, wanted) {
  const box = panel.querySelector(".source");
  const rows = /** @type {HTMLElement[]} */ ([...panel.querySelectorAll(".line")]);
  const chosen = rows.find(({ dataset }) => Number(dataset.line) === wanted);
  const row = chosen ?? largest(rows, ({ dataset }) => Number(dataset.weight))[0];
  if (!box || !row) return;
  if (row.offsetTop + row.offsetHeight > box.clientHeight * 0.6)
    box.scrollTop = row.offsetTop - box.clientHeight / 4;
  chosen?.classList.add("chosen");
  chosen?.scrollIntoView({ block: "nearest" });
}
