import fs from "node:fs";
import path from "node:path";
import { expect } from "chai";
import { chromium } from "playwright-core";
import { HANG_MS } from "../hang.js";

/** A name that is not loopback to the browser, and leads there all the same. */
export const TEAM_HOST = "team.test";
const NAMES = ["chromium", "chromium-browser", "google-chrome"];

/** The Chromium that is on PATH. Playwright's own is never downloaded. */
export function launchBrowser() {
  const folders = process.env.PATH.split(path.delimiter);
  const executablePath = NAMES.flatMap((name) => folders.map((folder) => path.join(folder, name))).find(fs.existsSync);
  if (!executablePath) throw new Error(`None of ${NAMES.join(", ")} is on PATH.`);
  return chromium.launch({
    executablePath,
    args: ["--disable-gpu", "--disable-quic", `--host-resolver-rules=MAP ${TEAM_HOST} 127.0.0.1`],
  });
}

/** A new tab at laptop size. `requests` lists the addresses it asked for, and `faults` what it threw or was refused. */
export async function openTab(browser, url, options = {}) {
  const context = await browser.newContext({ viewport: { width: 1440, height: 900 }, ...options });
  context.setDefaultTimeout(HANG_MS);
  const page = await context.newPage();
  const [requests, faults] = [[], []];
  page.on("request", (request) => requests.push(request.url()));
  page.on("pageerror", (error) => faults.push(error.message));
  page.on("console", (message) => message.text().includes("Content Security Policy") && faults.push(message.text()));
  await page.goto(url);
  return { page, requests, faults };
}

/** A browser for the tests of a `describe`. `open` closes the tab before, and a test fails if its last page had a fault. */
export function useBrowser() {
  let browser;
  const tabs = {
    current: undefined,
    async open(url, options) {
      await tabs.current?.page.context().close();
      tabs.current = await openTab(browser, url, options);
      return tabs.current.page;
    },
  };
  before(async () => {
    browser = await launchBrowser();
  });
  afterEach(async () => {
    await tabs.current.page.context().close();
    expect(tabs.current.faults).to.eql([]);
  });
  after(() => browser?.close());
  return tabs;
}

export const CLIPBOARD = { permissions: ["clipboard-read", "clipboard-write"] };

/** Presses Copy inside `place`, and gives what was copied. The tab must have been opened with `CLIPBOARD`. */
export async function copied(place) {
  await place.getByRole("button", { name: "Copy" }).click();
  await place.getByText("Copied").waitFor();
  return place.page().evaluate(() => navigator.clipboard.readText());
}

/** Waits until the pane shows the step of this number. */
export const chosen = (page, step) =>
  page.locator('.step[aria-busy="false"] h2 .muted').getByText(`step ${step}`, { exact: true }).waitFor();
