import fs from "node:fs";
import path from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { expect } from "chai";
import { ASK, agentProject } from "../../support/agent.js";
import { allText, rewindInProcess } from "../../support/cli.js";
import { EFFECT, effectsOf } from "../../support/effects.js";
import { importedChat } from "../../support/imported-chat.js";
import { API_KEY, answerModel, startProvider, startServer } from "../../support/servers.js";

const CHAIN = `${ASK} const first = await ask("one"); console.log(first); console.log(await ask("two: " + first));`;
const AGENT = ["--", "node", "agent.mjs"];

async function recorded(source, server, flags) {
  const agent = agentProject(source, server);
  const { code, stdout, stderr } = await agent.record(flags);
  expect(code, stderr).to.equal(0);
  const before = server.requests.length;
  const run = (args, env = server.env) => rewindInProcess(args, { cwd: agent.cwd, env });
  const live = () => server.requests.slice(before).map(({ body }) => JSON.parse(body));
  const children = async () => (await agent.json("list")).filter(({ parent }) => parent);
  return { agent, stdout, run, live, children };
}

describe("the fork command", () => {
  for (const flags of [[], ["--proxy"]]) {
    it(`runs an unmodified agent on${flags.length ? ", through the proxy" : ""}`, async () => {
      const provider = await startProvider();
      const { stdout, run, live } = await recorded(CHAIN, provider, flags);
      const edits = ["--set-message", "-1", "other", "--goal-contains", "You said other"];
      const forked = await run(["fork", "s", "1", "--id", "c", ...edits, ...AGENT]);
      expect(forked.code, forked.stderr).to.equal(0);
      expect(forked.stderr).to.include("goal reached").and.include("rewind-otel diff s c");
      expect(forked.stdout.split("\n")[0]).to.equal(stdout.split("\n")[0]);
      expect((await run(["replay", "c", ...AGENT], provider.keyless)).stdout).to.equal(forked.stdout);
      expect(live().map(({ messages }) => messages[0].content)).to.deep.equal(["other"]);
    });
  }

  it("re-sends one call, to the user's address and never the session's", async () => {
    const [stranger, mine] = [await startProvider(), await startProvider(() => "Mine.")];
    const { agent, run, live } = await recorded(CHAIN, stranger);
    fs.writeFileSync(path.join(agent.cwd, "prompt.txt"), "\uFEFFBe brief.\r\nVery.\r\n");
    const dry = await run(["fork", "s", "1", "--system-file", "prompt.txt", "--dry-run", "--json"], {});
    expect(JSON.parse(dry.stdout).request.messages[0].content).to.equal("Be brief.\nVery.");

    const forked = await run(
      ["fork", "s", "1", "--id", "c", "--system", "Be brief.", "--goal-regex", "^Yours"],
      mine.env,
    );
    expect(forked.code, forked.stderr).to.equal(1);
    expect(forked.stdout)
      .to.match(/text +You said two.*│ Mine\./)
      .and.match(/tokens +120 in, 30 out/);
    expect([live().length, mine.requests.length]).to.deep.equal([0, 1]);
    expect(mine.requests[0].headers.authorization).to.include(API_KEY);
    expect(allText(path.join(agent.cwd, ".rewind"))).to.not.include(API_KEY);
    expect((await run(["replay", "c", ...AGENT], {})).stdout).to.match(/\nMine\.\n$/);
  });

  it("waits for a slow provider and its 429, with real timers", async () => {
    const provider = await startServer(async (request, response, index) => {
      if (index === 2) return response.writeHead(429, { "retry-after-ms": "200" }).end("{}");
      if (index === 3) await sleep(2000);
      await answerModel(request, response);
    });
    const source = `${ASK} await ask("one");
      const timeout = new Promise((resolve) => setTimeout(resolve, 30_000, "timed out").unref());
      console.log(await Promise.race([ask("two"), timeout]));`;
    const { run, live } = await recorded(source, provider);
    const forked = await run(["fork", "s", "1", "--id", "c", ...AGENT]);
    expect(forked.code, forked.stderr).to.equal(0);
    expect(forked.stdout).to.include("You said two");
    expect(live()).to.have.length(2);
    expect((await run(["replay", "c", ...AGENT], {})).stdout).to.equal(forked.stdout);
  });

  it("says what is wrong, and leaves no child", async () => {
    const provider = await startProvider();
    const { run, live, children } = await recorded(CHAIN, provider);
    const CASES = [
      [["1"], provider.keyless, "OPENAI_API_KEY is not set"],
      [["1", ...AGENT], provider.keyless, "OPENAI_API_KEY is not set"],
      [["7"], provider.env, "step 7"],
      [["0", "--set-message", "4", "x"], provider.env, "no message 4"],
      [[], provider.env, "--step"],
    ];
    for (const [args, env, message] of CASES) {
      const { code, stderr } = await run(["fork", "s", ...args], env);
      expect(stderr).to.include(message);
      expect(code, stderr).to.equal(2);
    }
    expect([live(), await children()]).to.deep.equal([[], []]);
  });

  it("stops at a new HTTP call", async () => {
    const provider = await startServer((request, response) =>
      request.method === "GET"
        ? response.end("ok")
        : answerModel(request, response, ({ messages }) =>
            messages[0].parts[0].content === "one"
              ? [{ type: "tool_call", id: "1", name: "mail", arguments: {} }]
              : "page",
          ),
    );
    const source = `${ASK} ${EFFECT} await ask("one"); effect("mail"); await fetch(process.env.SERVER_URL + "/" + await ask("two"));`;
    const { agent, run, children } = await recorded(source, provider);
    const forked = await run(["fork", "s", "1", "--response", "elsewhere", "--json", ...AGENT]);
    expect(forked.code).to.equal(3);
    expect(forked.stderr).to.include("--tool-miss live").and.not.include("run again");
    expect(JSON.parse(forked.stdout)).to.deep.include({
      parent: { id: "s", step: 1 },
      tokensSpent: 0,
      divergedAtStep: 2,
    });
    expect(provider.requests).to.have.length(3);
    expect(effectsOf(agent)).to.deep.equal(["mail"]);
    expect((await children()).map(({ sealed }) => sealed)).to.deep.equal([false]);
  });

  it("replaces a line of stdin", async () => {
    const provider = await startProvider();
    const source = `${ASK} import readline from "node:readline";
      for await (const line of readline.createInterface({ input: process.stdin })) console.log(await ask(line));`;
    const agent = agentProject(source, provider);
    await agent.record([], { input: "hello\n" });
    const step = (await agent.json("inspect", "s")).steps.find(({ kind }) => kind === "input").step;
    const forked = await rewindInProcess(["fork", "s", `${step}`, "--input", "goodbye", ...AGENT], {
      cwd: agent.cwd,
      env: provider.env,
    });
    expect(forked.stdout, forked.stderr).to.match(/^You said goodbye \(\w+\)\n$/);
  });

  it("forks a session that was rebuilt from third-party spans", async () => {
    const provider = await startProvider();
    const agent = agentProject(CHAIN, provider, {
      files: {
        "spans.json": importedChat([
          ["one", "1"],
          ["two: 1", "2"],
        ]),
      },
    });
    await agent.rewind("import", "spans.json", "--id", "s");
    const run = (args) => rewindInProcess(args, { cwd: agent.cwd, env: provider.env });
    const forked = await run(["fork", "s", "1", "--id", "c", "--append-user", "more", ...AGENT]);
    expect(forked.stdout, forked.stderr).to.match(/^1\nYou said more/);
    expect((await run(["replay", "c", ...AGENT])).stdout).to.equal(forked.stdout);
    const alone = ["fork", "s", "1", "--append-user", "alone"];
    expect((await run(alone)).stderr)
      .to.include("kept no tool definitions")
      .and.include("--unset tools");
    expect((await run([...alone, "--unset", "tools"])).stdout).to.include("You said alone");
    expect(provider.requests).to.have.length(2);
  });
});

describe("replay --drift live", () => {
  it("pays only from the first difference, and only when there is one", async () => {
    const provider = await startProvider();
    const { agent, stdout, run, live, children } = await recorded(CHAIN, provider);
    const args = ["replay", "s", "--drift", "live"];
    expect(await run([...args, ...AGENT])).to.include({ code: 0, stdout });
    agent.edit(CHAIN.replace("two: ", "three: "));
    expect((await run(["replay", "s", ...AGENT])).stderr).to.include(`${args.join(" ")} ${AGENT.join(" ")}`);
    expect((await run([...args, "--dry-run", ...AGENT])).stderr).to.include("would go live at step 1");
    expect([live(), await children()]).to.deep.equal([[], []]);

    const forked = await run([...args, ...AGENT]);
    expect(forked.code, forked.stderr).to.equal(0);
    expect(live()).to.have.length(1);
    expect((await children())[0].parent).to.deep.equal({ id: "s", step: 1 });
    expect((await run(["replay", "latest-fork", ...AGENT], {})).stdout).to.equal(forked.stdout);
  });
});
