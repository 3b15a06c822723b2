import { once } from "node:events";
import fs from "node:fs";
import path from "node:path";
import { expect } from "chai";
import { FETCH_ASK } from "../support/agent.js";
import { project, rewind, rewindJson, start, startRewind, writeFiles } from "../support/cli.js";
import { chat, toolCall, writeSession } from "../support/scripted-session.js";
import { startProvider } from "../support/servers.js";
import { CLIPBOARD, chosen, copied, useBrowser } from "../support/ui/browser.js";
import { pasted, startUiCommand } from "../support/ui/command.js";
import { longConversation, words } from "../support/ui/long-session.js";

const LONG_QUESTION = `Where is my order? ${words("question", 60)} It was "urgent".`;
const FILES = {
  "tool.mjs": `import { wrapTool } from "rewind-otel"; ${FETCH_ASK}
    await wrapTool("research", async () => { for (const text of ["one", "two", "three"]) await ask(text); })();`,
  "agent.mjs": `${FETCH_ASK} for (const text of process.argv.slice(2)) console.log(await ask(text));`,
  "chat.mjs": `${FETCH_ASK}
    export async function reply({ message }) {
      if (message === "Thanks") return "You are welcome.";
      const text = await ask("Answer politely.");
      console.log("replied", text);
      return { text: "Dear customer: " + text };
    }`,
  "server.mjs": `import { withSession } from "rewind-otel"; import { reply } from "./chat.mjs";
    for (const message of process.argv.slice(3)) await withSession(process.argv[2], { input: { user: 7, message } }, reply);`,
};

/** A provider that holds back its answer to `text`, until `release` is called. */
async function holding(text) {
  let release;
  const released = new Promise((resolve) => (release = resolve));
  const said = ({ messages }) => messages.at(-1).parts[0].content;
  const provider = await startProvider(async (request) => {
    if (said(request) === text) await released;
    return `Heard ${said(request)}`;
  });
  return { ...provider, release };
}

describe("a session on the web page", () => {
  const cwd = project(FILES);
  const { open } = useBrowser();
  let ui;
  before(async () => (ui = await startUiCommand(cwd)));
  after(() => ui.stop());

  const record = (id, env, ...command) =>
    startRewind(["record", "--id", id, "--", "node", ...command], { cwd, env, detached: true });

  it("keeps the open step, and its link, when a tool ends and the numbers shift", async () => {
    const { env, release } = await holding("three");
    const recording = record("shifting", env, "tool.mjs");
    const page = await open(ui.at("sessions/shifting"));
    await chosen(page, 0);
    const first = page.url();
    await page.locator(".row", { hasText: "Heard two" }).click();
    await chosen(page, 1);
    await page.waitForURL((url) => url.href !== first);
    const second = page.url();
    release();
    await recording.done;

    await chosen(page, 2);
    expect(await page.locator(".response").innerText()).to.include("Heard two");
    for (const [link, step, answer] of [
      [first, 1, "Heard one"],
      [second, 2, "Heard two"],
    ]) {
      await page.goto("about:blank");
      await page.goto(link);
      await chosen(page, step);
      expect(await page.locator(".response").innerText()).to.include(answer);
    }
    await page.goto(ui.at("sessions/shifting?span=0123456789abcdef"));
    await page.getByText("no such step").waitFor();
  });

  it("gives no fork command while the step's number can shift, and then one for the same step", async () => {
    const { env, release } = await holding("three");
    const recording = record("moving", env, "tool.mjs");
    const page = await open(ui.at("sessions/moving?step=1&tab=fork"));
    await page.getByText("The command appears when the run has ended").waitFor();
    expect(await page.locator(".step .command").count()).to.equal(0);
    release();
    await recording.done;
    await page.locator(".step .command", { hasText: "fork moving 2 -- node tool.mjs" }).waitFor();
  });

  it("tells a running session from a killed one, in its page and in the list, with no reload", async () => {
    const { env } = await holding("two");
    const recording = record("doomed", env, "agent.mjs", "one", "two");
    const page = await open(ui.at("sessions/doomed"));
    const list = await page.context().newPage();
    await list.goto(ui.at("sessions?grep=doomed"));
    await page.locator(".row", { hasText: "Heard one" }).waitFor();
    await Promise.all(
      [page.locator("h1"), list.getByRole("table")].map((place) => place.getByText("running").waitFor()),
    );

    process.kill(-recording.child.pid, "SIGKILL");
    await Promise.all(
      [page.locator("h1"), list.getByRole("table")].map((place) => place.getByText("killed").waitFor()),
    );
    expect(await page.getByRole("alert").innerText()).to.include("The run was killed");
    expect(await page.locator(".session-head").innerText())
      .to.include("at least 1")
      .and.not.include("exact");
    expect((await rewindJson(["list", "--errors"], { cwd })).map(({ id, state }) => [id, state])).to.deep.include([
      "doomed",
      "killed",
    ]);
  });

  it("calls a run killed only when its agent is gone, and not when its launcher is", async () => {
    const { env, release } = await holding("two");
    const recording = record("orphan", env, "agent.mjs", "one", "two");
    const page = await open(ui.at("sessions/orphan"));
    await page.locator(".row", { hasText: "Heard one" }).waitFor();
    recording.child.kill("SIGKILL");
    await once(recording.child, "exit");
    expect(await rewindJson(["inspect", "orphan"], { cwd })).to.include({ state: "running" });
    release();
    await page.locator(".row", { hasText: "Heard two" }).waitFor();
    await page.locator("h1").getByText("killed").waitFor();
  });

  it("does not call a session with no end running, when it cannot know", async () => {
    writeSession(cwd, "foreign", [chat()], { sealed: false, facts: { exit: undefined } });
    const page = await open(ui.at("sessions/foreign"));
    expect(await page.locator("h1 .badge").first().innerText()).to.equal("unfinished");
  });

  it("shows the steps after a deleted line as unverified, with their own text and totals that are lower bounds", async () => {
    const tools = [1, 2, 3, 4, 5, 6].map((n) => toolCall("lookUp", { n }, `${words("same", 30)} result ${n}`));
    const file = path.join(
      writeSession(cwd, "cut", [chat(), chat({ answer: "Gone" }), ...tools, chat({ answer: "Last" })]),
      "agent.jsonl",
    );
    fs.writeFileSync(file, fs.readFileSync(file, "utf8").split("\n").toSpliced(2, 1).join("\n"));
    const page = await open(ui.at("sessions/cut?step=6"));
    await chosen(page, 6);
    expect(await page.locator(".step").innerText())
      .to.include("result 6")
      .and.include("cannot be verified");
    expect(await page.locator(".row:has-text('unverified') .number").allTextContents()).to.eql([..."1234567"]);
    await page.getByText("at least 2,000 → 200").waitFor();
    await page.getByText("No command can replay it").waitFor();
    expect(await page.locator("h1 .badge").allTextContents()).to.eql(["damaged"]);
  });

  it("gives a replay command that runs as copied, also for an agent in another folder, and that a fork inherits", async () => {
    const { env, keyless } = await startProvider(() => "It's fine");
    await record("known", env, "agent.mjs", "it's $HOME").done;
    const inner = path.join(cwd, "it's inner");
    writeFiles(inner, { "other.mjs": FILES["agent.mjs"] });
    await rewind(["record", "--store", "../.rewind", "--id", "inner", "--", "node", "other.mjs", "Hi"], {
      cwd: inner,
      env,
    });
    await rewindJson(["fork", "known", "0", "--id", "child", "--response", "Edited"], { cwd });
    const page = await open(ui.url, CLIPBOARD);
    for (const [id, printed] of [
      ["known", "It's fine\n"],
      ["child", "Edited\n"],
      ["inner", "It's fine\n"],
    ]) {
      await page.goto(ui.at(`sessions/${id}`));
      await page.locator(".session-bar .command", { hasText: id }).waitFor();
      const { stdout, stderr, code } = await pasted(await copied(page.locator(".session-bar")), { cwd, env: keyless });
      expect([code, stdout], stderr).to.eql([0, printed]);
    }
  });

  describe("of a server", () => {
    const converse = async (id, ...messages) => {
      const provider = await startProvider(() => "It is on its way.");
      await start(process.execPath, ["server.mjs", id, ...messages], { cwd, env: provider.env }).done;
      return provider;
    };

    it("is the conversation as the customer saw it, and its turns' inputs can be searched", async () => {
      await converse("talk", "Hello", LONG_QUESTION, "Thanks");
      const page = await open(ui.at("sessions/talk?view=turns"));
      await page.getByLabel("Turn 3").waitFor();
      expect(await page.locator(".message > .block").allInnerTexts()).to.eql([
        ...["Hello", LONG_QUESTION].flatMap((question) => [question, "Dear customer: It is on its way."]),
        "Thanks",
        "You are welcome.",
      ]);

      await page.getByRole("link", { name: "Timeline" }).click();
      await page.getByLabel("Search this run").fill('was "urgent"');
      await chosen(page, 1);
      await page.locator(".step mark").first().waitFor();
      await page.getByLabel("Search this run").fill("thanks");
      await page.getByRole("link", { name: "Found in 1 turn" }).click();
      await page.getByLabel("Turn 3").waitFor();
      expect(await page.locator(".turn").count()).to.equal(1);
    });

    it("asks once for the handler, and then gives each turn and each fork a command that runs", async () => {
      const { keyless } = await converse("ann", "Hello", "Hello again");
      await converse("bob", "Hi");
      await rewindJson(["fork", "bob", "0", "--id", "bob-fork", "--response", "Soon."], { cwd });
      const page = await open(ui.at("sessions/ann?view=turns"), CLIPBOARD);
      const question = page.locator(".session-bar").getByLabel("The agent's handler");
      await question.waitFor();
      expect(await page.locator(".command, .turn input").count()).to.equal(0);
      await question.fill("chat.mjs#reply");
      await question.press("Enter");

      const run = async (place) => {
        const { stdout, stderr, code } = await pasted(await copied(place), { cwd, env: keyless });
        expect(code, stderr).to.equal(0);
        return stdout.match(/replied .*/g);
      };
      expect(await run(page.getByLabel("Turn 2"))).to.eql(["replied It is on its way."]);
      expect(await run(page.locator(".session-bar"))).to.have.length(2);
      await page.goto(ui.at("sessions/bob-fork"));
      await page.reload();
      expect(await run(page.locator(".session-bar"))).to.eql(["replied Soon."]);
    });
  });

  describe("that is long", () => {
    const lines = (mark) => Array.from({ length: 300 }, (_, at) => (at === 200 ? mark : `line ${at}`)).join("\n");
    before(() => {
      const filler = Array.from({ length: 60 }, (_, at) => toolCall("noop", at, at));
      const odd = toolCall("read", { file: String.raw`C:\Users\ann` }, { text: 'He said "stop" twice' });
      writeSession(cwd, "long", [
        chat({ prompt: lines("first") }),
        ...filler,
        odd,
        chat({ prompt: lines("the needle") }),
        ...filler,
      ]);
    });
    const isInView = (locator) =>
      locator.evaluate((element) => {
        const { x, y, height } = element.getBoundingClientRect();
        return element.contains(document.elementFromPoint(x + 2, y + height / 2));
      });

    it("finds a quote and a backslash, scrolls to the hit, and stays there when the search is cleared", async () => {
      const page = await open(ui.at("sessions/long"));
      const box = page.getByLabel("Search this run");
      for (const [text, step, shown] of [
        ['said "stop"', 61, "stop"],
        ["the needle", 62, "needle"],
        [String.raw`C:\Users`, 61, "Users"],
      ]) {
        await box.fill(text);
        await chosen(page, step);
        expect(await isInView(page.locator(".step mark", { hasText: shown })), text).to.equal(true);
      }
      await box.fill("");
      await page.getByRole("status").getByText("123 steps").waitFor();
      await chosen(page, 61);
      expect(await isInView(page.locator('.row[data-step="61"] .title'))).to.equal(true);
    });

    it("shows the first steps while the rest is read, says nothing of the whole until then, and keeps the place", async () => {
      writeSession(cwd, "longer", longConversation(1500, { history: 5 }));
      const page = await open("about:blank");
      let release;
      const released = new Promise((resolve) => (release = resolve));
      await page.route("**/api/overview", async (route) => {
        if (route.request().postDataJSON().version) await released;
        await route.continue();
      });
      await page.goto(ui.at("sessions/longer"));
      await page.locator(".row", { hasText: "Answer 1:" }).click();
      await chosen(page, 2);
      expect(await page.locator(".session-head, .steps footer").allInnerTexts()).to.satisfy((texts) =>
        texts.every((text) => text.includes("Reading…") && !/exact|damaged|\d steps|Tokens/.test(text)),
      );
      expect(await page.locator(".session > .notice").count()).to.equal(0);
      release();
      await page.getByRole("status").getByText("1,500 steps").waitFor();
      await page.locator(".session-head").getByText("750k → 75.0k").waitFor();
      await page.keyboard.press("j");
      await chosen(page, 3);
    });

    it("reaches and scrolls the pane by keyboard", async () => {
      const page = await open(ui.at("sessions/long"));
      await chosen(page, 0);
      const scrolled = async (test) => page.waitForFunction(test, await page.$(".step .scroll"));
      await page.keyboard.press("PageDown");
      await scrolled((pane) => pane.scrollTop > 200);
      await page.keyboard.press("ArrowRight");
      await page.keyboard.press("Home");
      await scrolled((pane) => pane.scrollTop === 0);
      await page.keyboard.press("ArrowDown");
      await scrolled((pane) => pane.scrollTop > 0);
      await page.keyboard.press("]");
      await page.getByLabel("Request").waitFor();
      await page.keyboard.press("Escape");
      await page.keyboard.press("ArrowDown");
      await chosen(page, 1);
      await page.keyboard.press("Tab");
      expect(await page.locator(".step :focus").count()).to.equal(1);
    });
  });
});
