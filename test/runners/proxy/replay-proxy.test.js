import { expect } from "chai";
import { offlineEnv } from "../../../dist/src/runners/command/replay-env.js";
import { ASK, agentProject } from "../../support/agent.js";
import { allText, rewindInProcess, startRewind } from "../../support/cli.js";
import { API_KEY, answerModel, startProvider, startServer } from "../../support/servers.js";

const BOTH_SDKS = `${ASK}
import Anthropic from "@anthropic-ai/sdk";
const request = { model: "m", max_tokens: 9, messages: [{ role: "user", content: "çay ☕" }] };
console.log(await Promise.all([ask("one"), ask("two")]));
await new Promise((resolve) => setTimeout(resolve, 5));
console.log(await openai.chat.completions.stream(request).finalContent());
console.log((await new Anthropic().messages.create(request)).content[0].text);
const baseURL = process.env.ANTHROPIC_BASE_URL;
console.log(await new Anthropic({ baseURL }).messages.stream(request).finalText());
console.log((await openai.models.list()).data);
`;

const startApi = () =>
  startServer((request, response) => {
    if (request.url !== "/v1/models") return answerModel(request, response);
    response.setHeader("content-type", "application/json").end(JSON.stringify({ data: [Math.random()] }));
  });

describe("record --proxy and replay --proxy", () => {
  it("round-trips both SDKs, through the proxy by default and in process on request", async () => {
    const server = await startApi();
    const agent = agentProject(`${BOTH_SDKS}console.error("preload:", process.env.NODE_OPTIONS);`, server);
    const { stdout, stderr } = await agent.record(["--proxy"]);
    expect(stderr).to.include("Recorded 6 steps").and.include("preload: undefined");
    expect(server.requests[0].headers.authorization).to.equal(`Bearer ${API_KEY}`);
    expect(allText(`${agent.cwd}/.rewind`)).not.to.include(API_KEY);

    const elsewhere = { env: { OPENAI_BASE_URL: "http://127.0.0.1:9/other/v2" } };
    const proxied = await agent.replay([], elsewhere);
    expect(proxied, proxied.stderr).to.include({ code: 0, stdout });
    expect(proxied.stderr).to.match(/^The proxy .* no network guard/);
    const inProcess = await agent.replay(["--no-proxy"]);
    expect(inProcess, inProcess.stderr).to.include({ code: 0, stdout });
    expect(server.requests).to.have.length(6);
  });

  it("serves what was recorded in process: in any order, from every process, and inside tools", async () => {
    const [server, other] = [await startApi(), await startServer((_, response) => response.end())];
    const source = `${ASK}
      import { wrapTool } from "rewind-otel";
      const calls = [wrapTool("think", () => ask("inner")), () => ask("outer"), () => openai.models.list()];
      if (process.env.REVERSED) calls.reverse();
      else await fetch("${other.url}/weather");
      const answers = [];
      for (const call of calls) answers.push(await call().then((answer) => String(answer.data ?? answer)));
      console.log(answers.sort());`;
    const agent = agentProject(source, server, { command: ["sh", "-c", "node agent.mjs && node agent.mjs"] });
    const { stdout } = await agent.record();
    expect(await agent.replay(["--proxy"])).to.include({ code: 3, stdout: "" });
    const replayed = await agent.replay(["--proxy", "--run-effects"], { env: { REVERSED: "1" } });
    expect(replayed, replayed.stderr).to.include({ code: 0, stdout });
    expect(replayed.stderr).to.include("cannot see 4 recorded steps (http, tool)").and.include("6 steps served");
    expect(server.requests).to.have.length(6);
  });

  it("does not run an agent again whose session shows tool calls, or a script that does more than start it", async () => {
    const server = await startProvider(() => [{ type: "tool_call", name: "send_email", arguments: {} }]);
    const agent = agentProject(`${ASK}console.log("ran"); await ask("mail it");`, server);
    expect((await agent.record(["--proxy"])).stderr).to.include("does not record the tools that the agent ran");
    expect((await agent.json("inspect", "s")).fidelity).to.equal("incomplete");

    const budget = ["--goal-contains", "x", "--max-rollouts", "2"];
    const operations = [
      ["replay"],
      ["fork", "0"],
      ["search", "--step", "0", "--candidate", "a::b", ...budget],
      ["blame", ...budget],
      ["promote", "--out", "tests"],
    ];
    for (const [name, ...flags] of operations) {
      const refused = await rewindInProcess([name, "s", ...flags, "--", "node", "agent.mjs"], {
        ...agent,
        env: server.env,
      });
      expect(refused.code, `${name}: ${refused.stderr}`).to.equal(3);
      expect(refused.stderr).to.include("shows tool calls (send_email)").and.include("--run-effects");
    }
    const script = await agent.rewind("replay", "s", "--", "sh", "-c", "rm agent.mjs && python3 agent.py");
    expect(script.stderr).to.include("`rm agent.mjs` and `python3 agent.py` cannot be served");
    expect(await agent.replay(["--run-effects"])).to.include({ code: 0, stdout: "ran\n" });
    expect(server.requests).to.have.length(1);
  });

  it("stops every process at a drift, and counts unused steps", async () => {
    const server = await startProvider();
    const command = ["sh", "-c", "node agent.mjs; echo shell went on"];
    const agent = agentProject(`${ASK}await ask("be terse");`, server, { command });
    await agent.record(["--proxy"]);

    agent.edit(`${ASK}await ask("be chatty").catch(() => console.log("agent went on"));`);
    const drifted = await agent.replay();
    expect(drifted).to.include({ code: 3, stdout: "" });
    expect(drifted.stderr).to.include("[-terse-]{+chatty+}").and.include("record --proxy -- sh");

    agent.edit("");
    const idle = await agent.replay();
    expect(idle.code).to.equal(3);
    expect(idle.stderr).to.include("1 recorded step left unused");
    expect(server.requests).to.have.length(1);

    const ruby = await agent.rewind("replay", "s", "--no-proxy", "--", "env", "A=1", "/opt/ruby", "a.rb");
    expect(ruby.code).to.equal(2);
    expect(ruby.stderr).to.include("would go live").and.include("replay s --proxy -- env");
  });

  it("keeps streams live, passes on a disconnect, and replays failures as they happened", async () => {
    let sawClose;
    const closed = new Promise((resolve) => {
      sawClose = resolve;
    });
    const server = await startServer(async (request, response) => {
      if (request.url === "/v1/reset") return response.destroy();
      if (request.url === "/v1/cut") return response.write("half", () => response.destroy());
      if (request.url === "/v1/endless") return response.on("close", sawClose).write("first");
      await closed;
      response.writeHead(429).end("slow down");
    });
    const source = `
      for (const path of ["endless", "cut", "reset", "busy"]) {
        try {
          const response = await fetch(process.env.OPENAI_API_BASE + "/" + path);
          for await (const chunk of response.body) {
            console.log(response.status, Buffer.from(chunk).toString());
            if (path === "endless") break;
          }
        } catch (error) {
          console.log(error.message);
        }
      }`;
    const agent = agentProject(source, server);
    const { stdout, stderr } = await agent.record(["--proxy"]);
    expect(stdout).to.equal("200 first\n200 half\nterminated\nfetch failed\n429 slow down\n");
    expect(stderr).to.include("/v1/reset failed");
    expect(await agent.replay()).to.include({ code: 0, stdout });
    expect(server.requests).to.have.length(4);
  });

  it("passes a signal on, and seals the call that was in flight", async () => {
    const server = await startServer(() => launcher.child.kill("SIGTERM"));
    const agent = agentProject(`${ASK}await ask("hi");`);
    const args = ["record", "--proxy", "--id", "s", "--", "node", "agent.mjs"];
    const launcher = startRewind(args, { cwd: agent.cwd, env: server.env });
    expect((await launcher.done).code).to.equal(143);
    const { sealed, steps } = await agent.json("inspect", "s");
    expect([sealed, steps[0].outcome]).to.deep.equal([true, "aborted"]);
  });

  it("is suggested when no Node or Python process started", async () => {
    const { stderr } = await agentProject("", undefined, { command: ["sh", "-c", "true"] }).record();
    expect(stderr).to.include("rewind-otel record --proxy -- sh -c true");
  });

  it("gives placeholder keys only when the session does not know which were set", () => {
    const steps = [{ vendor: "gcp.gemini" }, { vendor: "ollama" }];
    expect(offlineEnv({ facts: {}, steps }, {})).to.have.keys("OPENAI_API_KEY", "ANTHROPIC_API_KEY", "GEMINI_API_KEY");
    expect(offlineEnv({ facts: { command: ["node"] }, steps }, {})).to.deep.equal({});
  });
});
