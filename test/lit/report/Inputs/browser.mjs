// Opens reports in the Chromium on PATH, and fails on any error or request.
import assert from "node:assert/strict";
import { existsSync } from "node:fs";
import path from "node:path";
import { pathToFileURL } from "node:url";
import { chromium } from "playwright-core";

const executablePath = process.env.PATH.split(path.delimiter)
  .map((folder) => path.join(folder, "chromium"))
  .find(existsSync);

/** Runs `steps` with a function that opens a file in a new page. */
export async function withBrowser(steps) {
  assert(executablePath, "chromium is not on PATH");
  const browser = await chromium.launch({
    executablePath,
    args: ["--disable-gpu", "--disable-quic", "--disable-background-networking", "--disable-sync"],
  });
  const problems = [];
  async function open(file, hash = "", options = {}) {
    const address = pathToFileURL(file).href;
    const page = await browser.newPage({ viewport: { width: 1366, height: 768 }, ...options });
    page.on("console", (message) => problems.push(`${file}: console: ${message.text()}`));
    page.on("pageerror", (error) => problems.push(`${file}: ${error.stack}`));
    page.on("request", (request) => {
      if (request.url().split("#")[0] !== address)
        problems.push(`${file}: request for ${request.url()}`);
    });
    await page.goto(address + hash);
    return page;
  }
  try {
    await steps(open);
  } finally {
    await browser.close();
    assert.deepEqual(problems, []);
  }
}
