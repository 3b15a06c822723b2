import fs from "node:fs";
import { expect } from "chai";
import { ASK, agentProject } from "../support/agent.js";
import { allText, rewindInProcess, start } from "../support/cli.js";
import { API_KEY, startProvider } from "../support/servers.js";
import { tracedApp } from "../support/tracing-app.js";

/** Runs the app as production would: with no launcher. */
async function runApp(source, env) {
  const provider = await startProvider();
  const app = agentProject(source, provider);
  const ran = await start(process.execPath, ["--expose-gc", "agent.mjs"], {
    cwd: app.cwd,
    env: { ...provider.env, ...env },
  }).done;
  expect(ran.code, ran.stderr).to.equal(0);
  const replay = () =>
    rewindInProcess(["replay", "latest", "--", "node", "agent.mjs"], { cwd: app.cwd, env: provider.keyless });
  return { ...app, ran, provider, replay };
}

const genAiSpan = (attributes = "") => `tracer.startSpan("chat m", { attributes: {
  "gen_ai.operation.name": "chat", "gen_ai.request.model": "m", "gen_ai.usage.input_tokens": 1, ${attributes} } }).end()`;

describe("the span processor", () => {
  it("keeps a burst whole with no shutdown, and makes no session of other traces", async () => {
    const app = await runApp(`${tracedApp({ instrumented: false })}
      for (let i = 0; i < 3000; i++) tracer.startSpan("GET /health").end();
      await inSpan("request", async () => {
        tracer.startSpan("look up the user").end();
        for (let i = 0; i < 3000; i++) ${genAiSpan(`"gen_ai.response.id": "r" + i`)};
      });
      process.exit();`);
    const sessions = await app.json("list");
    expect(sessions.map(({ spans, totals }) => [spans, totals.modelCalls])).to.deep.equal([[3002, 3000]]);
    expect(allText(`${app.cwd}/.rewind`)).not.to.include("/health");
  });

  it("holds bounded memory and no file handle, however many traces pass", async () => {
    const { ran } = await runApp(`${tracedApp({ instrumented: false })} import fs from "node:fs";
      const measure = (traces) => {
        for (let i = 0; i < traces; i++) { tracer.startSpan("GET /").end(); ${genAiSpan()}; }
        gc();
        const lowestFreeDescriptor = fs.openSync("agent.mjs");
        fs.closeSync(lowestFreeDescriptor);
        return { heap: process.memoryUsage().heapUsed, lowestFreeDescriptor };
      };
      console.log(JSON.stringify([measure(11_000), measure(22_000)]));`);
    const [before, after] = JSON.parse(ran.stdout);
    expect(after.heap - before.heap).to.be.below(1_000_000);
    expect(after.lowestFreeDescriptor).to.equal(before.lowestFreeDescriptor);
  });

  it("never throws into the app, says that it failed, and stores again when it can", async () => {
    const app = await runApp(`${tracedApp({ instrumented: false })} import fs from "node:fs";
      fs.writeFileSync(".rewind", "in the way");
      ${genAiSpan()}; ${genAiSpan()};
      fs.rmSync(".rewind");
      ${genAiSpan()};`);
    expect(app.ran.stderr.match(/recording failed/g)).to.have.length(1);
    expect(await app.json("list")).to.have.length(1);
  });

  it("redacts third-party spans, and works as an exporter too", async () => {
    const processors = `new SimpleSpanProcessor(new RewindFileExporter({ redact: { patterns: [/card \\d+/] } }))`;
    const app = await runApp(`${tracedApp({ processors, instrumented: false })}
      ${genAiSpan(`"gen_ai.prompt": process.env.OPENAI_API_KEY + " card 4111"`)};`);
    expect(await app.json("list")).to.have.length(1);
    expect(allText(`${app.cwd}/.rewind`))
      .to.include("_API_KEY__")
      .and.not.match(/4111"|test-key/);
  });
});

describe("the instrumentation", () => {
  const AGENT = `${ASK} import fs from "node:fs";
    const lookUp = wrapTool("lookUp", async () => (fs.appendFileSync("effects", "x"), ask("inside")));
    await inSpan("request", async () => {
      console.log(await ask("x".repeat(2000)), await lookUp());
      console.log((await fetch(process.env.SERVER_URL + "/missing").then((r) => r.text().then(() => r))).status);
    });`;

  it("makes an exact session that replays, with its tool served, and the replay stores nothing", async () => {
    const app = await runApp(tracedApp() + AGENT);
    const { fidelity, steps } = await app.json("inspect", "latest");
    expect(fidelity).to.equal("exact");
    expect(steps.map(({ kind, within }) => [kind, within])).to.deep.equal([
      ["model", null],
      ["tool", null],
      ["model", 1],
      ["http", null],
    ]);
    const stored = allText(`${app.cwd}/.rewind`);
    expect(stored).not.to.include("gen_ai.input.messages");

    const replayed = await app.replay();
    expect(replayed, replayed.stderr).to.include({ code: 0, stdout: app.ran.stdout });
    expect(fs.readFileSync(`${app.cwd}/effects`, "utf8")).to.equal("x");
    expect(app.provider.requests).to.have.length(3);
    expect(allText(`${app.cwd}/.rewind`)).to.equal(stored);
  });

  it("gives the app's exporters redacted spans under its active span, with the standard messages", async () => {
    const { ran } = await runApp(`${tracedApp({ processors: "new SimpleSpanProcessor(memory)" })}${ASK}
      await inSpan("request", () => ask("my key is " + process.env.OPENAI_API_KEY));
      console.log(JSON.stringify(memory.getFinishedSpans().map((span) => ({
        name: span.name, id: span.spanContext().spanId, parent: span.parentSpanContext?.spanId, attributes: span.attributes }))));`);
    expect(ran.stdout).not.to.include(API_KEY);
    const [call, request] = JSON.parse(ran.stdout);
    expect(call).to.include({ name: "chat gpt-4o-mini", parent: request.id });
    expect(JSON.parse(call.attributes["gen_ai.input.messages"])).to.deep.equal([
      { role: "user", parts: [{ type: "text", content: "my key is __REDACTED_ANTHROPIC_API_KEY__" }] },
    ]);
  });

  it("is flagged as cut, and never served, under a limit on attribute length", async () => {
    const app = await runApp(tracedApp() + AGENT, { OTEL_ATTRIBUTE_VALUE_LENGTH_LIMIT: "1028" });
    expect((await app.json("inspect", "latest")).fidelity).to.equal("incomplete");
    const replayed = await app.replay();
    expect(replayed).to.include({ code: 3, stdout: "" });
    expect(replayed.stderr).to.include("cut");
  });

  it("shows a span that the pipeline dropped, and refuses to replay around it", async () => {
    const processors = `Object.assign(new RewindSpanProcessor(), { onEnd(span) {
      if (span.attributes["rewind.index"] !== 1) RewindSpanProcessor.prototype.onEnd.call(this, span); } })`;
    const app = await runApp(tracedApp({ processors }) + AGENT);
    expect((await app.json("inspect", "latest")).fidelity).to.equal("incomplete");
    expect(await app.replay()).to.include({ code: 3, stdout: "" });
  });

  it("says so when a trace is not sampled, and the call still works", async () => {
    const { ran } = await runApp(`${tracedApp()}${ASK} console.log(await ask("hi"));`, {
      OTEL_TRACES_SAMPLER: "always_off",
    });
    expect(ran.stdout).to.include("You said hi");
    expect(ran.stderr).to.include("was not recorded");
  });

  it("joins the calls of a plain loop, each its own trace, by conversation", async () => {
    const app = await runApp(`${tracedApp()}${ASK}
      const chat = async (messages) => {
        for (let turn = 0; turn < 3; turn++) messages.push({ role: "assistant", content: await ask("", { messages }) }, { role: "user", content: "more" });
      };
      await Promise.all([1, 2].map(() => chat([{ role: "user", content: "hello" }])));`);
    expect((await app.json("list")).map(({ totals }) => totals.modelCalls)).to.deep.equal([3, 3]);
  });

  it("writes a response that is never read once it has been collected", async () => {
    const app = await runApp(`${tracedApp({ processors: "new SimpleSpanProcessor(memory)" })}
      await (async () => void (await fetch(process.env.SERVER_URL)))();
      for (let i = 0; i < 200 && memory.getFinishedSpans().length === 0; i++) { gc(); await new Promise((r) => setTimeout(r, 10)); }
      console.log(memory.getFinishedSpans()[0].attributes["rewind.outcome"]);`);
    expect(app.ran.stdout).to.equal("cancelled\n");
  });
});
