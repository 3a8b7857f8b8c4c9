// The page adds up, finds all that it draws, and keeps the reader's place.
import assert from "node:assert/strict";

const isInView = (locator) =>
  locator.evaluate((element) => {
    const { top, bottom } = element.getBoundingClientRect();
    return (
      top >= document.getElementById("views").getBoundingClientRect().top &&
      bottom <= window.innerHeight + 1
    );
  });

export async function callersAddUp(open) {
  const page = await open("roots.html", "#function=match");
  assert.match(await page.innerText("#panel"), /Calls\s+3[^]*main\s+2[^]*no traced caller\)\s+1/);
  const lacking = await open("roots.html", "#function=absent");
  assert.match(await lacking.innerText("#unknown"), /no function absent.*xgraph account/);
}

export async function findsWhatItDraws(open) {
  const page = await open("twins.html", "#view=graph");
  await page.keyboard.press("/");
  await page.keyboard.type("tree::erase");
  await page.keyboard.press("Enter");
  assert.match(await page.textContent(".node.selected"), /tree::erase/);
  const linked = await open("twins.html", "#function=tree::erase");
  assert.match(await linked.textContent(".node.selected"), /tree::erase/);
}

export async function leavesTheZoom(open) {
  const page = await open("twins.html", "#view=flame");
  const frame = (name) => page.locator(`.flame [aria-label^="${name},"]`);
  const other = page.locator('.flame [aria-label^="tree<int>"]');
  await frame("work").click();
  assert.equal(await other.count(), 0);
  await page.evaluate(() => window.history.back());
  await other.waitFor();
  await frame("work").click();
  await page.fill("#search", "tree<int>");
  assert.doesNotMatch((await other.getAttribute("class")) ?? "", /dimmed/);
  await page.fill("#search", "");
  assert.equal(await other.count(), 0, "the zoom comes back after a search");

  const deep = await open("deep.html", "#view=flame&frame=80");
  assert(await isInView(deep.locator('.flame [aria-label^="f80,"]')));
  assert(await deep.getByText("The stacks go deeper").isVisible());
}

export async function keepsAFarRow(open) {
  const page = await open("long.html", "#view=functions&function=f350");
  const { y } = await page.locator(".functions tr.selected").boundingBox();
  assert(y > 0 && y < 768);
  await page.keyboard.press("d");
  assert.equal(await page.evaluate(() => document.activeElement.id), "panel");
  await page.keyboard.press("Escape");
  await page.keyboard.press("ArrowDown");
  assert.equal(await page.innerText("#panel h2"), "f351");

  const scroll = () => page.locator(".scroller").evaluate(({ scrollTop }) => scrollTop);
  const first = page.locator(".functions tbody a").first();
  await page.getByRole("button", { name: "Self" }).click();
  assert.deepEqual([await scroll(), await first.innerText()], [0, "main"]);
  await page.evaluate(() => window.history.back());
  await page.locator(".functions tbody tr:first-child", { hasText: "f0" }).waitFor();
  await page.locator(".scroller").evaluate((table) => table.scrollBy(0, 900));
  await page.fill("#search", "f");
  assert.equal(await scroll(), 0);

  await page.getByRole("tab", { name: "Flame" }).click();
  assert.match(await page.getAttribute("#panel td a", "href"), /^#view=flame&function=main/);
}

export async function marksGuesses(open) {
  const page = await open("roots.html", "#view=functions&function=thrown");
  assert.equal(await page.innerText(".functions .selected a"), "thrown ?");
  assert.match(await page.innerText("#panel"), /^thrown \?[^]*is a guess/);
}

export async function refits(open) {
  const page = await open("twins.html", "#view=graph");
  await page.setViewportSize({ width: 500, height: 700 });
  await page.waitForFunction(() =>
    [...document.querySelectorAll(".node")].every((box) => {
      const { left, right } = box.getBoundingClientRect();
      return left >= 0 && right <= 500;
    }),
  );
  await page.setViewportSize({ width: 1366, height: 768 });
}
