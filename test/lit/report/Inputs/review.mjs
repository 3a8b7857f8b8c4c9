// From the verdict to the slow call to its source, and back by the address.
import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { withBrowser } from "./browser.mjs";

const phone = { viewport: { width: 390, height: 800 } };

async function readVerdict(open) {
  const page = await open("runs.html", "#view=functions", phone);
  assert(await page.locator("#verdict b").isVisible());
  const shown = await page.evaluate(() => JSON.parse(document.getElementById("data").textContent));
  const diff = JSON.parse(readFileSync("runs.json", "utf8"));
  assert(diff.regressions.length > 0);
  assert.equal(shown.diff.lists[0].functions.length, diff.regressions.length);
  diff.regressions.forEach((row, i) => {
    const change = shown.functions[shown.diff.lists[0].functions[i]]?.change ?? shown.diff.whole;
    assert.equal(change.status, row.status);
    assert.equal(change.interval !== "", row.low !== undefined);
    assert(Math.abs((change.fraction ?? 0) - (row.change ?? 0)) < 1e-3);
  });
  assert.doesNotMatch(await (await open("diff.html")).innerText("#panel"), /Regressions/);
}

async function followSlowCall(open) {
  const page = await open("two.html");
  await page.locator(".lane.own").first().locator("button").nth(1).click();
  assert.match(page.url(), /span=\d+-\d+/);
  const zoomed = await page.innerText(".ticks");
  await page.reload();
  assert.equal(await page.innerText(".ticks"), zoomed);
  await page.evaluate(() => window.history.back());
  await page.waitForFunction((was) => document.querySelector(".ticks").innerText !== was, zoomed);
  const slowCalls = await page
    .locator("article .calls.slow")
    .evaluateAll((bars) => bars.reduce((sum, bar) => sum + Number(bar.dataset.calls), 0));
  assert.match(await page.innerText(".key.slow"), new RegExp(`^Slow: ${slowCalls} of`));

  await page.locator("article h2 a").click();
  assert.match(await page.getAttribute(".place a", "href"), /two_causes\.c#L\d+$/);
  assert.match(await page.innerText(".source"), /handle\([^]*save: .*p99/);
}

async function keepThePlace(open) {
  const page = await open("trace.html", "#view=functions");
  const steps = () => page.evaluate(() => window.history.length);
  const before = await steps();
  await page.getByRole("button", { name: "Calls", exact: true }).click();
  await page.fill("#search", "o");
  for (const key of ["ArrowDown", "ArrowDown", "Enter"]) await page.keyboard.press(key);
  const [rows, chosen] = [await page.innerText("tbody"), await page.innerText("#panel h2")];
  assert.equal(await steps(), before + 1);
  await page.reload();
  assert.deepEqual(
    [await page.innerText("tbody"), await page.innerText("#panel h2")],
    [rows, chosen],
  );
  assert.equal(await page.locator('.functions a[tabindex="0"]').count(), 1);

  const lacking = await open("trace.html", "#view=tails&tail=absent");
  assert.match(await lacking.innerText("#unknown"), /xgraph tail TRACE --function 'absent'/);
}

await withBrowser(async (open) => {
  await readVerdict(open);
  await followSlowCall(open);
  await keepThePlace(open);
});
