import { AsyncResource } from "node:async_hooks";
import fs from "node:fs";
import path from "node:path";
import { Readable } from "node:stream";
import Anthropic from "@anthropic-ai/sdk";
import { context, trace } from "@opentelemetry/api";
import { NodeTracerProvider } from "@opentelemetry/sdk-trace-node";
import { expect } from "chai";
import { createRewind, RewindSpanProcessor, withSession, wrapTool } from "rewind-otel";
import { allText, rewindJson, tempDir } from "../support/cli.js";
import { API_KEY, startProvider } from "../support/servers.js";

const look = wrapTool("look", async (text) => {
  if (text === "bad") throw new Error("no");
  return text;
});
const tryTo = (text) => look(text).catch(() => {});
const idsIn = async (store) => (await createRewind({ store }).listSessionSummaries()).map(({ id }) => id).sort();
const doctor = (store, id) => rewindJson(["doctor", id, "--store", store]);
const turnNumbers = async (store, id) => (await createRewind({ store }).timeline(id)).turns.map(({ number }) => number);
const providerFor = (options, settings) =>
  new NodeTracerProvider({ spanProcessors: [new RewindSpanProcessor(options)], ...settings });

describe("a call that begins after its turn has ended", () => {
  /** Runs one job at a time, each in the context of the one before. */
  function sharedQueue(bind) {
    const jobs = [];
    const next = () => jobs[0]?.().finally(() => setImmediate(() => jobs.shift() && next()));
    return (job) =>
      new Promise((resolve) => {
        if (jobs.push(bind(() => job().then(resolve))) === 1) next();
      });
  }
  const serve = (store, queue) =>
    Promise.all(
      ["ann", "bob"].map((id) => withSession(id, { store, input: id }, () => queue(() => look(`words of ${id}`)))),
    );

  it("is not stored, and neither session looks whole", async () => {
    const store = tempDir();
    expect(
      await serve(
        store,
        sharedQueue((job) => job),
      ),
    ).to.eql(["words of ann", "words of bob"]);
    expect(allText(store)).to.include("words of ann");
    // Bob's own turn has them as its answer.
    expect(allText(store).match(/\w*\W+words of bob/g)).to.eql([String.raw`answer\":\"words of bob`]);
    expect((await doctor(store, "ann")).reasons.join()).to.include("after its turn had ended");
    expect((await doctor(store, "bob")).fidelity).to.equal("incomplete");
  });

  it("reaches its own session if the queue binds its jobs", async () => {
    const store = tempDir();
    await serve(store, sharedQueue(AsyncResource.bind));
    for (const id of ["ann", "bob"]) expect(await doctor(store, id)).to.include({ fidelity: "exact" });
  });

  it("is one after a returned stream has ended, and may begin the conversation's next turn", async () => {
    const store = tempDir();
    let later;
    const stream = await withSession("c", { store, input: 1 }, async function* () {
      later = AsyncResource.bind((work) => work());
      yield await look("in time");
    });
    for await (const _ of stream);
    await later(() => look("too late"));
    await later(() => withSession("c", { store, input: 2 }, () => look("next turn")));
    expect(allText(store)).to.include("in time").and.include("next turn").and.not.include("too late");
    expect(await turnNumbers(store, "c")).to.eql([1, 2]);
  });
});

describe("an SDK's stream that a turn returns before its call has begun", () => {
  const WAYS = { iterated: (stream) => Readable.from(stream).toArray(), awaited: (stream) => stream.finalMessage() };
  for (const [way, read] of Object.entries(WAYS)) {
    it(`is stored in the turn, which ends once it has been ${way}`, async () => {
      const [store, provider] = [tempDir(), await startProvider()];
      const client = new Anthropic({ apiKey: API_KEY, baseURL: provider.url });
      let later;
      const stream = await withSession("c", { store, input: 1 }, () => {
        later = AsyncResource.bind((work) => work());
        return client.messages.stream({ model: "m", max_tokens: 9, messages: [{ role: "user", content: "in time" }] });
      });
      await read(stream);
      await new Promise(setImmediate);
      await later(() => look("too late"));
      expect(allText(store)).to.include("in time").and.not.include("too late");
    });
  }
});

describe("keep", () => {
  const IDS = Array.from({ length: 60 }, (_, index) => `c${index}`);
  const WAYS = {
    withSession: (store, keep) => ({ store, keep }),
    "the processor": (store, keep) => ({ tracerProvider: providerFor({ store, keep }) }),
    "withSession in the app's pipeline": (store, keep) => ({ tracerProvider: providerFor({ store }), keep }),
  };
  for (const [way, optionsFor] of Object.entries(WAYS)) {
    it(`keeps whole conversations, and failed turns of the others, in ${way}`, async () => {
      const [store, other] = [tempDir(), tempDir()];
      const options = optionsFor(store, { rate: 0.25, errors: true });
      for (const id of IDS) await withSession(id, { store: other, keep: { rate: 0.25 }, input: "bad" }, tryTo);
      for (const input of ["one", "two"]) for (const id of IDS) await withSession(id, { ...options, input }, look);
      const kept = await idsIn(store);
      expect(kept)
        .to.have.length.within(8, 22)
        .and.eql(await idsIn(other));
      for (const id of kept) expect(await turnNumbers(store, id)).to.eql([1, 2]);

      const [failing, throwing] = IDS.filter((id) => !kept.includes(id));
      await withSession(failing, { ...options, input: "bad" }, tryTo);
      await withSession(throwing, { ...options, input: 1 }, () => Promise.reject(new Error("no"))).catch(() => {});
      expect(await idsIn(store)).to.have.members([...kept, failing, throwing]);
      expect(await turnNumbers(store, failing)).to.eql([3]);
      expect((await doctor(store, failing)).reasons.join()).to.include("sampled out");
    });
  }

  it("keeps a trace whose agent failed by Langfuse's level, and not one that only lacks content", async () => {
    const store = tempDir();
    const tracer = providerFor({ store, keep: { rate: 0, errors: true } }).getTracer("app");
    const traces = {
      failed: { "langfuse.observation.type": "agent", "langfuse.observation.level": "ERROR" },
      bare: { "gen_ai.operation.name": "chat" },
    };
    for (const [id, attributes] of Object.entries(traces)) {
      tracer.startSpan("work", { attributes: { ...attributes, "session.id": id } }).end();
    }
    expect(await idsIn(store)).to.eql(["failed"]);
  });

  it("decides for another instrumentation's spans by the conversation that their trace names last", async () => {
    const store = tempDir();
    const tracer = providerFor({ store, keep: { rate: 0.25 } }).getTracer("app");
    for (const id of [...IDS, ...IDS]) {
      const root = tracer.startSpan("request", { attributes: { "session.id": id } });
      tracer
        .startSpan("chat", { attributes: { "gen_ai.operation.name": "chat" } }, trace.setSpan(context.active(), root))
        .end();
      root.end();
    }
    const kept = await createRewind({ store }).listSessionSummaries();
    expect(kept).to.have.length.within(8, 22);
    expect(new Set(kept.map(({ spans }) => spans))).to.eql(new Set([4]));
  });

  it("refuses a rate that is no share", () => {
    expect(() => new RewindSpanProcessor({ store: tempDir(), keep: { rate: 10 } })).to.throw("from 0 to 1");
  });
});

describe("a turn that is missing", () => {
  for (const [lost, left] of [
    [1, [2, 3]],
    [2, [1, 3]],
    [3, [1, 2]],
  ]) {
    it(`keeps its number when a sampler dropped turn ${lost}`, async () => {
      const store = tempDir();
      let turn;
      const tracerProvider = providerFor(
        { store },
        { sampler: { shouldSample: () => ({ decision: turn === lost ? 0 : 2 }) } },
      );
      for (turn = 1; turn <= 3; turn++) await withSession("c", { tracerProvider, input: turn }, look);
      await tracerProvider.shutdown();
      expect(await turnNumbers(store, "c")).to.eql(left);
      expect((await doctor(store, "c")).reasons).to.eql([
        `Turn ${lost} is missing: sampled out, lost on the way or deleted.`,
      ]);
    });
  }

  it("shows when its segment was removed, until that is put back", async () => {
    const store = tempDir();
    const folder = path.join(store, "received");
    const turn = (input) => withSession("c", { tracerProvider: providerFor({ store }), input }, look);
    await turn(1);
    const before = fs.readdirSync(folder);
    await turn(2);
    const [last] = fs.readdirSync(folder).filter((name) => !before.includes(name));
    const fidelities = [];
    for (const [from, to] of [
      [last, last],
      [last, "aside"],
      ["aside", last],
    ]) {
      fs.renameSync(path.join(folder, from), path.join(folder, to));
      fidelities.push((await createRewind({ store }).listSessionSummaries())[0].fidelity);
    }
    expect(fidelities).to.eql(["exact", "incomplete", "exact"]);
  });
});
