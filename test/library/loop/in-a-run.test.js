import fs from "node:fs";
import path from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { expect } from "chai";
import { runLoop, wrapTool } from "rewind-otel";
import { readSessionFolder } from "../../../dist/exporters/stores/session-folder.js";
import { APIS } from "../../../dist/src/providers/registry.js";
import { readSession } from "../../../dist/src/session/session.js";
import { ASK, agentProject } from "../../support/agent.js";
import { allText, project, ROOT, start } from "../../support/cli.js";
import { rejection, request, setUp } from "../../support/library.js";
import { API_KEY, echo, startProvider } from "../../support/servers.js";

const ask = async (ctx, task, options) => (await ctx.model.create(request(task), options)).choices[0].message.content;
const outputs = ({ iterations }) => iterations.map(({ output, error }) => output ?? error.name);

function twoRounds(name, extra = "") {
  const driver = {
    name,
    plan: (task, history) => (history.length ? [`improve ${history[0].output}${extra}`] : [task, task]),
    decide: (history) => (history.length < 3 ? "again" : "done"),
  };
  const validate = (output) => ({ valid: true, score: output.length });
  return (ctx) => runLoop({ task: "go", driver, validate, worker: (task) => ask(ctx, task) });
}

/** Each step's span, as the names from the outermost down. */
function nesting(folder) {
  const { steps, tracks } = readSession(readSessionFolder(folder), APIS);
  const spans = new Map(tracks.flatMap((track) => track.spans).map((span) => [span.spanId, span]));
  const namesOf = (span) => (span ? [...namesOf(spans.get(span.parentSpanId)), span.name] : []);
  return steps.map(({ span }) => namesOf(span).slice(1).join(" > "));
}

describe("a loop inside a run", () => {
  it("records as nested spans, replays under another name, and forks", async () => {
    const { rewind, provider } = await setUp();
    const { id, path: folder, result } = await rewind.recordRun({}, twoRounds("draft"));
    const expected = ["0 > attempt 0", "0 > attempt 1", "1 > attempt 2"].map(
      (middle) => `loop draft > round ${middle} > chat gpt-4o-mini`,
    );
    expect(nesting(folder)).to.eql(expected);
    expect(allText(folder)).to.include('"rewind.loop.stop_reason":"decision"');
    expect((await rewind.summary(id)).fidelity).to.equal("exact");
    expect(await rewind.replayRun(id, twoRounds("renamed"))).to.eql(result);

    const replay = await rewind.replay(id);
    const fork = await replay.fork({ atStep: 2, harness: twoRounds("draft"), overrides: { response: "Edited." } });
    expect(outputs(fork.result)).to.eql([...outputs(result).slice(0, 2), "Edited."]);
    expect(nesting(fork.path)).to.eql(expected);
    expect(provider.requests).to.have.length(3);
    expect((await rejection(replay.run(twoRounds("draft", "!")))).code).to.equal("DRIFT");
  });

  it("keeps a tool's calls under the tool, and secrets out of its spans", async () => {
    const { rewind } = await setUp(undefined, { redact: { patterns: ["test-key-\\d+"] } });
    const { path: folder } = await rewind.recordRun({}, (ctx) =>
      runLoop({
        task: "go",
        driver: { name: API_KEY, plan: (task) => [task], decide: () => "done" },
        worker: (task) => wrapTool("draft", (text) => ask(ctx, text))(task),
        validate: () => Promise.reject(new Error(`Bad key ${API_KEY}`)),
      }),
    );
    expect(nesting(folder)[1]).to.match(/attempt 0 > execute_tool draft > chat/);
    expect(allText(folder)).to.include("Bad key").and.not.include(API_KEY);
  });

  for (const heeds of [true, false]) {
    it(`times out again on replay and in a fork, if the worker ${heeds ? "heeds" : "ignores"} its signal`, async () => {
      let release;
      const released = new Promise((resolve) => (release = resolve));
      const { rewind } = await setUp(async (asked) => {
        if (echo(asked).includes("slow")) await released;
        if (echo(asked).includes("last")) await sleep(30, release());
        return echo(asked);
      });
      const harness = (timeoutMs) => (ctx) =>
        runLoop({
          task: "",
          driver: { plan: (_, history) => [["slow", "quick"], [], ["last"], []][history.length], decide: () => "on" },
          worker: (task, { signal }) => ask(ctx, task, heeds ? { signal } : {}),
          timeoutMs,
        });
      const { id, result } = await rewind.recordRun({}, harness(600));
      expect(outputs(result)[0]).to.equal("TimeoutError");
      // A limit that the test would never reach shows that the timeout comes from the recording.
      expect(outputs(await rewind.replayRun(id, harness(600_000)))).to.eql(outputs(result));
      const fork = await (await rewind.replay(id)).fork({ atStep: 3, harness: harness(600_000) });
      expect(outputs(fork.result).slice(0, 2)).to.eql(outputs(result).slice(0, 2));
      expect(outputs(await rewind.replayRun(fork.sessionId, harness(600_000)))).to.eql(outputs(fork.result));
    });
  }

  it("works under the command line, and warns of a failed dispose", async () => {
    const source = `${ASK} import { runLoop } from "rewind-otel";
      const worker = { create: () => ({ run: ask, dispose() { throw new Error("stuck"); } }) };
      const driver = { plan: () => ["a", "b"], decide: () => "done" };
      const { winner } = await runLoop({ task: "", driver, worker, timeoutMs: 60_000 });
      console.log(winner.output, winner.disposeError.message);`;
    const agent = agentProject(source, await startProvider());
    const recorded = await agent.record();
    expect(recorded.stdout).to.match(/^You said a .* stuck\n$/);
    expect(recorded.stderr).to.include("could not be disposed of: stuck");
    expect(await agent.replay()).to.include({ code: 0, stdout: recorded.stdout });
  });
});

describe("the page on loops", () => {
  it("has a program that prints what it says", async () => {
    const page = fs.readFileSync(path.join(ROOT, "docs/reference/library.md"), "utf8");
    const [, program] = /```js\n(import \{ runLoop .*?)```/s.exec(page);
    const { stdout } = await start(process.execPath, ["loop.mjs"], { cwd: project({ "loop.mjs": program }) }).done;
    expect(stdout).to.equal(program.split("// ").at(-1));
  });
});
