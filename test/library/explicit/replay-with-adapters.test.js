import fs from "node:fs";
import path from "node:path";
import { expect } from "chai";
import OpenAI from "openai";
import { IntegrityError, Recorder, recordedOutputAdapters, replayWithAdapters } from "rewind-otel";
import { readSegment } from "../../../dist/exporters/format/segment-reader.js";
import { renderSegment } from "../../../dist/exporters/format/segment-writer.js";
import { ASK, agentProject } from "../../support/agent.js";
import { tempDir } from "../../support/cli.js";
import { startProvider } from "../../support/servers.js";

const key = (letters) => `sk-proj-${letters.repeat(8)}`;
const failureOf = (promise) => promise.then(() => "it did not fail").catch((error) => error);

function recording(output = { items: [{ price: 3 }], at: new Date(0) }, runId = "run") {
  const recorder = new Recorder({ runId, createdAt: 0, redactKeys: ["email"] });
  recorder.clock(null, 1);
  recorder.tool({ name: "find", ids: [1] }, output);
  recorder.random(null, 0.5);
  return recorder;
}

const withTool = (tool, options, recorder = recording()) =>
  replayWithAdapters(recorder.cassette(), { ...recordedOutputAdapters(), tool }, options);

describe("replayWithAdapters", () => {
  it("matches a cassette that went through JSON, and hands out frozen copies", async () => {
    const cassette = JSON.parse(JSON.stringify(recording().cassette()));
    const tool = async (input, event) => {
      expect(() => input.ids.push(2)).to.throw(TypeError);
      expect(event).to.be.frozen.and.include({ step: 1, name: "find" });
      return { at: new Date(0), items: [{ price: 3 }] };
    };
    const result = await replayWithAdapters(cassette, { ...recordedOutputAdapters(), tool });
    expect(result).to.include({ schemaVersion: 1, session: "run", matched: 3, total: 3, divergence: null });
  });

  it("stops at the first divergence, and shows values only when asked", async () => {
    const dearer = () => ({ items: [{ price: "raw-output" }], at: new Date(0) });
    const broken = () => Promise.reject(new Error("raw-exception"));
    const results = await Promise.all([undefined, dearer, broken, () => {}].map((tool) => withTool(tool)));
    expect(results.map(({ matched, divergence: { step, reason, path } }) => [matched, step, reason, path])).to.eql([
      [1, 1, "missing-adapter", "$"],
      [1, 1, "output-differs", "$.items[0].price"],
      [1, 1, "adapter-threw", "$"],
      [1, 1, "output-differs", "$"],
    ]);
    expect(JSON.stringify(results)).not.to.include("raw-");
    const { expected, actual } = results[1].divergence;
    expect(actual).to.match(/^sha256:[0-9a-f]{64}$/);
    expect(actual).not.to.equal(expected);
    const shown = await withTool(dearer, { showValues: true });
    expect(shown.divergence.values).to.deep.equal({ expected: 3, actual: "raw-output" });
    expect((await withTool(dearer, { ignore: { paths: ["$..price"] } })).divergence).to.equal(null);
  });

  it("redacts before it compares, and hides an id or a path that looks like a secret", async () => {
    const recorder = recording({ email: "a@example.com", note: key("aB3dE6") }, key("cD4eF7"));
    const rotated = { email: "b@example.com", note: key("zY9xW8") };
    expect((await withTool(() => rotated, {}, recorder)).divergence).to.equal(null);
    const { session, divergence } = await withTool(() => ({ ...rotated, ["qR5".repeat(9)]: 1 }), {}, recorder);
    for (const text of [session, divergence.path]) expect(text).to.match(/^sha256:/);
  });

  it("refuses any change to a cassette before an adapter runs", async () => {
    const changes = [
      (cassette) => cassette.events[1].output.items.pop(),
      (cassette) => cassette.events.reverse(),
      (cassette) => cassette.lines.pop(),
      (cassette) => cassette.lines.splice(2, 1),
      (cassette) => cassette.lines.push(""),
      (cassette) => cassette.lines.splice(3, 1, cassette.lines[3].replace("price", "prize")),
      ...["schemaVersion", "runId", "createdAt", "lines", "extra"].map((field) => (cassette) => {
        cassette[field] = 2;
      }),
    ];
    for (const change of changes) {
      const cassette = recording().cassette();
      change(cassette);
      let calls = 0;
      const failure = await failureOf(replayWithAdapters(cassette, { clock: () => calls++ }));
      expect(failure, String(change)).to.be.instanceOf(IntegrityError);
      expect(calls).to.equal(0);
    }
  });

  it("refuses a wrong sequence or schema under a sound chain", async () => {
    const file = path.join(tempDir(), "s.jsonl");
    const flaws = [
      ["rewind.seq", 7, "gap"],
      ["rewind.kind", "magic", "unknown kind"],
      ["rewind.response.body", "{", "malformed"],
    ];
    for (const [attribute, value, message] of flaws) {
      const { spans } = readSegment({ name: "s", bytes: Buffer.from(recording().jsonl()) });
      spans[1].attributes[attribute] = value;
      fs.writeFileSync(file, renderSegment(spans, { session: "s", role: "run" }));
      expect((await failureOf(replayWithAdapters(file, recordedOutputAdapters()))).message).to.include(message);
    }
  });

  it("verifies again at the end", async () => {
    const cassette = recording().cassette();
    const saved = await recording().save(tempDir());
    const spoilers = [
      [cassette, () => cassette.events.pop()],
      [saved.path, () => fs.appendFileSync(path.join(saved.path, "run.jsonl"), "{}\n")],
    ];
    for (const [source, random] of spoilers) {
      const failure = await failureOf(replayWithAdapters(source, { ...recordedOutputAdapters(), random }));
      expect(failure).to.be.instanceOf(IntegrityError);
    }
  });

  it("checks a recorded agent against real clients and tools", async () => {
    const server = await startProvider(() => "Hello");
    const agent = agentProject(
      `${ASK}
      import { wrapTool } from "rewind-otel";
      await ask("Hi");
      for await (const _ of await openai.chat.completions.create({ model: "m", messages: [], stream: true }));
      await (await fetch(process.env.SERVER_URL + "/missing")).text();
      await wrapTool("add", async (a, b) => { await ask("inside"); return a + b; })(1, 2);
      for await (const _ of wrapTool("count", async function* (from) { yield from; yield 2n; })(1n));
      await wrapTool("fail", async () => { throw new RangeError("no"); })().catch(() => {});`,
      server,
    );
    await agent.record();
    const openai = new OpenAI({ baseURL: `${server.url}/v1`, apiKey: "none" });
    const tools = {
      add: (a, b) => a + b,
      count: async function* (from) {
        yield* [from, 2n];
      },
      fail: () => Promise.reject(new RangeError("no")),
    };
    const adapters = {
      model: (input) => openai.chat.completions.create(input),
      http: ({ method }) => fetch(`${server.url}/missing`, { method }),
      tool: (_, { name, args }) => tools[name](...args),
    };
    const options = { store: path.join(agent.cwd, ".rewind"), ignore: { paths: ["$..id"] }, showValues: true };
    const skipped = [{ step: 4, reason: "inside-tool" }];
    for (const given of [adapters, recordedOutputAdapters()]) {
      expect(await replayWithAdapters("s", given, options)).to.deep.include({ divergence: null, total: 6, skipped });
    }
    tools.fail = () => "mended";
    const { divergence } = await replayWithAdapters("latest", adapters, options);
    expect(divergence).to.include({ step: 6, reason: "output-differs" });
  });
});
