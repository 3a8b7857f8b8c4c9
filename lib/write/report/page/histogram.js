// A function's calls by duration. Heights are square roots, so that a thin tail stays visible.
import { explainOnHover, html, svg } from "./dom.js";
import { formatCounted, formatShare, formatValue } from "./format.js";

/**
 * @typedef {import("./data.js").Histogram} Histogram
 * @typedef {{label: string, value: number | undefined}} Marker
 * @typedef {{markers?: Marker[], toneOf?: (from: number, to: number) => string, slowCalls?: number, height?: number}} Trimmings
 */

const labelRow = 16;
const axisRow = 18;

/** @param {number[]} counts */
function sumOf(counts) {
  return counts.reduce((sum, count) => sum + count, 0);
}

/**
 * Where a value stands, in percent of the width.
 * @param {Histogram} histogram
 * @param {number} value
 */
function placeOf({ from, to }, value) {
  return (100 * Math.log(Math.min(Math.max(value, from), to) / from)) / Math.log(to / from);
}

/**
 * Round values for the axis: as fine a series as gives at most six.
 * @param {Histogram} histogram
 */
function axisValues({ from, to }) {
  const decades = [];
  for (let power = Math.floor(Math.log10(from)); 10 ** power <= to; power++)
    decades.push(10 ** power);
  for (const steps of [[1, 1.5, 2, 3, 4, 5, 6, 8], [1, 2, 5], [1, 3], [1]]) {
    const values = decades.flatMap((decade) => steps.map((step) => step * decade));
    const inside = values.filter((value) => value >= from && value <= to);
    if (inside.length <= 6) return inside.length >= 2 ? inside : [from, to];
  }
  const stride = Math.ceil(decades.length / 6);
  return decades.filter((value, i) => value >= from && i % stride === 1);
}

/**
 * @param {number} place In percent.
 * @param {number} y
 * @param {string} text
 */
function label(place, y, text) {
  const anchor = place < 4 ? "start" : place > 95 ? "end" : "middle";
  return svg("text", { x: `${place}%`, y, "text-anchor": anchor }, text);
}

/**
 * @param {Histogram} histogram
 * @param {Marker[]} markers
 * @param {number} floor
 */
function drawMarkers(histogram, markers, floor) {
  let last = -Infinity;
  return markers.flatMap((marker) => {
    const place = marker.value === undefined ? -Infinity : placeOf(histogram, marker.value);
    if (!(place - last >= 11)) return [];
    last = place;
    const x = `${place}%`;
    return [
      svg("line", {
        class: "marker",
        x1: x,
        x2: x,
        y1: labelRow - 2,
        y2: floor,
      }),
      label(place, 10, marker.label),
    ];
  });
}

/**
 * @param {Histogram} histogram
 * @param {Trimmings} trimmings
 */
export function histogramChart(histogram, { markers = [], toneOf, slowCalls = 0, height = 150 }) {
  const compared = histogram.base !== undefined;
  const series = [
    { name: "base", counts: histogram.base ?? [] },
    { name: "head", counts: histogram.counts ?? [] },
  ]
    .map((side) => ({ ...side, calls: sumOf(side.counts) }))
    .filter(({ calls }) => calls);
  const bins = series[0].counts.length;
  const peak = Math.max(...series.map(({ counts, calls }) => Math.max(...counts) / calls));
  const floor = height - axisRow;
  const edge = (/** @type {number} */ bin) =>
    histogram.from * (histogram.to / histogram.from) ** (bin / bins);

  const chart = svg("svg", {
    class: "histogram",
    width: "100%",
    height,
    role: "img",
    "aria-label": "Calls by duration",
  });
  for (let bin = 0; bin < bins; bin++) {
    const across = { x: `${(100 * bin) / bins}%`, width: `${88 / bins}%` };
    const column = svg(
      "g",
      {},
      svg("rect", {
        ...across,
        width: `${100 / bins}%`,
        class: "slot",
        y: labelRow,
        height: floor - labelRow,
      }),
    );
    for (const { name, counts, calls } of series.filter((side) => side.counts[bin])) {
      const size = Math.max(2, (floor - labelRow - 2) * Math.sqrt(counts[bin] / calls / peak));
      const tone = compared ? name : (toneOf?.(edge(bin), edge(bin + 1)) ?? "plain");
      const inset =
        compared && name === "head"
          ? { x: `${(100 * bin + 22) / bins}%`, width: `${44 / bins}%` }
          : {};
      column.append(
        svg("rect", {
          ...across,
          ...inset,
          class: `calls ${tone}`,
          y: floor - size,
          height: size,
        }),
      );
    }
    // The cut falls inside a bin, so only a part of that one is slow.
    const [{ counts: own, calls: ownCalls }] = series;
    const slow = Math.min(own[bin], slowCalls - sumOf(own.slice(bin + 1)));
    if (slow > 0) {
      const size = Math.max(2, (floor - labelRow - 2) * Math.sqrt(slow / ownCalls / peak));
      const place = { ...across, y: floor - size, height: size };
      column.append(svg("rect", { ...place, class: "calls slow", "data-calls": slow }));
    }
    explainOnHover(column, () => [
      `${formatValue(edge(bin))} to ${formatValue(edge(bin + 1))}`,
      ...series.map(
        ({ name, counts, calls }) =>
          `${compared ? `${name}: ` : ""}${formatCounted(counts[bin], "call")} (${formatShare(counts[bin] / calls)})`,
      ),
    ]);
    chart.append(column);
  }
  chart.append(svg("line", { class: "axis", x1: 0, x2: "100%", y1: floor, y2: floor }));
  for (const value of axisValues(histogram)) {
    const place = placeOf(histogram, value);
    chart.append(
      svg("line", {
        class: "axis",
        x1: `${place}%`,
        x2: `${place}%`,
        y1: floor,
        y2: floor + 4,
      }),
      label(place, height - 2, formatValue(value).replace(/\.0+ /, " ")),
    );
  }
  chart.append(...drawMarkers(histogram, markers, floor));
  return chart;
}

/**
 * @param {string} tone
 * @param {string} text
 */
export function chartKey(tone, text) {
  return html("span", { class: `key ${tone}` }, text);
}
