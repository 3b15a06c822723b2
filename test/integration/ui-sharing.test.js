import fs from "node:fs";
import path from "node:path";
import { pathToFileURL } from "node:url";
import { expect } from "chai";
import { CLI, project, rewind, rewindJson, start, tempDir, writeFiles } from "../support/cli.js";
import { chat, toolCall, writeSession } from "../support/scripted-session.js";
import { chosen, TEAM_HOST, useBrowser } from "../support/ui/browser.js";
import { pasted, startUiCommand } from "../support/ui/command.js";

const TEAM_TOKEN = "a+token/for=the team é";

describe("sharing a session", () => {
  const cwd = project();
  const tabs = useBrowser();
  before(() => {
    const failing = (city) => ({ ...toolCall("weather", city, null), failure: `No such city as ${city}` });
    writeSession(cwd, "trip", [chat(), failing("Oz"), failing("Atlantis"), chat({ answer: "Sorry" })]);
  });

  it("asks a team for its token, keeps a link through that and a restart, copies over plain HTTP, and offers no call", async () => {
    const serve = (port) =>
      startUiCommand(cwd, { TEAM_TOKEN }, ["--host", "0.0.0.0", "--token-env", "TEAM_TOKEN", "--port", port]);
    let ui = await serve("0");
    try {
      const { port, search } = new URL(ui.url);
      expect(search).to.equal("");
      const page = await tabs.open(`http://${TEAM_HOST}:${port}/#/sessions/trip?step=3&tab=fork`);
      for (const token of ["a guess", TEAM_TOKEN]) {
        await page.getByLabel("Token").fill(token);
        expect(await page.locator(".row").count()).to.equal(0);
        await Promise.all([page.waitForEvent("load"), page.getByRole("button", { name: "Open" }).click()]);
      }
      await chosen(page, 3);
      await page.getByText("This server is read-only").waitFor();
      expect(await page.getByRole("button", { name: "Fork this call" }).count()).to.equal(0);

      await page.locator(".session-bar").getByRole("button", { name: "Copy" }).click();
      await page.getByLabel("Add a user message").press("ControlOrMeta+v");
      const command = `npx --no-install rewind-otel replay --store ${path.join(cwd, ".rewind")} trip -- node agent.mjs`;
      expect(await page.getByLabel("Add a user message").inputValue()).to.equal(command);

      await ui.stop();
      ui = await serve(port);
      await page.reload();
      await chosen(page, 3);
    } finally {
      await ui.stop();
    }
  });

  it("opens the demo's sessions with the demo's last line, typed where a package's script was run", async () => {
    const root = tempDir();
    writeFiles(root, {
      "package.json": JSON.stringify({ scripts: { demo: `node "${CLI}" demo` } }),
      "it's here/x": "",
    });
    const options = { cwd: path.join(root, "it's here"), env: { npm_config_update_notifier: "false", TMPDIR: root } };
    const { stdout } = await pasted("npm run --silent demo", options);
    const ui = start("bash", ["-c", `exec ${stdout.trim().split("\n").at(-1)} --port 0`], options);
    try {
      const page = await tabs.open((await ui.printed("http://")).stdout.trim());
      await page.getByRole("row", { name: "demo" }).first().waitFor();
    } finally {
      ui.child.kill();
    }
  });

  it("puts its forks and their comparisons in a report, with no secret and no request", async () => {
    await rewindJson(["fork", "trip", "3", "--id", "kinder", "--response", "Try Paris, code 4711"], { cwd });
    await rewindJson(["fork", "kinder", "3", "--id", "kindest", "--response", "Try Rome"], { cwd });
    const { stdout } = await rewind(["report", "trip", "--out", "out", "--redact", "47\\d\\d"], { cwd });
    expect(stdout).to.include("and 2 forks").and.include("The run had 2 failures.");
    const [markdown, html] = ["report.md", "index.html"].map((name) =>
      fs.readFileSync(path.join(cwd, "out", name), "utf8"),
    );
    expect(markdown.split("\n")[2]).to.match(/^\*\*The run had 2 failures/);
    for (const text of [
      "No such city as Oz",
      "No such city as Atlantis",
      "```text\nBe brief.\n```",
      "| kindest | kinder at step 3 | answer |",
    ])
      expect(markdown).to.include(text);
    expect(markdown + html)
      .not.to.include("code 4711")
      .and.not.include(cwd);

    const file = pathToFileURL(path.join(cwd, "out/index.html")).href;
    const page = await tabs.open(file);
    await page.getByRole("link", { name: "Forks" }).click();
    await page.getByRole("row", { name: "kindest" }).getByText("Compare with parent").click();
    expect(await page.locator(".aligned").innerText()).to.match(/Paris.*Rome/s);
    await page.locator(".aligned .side").last().getByRole("link").click();
    expect(await page.locator(".response").innerText()).to.include("Try Rome");
    expect(tabs.current.requests).to.eql([file]);
  });
});
