// A function's place in the source, and its lines with what their calls cost.
import { nameOf, report } from "./data.js";
import { html, link, section } from "./dom.js";
import { formatCount, formatCounted, formatShare, formatStat } from "./format.js";

/** @param {import("./data.js").Func} fn */
export function placeLine({ place, url }) {
  const linked = url && /^(?!javascript:|data:)[a-z][\w+.-]*:/i.test(url);
  return (
    place &&
    html(
      "p",
      { class: "place" },
      linked ? html("a", { href: url, rel: "noreferrer" }, place) : place,
    )
  );
}

/**
 * @param {import("./data.js").Edge} edge
 * @param {number} callerSum
 */
function callNote({ callee, stats, sites = [] }, callerSum) {
  const figures = [
    stats?.count !== undefined && `${formatCount(stats.count)}×`,
    stats?.p99 !== undefined && `p99 ${formatStat("p99", stats)}`,
    callerSum > 0 && (stats?.sampled ? "~" : "") + formatShare((stats?.sum ?? 0) / callerSum),
    sites.length > 1 && `over ${sites.length} lines`,
  ];
  const text = `${nameOf(callee)}: ${figures.filter(Boolean).join(", ")}`;
  return link({ selected: callee }, { class: "call-note" }, text);
}

/** @param {number} place */
export function sourceSection(place) {
  const { lines, line = 1, stats, samples = [] } = report.functions[place];
  if (!lines?.length) return undefined;
  const calls = report.edges.filter(({ caller }) => caller === place);
  const all = samples.reduce((sum, [, count]) => sum + count, 0);
  const rows = lines.flatMap((text, i) => [
    html("div", {}, html("span", { class: "faint" }, `${line + i} `.padStart(5)), text),
    ...samples
      .filter(([number, count]) => number === line + i && 50 * count >= all)
      .map(([, count]) =>
        html(
          "div",
          { class: "call-note" },
          `This line: ${count} of ${formatCounted(all, "sample")}`,
        ),
      ),
    ...calls
      .filter(({ sites }) => sites?.includes(line + i))
      .map((edge) => callNote(edge, stats?.sum ?? 0)),
  ]);
  return section("Source", html("div", { class: "source", tabindex: 0 }, ...rows));
}
