import { hash } from "node:crypto";
import { once } from "node:events";
import { expect } from "chai";
import { placeholder } from "../../dist/exporters/redaction/placeholder.js";
import { agentProject, FETCH_ASK, succeeded } from "../support/agent.js";
import { rewindInProcess, startRewind } from "../support/cli.js";
import { startVendors } from "../support/fake-vendors.js";
import { writeSession } from "../support/scripted-session.js";
import { answerModel, nonce, startServer } from "../support/servers.js";

const POST = `const post = async (path, body) => (await fetch(process.env.SERVER_URL + path, { method: "POST", body: JSON.stringify(body) })).json();\n`;
const json = (response, value, status = 200) =>
  response.writeHead(status, { "content-type": "application/json" }).end(JSON.stringify(value));

/** Records an agent. `alone` forks it with no command, and `sent` gives the bodies that have arrived since it was last asked. */
async function recorded(source, handle) {
  const server = await startServer(handle);
  const agent = agentProject(source, server);
  succeeded(await agent.record());
  server.requests.length = 0;
  const alone = (...args) => rewindInProcess(["fork", "s", ...args], { cwd: agent.cwd, env: server.env });
  return { server, agent, alone, sent: () => server.requests.splice(0).map(({ body }) => JSON.parse(body)) };
}

describe("thinking that is bound to its prompt", () => {
  const signatureOf = ({ system }, messages) => hash("sha256", JSON.stringify([system, messages]));
  const thoughts = ({ messages }) =>
    messages.flatMap(({ content }) => content).filter(({ type }) => type === "thinking").length;
  const AGENT = `${POST}const messages = [];
    for (const content of ["one", "two", "three", "four"]) {
      messages.push({ role: "user", content });
      messages.push({ role: "assistant", content: (await post("/v1/messages", { model: "claude-sonnet-5-5", system: "Old", messages })).content });
    }`;
  function strict(request, response) {
    const body = JSON.parse(request.body);
    const isForged = ({ content: [{ signature }] }, at) =>
      signature && signature !== signatureOf(body, body.messages.slice(0, at));
    if (body.messages.some(isForged)) return json(response, { error: { message: "Invalid signature" } }, 400);
    const content = [
      { type: "thinking", thinking: "Hm", signature: signatureOf(body, body.messages) },
      { type: "text", text: nonce() },
    ];
    json(response, { content, stop_reason: "end_turn", usage: { input_tokens: 1, output_tokens: 1 } });
  }

  it("is left out just where an edit has changed what came before it, and is listed", async () => {
    const { agent, alone, sent } = await recorded(AGENT, strict);
    const kept = async (forking) => succeeded(await forking) === undefined || sent().map(thoughts);
    expect(await kept(agent.fork(["1"]))).to.eql([1, 2, 3]);
    expect(await kept(agent.fork(["1", "--system", "New"]))).to.eql([0, 1, 2]);
    expect(await kept(alone("3", "--set-message", "3", "2"))).to.eql([1]);
    expect(await kept(agent.fork(["1", "--system", "New", "--scope", "call"]))).to.eql([0, 1, 2]);
    const listed = "messages: earlier thinking is left out";
    expect((await alone("1", "--system", "New", "--dry-run")).stdout).to.include(listed);
    expect((await alone("1", "--system", "New")).stderr).to.include(listed);
  });
});

describe("history that a server keeps", () => {
  const said = ({ input }) => input.map(({ content }) => content[0].text ?? content);
  const handle = (request, response) =>
    request.url.includes("/conversations")
      ? json(response, { id: "conv_1" })
      : answerModel(request, response, () => "Yes");
  const TURNS = `for (const input of ["one", "two", "three"]) await post("/v1/responses", { model: "m", conversation: "conv_1", input });`;

  it("is written out up to the fork step, so that the customer's conversation is neither read nor changed", async () => {
    const items = (content) => `{ items: [{ role: "developer", content: "${content}" }] }`;
    const opening = `await post("/v1/conversations", ${items("Rule")}); await post("/v1/conversations/conv_1/items", ${items("More")});`;
    const { agent, alone, sent } = await recorded(POST + opening + TURNS, handle);
    succeeded(await agent.fork(["3", "--append-user", "too"]));
    succeeded(await alone("3"));
    succeeded(await agent.fork(["3", "--response", "No"]));
    const bodies = sent();
    const past = ["Rule", "More", "one", "Yes", "two"];
    expect(bodies.map(said)).to.eql([
      [...past, "too"],
      [...past, "too", "Yes", "three"],
      past,
      [...past, "No", "three"],
    ]);
    expect(bodies.map(({ conversation, input }) => conversation ?? input[0].role)).to.eql(Array(4).fill("developer"));
  });

  it("is refused when the conversation began before the session", async () => {
    const { agent, alone, sent } = await recorded(POST + TURNS, handle);
    for (const { code, stderr } of [await agent.fork(["1"]), await alone("0"), await alone("0", "--dry-run")])
      expect([code, stderr.includes("not in the session")], stderr).to.eql([2, true]);
    expect(sent()).to.eql([]);
  });

  it("loses its reasoning for a model that does not reason", async () => {
    const input = [
      { type: "reasoning", id: "rs_1" },
      { role: "user", content: "one" },
    ];
    const body = {
      model: "gpt-5",
      input,
      reasoning: { effort: "low", summary: "auto" },
      include: ["reasoning.encrypted_content"],
    };
    const { alone, sent } = await recorded(`${POST}await post("/v1/responses", ${JSON.stringify(body)});`, handle);
    succeeded(await alone("0", "--model", "gpt-4.1"));
    expect(sent()).to.eql([{ model: "gpt-4.1", input: input.slice(1), include: [] }]);
  });

  it("stays a reference while the provider has it, and keeps a developer message when it does not", async () => {
    const source = `${POST}const { id } = await post("/v1/responses", { model: "m", input: [{ role: "developer", content: "Rule" }] });
      await post("/v1/responses", { model: "m", previous_response_id: id, input: "two" });`;
    const { agent, alone, sent } = await recorded(source, handle);
    succeeded(await agent.fork(["0", "--system", "New"]));
    expect(sent()[1]).to.include({ input: "two" }).and.have.property("previous_response_id");
    succeeded(await agent.fork(["0", "--response", "No"]));
    expect(sent().map(said)).to.eql([["Rule", "No", "two"]]);
    succeeded(await alone("1", "--provider", "anthropic"));
    expect(sent()[0].system).to.equal("Rule");
  });
});

describe("a live call that goes wrong", () => {
  const AGENT = `${FETCH_ASK} await ask("one").catch(() => {});`;
  async function failing(fail) {
    let isRecorded = false;
    const run = await recorded(AGENT, (request, response) =>
      isRecorded ? fail(response) : answerModel(request, response),
    );
    isRecorded = true;
    return run;
  }
  const BODIES = {
    "not an answer": "<html>Sign in</html>",
    'it begins "{': '{"id":"a","choices":[{"message":{"content":"Ha',
    "cut off": 'data: {"id":"a","choices":[{"delta":{"content":"Ha"}}]}\n\n',
  };
  for (const [why, body] of Object.entries(BODIES)) {
    it(`fails the fork and keeps its child, though the status is 200: ${why}`, async () => {
      const { agent, alone } = await failing((response) => response.end(body));
      for (const forking of [
        agent.fork(["0", "--json"]),
        alone("0", "--json"),
        alone(
          "0",
          "--json",
          "--provider",
          "ollama",
          "--base-url",
          (await startServer((_, response) => response.end("<p>"))).url,
        ),
      ]) {
        const { code, stdout } = await forking;
        const { id, stopped } = JSON.parse(stdout);
        expect([code, stopped.reason, (await agent.json("inspect", id)).totals.errors]).to.eql([
          1,
          "provider-error",
          1,
        ]);
      }
      expect((await alone("0")).stderr).to.include(why);
    });
  }

  it("names the flag for a setting that the provider refuses", async () => {
    const { alone } = await failing((response) => json(response, { error: { message: "Unsupported: 'top_p'" } }, 400));
    expect((await alone("0", "--set", "top_p=0.5")).stderr).to.include("--unset top_p");
  });

  it("ends when the provider is silent for too long, before its answer or inside it", async () => {
    for (const stall of [() => {}, (response) => response.write("{")]) {
      const { agent } = await failing(stall);
      const { code, stderr } = await agent.fork(["0", "--call-timeout", "0.2"]);
      expect([code, stderr.includes("sent nothing for 0.2 s. To wait longer, raise --call-timeout")], stderr).to.eql([
        1,
        true,
      ]);
    }
  });

  it("is cancelled by Ctrl-C, and the child is kept", async () => {
    let closed;
    const { agent, server } = await failing((response) => {
      closed = once(response, "close");
      forking.child.kill("SIGINT");
    });
    const forking = startRewind(["fork", "s", "0", "--id", "c"], { cwd: agent.cwd, env: server.env });
    const { code, stderr } = await forking.done;
    await closed;
    expect([code, (await agent.json("inspect", "c")).steps[0].outcome], stderr).to.eql([130, "aborted"]);
  });
});

describe("an edited request", () => {
  it("is read from a compressed body, and sent plain through the client's own agent", async () => {
    const source = `import http from "node:http"; import zlib from "node:zlib";
      const agent = new http.Agent();
      const connect = agent.createConnection;
      agent.createConnection = (...args) => (console.error("own agent"), connect.apply(agent, args));
      const body = zlib.gzipSync(JSON.stringify({ model: "m", messages: [] }));
      http.request(process.env.OPENAI_BASE_URL + "/chat/completions", { method: "POST", agent, headers: { "content-encoding": "gzip" } }, (r) => r.resume()).end(body);`;
    const { agent, server } = await recorded(source, (_, response) =>
      json(response, { choices: [{ finish_reason: "stop" }] }),
    );
    expect((await agent.fork(["0", "--system", "New"])).stderr).to.include("own agent");
    const [{ body, headers }] = server.requests;
    expect([JSON.parse(body).messages, headers["content-encoding"]]).to.eql([
      [{ role: "system", content: "New" }],
      undefined,
    ]);
  });
});

describe("a stream that was read to its last event", () => {
  for (const ending of ["", "await reader.cancel();", "controller.abort();"]) {
    it(`is complete, and replays, when the agent goes on with: ${ending || "nothing"}`, async () => {
      const source = `const controller = new AbortController(), body = JSON.stringify({ model: "m", stream: true, messages: [{ role: "user", content: "Hi" }] });
        const reader = (await fetch(process.env.OPENAI_BASE_URL + "/chat/completions", { method: "POST", body, signal: controller.signal })).body.getReader();
        for (let text = ""; !text.includes("[DONE]"); ) text += Buffer.from((await reader.read()).value);
        ${ending}`;
      const { agent } = await recorded(source, (request, response) => answerModel(request, response));
      const { steps, totals } = await agent.json("inspect", "s");
      expect([steps[0].outcome, totals.errors]).to.eql(["complete", 0]);
      succeeded(await agent.replay());
    });
  }
});

describe("a model call that an earlier release stored as plain HTTP", () => {
  it("opens as a model step, and is forked with a key from the environment in place of the one in its URL", async () => {
    const server = await startVendors();
    const { cwd, json: read } = agentProject("", server);
    const answer = {
      candidates: [{ content: { parts: [{ text: "Hello" }] }, finishReason: "STOP" }],
      usageMetadata: { promptTokenCount: 5 },
    };
    writeSession(cwd, "s", [
      {
        "rewind.kind": "http",
        "rewind.request.method": "POST",
        "rewind.request.url": `http://127.0.0.1:9/v1beta/models/g:generateContent?key=${placeholder("GEMINI_API_KEY")}`,
        "rewind.request.body": JSON.stringify({ contents: [{ role: "user", parts: [{ text: "Hi" }] }] }),
        "rewind.response.status": 200,
        "rewind.response.body": JSON.stringify(answer),
      },
    ]);
    expect((await read("inspect", "s")).steps[0]).to.include({ kind: "model", name: "g", inputTokens: 5 });
    const forked = await rewindInProcess(["fork", "s", "0", "--system", "New"], { cwd, env: server.env });
    expect(succeeded(forked)).to.include("[New] Hi");
    expect(server.requests[0].url).to.equal("/v1beta/models/g:generateContent");
  });
});
