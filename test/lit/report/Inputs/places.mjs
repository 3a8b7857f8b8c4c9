// Uses the reports that places.test made.
import assert from "node:assert/strict";
import { withBrowser } from "./browser.mjs";

async function callersAddUp(open) {
  const page = await open("roots.html", "#function=match");
  assert.match(await page.innerText("#panel"), /Calls\s+3[^]*main\s+2[^]*no traced caller\)\s+1/);
  const lacking = await open("roots.html", "#function=absent");
  assert.match(await lacking.innerText("#unknown"), /no function absent.*xgraph account/);
}

async function findsWhatItDraws(open) {
  const page = await open("twins.html");
  await page.keyboard.press("/");
  await page.keyboard.type("tree::erase");
  await page.keyboard.press("Enter");
  assert.match(await page.textContent(".node.selected"), /tree::erase/);
  const linked = await open("twins.html", "#function=tree::erase");
  assert.match(await linked.textContent(".node.selected"), /tree::erase/);
}

async function leavesTheZoom(open) {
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

  const deep = await open("deep.html", "#view=flame");
  assert(await deep.getByText("The stacks go deeper").isVisible());
}

async function keepsAFarRow(open) {
  const page = await open("long.html", "#view=functions&function=f350");
  const { y } = await page.locator(".functions tr.selected").boundingBox();
  assert(y > 0 && y < 768);
  await page.keyboard.press("d");
  assert.equal(await page.evaluate(() => document.activeElement.id), "panel");
}

async function refits(open) {
  const page = await open("twins.html");
  await page.setViewportSize({ width: 500, height: 700 });
  await page.waitForFunction(() =>
    [...document.querySelectorAll(".node")].every((box) => {
      const { left, right } = box.getBoundingClientRect();
      return left >= 0 && right <= 500;
    }),
  );
}

await withBrowser(async (open) => {
  for (const check of [callersAddUp, findsWhatItDraws, leavesTheZoom, keepsAFarRow, refits])
    await check(open);
});
