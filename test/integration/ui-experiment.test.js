import fs from "node:fs";
import path from "node:path";
import { expect } from "chai";
import { compare } from "../../dist/src/explore/experiment/comparison.js";
import { project, rewind, startRewind } from "../support/cli.js";
import { chat, writeSession } from "../support/scripted-session.js";
import { startProvider } from "../support/servers.js";
import { useBrowser } from "../support/ui/browser.js";
import { startUiCommand } from "../support/ui/command.js";

const PROMPT = "Be <b>kind</b>.";
const CHANGE = ["--system", PROMPT, "--goal-contains", "GOOD"];
const NAMES = ["mended-1", "mended-2", "broken", "steady", "untouched", "incomplete"];

/** The new prompt mends two sessions and breaks one. */
function answer({ messages }) {
  const said = JSON.stringify(messages);
  return said.includes(said.includes("kind") ? "broken" : "mended") ? "BAD" : "GOOD";
}

describe("experiments on the web page, in Chromium", () => {
  const cwd = project();
  const fileOf = (id) => path.join(cwd, ".rewind/experiments", `${id}.json`);
  const tabs = useBrowser();
  let ui;
  let once;

  async function experiment(...flags) {
    const { env } = await startProvider(answer);
    const { stdout, stderr } = await rewind(["experiment", ...CHANGE, "--json", ...flags], { cwd, env });
    expect(stdout, stderr).to.include('"counts"');
    return JSON.parse(stdout);
  }

  /** An experiment with these scores before and after, of more sessions than a test can run. */
  function writeExperiment(id, scores, more) {
    const sessions = scores.map(([before, after, reason], index) => {
      const run = (side, score) => ({
        sessionId: `${side}${index}`,
        score,
        reason,
        tokens: 1,
        costUsd: 0,
        latencyMs: 1,
      });
      return {
        id: `s${index}`,
        touched: true,
        step: 0,
        trials: [{ before: run("s", before), after: run("c", after) }],
      };
    });
    fs.writeFileSync(fileOf(id), JSON.stringify({ ...once, ...compare(sessions, false), ...more }));
  }

  before(async () => {
    for (const prompt of NAMES.slice(0, 4))
      writeSession(cwd, prompt, [chat({ prompt, answer: prompt.startsWith("mended") ? "BAD" : "GOOD" })]);
    const messages = [{ role: "system", content: PROMPT }];
    const body = JSON.stringify({ model: "gpt-4o-mini", messages });
    writeSession(cwd, "untouched", [chat({ answer: "GOOD", "rewind.request.body": body })]);
    writeSession(cwd, "incomplete", [chat({ lost: 40 })]);
    once = await experiment(...NAMES);
    ui = await startUiCommand(cwd);
  });
  after(() => ui.stop());

  const open = (fragment, options) => tabs.open(ui.at(fragment), options);
  const column = (page, number) => page.getByLabel("Results").locator(`td:nth-child(${number})`).allTextContents();
  async function compared(page) {
    await page.locator(".aligned").first().waitFor();
    return page.locator(".outcome h3 a").allTextContents();
  }

  it("lists an experiment, shows its result with the worst session first, and compares a pair", async () => {
    const page = await open("investigations");
    const listed = page.getByLabel("Experiments").getByRole("row", { name: once.id });
    expect(await listed.innerText()).to.match(/Be <b>kind.*2 better · 1 worse · 2 same · 1 unknown\s+finished/s);
    await listed.getByRole("link").click();
    expect(await page.getByRole("note").first().innerText()).to.match(/changed by \+0\.20 \(95%.*could be chance/);
    expect(await page.getByRole("table", { name: "Before and after" }).innerText()).to.match(
      /mean score\s+0\.60\s+0\.80\s+\+0\.20\s+tokens.*cost.*model time/s,
    );
    await page.getByRole("note").getByText(once.diagnostics[0].message).waitFor();
    expect(await page.locator(".mark text").allTextContents()).to.eql(["2", "2", "1"]);
    expect(await page.getByRole("img", { name: "Scores" }).getAttribute("aria-label"))
      .to.include("2 better: 0.00 to 1.00")
      .and.include("1 worse: 1.00 to 0.00");
    expect(await column(page, 1)).to.eql(["broken", "incomplete", "steady", "untouched", "mended-1", "mended-2"]);
    expect(await column(page, 5)).to.eql(["Compare", "", "Compare", "untouched", "Compare", "Compare"]);

    await page.getByRole("link", { name: "1 unknown" }).click();
    await page.waitForURL(/change=unknown$/);
    expect(await column(page, 6)).to.eql([once.sessions.at(-1).reason]);
    await page.getByRole("link", { name: "1 worse" }).click();
    await page.getByRole("link", { name: "Compare broken" }).press("Enter");
    expect(await compared(page)).to.eql(["broken", once.sessions[2].child]);
    expect(await page.locator(".aligned ins").allTextContents()).to.include("BAD");
  });

  it("compares each trial's own pair, whose run before is a control", async () => {
    const { id, sessions } = await experiment("broken", "--repeat", "2");
    const { before, after } = sessions[0].trials[1];
    const page = await open(`experiments/${id}`);
    await page.getByRole("link", { name: "Trial 2: 1.00 to 0.00" }).click();
    expect(await compared(page))
      .to.eql([before.sessionId, after.sessionId])
      .and.not.include("broken");
  });

  it("tells a running experiment from one that was killed, ran out of budget or is on another machine", async () => {
    const { env } = await startProvider(() => new Promise(() => {}));
    const running = startRewind(["experiment", "steady", ...CHANGE], { cwd, env });
    const page = await open("investigations");
    try {
      await page.getByRole("row", { name: "running" }).getByRole("link").click();
      await page.getByText("It is still running, and has saved 0 of 1 trial.").waitFor();
    } finally {
      running.child.kill("SIGKILL");
      await running.done;
    }
    const [, killed] = /--resume (\S+)\./.exec(await page.getByText("its process was killed").innerText());
    await experiment("steady", "--resume", killed);
    await page.reload();
    await page.getByText("finished", { exact: true }).waitFor();

    const { id } = await experiment("steady", "broken", "--max-rollouts", "1");
    await page.goto(ui.at(`experiments/${id}`));
    await page.getByText("It stopped with 1 of 2 trials saved: --max-rollouts is used up.").waitFor();
    writeExperiment("far", [[0, 1]], { stoppedReason: null, runningIn: { machine: "another", pid: process.pid } });
    await page.goto(ui.at("experiments/far"));
    await page.getByText("another machine. It is still running there, or was killed.").waitFor();
  });

  it("places graded scores on a scale that holds them, and keeps a scorer's reason as text", async () => {
    writeExperiment("graded", [
      [2, 9.5],
      [8, -3, "<b>Rude</b> \u001b[2J"],
      [6, 5],
    ]);
    const page = await open("experiments/graded", { viewport: { width: 375, height: 800 } });
    await page.getByLabel("Results").waitFor();
    expect(await column(page, 6)).to.eql(["<b>Rude</b> \\u001b[2J", "", ""]);
    const box = (text) => page.locator(".mark", { hasText: text }).boundingBox();
    const [best, middle, worst] = [await box("2.00 to 9.50"), await box("6.00 to 5.00"), await box("8.00 to -3.00")];
    const frame = await page.getByRole("img", { name: "Scores" }).boundingBox();
    expect(middle.x).to.be.within(best.x, worst.x);
    expect(middle.y).to.be.within(best.y, worst.y);
    expect(best.y).to.be.above(frame.y);
    expect(worst.y).to.be.below(frame.y + frame.height);
    expect((await page.getByRole("link", { name: "Compare s1" }).boundingBox()).x).to.be.below(375);
  });

  it("merges the marks of 2,000 sessions and loses none, and lists them a page at a time", async () => {
    const scores = Array.from({ length: 2000 }, (_, index) => [(index % 40) / 40, Math.floor(index / 40) / 50]);
    writeExperiment("large", scores);
    const page = await open("experiments/large");
    await page.getByRole("button", { name: "Show more of the other 1,900 sessions" }).click();
    await page.getByRole("button", { name: "1,800" }).waitFor();
    expect(await column(page, 1))
      .to.have.length(200)
      .and.have.property(0, "s39");
    const counts = (await page.locator(".mark title").allTextContents()).map((title) => Number.parseInt(title, 10));
    expect(counts.length).to.be.below(400);
    expect(counts.reduce((sum, count) => sum + count)).to.equal(2000);
  });

  it("keeps the recorded sessions in the list when hundreds of forks are newer", async () => {
    const crowded = project();
    for (let index = 0; index < 101; index++) {
      const id = `run-${index}`;
      writeSession(crowded, id, [chat()], { at: Date.UTC(2025, 0, 1, 0, index) });
      for (const fork of [1, 2, 3])
        writeSession(crowded, `${id}.${fork}`, [chat()], { facts: { parent: { id, step: 0 } } });
    }
    const own = await startUiCommand(crowded);
    try {
      const page = await tabs.open(own.url);
      const listed = () => page.locator(".tree > div > a").allTextContents();
      await page.getByRole("button", { name: "3 forks", expanded: false }).first().press("Enter");
      await page.getByRole("button", { name: "3 forks", expanded: true }).waitFor();
      expect((await listed()).slice(0, 5)).to.have.members([
        "run-100",
        "run-100.1",
        "run-100.2",
        "run-100.3",
        "run-99",
      ]);
      expect(await listed()).to.have.length(103);
      await page.getByRole("button", { name: "Show older sessions" }).click();
      await page.getByRole("link", { name: "run-0", exact: true }).waitFor();
      expect(await page.getByRole("button", { name: "Show older sessions" }).count()).to.equal(0);
    } finally {
      await own.stop();
    }
  });
});
