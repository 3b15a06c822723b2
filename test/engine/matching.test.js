import { expect } from "chai";
import { ASK, agentProject, roundTrip } from "../support/agent.js";
import { nonce, startProvider, startServer } from "../support/servers.js";

const withSystem = (system) => `${ASK}
const messages = [{ role: "system", content: ${JSON.stringify(system)} }, { role: "user", content: "hi" }];
console.log(await ask("first"));
try { console.log(await ask("", { messages })); } catch { console.log("caught"); }
console.log("carried on");
`;

describe("matching", () => {
  it("gives each request of a tool loop its own answer, though they share their user message", async () => {
    const { stdout } = await roundTrip(
      `${ASK}
      const messages = [{ role: "user", content: "same" }];
      for (let turn = 0; turn < 3; turn++) {
        messages.push({ role: "assistant", content: await ask("", { messages }) });
        console.log(messages.at(-1).content);
      }`,
      await startProvider(() => nonce()),
    );
    expect(new Set(stdout.trim().split("\n")).size).to.equal(3);
  });

  it("tells apart concurrent calls that differ only in model, system prompt or tools, in any order", async () => {
    const source = (order) => `${ASK}
      const variants = [{}, { model: "other" }, { tools: [{ type: "function", function: { name: "t" } }] },
        { messages: [{ role: "system", content: "s" }, { role: "user", content: "q" }] }];
      const answers = [];
      await Promise.all(${order}.map(async (index) => { answers[index] = await ask("q", variants[index]); }));
      console.log(answers);`;
    const { agent, stdout } = await roundTrip(source("[0, 1, 2, 3]"), await startProvider());
    agent.edit(source("[3, 1, 0, 2]"));
    expect(await agent.replay()).to.include({ code: 0, stdout });
  });

  it("serves a polled GET in recorded order, and takes one more poll for drift", async () => {
    const source = (polls) =>
      `for (let i = 0; i < ${polls}; i++) console.log(await (await fetch(process.env.SERVER_URL)).text());`;
    const server = await startServer((_, response, index) => response.end(`state ${index}`));
    const { agent, stdout } = await roundTrip(source(3), server);
    expect(stdout).to.equal("state 0\nstate 1\nstate 2\n");

    agent.edit(source(4));
    const replayed = await agent.replay();
    expect(replayed).to.include({ code: 3, stdout });
    expect(replayed.stderr).to.include("Drift at step 3").and.include("no recorded call is left");
    expect(server.requests).to.have.length(3);
  });

  it("stops at once on a changed word, naming the step, the path, both words and what to run", async () => {
    const provider = await startProvider();
    const { agent, stdout } = await roundTrip(withSystem("You are a terse assistant."), provider);
    agent.edit(withSystem("You are a chatty assistant."));
    const replayed = await agent.replay([], { env: provider.env });
    expect(replayed).to.include({ code: 3, stdout: `${stdout.split("\n")[0]}\n` });
    expect(replayed.stderr)
      .to.include("Drift at step 1")
      .and.include("$.messages[0].content")
      .and.include("You are a [-terse-]{+chatty+} assistant.")
      .and.include("rewind-otel show s 1");
    expect(provider.requests).to.have.length(2);

    const { drift } = JSON.parse((await agent.replay(["--json"])).stdout);
    expect(drift).to.deep.nested.include({ reason: "mismatch", step: 1, "difference.path": "$.messages[0].content" });
  });

  it("takes steps that were left unused for drift", async () => {
    const { agent } = await roundTrip(`${ASK} await ask("a"); await ask("b"); await ask("c");`, await startProvider());
    agent.edit(`${ASK} await ask("a");`);
    const { code, stderr } = await agent.replay();
    expect(code).to.equal(3);
    expect(stderr).to.include(
      "Drift at step 1: the agent never called model gpt-4o-mini (2 recorded steps left unused)",
    );
  });

  it("ignores key order, spacing, a request id and the loopback port, but not a digit beyond 2^53", async () => {
    const source = (body, header) =>
      `console.log(await (await fetch(process.env.SERVER_URL + "/x", { method: "POST", headers: { "x-request-id": "${header}" }, body: '${body}' })).text());`;
    const { agent, stdout } = await roundTrip(
      source('{"a":1,"id":9007199254740993}', "1"),
      await startServer((_, r) => r.end(nonce())),
    );
    const env = { SERVER_URL: "http://localhost:9" };
    agent.edit(source('{ "id": 9007199254740993, "a": 1.0 }', "2"));
    expect(await agent.replay([], { env })).to.include({ code: 0, stdout });
    agent.edit(source('{"a":1,"id":9007199254740992}', "1"));
    expect((await agent.replay([], { env })).stderr).to.include("[-9007199254740993-]{+9007199254740992+}");
  });

  it("matches a model call under another base path, and no other call", async () => {
    const provider = await startProvider();
    const { agent, stdout } = await roundTrip(
      `${ASK} console.log(await ask("a")); await fetch(process.env.SERVER_URL + "/x");`,
      provider,
    );
    expect(await agent.replay([], { env: { OPENAI_BASE_URL: `${provider.url}/gateway/v2` } })).to.include({
      code: 0,
      stdout,
    });
    const moved = await agent.replay([], { env: { SERVER_URL: `${provider.url}/gateway` } });
    expect(moved.code).to.equal(3);
    expect(moved.stderr).to.include("the URL");
  });

  it("reports a call that never comes while another waits for its turn, and does not hang", async () => {
    let answerSlow;
    const server = await startServer((request, response) => {
      if (request.url === "/slow") answerSlow = () => response.end("slow");
      else response.end("fast");
      if (request.url === "/after") answerSlow();
    });
    const get = `const get = (path) => fetch(process.env.SERVER_URL + path).then((r) => r.text());`;
    const agent = agentProject(
      `${get} const slow = get("/slow"); await get("/fast"); await get("/after"); await slow;`,
      server,
    );
    await agent.record();
    for (const keepAlive of ["", `(await import("node:http")).createServer().listen(0, "127.0.0.1");`]) {
      agent.edit(`${get} ${keepAlive} await get("/slow");`);
      const { code, stderr } = await agent.replay();
      expect(code).to.equal(3);
      expect(stderr).to.match(/never called http GET \S+\/fast/);
    }
  });
});
