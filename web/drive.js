// Drives the page in a headless browser, for tests/support/verifier_page.py:
//     node drive.js chrome|firefox PROGRAM DOWNLOADS [ARGUMENT...]
// It reads one command a line, as a JSON list, and prints one reply to each.

import { createInterface } from "node:readline";
import puppeteer from "puppeteer-core";

/** @typedef {import("puppeteer-core").ElementHandle<HTMLInputElement>} Input */

const PATIENCE_MS = 900_000; // the benchmark's large claim, on a busy machine
const [name, executablePath, downloads, ...args] = process.argv.slice(2);
const isFirefox = name === "firefox";

const browser = await puppeteer.launch({
  browser: isFirefox ? "firefox" : "chrome",
  executablePath,
  args,
  protocolTimeout: PATIENCE_MS,
  downloadBehavior: isFirefox ? undefined : { policy: "allow", downloadPath: downloads },
  extraPrefsFirefox: {
    "browser.download.folderList": 2,
    "browser.download.dir": downloads,
    "browser.download.alwaysOpenPanel": false,
    // No name resolves, so the browser's own services reach nobody.
    "network.dns.disabled": true,
    "network.trr.mode": 5,
    "network.proxy.type": 0,
    "network.connectivity-service.enabled": false,
  },
});
const page = await browser.newPage();
page.setDefaultTimeout(PATIENCE_MS);

/** @type {{requests: string[], errors: string[]}} */
const heard = { requests: [], errors: [] };
page.on("request", (request) => heard.requests.push(request.url()));
page.on("console", (said) => said.type() === "error" && heard.errors.push(said.text()));
page.on("pageerror", (error) => heard.errors.push(String(error)));

/** @type {Record<string, (...given: any[]) => unknown>} */
const commands = {
  preload: async (source) => void (await page.evaluateOnNewDocument(source)),
  open: async (url) => void (await page.goto(url)),
  evaluate: (source) => page.evaluate(source),
  click: (selector) => page.click(selector),
  type: (text) => page.keyboard.type(text),
  press: (key) => page.keyboard.press(key),
  choose: async (selector, paths) =>
    /** @type {Input} */ (await page.$(selector)).uploadFile(...paths),
  resize: (width, height) => page.setViewport({ width, height }),
  // Of all of Chromium's processes. Unlike the clock, it says something on a busy machine.
  async cpuSeconds() {
    const session = await browser.target().createCDPSession();
    const { processInfo } = await session.send("SystemInfo.getProcessInfo");
    await session.detach();
    return processInfo.reduce((sum, each) => sum + each.cpuTime, 0);
  },
  heard: () => ({ requests: heard.requests.splice(0), errors: heard.errors.splice(0) }),
};

for await (const line of createInterface({ input: process.stdin })) {
  const [command, ...given] = JSON.parse(line);
  try {
    console.log(JSON.stringify({ value: (await commands[command](...given)) ?? null }));
  } catch (error) {
    console.log(JSON.stringify({ error: String(error) }));
  }
}
await browser.close();
