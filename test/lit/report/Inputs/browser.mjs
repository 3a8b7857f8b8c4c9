// Uses the reports that browser.test made, in each browser that $BROWSERS names, and fails on any
// error or request.
import assert from "node:assert/strict";
import { existsSync } from "node:fs";
import path from "node:path";
import { pathToFileURL } from "node:url";
import { chromium, firefox } from "playwright-core";
import * as drive from "./drive.mjs";
import * as places from "./places.mjs";
import * as review from "./review.mjs";
import * as verdicts from "./verdicts.mjs";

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

const screens = {
  wide: { viewport: { width: 1366, height: 768 } },
  phone: { viewport: { width: 390, height: 800 }, colorScheme: "dark", hasTouch: true },
};
let opened = 0;

async function inBrowser(name, steps) {
  console.error(`in ${name}`);
  const executablePath = process.env.PATH.split(path.delimiter)
    .map((folder) => path.join(folder, name))
    .find(existsSync);
  assert(executablePath, `${name} is not on PATH`);
  const browser = await launchers[name](executablePath);
  const problems = [];
  const pages = new Map();

  // A new page costs far more than a new address, so there is one for each kind of screen.
  async function open(file, hash = "", screen = "wide") {
    if (!pages.has(screen)) {
      const added = await browser.newPage(screens[screen]);
      added.setDefaultTimeout(20000);
      added.on("console", (message) => problems.push(`${added.url()}: console: ${message.text()}`));
      added.on("pageerror", (error) => problems.push(`${added.url()}: ${error.stack}`));
      added.on("request", (request) => {
        if (!/^file:[^?]*\.html\?\d+(#|$)/.test(request.url()))
          problems.push(`request for ${request.url()}`);
      });
      pages.set(screen, added);
    }
    await pages.get(screen).goto(`${pathToFileURL(file).href}?${++opened}${hash}`);
    return pages.get(screen);
  }
  try {
    for (const step of steps) {
      const start = Date.now();
      await step(open);
      console.error(`  ${step.name}: ${Date.now() - start} ms`);
    }
  } finally {
    await browser.close();
    assert.deepEqual(problems, []);
  }
}

// Firefox is driven slowly, so it gets only the steps that go through every view.
const allSteps = [drive, places, review, verdicts].flatMap(Object.values);
for (const name of process.env.BROWSERS.split(" "))
  await inBrowser(
    name,
    name === "chromium" ? allSteps : [drive.useEveryView, review.followFindings],
  );
