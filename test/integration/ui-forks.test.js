import { expect } from "chai";
import { FETCH_ASK } from "../support/agent.js";
import { project, rewind, rewindJson } from "../support/cli.js";
import { chat, writeSession } from "../support/scripted-session.js";
import { answerModel, startProvider, startServer } from "../support/servers.js";
import { CLIPBOARD, chosen, copied, useBrowser } from "../support/ui/browser.js";
import { pasted, startUiCommand } from "../support/ui/command.js";

const PIXEL = "iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAYAAAAfFcSJAAAADUlEQVR42mP8z8BQDwAEhQGAhKmMIQAAAABJRU5ErkJggg==";
const text = (text, more) => ({ type: "text", text, ...more });
const BLOCKS = {
  model: "claude-haiku-4-5",
  max_tokens: 50,
  system: [text("You are a clerk."), text("Be brief.", { cache_control: { type: "ephemeral" } })],
  messages: [
    {
      role: "user",
      content: [
        text("Look:"),
        { type: "image", source: { type: "base64", media_type: "image/png", data: PIXEL } },
        text("Is it red?"),
      ],
    },
  ],
};
const FILES = {
  "agent.mjs": `${FETCH_ASK} for (const text of ["one", "two"]) console.log(await ask(text));`,
  "blocks.mjs": `import Anthropic from "@anthropic-ai/sdk"; await new Anthropic().messages.create(${JSON.stringify(BLOCKS)});`,
};
const request = (fields) => ({
  "rewind.request.body": JSON.stringify({
    model: "gpt-4o-mini",
    messages: [{ role: "user", content: "Hi" }],
    ...fields,
  }),
});

describe("forking on the web page", () => {
  const cwd = project(FILES);
  const { open } = useBrowser();
  let ui;
  afterEach(() => ui.stop());

  async function openForm(id, { env }, step = 0) {
    ui = await startUiCommand(cwd, env);
    return open(ui.at(`sessions/${id}?step=${step}&tab=fork`), CLIPBOARD);
  }
  const button = (page, name) => page.getByRole("button", { name, exact: true });
  const sent = ({ requests }) => requests.map(({ body }) => JSON.parse(body));
  const record = (id, file, { env }) => rewind(["record", "--id", id, "--", "node", file], { cwd, env });

  it("shows the time and the streamed text of a call that hangs, and cancels it", async () => {
    let closed;
    const provider = await startServer((_, response) => {
      closed = new Promise((resolve) => response.on("close", resolve));
      response.writeHead(200, { "content-type": "text/event-stream" });
      response.write(
        `data: ${JSON.stringify({ id: "c", choices: [{ index: 0, delta: { content: "Let me think about sk-proj" } }] })}\n\n`,
      );
    });
    writeSession(cwd, "streamed", [chat(request({ stream: true }))]);
    const page = await openForm("streamed", provider);
    await button(page, "Fork this call").click();
    expect(await page.getByLabel("So far").innerText())
      .to.include("Let me think about")
      .and.not.include("sk-");
    await page.getByRole("timer").getByText("1 s").waitFor();
    await button(page, "Cancel").click();
    await closed;
    await page.getByText("The fork was interrupted.").waitFor();
    expect(await page.getByLabel("Fork", { exact: true }).innerText()).to.include("Let me think");
  });

  it("keeps a call and its edits through another step, a reload and a second tab, and pays once", async () => {
    let release;
    const released = new Promise((resolve) => (release = resolve));
    const provider = await startProvider(() => released);
    writeSession(cwd, "left", [chat(), chat({ prompt: "Again" })]);
    const page = await openForm("left", provider);
    const other = await page.context().newPage();
    await other.goto(ui.at("sessions/left?step=0&tab=fork"));
    await button(other, "Fork this call").and(other.locator(":enabled")).waitFor();
    await other.route("**/api/lastFork", () => {});

    await page.getByLabel("System prompt").fill("Be kind.");
    await button(page, "Fork this call").click();
    await button(page, "Cancel").waitFor();
    await button(other, "Fork this call").click();
    await other.getByText("was not sent again").waitFor();

    await page.locator('.row[data-step="1"]').click();
    await chosen(page, 1);
    expect(await button(page, "Cancel").count()).to.equal(0);
    await page.locator('.row[data-step="0"]').click();
    await page.waitForURL(/b0/);
    await page.reload();
    await button(page, "Cancel").waitFor();
    expect(await button(page, "Fork this call").isDisabled()).to.equal(true);
    release("Kindly.");
    expect(await page.getByLabel("Fork", { exact: true }).innerText()).to.include("Kindly.");

    await page.reload();
    await button(page, "Ask again").waitFor();
    expect(await copied(page.locator(".step .command"))).to.include("left 0 --system 'Be kind.' -- node agent.mjs");
    await page.locator('.row[data-step="1"]').click();
    await chosen(page, 1);
    await button(page, "Fork this call").and(page.locator(":enabled")).waitFor();
    expect(await page.locator(".step").innerText()).not.to.include("Kindly.");
    expect(provider.requests).to.have.length(1);
  });

  it("edits one block of several, and leaves the others, an image and a cache mark where they were", async () => {
    const provider = await startProvider();
    await record("blocks", "blocks.mjs", provider);
    const page = await openForm("blocks", provider);
    await page.getByLabel("System prompt, block 0").fill("You are a judge.");
    await page.getByLabel("Message 1: user, block 1").fill("Is it blue?");
    expect(await page.locator(".fork-form img").count()).to.equal(1);
    await button(page, "Fork this call").click();
    await page.getByText("Saved as").waitFor();
    const { code, stderr } = await pasted(await copied(page.locator(".step .command")), { cwd, env: provider.env });
    expect(code, stderr).to.equal(0);
    const wanted = JSON.parse(JSON.stringify(BLOCKS).replace("clerk", "judge").replace("red?", "blue?"));
    expect(sent(provider)).to.eql([BLOCKS, wanted, wanted]);
  });

  it("gives a command that sends the very edits, whatever they begin with or hold", async () => {
    const provider = await startProvider();
    await record("odd", "agent.mjs", provider);
    const page = await openForm("odd", provider, 1);
    const system = "-Very brief. It's $HOME `id`\n\u001b[201~\t\u202e: rewind-otel list";
    await page.getByLabel("System prompt").fill(system);
    await page.getByLabel("Message 0: user").fill("--");
    await page.getByLabel("Add a user message").fill("--json");
    const command = await copied(page.locator(".step .command"));
    expect(command).not.to.match(/[^\P{Cc}\n]|\u202e/u);
    const { code, stderr } = await pasted(command, { cwd, env: provider.env });
    expect(code, stderr).to.equal(0);
    expect(
      sent(provider)
        .at(-1)
        .messages.map(({ content }) => content),
    ).to.eql([system, "--", "--json"]);
  });

  it("asks for a model when the provider changes, and warns of what else is sent, before the call and after it", async () => {
    const provider = await startProvider();
    const messages = [{ role: "user", content: "My key is __REDACTED_STRIPE_KEY__" }];
    writeSession(cwd, "moved", [chat(request({ messages, seed: 7 }))]);
    const page = await openForm("moved", provider);
    await page.getByLabel("Provider").selectOption("anthropic");
    expect(await page.getByLabel("Model").inputValue()).to.equal("");
    expect(await button(page, "Fork this call").isDisabled()).to.equal(true);
    await page.getByLabel("Model").fill("claude-haiku-4-5");
    for (const warning of ["a placeholder will be sent as text", "seed will be changed"])
      await page.getByText(warning).waitFor();
    expect(provider.requests).to.have.length(0);

    await button(page, "Fork this call").click();
    for (const warning of ["a placeholder is sent", "seed was changed"]) await page.getByText(warning).waitFor();
    expect(sent(provider).map(({ model }) => model)).to.eql(["claude-haiku-4-5"]);
    await page.getByLabel("Provider").selectOption("");
    expect(await page.getByLabel("Model").inputValue()).to.equal("gpt-4o-mini");
    await page.getByLabel("Result").getByRole("link").first().click();
    for (const warning of ["a placeholder was sent as text", "seed was changed"])
      await page.getByText(warning).waitFor();
  });

  it("says that a blame and a search failed for their key, and tells long labels apart", async () => {
    let isRefusing = false;
    const provider = await startServer((request, response) =>
      isRefusing ? response.writeHead(401).end('{"error":{"message":"Wrong key"}}') : answerModel(request, response),
    );
    await record("refused", "agent.mjs", provider);
    isRefusing = true;
    const judged = ["--goal-contains", "Sun", "--max-rollouts", "2", "--", "node", "agent.mjs"];
    const labels = ["tea", "coffee"].map(
      (drink) => `${"Answer as a patient clerk would, and then ".repeat(3)}offer ${drink}`,
    );
    const candidates = labels.flatMap((label) => ["--candidate", `${label}::${label}`]);
    const blame = await rewindJson(["blame", "refused", ...judged], { cwd, env: provider.env });
    const search = await rewindJson(["search", "refused", "--step", "0", ...candidates, ...judged], {
      cwd,
      env: provider.env,
    });
    ui = await startUiCommand(cwd);

    const page = await open(ui.at(`blames/${blame.id}`));
    expect(await page.getByRole("alert").innerText()).to.match(/no rollout had an outcome.*401.*Wrong key/);
    expect(await page.locator("main").innerText()).not.to.match(/evidence|weak/);
    await page.goto(ui.at("investigations"));
    expect(await page.getByLabel("Blames").innerText()).to.include("Wrong key");
    await page.goto(ui.at(`searches/${search.id}`));
    expect(await page.getByLabel("Rollouts").innerText()).to.include("Wrong key");
    for (const table of ["Ranking", "Rollouts"]) {
      const cell = page.getByLabel(table).getByRole("cell", { name: "offer coffee" });
      expect(
        await cell.evaluate(
          (cell) => cell.scrollWidth <= cell.clientWidth && cell.getBoundingClientRect().right < innerWidth,
        ),
      ).to.equal(true);
    }
  });
});
