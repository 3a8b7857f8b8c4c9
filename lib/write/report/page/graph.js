// The call graph. Graphviz laid it out; this hands its colours to the theme and makes it respond.
import { everyFunction, nameOf, report } from "./data.js";
import { explainOnHover, html, svg, toolButton } from "./dom.js";
import { change, matches, state } from "./state.js";
import { Viewport } from "./viewport.js";

const readableScale = 0.7;

/** @param {string} source */
function parseDrawing(source) {
  const root = new DOMParser().parseFromString(source, "image/svg+xml").documentElement;
  const [, , width, height] = (root.getAttribute("viewBox") ?? "").split(" ").map(Number);
  const layer = svg("g", {}, ...root.children);
  for (const unwanted of layer.querySelectorAll("title, .graph > polygon, .graph > text"))
    unwanted.remove();
  for (const group of layer.querySelectorAll(".node, .edge")) {
    group.setAttribute(
      "style",
      `--colour: ${group.querySelector("[stroke]")?.getAttribute("stroke")}`,
    );
    const tip = group.querySelector("a")?.getAttribute("xlink:title");
    for (const anchor of group.querySelectorAll("a")) anchor.replaceWith(...anchor.children);
    if (tip) explainOnHover(group, () => tip.split("\n"));
  }
  return { layer, width, height };
}

/** @param {import("./data.js").Caption[]} captions */
function legend(captions) {
  const lines = captions.map(({ text, swatches }) =>
    html(
      "span",
      {},
      text,
      ...swatches.map(({ colour, label }) =>
        html("span", { class: "key swatch", style: `--colour: ${colour}` }, label),
      ),
    ),
  );
  return html("footer", { class: "legend" }, ...lines);
}

/**
 * @param {SVGGElement} layer
 * @param {Viewport} viewport
 * @returns {Map<number, Element>} The drawn functions.
 */
function connectNodes(layer, viewport) {
  const groups = new Map([...layer.querySelectorAll(".node")].map((group) => [group.id, group]));
  const nodes = new Map();
  for (const fn of everyFunction) {
    const node = groups.get(report.functions[fn].node ?? "");
    if (!(node instanceof SVGElement)) continue;
    nodes.set(fn, node);
    node.setAttribute("tabindex", "0");
    node.setAttribute("role", "button");
    node.setAttribute("aria-label", nameOf(fn));
    node.addEventListener("click", () => viewport.dragged || change({ selected: fn }));
    node.addEventListener(
      "keydown",
      ({ key }) => (key === "Enter" || key === " ") && change({ selected: fn }),
    );
    node.addEventListener(
      "keyup",
      ({ key }) => key === "Tab" && viewport.reveal(node, readableScale),
    );
  }
  return nodes;
}

/**
 * @param {import("./data.js").Graph} graph
 * @returns {import("./state.js").View}
 */
export function graphView(graph) {
  const { layer, width, height } = parseDrawing(graph.svg);
  const drawing = svg("svg", { width: "100%", height: "100%" }, layer);
  const frame = html("div", { class: "canvas" }, drawing);
  const viewport = new Viewport(frame, layer, width, height);
  const nodes = connectNodes(layer, viewport);
  const edges = [...layer.querySelectorAll(".edge")];
  const root = layer.querySelector(".node:not([role])");
  const status = html("p", { class: "status", role: "status" });
  const tools = html(
    "div",
    { class: "tools" },
    toolButton("+", "Zoom in (+)", () => viewport.press("+")),
    toolButton("−", "Zoom out (-)", () => viewport.press("-")),
    toolButton("Fit", "Show the whole graph (0)", () => viewport.fit()),
  );
  drawing.addEventListener(
    "click",
    ({ target }) => target === drawing && !viewport.dragged && change({ selected: -1 }),
  );

  /** @type {number | undefined} */
  let revealed;
  let fittedFor = "";
  function update() {
    const chosen = nodes.get(state.selected);
    root?.classList.toggle("dimmed", state.query !== "");
    for (const [fn, node] of nodes) {
      node.classList.toggle("selected", node === chosen);
      node.classList.toggle("dimmed", !matches(fn));
    }
    for (const edge of edges)
      edge.classList.toggle(
        "dimmed",
        chosen ? !edge.id.split("-").includes(chosen.id) : state.query !== "",
      );
    status.textContent =
      state.selected >= 0 && !chosen
        ? `${nameOf(state.selected)} is not among the functions drawn.`
        : "";
    const size = `${innerWidth} ${innerHeight}`;
    if (fittedFor !== size) {
      viewport.fit();
      [fittedFor, revealed] = [size, undefined];
    }
    if (chosen && revealed !== state.selected) viewport.reveal(chosen, readableScale);
    revealed = state.selected;
  }
  const element = html(
    "div",
    { class: "graph-view" },
    html("div", { class: "stage" }, frame, tools, status),
    legend(graph.captions),
  );
  return { element, update, press: (key) => viewport.press(key) };
}
