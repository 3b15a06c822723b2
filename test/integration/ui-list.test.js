import { expect } from "chai";
import { project, rewindJson, writeFiles } from "../support/cli.js";
import { failedAgent } from "../support/failed-agent.js";
import { chat, writeSession } from "../support/scripted-session.js";
import { useBrowser } from "../support/ui/browser.js";
import { startUiCommand } from "../support/ui/command.js";

const NOTE = 'late, size=9 "wide"';

describe("the list of sessions on the web page", () => {
  const cwd = project();
  const { open } = useBrowser();
  let ui;

  before(async () => {
    for (let at = 10; at < 70; at++) writeSession(cwd, `run-${at}`, [chat()]);
    const tags = { "user.id": "7", city: "Paris, Texas", note: NOTE };
    writeSession(cwd, "ticket-4711", [chat({ model: "claude-haiku-4-5" })], { facts: { tags }, at: "2025-10-01" });
    writeFiles(cwd, { "trace.json": failedAgent() });
    await rewindJson(["import", "trace.json"], { cwd });
    ui = await startUiCommand(cwd);
  });
  after(() => ui.stop());

  const listed = async (page) => {
    await page.locator('.filtered[aria-busy="false"] :is(table, .empty)').waitFor();
    return page.locator(".tree > div > a").allTextContents();
  };

  it("finds a session by part of its id, by conditions as people type them, and by a tag that is clicked", async () => {
    const page = await open(ui.url);
    const typed = [
      ["Text", "ET-47"],
      ["Where", " user.id = 7 "],
      ["Where", "city=Paris, Texas"],
      ["Where", "city = Paris, Texas, user.id = 7,"],
      ["Where", "model=HAIKU"],
    ];
    for (const [field, text] of typed) {
      await page.getByLabel(field).fill(text);
      expect(await listed(page), text).to.eql(["ticket-4711"]);
      await page.getByLabel(field).fill("");
      expect(await listed(page)).to.have.length(62);
    }
    await page.getByRole("link", { name: `note=${NOTE}` }).click();
    await page.getByRole("link", { name: "run-69" }).waitFor({ state: "detached" });
    expect(await listed(page)).to.eql(["ticket-4711"]);
  });

  it("opens a trace's id, pasted or in the address", async () => {
    const [{ traceId }] = JSON.parse(failedAgent()).resourceSpans[0].scopeSpans[0].spans;
    const page = await open(ui.url);
    await page.getByLabel("Text").fill(traceId.toUpperCase());
    await page.waitForURL(/sessions\/run\?span=/);
    await page.goBack();
    expect(await listed(page)).to.eql(["run"]);
    await page.goto(ui.at(`sessions/${traceId}`));
    await page.waitForURL(/sessions\/run\?span=/);
    await page.goto(ui.at("sessions/run-1"));
    expect(await page.getByRole("alert").innerText()).to.include('no session "run-1"');
  });

  it("shows that a filter is running, in the list and in triage, and takes the old rows out of reach", async () => {
    const page = await open(ui.url);
    for (const [view, name] of [
      ["sessions", "sessionTree"],
      ["triage", "triage"],
    ]) {
      await page.goto(ui.at(view));
      await page.locator(".filtered :is(table, .cause)").first().waitFor();
      let release;
      const released = new Promise((resolve) => (release = resolve));
      await page.route(`**/api/${name}`, (route) => released.then(() => route.continue()).catch(() => {}));
      await page.getByLabel("Text").fill("Hello");
      await page.getByText("Filtering…").waitFor();
      expect(await page.locator(".filtered > [inert]").count()).to.equal(1);
      release();
      await page.getByText("Filtering…").waitFor({ state: "detached" });
    }
  });

  for (const [shape, viewport] of Object.entries({
    wide: { width: 1440, height: 700 },
    narrow: { width: 420, height: 700 },
  })) {
    it(`is where it was left after Back, in a ${shape} window`, async () => {
      const page = await open(ui.url, { viewport });
      const link = page.getByRole("link", { name: "run-20" });
      await link.scrollIntoViewIfNeeded();
      await page.getByLabel("Compare run-21").check();
      const { y } = await link.boundingBox();
      await link.click();
      await page.locator(".row").waitFor();
      await page.goBack();
      await page.waitForFunction(
        ([link, y]) => Math.abs(link.getBoundingClientRect().y - y) < 2,
        [await link.elementHandle(), y],
      );
      expect(await page.getByLabel("Compare run-21").isChecked()).to.equal(true);
    });
  }
});
