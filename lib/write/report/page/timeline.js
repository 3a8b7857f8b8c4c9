// A slow call over time, beside a typical one and what the other threads did meanwhile.
import { markedName } from "./data.js";
import { clipped, explainOnHover, html, section, toolButton } from "./dom.js";
import { formatCounted, formatValue } from "./format.js";
import { adjust, change, state } from "./state.js";

/**
 * @typedef {import("./data.js").Timeline} Timeline
 * @typedef {{from: number, to: number}} Span
 */

const intervalHeight = 20;

/** @param {Timeline} timeline */
function spanInView({ length }) {
  const [from, to] = state.span.split("-").map(Number);
  return from >= 0 && to > from ? { from, to } : { from: 0, to: length || 1 };
}

/** @param {Span} span */
function spanText({ from, to }) {
  return `${Math.floor(from)}-${Math.ceil(to)}`;
}

/**
 * @param {import("./data.js").Interval} interval
 * @param {Span} view
 */
function intervalBox([what, row, calls, from, to, beganEarlier, goesOn], view) {
  const percent = (/** @type {number} */ time) =>
    100 * Math.min(Math.max((time - view.from) / (view.to - view.from), 0), 1);
  const fn = typeof what === "number" ? what : -1;
  const name = typeof what === "string" ? what : what < 0 ? "short calls" : markedName(what);
  const words = `${name}${calls > 1 ? ` ×${calls}` : ""}`;
  const length = (beganEarlier || goesOn ? "over " : "") + formatValue(to - from);
  const width = percent(to) - percent(from);
  const box = html(
    "button",
    {
      type: "button",
      tabindex: row === 0 || width > 10 ? 0 : -1,
      class:
        what === "blocked" || what === "suspended"
          ? "blocked"
          : !calls
            ? "held-up"
            : calls > 1
              ? "run"
              : "",
      style: `left: ${percent(from)}%; width: ${width}%; top: ${row * intervalHeight}px`,
      "aria-label": `${words}, ${length}`,
    },
    width > 4 && clipped(words),
    width > 30 && html("small", {}, length),
  );
  box.classList.toggle("began-earlier", Boolean(beganEarlier) || from < view.from);
  box.classList.toggle("goes-on", Boolean(goesOn) || to > view.to);
  explainOnHover(box, () => [
    words,
    beganEarlier ? `${length}; it began before this call` : `${length}, from ${formatValue(from)}`,
    ...(goesOn ? ["It goes on after this call."] : []),
  ]);
  box.addEventListener("click", () =>
    change({ span: spanText({ from, to }), ...(fn >= 0 && { selected: fn }) }),
  );
  return box;
}

/**
 * Zooms and pans. Returns whether the key meant something.
 * @param {Timeline} timeline
 * @param {string} key
 */
export function pressInTimeline(timeline, key) {
  /** @type {Record<string, [factor: number, shift: number] | undefined>} */
  const moves = {
    "+": [0.5, 0],
    "=": [0.5, 0],
    "-": [2, 0],
    0: [Infinity, 0],
    ArrowLeft: [1, -0.25],
    ArrowRight: [1, 0.25],
  };
  const [factor, shift] = moves[key] ?? [];
  if (factor === undefined || shift === undefined) return false;
  const view = spanInView(timeline);
  const length = Math.min(Math.max((view.to - view.from) * factor, 4), timeline.length);
  const middle = (view.from + view.to) / 2 + shift * length;
  const from = Math.round(Math.min(Math.max(middle - length / 2, 0), timeline.length - length));
  const span = length < timeline.length ? spanText({ from, to: from + length }) : "";
  (state.span ? adjust : change)({ span });
  return true;
}

/**
 * @param {string} role
 * @param {import("./data.js").Lane | undefined} lane
 * @param {Span} view
 * @param {string} tone
 * @param {[time: number, words: string][]} moments
 */
function laneOf(role, lane, view, tone, moments = []) {
  if (!lane) return undefined;
  const inView = lane.intervals.filter(([, , , from, to]) => to > view.from && from < view.to);
  const legible = inView.filter(([, , , from, to]) => to - from > (view.to - view.from) / 200);
  const rows = 1 + Math.max(0, ...legible.map(([, row]) => row));
  const seen = inView.filter(([, row]) => row < rows);
  return html(
    "div",
    {},
    html("h4", {}, `${role} thread ${lane.thread}`),
    html(
      "div",
      { class: `lane ${tone}`, style: `height: ${rows * intervalHeight}px` },
      ...seen.map((interval) => intervalBox(interval, view)),
      ...moments
        .filter(([time]) => time >= view.from && time <= view.to)
        .map(([time, words]) =>
          html("span", {
            class: "wake",
            title: words,
            style: `left: ${(100 * (time - view.from)) / (view.to - view.from)}%`,
          }),
        ),
    ),
  );
}

/** @param {import("./data.js").Explanation} tail */
export function timelineSection({ slowest, typical }) {
  const call = slowest[state.call] ?? slowest[0];
  if (!call?.timeline) return undefined;
  const view = spanInView(call.timeline);
  const [own, ...others] = call.timeline.lanes;
  const ticks = [0, 0.5, 1].map((part) => view.from + part * (view.to - view.from));
  const reset = toolButton("Reset zoom", "Show the whole call", () => change({ span: "" }));
  reset.disabled = !state.span;
  const { threadsLeftOut, lanes, wakes } = call.timeline;
  /** @param {import("./data.js").Lane} lane */
  const momentsOf = (lane) =>
    wakes.flatMap(([from, to, released, woke]) => {
      /** @type {[number, string][]} */
      const moments = [];
      if (lanes[from] === lane) moments.push([released, `Lets thread ${lanes[to].thread} go on`]);
      if (lanes[to] === lane) moments.push([woke, `Woken by thread ${lanes[from].thread}`]);
      return moments;
    });
  const lanesOf = (/** @type {string} */ role, /** @type {boolean} */ heldUp) =>
    others
      .filter((lane) => lane.heldUp === heldUp)
      .map((lane) => laneOf(role, lane, view, "", momentsOf(lane)));
  return section(
    `The call of ${formatValue(call.duration)}, over time`,
    html(
      "div",
      { class: "timeline" },
      html(
        "p",
        { class: "hint" },
        "By the wall clock, with the tracer's cost. Click a box to zoom and to see its function. An arrow marks one that runs on. ",
        reset,
      ),
      html("div", { class: "ticks" }, ...ticks.map((time) => html("span", {}, formatValue(time)))),
      laneOf(
        call.queued
          ? `Its worker, which began it after ${formatValue(call.queued)}, on`
          : "The slow call, on",
        own,
        view,
        "own",
        momentsOf(own),
      ),
      ...lanesOf("What it waited for, on", true),
      laneOf(
        `A typical call, of ${formatValue(typical.timeline?.length ?? 0)}, on`,
        typical.timeline?.lanes[0],
        view,
        "own",
      ),
      ...lanesOf("Meanwhile, on", false),
      threadsLeftOut > 0 &&
        html("p", { class: "hint" }, `Left out: ${formatCounted(threadsLeftOut, "other thread")}.`),
    ),
  );
}
