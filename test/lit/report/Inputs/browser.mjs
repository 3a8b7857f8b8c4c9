// Opens reports in each browser that $BROWSERS names, and fails on any error or request.
import assert from "node:assert/strict";
import { existsSync } from "node:fs";
import path from "node:path";
import { pathToFileURL } from "node:url";
import { chromium, firefox } from "playwright-core";

const launchers = {
  chromium: (executablePath) =>
    chromium.launch({
      executablePath,
      args: [
        "--disable-gpu",
        "--disable-quic",
        "--disable-background-networking",
        "--disable-sync",
      ],
    }),
  // This channel speaks WebDriver BiDi, and so needs no patched Firefox.
  "firefox-esr": (executablePath) => firefox.launch({ executablePath, channel: "moz-firefox" }),
};

async function inBrowser(name, steps) {
  console.error(`in ${name}`);
  const executablePath = process.env.PATH.split(path.delimiter)
    .map((folder) => path.join(folder, name))
    .find(existsSync);
  assert(executablePath, `${name} is not on PATH`);
  const browser = await launchers[name](executablePath);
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

/** Runs `steps` with a function that opens a file in a new page. */
export async function withBrowser(steps) {
  for (const name of process.env.BROWSERS.split(" ")) await inBrowser(name, steps);
}
