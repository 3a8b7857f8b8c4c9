// What the report of a diff says, in each kind of case.
import assert from "node:assert/strict";

export async function readRegression(open) {
  const one = await open("one.html", "", "phone");
  assert.match(await one.innerText("#verdict b"), /hash/);
  assert.match(await one.textContent(".entry"), /^hash.*95% interval \+\d+/);
  assert.match(await one.innerText(".summary"), /Whole program: .*%/);
  await one.keyboard.press("3");
  await one.locator(".functions").getByRole("link", { name: "hash" }).click();
  const verdict = await one.locator("#verdict b").boundingBox();
  assert(verdict.y >= 0 && verdict.y + verdict.height < 800, "the verdict stays in view");
  await one.locator(".scroller:visible").evaluate((table) => table.scrollBy(9999, 0));
  assert((await one.locator(".functions tbody a").first().boundingBox()).x >= 0, "so do names");

  const all = await open("all.html");
  const entries = await all.locator(".entry").allTextContents();
  assert(entries.some((entry) => entry.startsWith("(whole program)")));
}

export async function tellDoubtFromPass(open) {
  const colour = (page) =>
    page.locator("#verdict").evaluate((box) => getComputedStyle(box).backgroundColor);
  const same = await open("same.html", "#view=functions");
  assert.match(await same.innerText("#verdict b"), /No change large enough to count: .* 10%/);
  const statuses = await same.locator(".functions tbody td:nth-child(2)").allTextContents();
  assert.deepEqual(statuses, Array(10).fill("unchanged"));
  const ofPass = await colour(same);

  const single = await open("single.html");
  assert.doesNotMatch(await single.textContent("#verdict"), /\d regression/i);
  assert.notEqual(await colour(single), ofPass);
}
