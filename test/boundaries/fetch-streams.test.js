import { expect } from "chai";
import { ASK, roundTrip } from "../support/agent.js";
import { answerModel, startServer } from "../support/servers.js";

const SSE = { "content-type": "text/event-stream" };
const event = (content) => `data: ${JSON.stringify({ choices: [{ index: 0, delta: { content } }] })}\n\n`;
const STREAM = `${ASK}
const stream = (options) => openai.chat.completions.create({ model: "m", messages: [], stream: true }, options);
const print = (chunk) => console.log(chunk.choices[0].delta.content);
`;
/** Sends one event, and never another. */
const startStalling = () => startServer((_, response) => response.writeHead(200, SSE).write(event("one")));
const outcomes = async (agent) => (await agent.json("inspect", "s")).steps.map((step) => step.outcome);

describe("fetch: streams and failures", () => {
  it("keeps a stream live while recording", async () => {
    let first;
    const server = await startServer((_, response, index) => {
      first ??= response;
      if (index === 0) first.writeHead(200, SSE).write(event("one"));
      else if (index === 1) first.end(event("two"));
      if (index > 0) response.end();
    });
    const { stdout } = await roundTrip(
      `${STREAM} for await (const chunk of await stream()) { print(chunk); await fetch(process.env.SERVER_URL + "/seen"); }`,
      server,
    );
    expect(stdout).to.equal("one\ntwo\n");
  });

  it("records both attempts when the SDK retries a 429", async () => {
    const server = await startServer((request, response, index) =>
      index === 0 ? response.writeHead(429, { "retry-after-ms": "1" }).end("{}") : answerModel(request, response),
    );
    const { agent, stdout } = await roundTrip(`${ASK} console.log(await ask("again"));`, server);
    expect(stdout).to.include("You said again");
    expect((await agent.json("inspect", "s")).steps).to.have.length(2);
    expect((await agent.json("inspect", "s", "--errors")).steps.map(({ step }) => step)).to.deep.equal([0]);
  });

  it("stores a stream that the agent breaks out of as partial, and has no more to give", async () => {
    const { agent, stdout } = await roundTrip(
      `${STREAM} for await (const chunk of await stream()) { print(chunk); break; }`,
      await startStalling(),
    );
    expect(stdout).to.equal("one\n");
    expect((await outcomes(agent))[0]).to.be.oneOf(["cancelled", "aborted"]);

    agent.edit(`${STREAM} for await (const chunk of await stream()) print(chunk); console.log("whole");`);
    const replayed = await agent.replay();
    expect(replayed).to.include({ code: 3, stdout });
    expect(replayed.stderr).to.include("the recording ends there");
  });

  it("replays an abort in the middle of a stream, with the agent's own reason", async () => {
    const { agent, stdout } = await roundTrip(
      `const control = new AbortController();
      const reader = (await fetch(process.env.SERVER_URL, { signal: control.signal })).body.getReader();
      console.log((await reader.read()).done);
      const pending = reader.read();
      control.abort(new Error("enough"));
      await pending.catch((error) => console.log(error.message));`,
      await startStalling(),
    );
    expect(stdout).to.equal("false\nenough\n");
    expect(await outcomes(agent)).to.deep.equal(["aborted"]);
  });

  it("replays a timeout, the SDK's and a signal's", async () => {
    const { agent, stdout } = await roundTrip(
      `${STREAM} await stream({ timeout: 400, maxRetries: 0 }).catch((error) => console.log(error.constructor.name));
      await fetch(process.env.SERVER_URL, { signal: AbortSignal.timeout(400) }).catch((error) => console.log(error.name));`,
      await startServer(() => {}),
    );
    expect(stdout).to.equal("APIConnectionTimeoutError\nTimeoutError\n");
    expect(await outcomes(agent)).to.deep.equal(["aborted", "aborted"]);
  });

  it("stores a body that is never read as unfinished", async () => {
    const { agent } = await roundTrip(
      `console.log((await fetch(process.env.SERVER_URL)).status); process.exit();`,
      await startStalling(),
    );
    expect(await outcomes(agent)).to.deep.equal(["unfinished"]);
  });

  it("replays the same chunks and then the same error when the socket dies", async () => {
    let first;
    const server = await startServer((_, response, index) => {
      first ??= response;
      if (index === 0) return first.writeHead(200, SSE).write(event("one"));
      response.end();
      first.destroy();
    });
    const { stdout } = await roundTrip(
      `${STREAM} try {
        for await (const chunk of await stream()) { print(chunk); await fetch(process.env.SERVER_URL + "/seen"); }
      } catch (error) { console.log(error instanceof TypeError, error.message, error.cause.code); }`,
      server,
    );
    expect(stdout).to.equal("one\ntrue terminated UND_ERR_SOCKET\n");
  });

  it("replays an error that arrives inside a 200, and shows the step as failed", async () => {
    const { agent, stdout } = await roundTrip(
      `${STREAM} try { for await (const chunk of await stream()) print(chunk); } catch (error) { console.log(error.message); }`,
      await startServer((_, r) =>
        r.writeHead(200, SSE).end(`${event("one")}data: {"error":{"message":"overloaded"}}\n\n`),
      ),
    );
    expect(stdout).to.equal("one\noverloaded\n");
    expect((await agent.rewind("inspect", "s", "--errors")).stdout).to.include("overloaded");
  });

  it("replays a refused connection", async () => {
    const server = await startServer(() => {});
    await server.close();
    const { stdout } = await roundTrip(
      `await fetch(process.env.SERVER_URL).catch((e) => console.log(e.name, e.message, e.cause.code));`,
      server,
    );
    expect(stdout).to.equal("TypeError fetch failed ECONNREFUSED\n");
  });
});
