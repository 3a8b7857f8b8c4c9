// Reads the reports that verdicts.test made.
import assert from "node:assert/strict";
import { withBrowser } from "./browser.mjs";

await withBrowser(async (open) => {
  const verdictOf = async (file) => (await open(file)).textContent("#verdict");

  const one = await open("one.html", "", { viewport: { width: 390, height: 800 } });
  assert.match(await one.innerText("#verdict b"), /hash/);
  assert.match(await one.textContent("#panel .entry"), /^hash.*95% interval \+\d+/);
  assert.match(await one.innerText("#panel"), /Whole program: .*%/);
  await one.keyboard.press("2");
  await one.locator(".functions").getByRole("link", { name: "hash" }).click();
  const verdict = await one.locator("#verdict b").boundingBox();
  assert(verdict.y >= 0 && verdict.y + verdict.height < 800, "the verdict stays in view");
  await one.locator(".scroller").evaluate((table) => table.scrollBy(9999, 0));
  assert((await one.locator(".functions tbody a").first().boundingBox()).x >= 0, "so do names");

  const all = await open("all.html");
  const entries = await all.locator("#panel .entry").allTextContents();
  assert(entries.some((entry) => entry.startsWith("(whole program)")));

  const same = await open("same.html", "#view=functions");
  assert.match(await same.innerText("#verdict b"), /No change large enough to count: .* 10%/);
  const statuses = await same.locator(".functions tbody td:nth-child(2)").allTextContents();
  assert.deepEqual(statuses, Array(10).fill("unchanged"));

  assert.match(await (await open("p99.html")).innerText("#verdict b"), /p99/);
  assert.match(await verdictOf("few.html"), /3 runs/);
  assert.doesNotMatch(await verdictOf("single.html"), /\d regression/i);
});
