// Uses each view as a reader would.
import assert from "node:assert/strict";

const hostile = '</script><img src=x onerror="window.hacked=1">';

const textOf = (page, selector) => page.locator(selector).first().innerText();
const selected = (page) => textOf(page, "#panel h2");
const node = (page, name) => page.locator(".canvas").getByRole("button", { name, exact: true });
const rowNames = (page) => page.locator(".functions tbody a").allTextContents();
const widthOf = async (locator) => (await locator.boundingBox()).width;

async function useGraph(page) {
  await page.keyboard.press("2");
  const probe = node(page, "probe");
  const fitted = await probe.boundingBox();
  await page.mouse.move(300, 400);
  await page.mouse.wheel(0, -150);
  await page.waitForFunction(
    (width) =>
      document.querySelector('.node[aria-label="probe"]').getBoundingClientRect().width >
      width * 1.2,
    fitted.width,
  );
  await page.keyboard.press("0");
  assert.deepEqual(await probe.boundingBox(), fitted);

  await probe.hover();
  await page.mouse.down();
  await page.mouse.move(fitted.x + fitted.width / 2 + 50, fitted.y + fitted.height / 2, {
    steps: 2,
  });
  await page.mouse.up();
  assert(Math.abs((await probe.boundingBox()).x - fitted.x - 50) < 2, "dragging pans");
  assert(await page.isHidden("#panel"), "a drag is no click");

  await probe.click();
  assert.equal(await selected(page), "probe");
  assert.match(
    await textOf(page, "#panel"),
    /Calls\s+5,960[^]*Median\s+200 ns[^]*Callers[^]*lookup/,
  );
  await page.locator("#panel").getByRole("link", { name: "lookup" }).click();
  assert.match(page.url(), /#view=graph&function=lookup$/);
  assert.equal(await page.locator("#panel .histogram .calls").count(), 2);
  await page.evaluate(() => window.history.back());
  await page.locator("#panel h2", { hasText: "probe" }).waitFor();
}

async function useSearch(page) {
  await page.keyboard.press("/");
  await page.keyboard.type("SA");
  assert.deepEqual(await page.locator("#matches .name").allTextContents(), ["save"]);
  assert.equal(await page.locator(".node:not(.dimmed)").count(), 1);
  await page.keyboard.press("Enter");
  assert.equal(await selected(page), "save");
  await page.keyboard.press("Escape");
  assert(await page.isHidden("#panel"));
}

async function useTable(page) {
  await page.keyboard.press("3");
  assert.deepEqual((await rowNames(page)).slice(0, 3), ["save", "probe", "parse"]);
  await page.getByRole("button", { name: "Max" }).click();
  assert.deepEqual((await rowNames(page)).slice(0, 3), ["handle", "save", "lookup"]);
  await page.getByRole("button", { name: "Max" }).click();
  assert.equal((await rowNames(page))[0], "probe");
  await page.keyboard.press("ArrowDown");
  assert.equal(await selected(page), "probe");
  await page.locator("#search").fill("look");
  assert.deepEqual(await rowNames(page), ["lookup"]);
  await page.keyboard.press("Escape");
}

async function useFlameGraph(page) {
  await page.getByRole("tab", { name: "Flame" }).click();
  const frame = (name) => page.locator(`.flame [aria-label^="${name},"]`);
  const share = async () => (await widthOf(frame("lookup"))) / (await widthOf(frame("everything")));
  assert(Math.abs((await share()) - 1292 / 4492) < 0.005);
  await frame("lookup").click();
  assert.equal(await share(), 1);
  assert.equal(await frame("save").count(), 0);
  await page.keyboard.press("ArrowDown");
  await page.keyboard.press("Enter");
  assert.equal(await selected(page), "probe");
  await page.getByRole("button", { name: "Reset zoom" }).click();
  assert.equal(await frame("save").count(), 1);
}

async function useTails(page) {
  await page.keyboard.press("5");
  assert.match(
    await textOf(page, ".tails-view article"),
    /^handle[^]*save\s+slower per call \(1.00 µs → 61.0 µs\)\s+\+60.0 µs/,
  );
  await page.locator(".choices").getByRole("link", { name: "lookup" }).click();
  assert.match(await textOf(page, ".tails-view article"), /^lookup[^]*probe\s+called 50× as often/);
}

async function checkNamesStayText(page) {
  await page.keyboard.press("/");
  await page.keyboard.type("onerror");
  await page.keyboard.press("Enter");
  assert.equal(await page.locator("#panel .name, #panel .signature").getByText(hostile).count(), 1);
  await page.keyboard.press("2");
  await page.locator(".node.selected").hover();
  assert((await textOf(page, "#tooltip")).includes(hostile));
  assert.equal(await page.locator("img").count(), 0);
  assert.equal(await page.evaluate(() => window.hacked), undefined);
}

async function checkTheme(page) {
  const paper = () => page.evaluate(() => getComputedStyle(document.body).backgroundColor);
  const dark = await page.evaluate(() => window.matchMedia("(prefers-color-scheme: dark)").matches);
  assert.equal((await paper()) === "rgb(255, 255, 255)", !dark);
  await page.keyboard.press("t");
  assert.equal((await paper()) === "rgb(255, 255, 255)", dark);
}

async function readSummary(page) {
  assert.match(
    await textOf(page, ".summary"),
    /time goes\s+save takes \d+[^]*the tail\s+The \d+ slowest calls of handle take [^]* is in save: slower per call/,
  );
}

export async function useEveryView(open) {
  const page = await open("trace.html");
  for (const step of [
    readSummary,
    useGraph,
    useSearch,
    useTable,
    useFlameGraph,
    useTails,
    checkNamesStayText,
  ])
    await step(page);
}

export async function followLinkOnPhone(open) {
  const page = await open(
    "trace.html",
    `#${new URLSearchParams({ view: "summary", function: "save" })}`,
    "phone",
  );
  assert.equal(await selected(page), "save");
  assert.equal(await page.evaluate(() => document.documentElement.scrollWidth), 390);
  assert(await page.locator("#tabs").evaluate((tabs) => tabs.scrollWidth <= 390), "all tabs fit");
  await checkTheme(page);
  await page.locator("#panel .histogram .calls").first().tap();
  assert.match(await textOf(page, "#tooltip"), /[\d,]+ calls/);
}

export async function readSavedProfile(open) {
  const saved = await open("saved.html", "#view=flame&function=save");
  assert.match(await textOf(saved, ".absent"), /needs call stacks/);
  assert.equal(await saved.locator("#panel .histogram .calls").count(), 2);
  await saved.keyboard.press("5");
  assert.match(await textOf(saved, ".absent:visible"), /takes every single call/);
}

export async function readDiff(open) {
  const diff = await open("diff.html");
  assert.match(await textOf(diff, ".summary"), /Slower in this run \(1\)\s+parse[^]*\+1.00 ms/);
  assert.doesNotMatch(await textOf(diff, ".summary"), /Regressions/);
  await diff.keyboard.press("2");
  await node(diff, "parse").click();
  assert.match(await textOf(diff, "#panel"), /Median\s+~?1.0\d µs\s+~?2.0\d µs/);
  const leftOf = async (side) =>
    (await diff.locator(`#panel .histogram .${side}`).first().boundingBox()).x;
  assert(
    (await leftOf("base")) + 200 < (await leftOf("head")),
    "both distributions share one axis",
  );
  await diff.keyboard.press("3");
  assert.equal((await rowNames(diff))[0], "parse");
}
