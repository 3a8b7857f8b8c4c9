// From a finding to the slow call and the source, and back by the address.
import assert from "node:assert/strict";
import { readFileSync } from "node:fs";

export async function readVerdict(open) {
  const page = await open("runs.html", "#view=functions", "phone");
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
}

export async function followFindings(open) {
  const page = await open("held.html");
  const summary = await page.innerText(".summary");
  assert.match(
    summary,
    /slowest calls of (handle|lookup) take [^]* waits for table_lock, held by rebuild at held.c:\d+/,
  );
  assert.match(
    summary,
    /What is waited for[^]*lookup at held.c:\d+ waited [\d.]+ m?s for table_lock, held by rebuild/,
  );
  assert.match(summary, /Time in libraries\s+libc.so.6/);
  await page.locator(".findings").last().getByRole("link", { name: "rebuild" }).first().click();
  assert.match(
    await page.innerText(".line.chosen"),
    /pthread_mutex_unlock[^]*releases table_lock for lookup/,
  );
  assert.match(await page.getAttribute(".line.chosen .code a", "href"), /held\.c#L\d+$/);
  assert.match(await page.innerText("#panel"), /It keeps others waiting/);
  await page.keyboard.press("6");
  assert.match(await page.innerText("main .wait"), /lookup at held.c/);
}

export async function followRequests(open) {
  let page = await open("labels.html", "", "phone");
  const summary = await page.innerText(".summary");
  assert.match(summary, /The span job \[write\] takes [^]* is in the queue/);
  assert.match(summary, /run by label[^]*\[<\/script><b>\]\s+82\s/);
  await page.locator('td a[title="run [write]"]').first().click();
  assert.match(await page.innerText(".source"), /usleep\(200\);\s+usleep\s+28×/);

  page = await open("span.html");
  const tail = await page.innerText(".tails-view article");
  assert.match(tail, /difference is in the queue[^]*What the worker did[^]*rebuild_index/);
  assert.match(await page.innerText("td.label"), /^(<\/script><b>|write)$/);
}

export async function findSuspendedTime(open) {
  const page = await open("fibers.html", "#view=summary&function=swapcontext");
  assert.match(
    await page.innerText(".summary"),
    /yield at fibers.c:\d+ was suspended for [^]*Most time suspended\s+swapcontext/,
  );
  assert.match(await page.innerText("#panel"), /is suspended/);
  await page.keyboard.press("3");
  assert.match(await page.innerText(".functions thead"), /Suspended/);
}

export async function readSourceOnPhone(open) {
  const page = await open("held.html", "#function=handle", "phone");
  const notes = page.locator(".line-note", { hasText: "figures" }).locator(".figures");
  const [first, second] = await notes.allInnerTexts();
  assert.match(first, /^300×/);
  assert.match(second, /^300×/);
  assert.notEqual(first, second, "each line has its own time");
  const { x, width } = await notes.first().boundingBox();
  assert(x + width <= 390, "a long name leaves the figures in view");
}

export async function showsNoTimeBelowZero(open) {
  const page = await open("cpu.html", "#view=summary&function=pthread_mutex_lock");
  assert.doesNotMatch(await page.innerText(".rankings"), /−|blocked/);
  assert.doesNotMatch(await page.innerText("#panel"), /−|is blocked/);
}

/** The least of all texts in the timeline's boxes, in both themes. */
function leastContrast() {
  const pixel = document.createElement("canvas").getContext("2d", { willReadFrequently: true });
  function luminance(colour) {
    pixel.fillStyle = colour;
    pixel.fillRect(0, 0, 1, 1);
    const [red, green, blue] = [...pixel.getImageData(0, 0, 1, 1).data].map(
      (part) => ((part / 255 + 0.055) / 1.055) ** 2.4,
    );
    return 0.2126 * red + 0.7152 * green + 0.0722 * blue + 0.05;
  }
  const ratios = ["dark", "light"].flatMap((theme) => {
    document.documentElement.dataset.theme = theme;
    return [...document.querySelectorAll(".lane button > *")].map((text) => {
      const box = getComputedStyle(text.parentElement);
      const ratio = luminance(getComputedStyle(text).color) / luminance(box.backgroundColor);
      return Math.max(ratio, 1 / ratio) * box.opacity;
    });
  });
  return ratios.length && Math.min(...ratios);
}

export async function followSlowCall(open) {
  const page = await open("held.html", "#view=tails&tail=handle&call=2");
  const duration = await page.innerText('.call[aria-current="true"]');
  const inside = page.locator("section", { hasText: `Inside the call of ${duration}` });
  assert.equal(await inside.locator("tbody .measured").first().innerText(), duration);
  assert((await page.locator(".ticks").boundingBox()).y < 400, "a link shows its timeline");
  assert.match(await page.getAttribute('.lane [aria-label^="rebuild,"]', "class"), /began-earlier/);
  assert((await page.evaluate(leastContrast)) >= 4.5);

  const whole = await page.innerText(".ticks");
  await page.keyboard.press("+");
  assert.notEqual(await page.innerText(".ticks"), whole);
  assert.match(
    await page.locator(".lane.own button").first().getAttribute("class"),
    /began-earlier goes-on/,
  );
  await page.keyboard.press("0");
  assert.equal(await page.innerText(".ticks"), whole);

  await page.locator('.lane.own [aria-label^="lookup,"]').first().click();
  assert.match(await page.innerText(".source"), /lookup\(void\)[^]*waits for rebuild/);
  assert.match(page.url(), /span=\d+-\d+/);
  const zoomed = await page.innerText(".ticks");
  await page.reload();
  assert.equal(await page.innerText(".ticks"), zoomed);
  await page.evaluate(() => window.history.back());
  await page.waitForURL((url) => !url.hash.includes("span="));
  const slowCalls = await page
    .locator("article .calls.slow")
    .evaluateAll((bars) => bars.reduce((sum, bar) => sum + Number(bar.dataset.calls), 0));
  assert.match(await page.innerText(".key.slow"), new RegExp(`^Slow: ${slowCalls} of`));
}

export async function keepThePlace(open) {
  const page = await open("trace.html", "#view=functions");
  await page.getByRole("button", { name: "Calls", exact: true }).click();
  await page.fill("#search", "o");
  for (const key of ["ArrowDown", "ArrowDown", "Enter"]) await page.keyboard.press(key);
  const [rows, chosen] = [await page.innerText("tbody"), await page.innerText("#panel h2")];
  await page.reload();
  assert.deepEqual(
    [await page.innerText("tbody"), await page.innerText("#panel h2")],
    [rows, chosen],
  );
  assert.equal(await page.locator('.functions a[tabindex="0"]').count(), 1);
  await page.evaluate(() => window.history.back());
  await page.waitForURL(/sort=-Calls&query=o$/);
  // A walk through the table is one step of history.
  await page.waitForSelector("#panel", { state: "hidden" });

  const lacking = await open("trace.html", "#view=tails&tail=absent");
  assert.match(await lacking.innerText("#unknown"), /xgraph tail TRACE --function 'absent'/);
}
