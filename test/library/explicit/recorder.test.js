import fs from "node:fs";
import path from "node:path";
import { expect } from "chai";
import { ConfigurationError, Recorder } from "rewind-otel";
import { project, ROOT, rewindJson, start, tempDir } from "../../support/cli.js";

const KEY = `sk-proj-${"aB3dE6".repeat(8)}`;
const FIXED = { runId: "run", createdAt: "2026-01-02T03:04:05Z" };

describe("Recorder", () => {
  it("writes the same bytes in another process, time zone and environment", async () => {
    const cwd = project({
      "host.mjs": `
        import { Recorder } from "rewind-otel";
        const recorder = new Recorder({ runId: "run", createdAt: "2026-01-02T03:04:05" });
        recorder.tool({ name: "search" }, "long text ".repeat(50), { durationMs: 1.5 });
        recorder.jsonl();
        recorder.clock(null, new Date(5));
        process.stdout.write(recorder.jsonl());`,
    });
    const env = {
      TZ: "Asia/Tokyo",
      OPENAI_API_KEY: KEY,
      OTEL_SERVICE_NAME: "other",
      OTEL_RESOURCE_ATTRIBUTES: "a=b",
      OTEL_TRACES_SAMPLER: "always_off",
      OTEL_ATTRIBUTE_VALUE_LENGTH_LIMIT: "9",
    };
    const recorder = new Recorder(FIXED);
    recorder.tool({ name: "search" }, "long text ".repeat(50), { durationMs: 1.5 });
    recorder.clock(null, new Date(5));
    expect((await start(process.execPath, ["host.mjs"], { cwd, env }).done).stdout).to.equal(recorder.jsonl());
  });

  it("makes a session that the commands read, from a file and from a store", async () => {
    const cwd = tempDir();
    const recorder = new Recorder(FIXED);
    recorder.model({ model: "gpt-4o-mini", prompt: "Hi" }, { text: "Yo", usage: { inputTokens: 9, outputTokens: 2 } });
    recorder.model(7, { model: "mine", usage: { input_tokens: 1, cache_read_input_tokens: 10, output_tokens: 3 } });
    recorder.tool({ name: "search" }, [1], { site: "triage" });
    recorder.file({ path: "a.txt" }, "text");
    recorder.approval({ action: "pay" }, true);
    recorder.clock(null, 1000);
    recorder.random(null, 0.5);
    recorder.error({ during: "pay" }, new TypeError("declined"));
    fs.writeFileSync(path.join(cwd, "saved.jsonl"), recorder.jsonl());
    const store = path.join(cwd, ".rewind");
    expect(await recorder.save(store)).to.deep.equal({ id: "run", path: path.join(store, "run") });

    const commands = [
      ["verify", "saved.jsonl"],
      ["inspect", "saved.jsonl"],
      ["entropy", "run"],
      ["replay", "run"],
    ];
    const [verified, timeline, entropy, played] = await Promise.all(commands.map((args) => rewindJson(args, { cwd })));
    expect(verified).to.include({ ok: true, state: "intact" });
    expect(timeline.steps.map(({ kind, name }) => `${kind} ${name}`).join()).to.equal(
      "model gpt-4o-mini,model mine,tool search,file a.txt,approval pay,clock clock,random random,error error",
    );
    expect(timeline.totals).to.include({ modelCalls: 2, toolCalls: 1, inputTokens: 20, outputTokens: 5 });
    expect(timeline.steps[0]).to.include({ messages: 1, inputPreview: "Hi", preview: "Yo" });
    expect(timeline.steps[2].site).to.equal("triage");
    expect(timeline.steps[7].error).to.include("declined");
    expect(entropy.draws.map(({ value }) => value)).to.deep.equal([1000, 0.5]);
    expect(played).to.include({ rebuilt: 8, fidelity: "exact" });
  });

  it("redacts and copies values as they are reported", () => {
    const recorder = new Recorder({ redactKeys: ["PATH"] });
    const output = { lines: [`key ${KEY}`] };
    recorder.file({ path: "private.txt" }, output);
    recorder.error(null, new Error(`bad ${KEY}`));
    output.lines.push("later");
    const stored = JSON.stringify(recorder.cassette());
    for (const text of [KEY, "private.txt", "later"]) expect(stored).not.to.include(text);
    expect(stored).to.include("key __REDACTED_");
  });

  it("refuses options that it cannot use", () => {
    for (const options of [{ createdAt: "May 1, 2026" }, { createdAt: Number.NaN }, { redactKeys: "email" }]) {
      expect(() => new Recorder(options)).to.throw(ConfigurationError);
    }
    expect(() => new Recorder({ runId: "../up" })).to.throw("cannot be a session id");
  });

  it("runs its example", async () => {
    const { stdout, stderr } = await start(process.execPath, ["examples/explicit-recorder.mjs"], { cwd: ROOT }).done;
    expect(stdout, stderr).to.equal("3 of 3 steps match\nstep 1: output-differs at $.price\n");
  });
});
