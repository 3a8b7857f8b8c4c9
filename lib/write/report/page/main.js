// Puts the page together: the heading, the views and their tabs, the theme and the keys.
import { report } from "./data.js";
import { byId, html, refreshLinks } from "./dom.js";
import { flameView } from "./flame.js";
import { formatCounted } from "./format.js";
import { graphView } from "./graph.js";
import { panelUpdater } from "./panel.js";
import { connectSearch } from "./search.js";
import { adjust, change, followAddress, onChange, state } from "./state.js";
import { summaryView } from "./summary.js";
import { tableView } from "./table.js";
import { tailsView } from "./tails.js";
import { waitsView } from "./waits.js";

/** @typedef {import("./state.js").View} View */

const tabs = [
  { name: "summary", title: "Summary", make: summaryView },
  {
    name: "graph",
    title: "Graph",
    make: () => report.graph && graphView(report.graph),
  },
  { name: "functions", title: "Functions", make: tableView },
  {
    name: "flame",
    title: "Flame",
    make: () => report.flame && flameView(report.flame),
  },
  {
    name: "tails",
    title: "Tails",
    make: () => report.tails && tailsView(report.tails),
  },
  {
    name: "waits",
    title: "Waits",
    make: () => report.waits && waitsView(report.waits),
  },
].slice(0, report.diff ? 3 : undefined);

/** @type {Map<string, View>} Made when first shown. */
const views = new Map();
const searchBox = /** @type {HTMLInputElement} */ (byId("search"));
const helpDialog = /** @type {HTMLDialogElement} */ (byId("help"));

/**
 * @param {(typeof tabs)[number]} tab
 * @returns {View}
 */
function absentView({ name, title }) {
  const element = html(
    "div",
    { class: "absent" },
    html("h2", {}, `${title}: nothing to show`),
    html("p", {}, report.missing[name] ?? ""),
  );
  return { element, update() {} };
}

function showView() {
  for (const tab of tabs) {
    const current = tab.name === state.view;
    if (current && !views.has(tab.name)) {
      const view = tab.make() ?? absentView(tab);
      view.element.setAttribute("role", "tabpanel");
      view.element.setAttribute("aria-labelledby", `tab-${tab.name}`);
      views.set(tab.name, view);
      byId("views").append(view.element);
    }
    views.get(tab.name)?.element.toggleAttribute("hidden", !current);
    byId(`tab-${tab.name}`).setAttribute("aria-selected", String(current));
  }
  document.body.dataset.view = state.view;
  byId("tooltip").hidden = true;
  byId("unknown").textContent = state.unknown;
  byId("unknown").hidden = !state.unknown;
  if (searchBox.value.trim() !== state.query) searchBox.value = state.query;
  views.get(state.view)?.update();
  refreshLinks();
}

/** @param {boolean} dark */
function setTheme(dark) {
  document.documentElement.dataset.theme = dark ? "dark" : "light";
}

function switchTheme() {
  setTheme(document.documentElement.dataset.theme !== "dark");
}

function stepBack() {
  const searching = state.query !== "" || document.activeElement === searchBox;
  searchBox.blur();
  if (searching) adjust({ query: "" });
  else change({ selected: -1 });
}

/** @param {KeyboardEvent} event */
function handleKey(event) {
  const { key, target } = event;
  if (event.ctrlKey || event.metaKey || event.altKey || helpDialog.open) return;
  const walksTable = state.view === "functions" && ["ArrowDown", "ArrowUp", "Enter"].includes(key);
  if (target === searchBox && key !== "Escape" && !walksTable) return;
  /** @type {Record<string, (() => void) | undefined>} */
  const actions = {
    Escape: stepBack,
    "/": () => searchBox.focus(),
    "?": () => helpDialog.showModal(),
    t: switchTheme,
    d: () => byId("panel").focus(),
  };
  tabs.forEach(({ name }, i) => (actions[i + 1] = () => change({ view: name })));
  actions[key]?.();
  const scrollsPanel =
    key.startsWith("Arrow") && target instanceof Node && byId("panel").contains(target);
  if (key in actions || (!scrollsPanel && views.get(state.view)?.press?.(key)))
    event.preventDefault();
}

byId("title").textContent = byId("title").title = report.title;
byId("title").classList.toggle("long", report.title.length > 60);
byId("facts").append(...report.facts.map((fact) => html("span", {}, fact)));
if (report.diff) {
  const { sentence, remarks, outcome, leadsWithWhole } = report.diff;
  const doubts = [...remarks.slice(leadsWithWhole ? 1 : 0), ...report.notes]
    .filter((remark) => !sentence.includes(remark))
    .map((remark) => html("p", {}, remark));
  byId("verdict").append(
    html("b", {}, sentence),
    html(
      "details",
      {},
      html("summary", {}, `How sure this is (${formatCounted(doubts.length, "note")})`),
      ...doubts,
    ),
  );
  byId("verdict").classList.toggle("fails", outcome === "fail");
  byId("verdict").classList.toggle("unclear", outcome === "unclear" || outcome === "unknown");
  byId("verdict").hidden = false;
}
for (const { name, title } of tabs) {
  const button = html(
    "button",
    {
      id: `tab-${name}`,
      type: "button",
      role: "tab",
      class: report.missing[name] ? "faint" : "",
    },
    title,
  );
  button.addEventListener("click", () => change({ view: name }));
  byId("tabs").append(button);
}

const prefersDark = matchMedia("(prefers-color-scheme: dark)");
setTheme(prefersDark.matches);
prefersDark.addEventListener("change", () => setTheme(prefersDark.matches));
byId("theme").addEventListener("click", switchTheme);
byId("help-button").addEventListener("click", () => helpDialog.showModal());
addEventListener("keydown", handleKey);
addEventListener("resize", showView);
for (const type of ["pointerdown", "scroll"])
  addEventListener(type, () => (byId("tooltip").hidden = true), { capture: true });
connectSearch(searchBox, byId("matches"));

// The panel goes first, since it can change how much room the view has.
onChange(panelUpdater(byId("panel")));
onChange(showView);
followAddress([report.firstView ?? "summary", ...tabs.map(({ name }) => name)]);
