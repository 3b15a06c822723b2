import fs from "node:fs";
import path from "node:path";
import { expect } from "chai";
import { project, rewind } from "../support/cli.js";
import { startProvider } from "../support/servers.js";
import { launchBrowser, openTab } from "../support/ui/browser.js";
import { startUiCommand } from "../support/ui/command.js";

const AGENT = `
import { wrapTool } from "rewind-otel";
const body = JSON.stringify({ model: "gpt-4o-mini", messages: [{ role: "user", content: "Which city?" }] });
const response = await fetch(process.env.OPENAI_BASE_URL + "/chat/completions", { method: "POST", body });
console.log(await wrapTool("weather", () => "Rain")((await response.json()).choices[0].message.content));`;
const COMMAND = ["--", "node", "agent.mjs"];
const FLAG = "--tool-miss live";

describe("an option that a message names", () => {
  const cwd = project({ "agent.mjs": AGENT });
  const judged = ["--goal-contains", "Sun", "--max-rollouts", "1"];
  let env;

  async function expectFlag(...args) {
    const { stdout, stderr } = await rewind(args, { cwd, env });
    expect(stdout + stderr, args.join(" "))
      .not.to.include("toolMiss\u00a0")
      .and.not.include("toolMiss: ");
    expect((stdout + stderr).replace(/\s+/g, " "), args.join(" ")).to.include(FLAG);
    return stdout;
  }

  it("is a flag in text, in JSON, in a report and on the page", async () => {
    let city = "Paris";
    ({ env } = await startProvider(() => city));
    await rewind(["record", "--id", "first", ...COMMAND], { cwd, env });
    city = "Oslo";

    const ids = {};
    const reruns = { fork: ["0"], search: ["--candidate", "Kind::Be kind.", ...judged], blame: judged };
    for (const [name, flags] of Object.entries(reruns)) {
      await expectFlag(name, "first", ...flags, ...COMMAND);
      ids[name] = JSON.parse(await expectFlag(name, "first", "--json", ...flags, ...COMMAND)).id;
    }
    for (const name of ["inspect", "doctor"]) {
      await expectFlag(name, ids.fork);
      await expectFlag(name, ids.fork, "--json");
    }
    await rewind(["report", ids.fork, "--out", "out"], { cwd });
    expect(fs.readFileSync(path.join(cwd, "out/report.json"), "utf8")).to.include(FLAG);

    const [browser, ui] = await Promise.all([launchBrowser(), startUiCommand(cwd)]);
    try {
      const { page } = await openTab(browser, ui.at(`searches/${ids.search}`));
      expect(await page.getByLabel("Rollouts").innerText()).to.include(FLAG);
      expect(await page.locator(".notice", { hasText: FLAG }).count()).to.equal(1);
      await page.goto(ui.at(`blames/${ids.blame}`));
      expect(await page.locator(".dot").getAttribute("title")).to.include(FLAG);
      await page.goto(ui.at(`sessions/${ids.fork}`));
      expect(await page.locator(".session > .notice").innerText()).to.include(FLAG);
    } finally {
      await browser.close();
      await ui.stop();
    }
  });
});
