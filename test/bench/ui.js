/** `npm run bench -- ui`: a 5,000-step session in the web page, beside a 50-step one. Needs Chromium. See docs/internals/performance.md. */
import os from "node:os";
import { tempDir } from "../support/cli.js";
import { writeSession } from "../support/scripted-session.js";
import { launchBrowser, openTab } from "../support/ui/browser.js";
import { startUiCommand } from "../support/ui/command.js";
import { longConversation } from "../support/ui/long-session.js";

const ROUNDS = Number(process.argv[2] ?? 3);
const FRAMES = 240;
const PIXELS_A_FRAME = 120;
const [SHORT, LONG] = [50, 5000];

const dir = tempDir();
for (const steps of [SHORT, LONG]) writeSession(dir, `steps-${steps}`, longConversation(steps, { history: 200 }));

const samples = { [SHORT]: [], [LONG]: [] };
const browser = await launchBrowser();
try {
  for (let round = 0; round < ROUNDS; round++) {
    for (const steps of [SHORT, LONG]) samples[steps].push(await measure(steps));
  }
  const machine = `${os.cpus()[0]?.model}, ${os.availableParallelism()} cores, load ${os.loadavg()[0].toFixed(1)}`;
  console.log(`Node ${process.version}, Chromium ${browser.version()}, ${machine}. Medians of ${ROUNDS} rounds.`);
} finally {
  await browser.close();
}

const rows = Object.keys(samples[LONG][0]).map((name) => {
  const [short, long] = [SHORT, LONG].map((steps) =>
    quantile(
      samples[steps].map((sample) => sample[name]),
      0.5,
    ),
  );
  const ratio = Number((long / short).toFixed(2));
  return [name, { [`${SHORT} steps`]: Math.round(short), [`${LONG} steps`]: Math.round(long), ratio }];
});
console.table(Object.fromEntries(rows));

/** With a new server and a new tab, so that nothing is cached. */
async function measure(steps) {
  const ui = await startUiCommand(dir);
  const { page } = await openTab(browser, "about:blank");
  try {
    const openMs = await timed(async () => {
      await page.goto(ui.at(`sessions/steps-${steps}`));
      await shown(page, ".message.answer", "Answer 0:");
      await shown(page, ".row", "Answer 0:");
    });
    const restMs = await timed(() => shown(page, "[role=status]", `${steps.toLocaleString("en")} steps`));
    const bytes = await page.evaluate(() =>
      performance.getEntriesByType("resource").reduce((sum, one) => sum + one.transferSize, 0),
    );
    const cpuMs = await cpuClock(page);
    const frames = await page.locator(".waterfall").evaluate(scrollAndTime, [FRAMES, PIXELS_A_FRAME]);
    const frameCpuMs = (await cpuMs()) / FRAMES;
    const lastMs = await timed(async () => {
      await page.keyboard.press("End");
      await page.keyboard.press("k");
      await shown(page, ".message.answer", `Answer ${steps / 2 - 1}:`);
    });
    const searchMs = await timed(async () => {
      await page.getByRole("searchbox").fill("Question 7:");
      await shown(page, "[role=status]", "1 step");
    });
    return {
      "open: the first steps, and one in its pane, ms": openMs,
      "open: every step listed, ms": openMs + restMs,
      "fetched to open, kB": bytes / 1000,
      "frame while scrolling, median ms": quantile(frames, 0.5),
      "frame while scrolling, 95th percentile ms": quantile(frames, 0.95),
      "the page's CPU for a frame, ms": frameCpuMs,
      "jump to the last model call, ms": lastMs,
      "first search, ms": searchMs,
    };
  } finally {
    await page.context().close();
    await ui.stop();
  }
}

/** The main thread's CPU from now on, which other work on the machine does not add to. */
async function cpuClock(page) {
  const devTools = await page.context().newCDPSession(page);
  await devTools.send("Performance.enable", { timeDomain: "threadTicks" });
  return async () => {
    const { metrics } = await devTools.send("Performance.getMetrics");
    return metrics.find(({ name }) => name === "TaskDuration").value * 1000;
  };
}

/** Runs in the page, and turns round at either end. */
async function scrollAndTime(list, [count, pixels]) {
  const frames = [];
  let last = await new Promise(requestAnimationFrame);
  for (let by = pixels; frames.length < count; ) {
    const before = list.scrollTop;
    list.scrollTop += by;
    if (list.scrollTop === before) by = -by;
    const now = await new Promise(requestAnimationFrame);
    frames.push(now - last);
    last = now;
  }
  return frames;
}

/** Looks at each frame. A locator backs off to half a second between looks. */
function shown(page, selector, text) {
  const isShown = ([selector, text]) => document.querySelector(selector)?.textContent.includes(text);
  return page.waitForFunction(isShown, [selector, text], { timeout: 120_000 });
}

async function timed(work) {
  const began = performance.now();
  await work();
  return performance.now() - began;
}

function quantile(numbers, share) {
  return numbers.toSorted((a, b) => a - b)[Math.floor(numbers.length * share)];
}
