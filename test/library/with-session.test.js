import path from "node:path";
import { expect } from "chai";
import { createRewind, withSession, wrapTool } from "rewind-otel";
import { ASK, agentProject } from "../support/agent.js";
import { allText, ROOT, rewindInProcess, start, startRewind, tempDir } from "../support/cli.js";
import { expectSeparateSessions, holdConversations } from "../support/conversations.js";
import { rejection } from "../support/library.js";
import { startProvider } from "../support/servers.js";
import { tracedApp } from "../support/tracing-app.js";

const EXAMPLE = path.join(ROOT, "test/support/chat-server");

describe("withSession", () => {
  it("keeps apart the conversations of an Express server, and replays and forks one by its handler", async () => {
    const provider = await startProvider();
    const cwd = tempDir();
    const server = start(process.execPath, [path.join(EXAMPLE, "server.mjs")], {
      cwd,
      env: { ...provider.env, PORT: "0" },
    });
    let answers;
    try {
      answers = await holdConversations(/http:\S+/.exec((await server.printed("\n")).stdout)[0]);
    } finally {
      server.child.kill("SIGKILL");
    }
    expect((await server.done).stderr).to.equal("");
    await provider.close();
    const handler = `${EXAMPLE}/agent.mjs#handle`;
    await expectSeparateSessions({ cwd, handler, answers });

    const other = await startProvider(() => "Fixed.");
    const flags = ["--system", "Be fair.", "--tool-miss", "stub", "--handler", handler];
    const forked = await rewindInProcess(["fork", "c17", "7", ...flags], { cwd, env: other.env });
    expect(forked.stdout.trim().split("\n").map(JSON.parse), forked.stderr).to.deep.equal(
      [answers[17][0], answers[17][1], "Fixed."].map((answer) => ({ answer })),
    );
    expect((await rewindInProcess(["replay", "latest-fork", "--handler", handler], { cwd })).stdout).to.equal(
      forked.stdout,
    );
    expect(other.requests).to.have.length(1);
  });

  it("adds turns from any process, through the processor and OTLP, and loads a TypeScript handler", async () => {
    const provider = await startProvider();
    const handler = `${ASK.replace("(content, extra)", "(content: string, extra?: object)")}
      export const handle = (input: { text: string; at: Date }): Promise<unknown> => ask(input.text + input.at.getUTCFullYear());`;
    const app = (processors) => `import { SimpleSpanProcessor as Simple } from "@opentelemetry/sdk-trace-node";
      import { OTLPTraceExporter } from "@opentelemetry/exporter-trace-otlp-http";
      import { withSession } from "rewind-otel";
      ${tracedApp({ processors })}
      const { handle } = await import("./handler.ts");
      await inSpan("request", async (span) => {
        await fetch(process.env.SERVER_URL + "/middleware");
        console.error(span.spanContext().traceId);
        console.log(await withSession("talk", { input: { text: process.argv[2], at: new Date(0) } }, handle));
      });`;
    const { cwd, edit } = agentProject(app(), provider, { files: { "handler.ts": handler } });
    const turn = (text) =>
      start(process.execPath, ["--import", "tsx", "agent.mjs", text], { cwd, env: provider.env }).done;
    const first = await turn("one");

    const collector = startRewind(["collect", "--port", "0"], { cwd });
    const output = await collector.printed("Receiving");
    edit(app(`new Simple(new OTLPTraceExporter({ url: "${/http:[^ ]+/.exec(output.stdout)[0]}/v1/traces" }))`));
    const second = await turn("two").finally(() => collector.child.kill());
    await collector.done;

    const replayed = await rewindInProcess(["replay", second.stderr.trim(), "--handler", "handler.ts#handle"], { cwd });
    expect(replayed.stdout, replayed.stderr)
      .to.equal(first.stdout + second.stdout)
      .and.include("two1970");
    expect(replayed.code, replayed.stderr).to.equal(0);
    expect((await rewindInProcess(["replay", "talk", "--handler", "handler.ts#other"], { cwd })).stderr).to.include(
      'no function "other"',
    );
  });

  it("gives each conversation of one trace a session, and follows the instrumentation's redaction", async () => {
    const provider = await startProvider();
    const { cwd, json } = agentProject(`import { withSession } from "rewind-otel";
      ${tracedApp({ processors: "new RewindSpanProcessor(), new SimpleSpanProcessor(memory)", instrumented: false })} ${ASK}
      new RewindInstrumentation({ redact: { patterns: ["card-\\\\d+"] } }).enable();
      await inSpan("job", () => Promise.all(["a", "b"].map((id) => withSession(id, { input: id + " card-4242" }, ask))));
      console.log(JSON.stringify(memory.getFinishedSpans().map((span) => span.attributes)));`);
    const { stdout, stderr } = await start(process.execPath, ["agent.mjs"], { cwd, env: provider.env }).done;
    expect(stdout, stderr).to.include("You said a").and.not.include("card-4242");
    expect((await json("list")).map(({ id, stepCount }) => `${id} ${stepCount}`)).to.have.members(["a 1", "b 1"]);
  });

  it("records what a returned generator calls later, and what a turn threw", async () => {
    const store = tempDir();
    const read = wrapTool("read", async (key) => `value of ${key}`);
    async function* handle(key) {
      yield await read(key);
    }
    for await (const item of await withSession("s", { store, input: "k" }, handle)) expect(item).to.equal("value of k");
    const error = await rejection(
      withSession("s", { store, input: "bad" }, () => Promise.reject(new Error("No such order."))),
    );
    expect(error.message).to.equal("No such order.");

    const library = createRewind({ store });
    expect((await library.timeline("s")).turns).to.deep.equal([
      { number: 1, firstStep: 0, inputPreview: '"k"', thrown: null },
      { number: 2, firstStep: null, inputPreview: '"bad"', thrown: "No such order." },
    ]);
    expect(await library.listSessionSummaries({ errors: true })).to.have.length(1);
    expect(allText(store)).to.include("value of k");
  });

  it("runs on, and says so, when it cannot record", async () => {
    const { cwd } = agentProject(`import { withSession } from "rewind-otel";
      console.log(await withSession("s", { store: "agent.mjs/store", input: 1 }, (one) => one + 1));`);
    const { stdout, stderr } = await start(process.execPath, ["agent.mjs"], { cwd }).done;
    expect(stdout).to.equal("2\n");
    expect(stderr).to.include("recording failed");
  });
});
