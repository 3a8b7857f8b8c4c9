// The flame graph, growing downwards. A frame's width is its total, and its warmth its self time.
import { markedName, report } from "./data.js";
import { byId, clipped, explainOnHover, html, toolButton } from "./dom.js";
import { formatCounted, formatShare, formatValue } from "./format.js";
import { adjust, change, matches, state } from "./state.js";

/**
 * @typedef {object} Frame
 * @property {number} index Among the branches; -1 for the root.
 * @property {number} fn
 * @property {number} calls
 * @property {number} total
 * @property {number} self
 * @property {string} [totalText]
 * @property {string} [selfText]
 * @property {number} start Its left edge, in the unit of `total`.
 * @property {Frame | undefined} parent
 * @property {Frame[]} children
 */

const rowHeight = 25;
const mostRows = 300;
const mostAncestors = 30;
const narrowestShare = 0.001;
const hasLibraries = report.functions.some(({ library }) => library);

/**
 * @param {import("./data.js").CallTree} tree
 * @returns {Frame[]} The root, and then a frame for each branch.
 */
function buildFrames(tree) {
  /** @type {Frame} */
  const root = {
    index: -1,
    fn: -1,
    calls: 0,
    total: 0,
    self: 0,
    start: 0,
    parent: undefined,
    children: [],
  };
  const [path, frames] = [[root], [root]];
  for (const [fn, depth, calls, total, self, totalText, selfText] of tree.branches) {
    const parent = path[depth];
    const before = parent.children.at(-1);
    const start = before ? before.start + before.total : parent.start;
    path[depth + 1] = {
      totalText,
      selfText,
      index: frames.length - 1,
      fn,
      calls,
      total,
      self,
      start,
      parent,
      children: [],
    };
    frames.push(path[depth + 1]);
    parent.children.push(path[depth + 1]);
    if (parent === root) root.total += total;
  }
  root.total = Math.max(root.total, report.whole);
  return frames;
}

/** @param {Frame} frame */
function frameName(frame) {
  return frame.parent ? markedName(frame.fn) : "everything";
}

/**
 * The time beneath the frames that match the search, each moment counted once.
 * @param {Frame} root
 */
function matchingTotal(root) {
  let total = 0;
  const pending = [...root.children];
  for (let frame = pending.pop(); frame; frame = pending.pop()) {
    if (matches(frame.fn)) total += frame.total;
    else for (const child of frame.children) pending.push(child);
  }
  return total;
}

/**
 * @param {import("./data.js").CallTree} tree
 * @returns {import("./state.js").View}
 */
export function flameView(tree) {
  const frames = buildFrames(tree);
  const [root] = frames;
  const deeper = html(
    "p",
    { class: "hint" },
    "The stacks go deeper. Zoom to a low frame to see on.",
  );
  const field = html("div", { class: "flame" });
  const summary = html("span", { role: "status" });
  const reset = toolButton("Reset zoom", "Reset zoom (0)", () => zoomTo(root));
  let zoomed = root;
  let cursor = root;
  let pixels = 0;
  /** @type {{from: number, to: Frame} | undefined} Where a search has led, while it lasts. */
  let detour;
  /** @type {Map<Frame, HTMLElement>} */
  const boxes = new Map();

  /** @param {Frame} frame */
  function describe(frame) {
    const lines = [
      frameName(frame),
      `total ${frame.totalText ?? formatValue(frame.total)} (${formatShare(frame.total / root.total)})`,
    ];
    if (frame.parent)
      lines.push(
        `self ${frame.selfText ?? formatValue(frame.self)}${frame.calls ? `, ${formatCounted(frame.calls, "call")}` : ""}`,
      );
    return lines;
  }

  /**
   * @param {Frame} frame
   * @param {number} row
   */
  function place(frame, row) {
    const whole = zoomed.total || 1;
    const width = Math.min(frame.total / whole, 1);
    const left = Math.max(frame.start - zoomed.start, 0) / whole;
    const warmth = 100 * Math.sqrt(frame.self / (frame.total || 1));
    const style = `left: ${100 * left}%; width: ${100 * width}%; top: ${row * rowHeight}px; --warmth: ${warmth}%`;
    const box = html(
      "button",
      {
        type: "button",
        class: report.functions[frame.fn]?.library ? "library" : undefined,
        tabindex: -1,
        style,
        "aria-label": describe(frame).join(", "),
      },
      width * pixels > 40 && clipped(frameName(frame)),
      width * pixels > 220 && html("small", {}, frame.totalText ?? formatValue(frame.total)),
    );
    box.addEventListener("click", () => zoomTo(frame, { selected: frame.fn }));
    explainOnHover(box, () => describe(frame));
    boxes.set(frame, box);
    return box;
  }

  function draw() {
    pixels = byId("views").clientWidth;
    boxes.clear();
    const ancestors = [];
    for (let frame = zoomed.parent; frame && ancestors.length < mostAncestors; frame = frame.parent)
      ancestors.unshift(frame);
    ancestors.forEach((frame, row) => place(frame, row).classList.add("ancestor"));
    let row = ancestors.length;
    for (let level = [zoomed]; level.length && row < mostRows; row++) {
      for (const frame of level) place(frame, row);
      level = level
        .flatMap((frame) => frame.children)
        .filter((frame) => frame.total >= narrowestShare * zoomed.total);
    }
    field.replaceChildren(...boxes.values());
    field.style.height = `${row * rowHeight}px`;
    deeper.hidden = row < mostRows;
    reset.disabled = zoomed === root;
  }

  /**
   * @param {Frame} frame
   * @param {Partial<import("./state.js").State>} more
   */
  function zoomTo(frame, more = {}) {
    detour = undefined;
    change({ frame: frame.index, ...more });
    boxes.get(cursor)?.focus();
  }

  /** Whether a search or a selection is of something that the zoom hides. */
  function seeksElsewhere() {
    const sought = (/** @type {Frame} */ { fn }) =>
      state.query ? fn >= 0 && matches(fn) : fn === state.selected;
    return (
      (state.query || state.selected >= 0) && ![...boxes.keys()].some(sought) && frames.find(sought)
    );
  }

  /** @param {Frame} wanted */
  function show(wanted) {
    if (wanted === zoomed && pixels === byId("views").clientWidth) return;
    zoomed = cursor = wanted;
    draw();
    boxes.get(zoomed)?.scrollIntoView({ block: "nearest" });
  }

  let lastSought = "";
  function update() {
    const sought = `${state.selected} ${state.query}`;
    const seeks = sought !== lastSought;
    lastSought = sought;
    if (!state.query || detour?.from !== state.frame) detour = undefined;
    show(detour?.to ?? frames[state.frame + 1] ?? root);
    const elsewhere = seeks && seeksElsewhere();
    if (elsewhere) {
      const visible = elsewhere.total >= narrowestShare * root.total && zoomed !== root;
      const to = visible ? root : elsewhere;
      if (!state.query) return adjust({ frame: to.index });
      detour = { from: state.frame, to };
      show(to);
    }
    if (seeks)
      [...boxes]
        .find(([{ fn }]) => fn >= 0 && fn === state.selected && zoomed.fn !== fn)?.[1]
        .scrollIntoView({ block: "nearest" });
    for (const [frame, box] of boxes) {
      box.classList.toggle("selected", frame.fn >= 0 && frame.fn === state.selected);
      box.classList.toggle("dimmed", !matches(frame.fn));
      box.tabIndex = frame === cursor ? 0 : -1;
    }
    const found = state.query ? matchingTotal(root) : 0;
    summary.textContent = state.query
      ? `Matches cover ${formatValue(found)} (${formatShare(found / root.total)}).`
      : `Callers stand above callees. The warmer a frame, the more of it is self time.${hasLibraries ? " Libraries are in italics." : ""} Click to zoom.`;
  }

  /** @param {string} key */
  function press(key) {
    const siblings = cursor.parent?.children ?? [];
    /** @type {Record<string, Frame | undefined>} */
    const moves = {
      ArrowUp: cursor.parent,
      ArrowDown: cursor.children[0],
      ArrowLeft: siblings[siblings.indexOf(cursor) - 1],
      ArrowRight: siblings[siblings.indexOf(cursor) + 1],
    };
    /** @type {Record<string, Frame | undefined>} */
    const zooms = {
      0: root,
      "+": cursor,
      "=": cursor,
      "-": zoomed.parent ?? root,
    };
    const [next, target] = [moves[key], zooms[key]];
    if (target) zoomTo(target);
    if (next && boxes.has(next)) {
      cursor = next;
      update();
      boxes.get(next)?.focus();
    }
    return key in moves || key in zooms;
  }

  draw();
  const omitted =
    tree.leftOut > 0 &&
    html(
      "p",
      { class: "hint" },
      `Left out: ${formatCounted(tree.leftOut, "short stack")}. Their time is in their callers' totals.`,
    );
  const element = html(
    "div",
    { class: "scroller" },
    html("div", { class: "toolbar" }, summary, reset),
    field,
    deeper,
    omitted,
  );
  return { element, update, press };
}
