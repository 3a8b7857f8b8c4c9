// Numbers as the command line prints them: three significant digits and a unit.
import { report } from "./data.js";

/**
 * @param {number} value
 * @param {string[]} suffixes Each stands for 1000 times the one before.
 * @param {number} firstPadded From this suffix on, trailing zeros stay.
 */
function scaled(value, suffixes, firstPadded) {
  let step = 0;
  for (; Math.abs(value) >= 999.5 && step + 1 < suffixes.length; step++) value /= 1000;
  const size = Math.abs(value);
  const digits = value.toFixed(size >= 99.95 || size === 0 ? 0 : size >= 9.995 ? 1 : 2);
  return (step < firstPadded ? String(Number(digits)) : digits).replace("-", "−") + suffixes[step];
}

/** @param {number} count */
export function formatCount(count) {
  return scaled(count, ["", "k", "M", "G", "T", "P", "E"], Infinity);
}

/**
 * @param {number} count
 * @param {string} noun
 */
export function formatCounted(count, noun) {
  return `${count.toLocaleString("en-US")} ${noun}${count === 1 ? "" : "s"}`;
}

/**
 * @param {number} value In the report's unit.
 * @returns {string}
 */
export function formatValue(value) {
  if (report.unit !== "ns") return formatCount(value) + (report.unit === "ticks" ? " ticks" : "");
  const place = report.clockStep && 10 ** Math.floor(Math.log10(1.02 * report.clockStep));
  if (value && 1.02 * Math.abs(value) < report.clockStep)
    return `<${formatValue(Math.ceil(report.clockStep / 1.02 / place) * place)}`;
  return scaled(place ? Math.round(value / place) * place : value, [" ns", " µs", " ms", " s"], 1);
}

/** @param {number} fraction */
export function formatShare(fraction) {
  if (!Number.isFinite(fraction)) return "";
  const percent = 100 * fraction;
  if (percent !== 0 && Math.abs(percent) < 0.05) return percent > 0 ? "<0.1%" : "−0.0%";
  return (
    percent.toFixed(Math.abs(percent) >= 99.95 || percent === 0 ? 0 : 1).replace("-", "−") + "%"
  );
}

/**
 * A share that is no finer than a sentence needs, or than samples bear.
 * @param {number} fraction
 */
export function formatRoughShare(fraction) {
  return fraction < 0.01 ? "<1%" : `${Math.round(100 * fraction)}%`;
}

/** @param {number} value */
export function formatExcess(value) {
  return (value > 0 ? "+" : "") + formatValue(value);
}

/**
 * @param {number | undefined} before
 * @param {number | undefined} after
 */
export function formatChange(before, after) {
  if (!before || after === undefined) return "";
  const change = after / before - 1;
  if (Math.abs(change) < 0.0005) return "0%";
  return change >= 9
    ? `${formatCount(after / before)}×`
    : (change > 0 ? "+" : "") + formatShare(change);
}

/**
 * @param {import("./data.js").StatName} stat
 * @param {import("./data.js").Stats | undefined} stats
 */
export function formatStat(stat, stats) {
  const value = stats?.[stat];
  if (value === undefined) return "–";
  if (stat === "count") return value.toLocaleString("en-US", { maximumFractionDigits: 1 });
  const estimated = report.approximate && ["med", "p90", "p99"].includes(stat);
  return stats?.sampled?.[stat] ?? (estimated ? "~" : "") + formatValue(value);
}
