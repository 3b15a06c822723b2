import path from "node:path";
import { pathToFileURL } from "node:url";
import { expect } from "chai";
import { project, rewind, rewindJson, startRewind, writeFiles } from "../support/cli.js";
import { codingRun, facts as withFiles } from "../support/coding-run.js";
import { failedAgent } from "../support/failed-agent.js";
import { chat as receivedChat, text } from "../support/imported-chat.js";
import { chat, editFile, toolCall, writeSession } from "../support/scripted-session.js";
import { startProvider, startServer } from "../support/servers.js";
import { useBrowser } from "../support/ui/browser.js";
import { startUiCommand } from "../support/ui/command.js";

const PIXEL = "iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAYAAAAfFcSJAAAADUlEQVR42mP8z8BQDwAEhQGAhKmMIQAAAABJRU5ErkJggg==";
const MARKUP = '</script><script>document.title = "ran"</script><!-- <b>bold</b> [link](page) \u001b[2J';
const SPELLED = MARKUP.replace("\u001b", "\\u001b");

describe("the views of the web page, in Chromium", () => {
  const cwd = project();
  const tabs = useBrowser();
  let ui;

  before(async () => {
    const facts = { tags: { "user.id": "42" }, input: '"Where is it?"', thrown: "No such order" };
    const turn = chat({ prompt: "Hello from Oslo", "rewind.facts": JSON.stringify(facts) });
    writeSession(cwd, "tagged", [turn], { at: "2025-03-01T12:00:00Z" });
    writeSession(cwd, "plain", [chat()], { at: "2025-06-01T12:00:00Z" });
    ui = await startUiCommand(cwd);
  });
  after(() => ui.stop());

  const { open } = tabs;

  it("filters sessions as list does, and shows tags and turns", async () => {
    const filters = [
      ["grep=oslo", "tagged"],
      ["since=2025-05-01&until=2025-07-01", "plain"],
      ["until=2025-05-01", "tagged"],
      ["where=user.id%3D42,+model%3Dgpt-4o-mini", "tagged"],
    ];
    const page = await open(ui.url);
    const listed = page.locator(".tree > div > a");
    for (const [query, id] of filters) {
      await page.goto(ui.at(`sessions?${query}`));
      await page.getByRole("link", { name: id }).waitFor();
      await page.getByRole("link", { name: id === "plain" ? "tagged" : "plain" }).waitFor({ state: "detached" });
      expect(await listed.allTextContents(), query).to.eql([id]);
    }
    await page.getByLabel("Where").fill("user");
    expect(await page.getByRole("alert").innerText()).to.include("KEY=VALUE");

    await page.goto(ui.at("sessions/tagged?view=turns"));
    expect(await page.getByLabel("Turn 1").innerText()).to.match(
      /1 step\s+Where is it\?\s+The handler threw: No such order/,
    );
    await page.getByRole("link", { name: "user.id=42" }).click();
    expect(await page.getByLabel("Where").inputValue()).to.equal("user.id=42");
  });

  it("keeps a prompt as text and fetches no remote image, served and as a report from disk", async () => {
    const images = await startServer((_, response) => response.end());
    const image = (url) => ({ type: "image_url", image_url: { url } });
    const content = [{ type: "text", text: MARKUP }, image(images.url), image(`data:image/png;base64,${PIXEL}`)];
    const steps = [chat({ prompt: content, answer: `![picture](${images.url})` }), toolCall(MARKUP, MARKUP, "Sunny")];
    writeSession(cwd, "markup", steps, { facts: { tags: { note: MARKUP } } });
    expect((await rewind(["report", "markup", "--out", "out"], { cwd })).code).to.equal(0);
    const file = pathToFileURL(path.join(cwd, "out/index.html")).href;

    for (const url of [ui.at("sessions/markup"), file]) {
      const page = await open(url);
      const prompt = page.locator('.message[data-role="user"]');
      expect(await prompt.innerText())
        .to.include(SPELLED)
        .and.include(images.url);
      expect(await prompt.locator("img").evaluate((img) => img.decode().then(() => img.naturalWidth))).to.equal(1);
      expect(await page.locator(".message :is(a, b, script)").count()).to.equal(0);
      await page.keyboard.press("j");
      await page.locator(".step h2", { hasText: SPELLED }).waitFor();
      expect(await page.locator(".step").innerText()).to.include("Sunny");
      expect(await page.title()).to.equal("markup · rewind-otel");
    }
    expect(tabs.current.requests.filter((url) => !url.startsWith("data:"))).to.eql([file]);
    expect(images.requests).to.eql([]);
  });

  it("shows a real search as a ranking and a tree, and folds its forks in the list", async () => {
    const { env } = await startProvider(({ messages }) => JSON.stringify(messages[0]));
    writeSession(cwd, "searched", [chat()]);
    const flags = ["--candidate", "Plain::", "--candidate", "Kind::GOOD", "--goal-contains", "GOOD"];
    const { id } = await rewindJson(["search", "searched", ...flags, "--max-rollouts", "7"], { cwd, env });
    const page = await open(ui.at("searches"));
    await page.getByRole("link", { name: id }).click();
    expect(await page.getByLabel("Ranking").innerText()).to.match(/1\s+Kind\s+1\.00.*2\s+Plain\s+0\.00/s);
    expect(await page.getByLabel("Rollouts").getByText("scored").count()).to.equal(7);

    await page.getByRole("link", { name: "Sessions" }).click();
    await page.getByRole("button", { name: "Show 2 more forks" }).click();
    await page.getByRole("link", { name: `${id}-006` }).waitFor();
  });

  it("shows a session and its later steps as they are received", async () => {
    const collector = startRewind(["collect", "--port", "0"], { cwd });
    try {
      const { stdout, stderr } = await collector.printed("http://127.0.0.1:");
      const [address] = /http:\/\/127\.0\.0\.1:\d+/.exec(stdout + stderr);
      const send = (span) =>
        fetch(`${address}/v1/traces`, {
          method: "POST",
          headers: { "content-type": "application/json" },
          body: JSON.stringify({ resourceSpans: [{ scopeSpans: [{ spans: [span] }] }] }),
        });
      const page = await open(ui.url);
      await page.getByRole("link", { name: "plain" }).waitFor();
      await send(receivedChat(0, [text("user", "One?")], text("assistant", "First")));
      await page.getByRole("row", { name: "2021-03-0" }).getByRole("link").click();
      await page.locator(".row", { hasText: "First" }).waitFor();
      await send(receivedChat(1, [text("user", "Two?")], text("assistant", "Second")));
      await page.locator(".row", { hasText: "Second" }).waitFor();
      expect(await page.locator(".row .number").allTextContents()).to.eql(["0", "1"]);
    } finally {
      collector.child.kill("SIGINT");
      await collector.done;
    }
  });

  it("says what is wrong with an empty, a damaged and an incomplete session", async () => {
    writeSession(cwd, "empty", []);
    editFile(path.join(writeSession(cwd, "damaged", [chat(), chat({ answer: "Yes" })]), "agent.jsonl"), "Yes", "Nay");
    writeSession(cwd, "cut", [chat({ lost: 40 })]);
    const page = await open(ui.at("sessions/empty"));
    expect(await page.getByRole("note").innerText()).to.include("captured nothing");
    await page.goto(ui.at("sessions/damaged"));
    expect(await page.getByRole("alert").innerText()).to.include("was altered: agent.jsonl, line 3");
    await page.goto(ui.at("sessions/cut"));
    expect(await page.getByRole("note").first().innerText()).to.include("Step 0 cannot be served");
  });

  it("shows a command with its streams and its changed files, and compares the files of two runs", async () => {
    writeSession(cwd, "coding", codingRun(), { facts: withFiles });
    writeSession(cwd, "other-fix", codingRun({ sum: "b + a" }), { facts: withFiles });
    const page = await open(ui.url);
    await page.goto(ui.at("sessions/coding?step=4"));
    const pane = page.getByLabel("The chosen step");
    await pane.getByText("1 failing\\u0007").waitFor();
    expect(await pane.innerText())
      .to.include("npm test")
      .and.include("exit 1")
      .and.include("./web");
    await pane.getByText("3 changed files").click();
    await pane.getByText("added, binary, 4 bytes").waitFor();
    expect(await pane.locator("ins").allInnerTexts()).to.eql(["+\\u001b]0;title\\u0007"]);

    await page.goto(ui.at("compare?a=coding&b=other-fix"));
    await page.getByText("The files as each run left them").waitFor();
    const last = page.locator(".card").last();
    expect((await last.locator("del, ins").allInnerTexts()).map((line) => line.trim())).to.eql(["-a + b", "+b + a"]);
  });

  it("shows groups with their documents and errors, served and as a report from disk", async () => {
    writeFiles(cwd, { "trace.json": failedAgent({ document: MARKUP }) });
    await rewindJson(["import", "trace.json"], { cwd });
    await rewindJson(["report", "run", "--out", "grouped"], { cwd });

    for (const url of [ui.at("sessions/run"), pathToFileURL(path.join(cwd, "grouped/index.html")).href]) {
      const page = await open(url);
      const rowsWhen = async (status) => {
        await page.getByRole("status").getByText(status, { exact: true }).waitFor();
        return page.locator(".row .number").allTextContents();
      };
      expect(await rowsWhen("1 step, 2 groups")).to.eql(["g0", "g2", "0"]);
      await page.keyboard.press("k");
      const document = page.locator(".card", { hasText: "Document 0" });
      expect(await document.innerText()).to.include(SPELLED);
      expect(await document.locator("a, b, script").count()).to.equal(0);
      await page.keyboard.press("e");
      expect(await page.getByRole("alert").innerText()).to.equal("no order id");

      await page.getByLabel("Steps to show").selectOption("unfolded");
      expect(await rowsWhen("1 step, 3 groups")).to.eql(["g0", "g1", "g2", "0"]);
      await page.getByLabel("Search this run").fill("order id");
      expect(await rowsWhen("0 steps, 1 group")).to.eql(["g0"]);
    }
  });
});
