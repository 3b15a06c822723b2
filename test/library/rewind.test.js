import fs from "node:fs";
import path from "node:path";
import Anthropic from "@anthropic-ai/sdk";
import { expect } from "chai";
import OpenAI from "openai";
import {
  assertProviderClient,
  ConfigurationError,
  createAnthropicRewind,
  createOpenAICompatibleRewind,
  createOpenAIRewind,
  createOpenRouterRewind,
  createRewind,
  DriftError,
  defineAgent,
  defineHarness,
  defineTools,
  explainRewindError,
  IntegrityError,
  withSite,
} from "rewind-otel";
import { allText, rewindJson, tempDir } from "../support/cli.js";
import { rejection, request, setUp } from "../support/library.js";
import { API_KEY, nonce, startProvider, startServer } from "../support/servers.js";

describe("the library", () => {
  it("records and replays all that ctx offers, and the commands read the session", async () => {
    const { rewind, provider, store } = await setUp();
    let effects = 0;
    const tools = defineTools({ find: async ({ id }) => ({ id, at: new Date(), count: ++effects }) });
    const harness = defineHarness(tools, async (ctx) => {
      ctx.note("starting");
      const facts = [
        ctx.input,
        ctx.clock(),
        ctx.random(),
        ctx.uuid(),
        ctx.env("HOME"),
        ctx.env("UNSET"),
        await ctx.tools.find({ id: 1 }),
      ];
      const answer = await ctx.model.create(request(JSON.stringify(facts)), { site: "triage" });
      let streamed = "";
      for await (const event of ctx.model.stream({ model: "m", input: "more" })) streamed += event.delta ?? "";
      return { facts, answer: answer.choices[0].message.content, streamed };
    });
    const agent = defineAgent({ tools, harness });
    const recorded = await rewind.recordRun({ id: "first", input: { when: new Date(0) } }, agent);
    expect(recorded).to.include({ id: "first", path: path.join(store, "first") });
    expect(recorded.result.streamed).to.include("You said more");

    const keyless = createOpenAIRewind({ store, baseURL: provider.url });
    const replay = await keyless.replay("latest");
    for (const runnable of [agent, harness]) expect(await replay.run(runnable)).to.deep.equal(recorded.result);
    expect([effects, provider.requests.length]).to.deep.equal([1, 2]);
    expect(
      replay
        .events()
        .map(({ kind }) => kind)
        .join(),
    ).to.equal("note,clock,random,uuid,env,env,tool,model,model");
    expect(replay.events()[6]).to.deep.include({ input: { id: 1 }, output: recorded.result.facts[6] });

    expect(await rewind.timeline("fir")).to.deep.include({
      steps: (await rewindJson(["inspect", "first", "--store", store])).steps,
    });
    expect(await rewind.listSessionSummaries()).to.deep.equal([await rewind.summary("first")]);
    expect((await rewind.promptContext("first", { site: "triage" })).step).to.equal(7);
    expect((await rewind.toolCall("first", { name: "find" })).args).to.deep.equal({ id: 1 });
    expect((await rewind.entropyDraw("first", { source: "uuid" })).draws[0].value).to.equal(recorded.result.facts[3]);
    const file = path.join(tempDir(), "first.rewind");
    await rewind.pack("first", file);
    await rewind.unpack(file, { id: "copy" });
    expect(await rewind.verify("copy")).to.include({ ok: true });
  });

  it("works with each preset, and with a client of the user's own", async () => {
    const provider = await startProvider();
    const options = { store: tempDir(), apiKey: API_KEY, baseURL: `${provider.url}/v1` };
    let viaOwnFetch = 0;
    const ownFetch = (...args) => {
      viaOwnFetch++;
      return fetch(...args);
    };
    const harness = (ctx) => ctx.model.create({ ...request("hi"), max_tokens: 9 });
    for (const rewind of [
      createOpenAICompatibleRewind(options),
      createOpenRouterRewind(options),
      createAnthropicRewind({ ...options, baseURL: provider.url }),
      createRewind({ store: options.store, client: new OpenAI({ ...options, fetch: ownFetch }) }),
    ]) {
      const { id, result } = await rewind.recordRun({}, harness);
      expect(await rewind.replayRun(id, harness)).to.deep.equal(result);
      expect((await rewind.summary(id)).stepCount).to.equal(1);
    }
    expect([provider.requests.length, viaOwnFetch]).to.deep.equal([4, 1]);
  });

  it("keeps apart runs that interleave equal prompts, and leaves code outside them alone", async () => {
    const { rewind, provider } = await setUp();
    const harness = async (ctx) => [
      (await ctx.model.create(request("same"))).id,
      (await ctx.model.create(request("same"))).id,
    ];
    const outside = () => fetch(provider.url).then((response) => response.status);
    const runs = await Promise.all(Array.from({ length: 20 }, (_, n) => rewind.recordRun({ id: `run-${n}` }, harness)));
    const [status, ...replayed] = await Promise.all([
      outside(),
      ...runs.map(({ id }) => rewind.replayRun(id, harness)),
    ]);
    expect(replayed).to.deep.equal(runs.map(({ result }) => result));
    expect([status, provider.requests.length]).to.deep.equal([404, 41]);
  });

  it("saves a run that throws, and a recorded 429 comes back as the SDK's own error", async () => {
    const server = await startServer((_, response) => response.writeHead(429).end('{"error":{"message":"slow down"}}'));
    const rewind = createOpenAIRewind({ store: tempDir(), apiKey: API_KEY, baseURL: server.url });
    const harness = (ctx) => ctx.model.create(request("hi"), { maxRetries: 0 });
    expect(await rejection(rewind.recordRun({ id: "s" }, harness))).to.be.instanceOf(OpenAI.RateLimitError);
    expect(await rejection(rewind.replayRun("s", harness))).to.be.instanceOf(OpenAI.RateLimitError);
    expect((await rewind.listSessionSummaries({ errors: true }))[0]).to.include({ id: "s", sealed: true });
    expect(server.requests).to.have.length(1);
  });

  it("fails on drift though the harness swallows it, and explains it with the site", async () => {
    const { rewind, provider } = await setUp();
    const asking = (text) => (ctx) =>
      withSite("triage", () => ctx.model.create(request(text))).catch(() => "swallowed");
    await rewind.recordRun({ id: "s" }, asking("be terse"));
    const error = await rejection(rewind.replayRun("s", asking("be chatty")));
    expect(error).to.be.instanceOf(DriftError).and.include({ code: "DRIFT", step: 0, path: "$.messages[0].content" });
    expect(explainRewindError(new Error("wrapped", { cause: error })))
      .to.include("at triage")
      .and.include("[-terse-]{+chatty+}");
    expect((await rejection(rewind.replayRun("s", () => {}))).message).to.include("never called");
    expect(provider.requests).to.have.length(1);
  });

  it("takes another tool with equal arguments for drift", async () => {
    const rewind = createRewind({ store: tempDir(), tools: { refund: () => 1, track: () => 2 } });
    await rewind.recordRun({ id: "s" }, (ctx) => ctx.tools.track({ id: 1 }));
    expect(await rejection(rewind.replayRun("s", (ctx) => ctx.tools.refund({ id: 1 })))).to.be.instanceOf(DriftError);
  });

  it("does not hang when one call waits on another that never comes", async () => {
    let finishSlow;
    const tools = { slow: () => new Promise((resolve) => (finishSlow = resolve)), fast: async () => 1 };
    const rewind = createRewind({ store: tempDir(), tools });
    await rewind.recordRun({ id: "s" }, (ctx) =>
      Promise.all([ctx.tools.slow(), ctx.tools.fast().then(() => finishSlow())]),
    );
    expect((await rejection(rewind.replayRun("s", (ctx) => ctx.tools.slow()))).message).to.include(
      "never called tool fast",
    );
  });

  it("keeps a generator that is iterated outside in the run, and refuses a ctx that outlives it", async () => {
    const server = await startServer((_, response) => response.end(nonce()));
    const rewind = createRewind({ store: tempDir() });
    async function* harness() {
      for (const _ of [1, 2]) yield (await fetch(server.url)).text();
    }
    const collect = async (iterable) => {
      const items = [];
      for await (const item of iterable) items.push(item);
      return items;
    };
    const recorded = await collect((await rewind.recordRun({ id: "s" }, harness)).result);
    expect(await collect(await rewind.replayRun("s", harness))).to.deep.equal(recorded);
    expect(server.requests).to.have.length(2);
    const { result } = await rewind.recordRun({}, (ctx) => ({ late: () => ctx.uuid() }));
    expect(result.late).to.throw(ConfigurationError, "after its run had ended");
  });

  it("keeps the user's classes through toolSerializers, and no secret from ctx.env", async () => {
    class Money {
      constructor(cents) {
        this.cents = cents;
      }
    }
    const toolSerializers = {
      Money: { test: (v) => v instanceof Money, serialize: (v) => v.cents, deserialize: (cents) => new Money(cents) },
    };
    const store = tempDir();
    const rewind = createRewind({ store, toolSerializers, tools: { price: async () => new Money(5) } });
    const harness = async (ctx) => [await ctx.tools.price(), ctx.env("SHORT_TOKEN")];
    process.env.SHORT_TOKEN = "zq7x";
    const { result } = await rewind.recordRun({ id: "s" }, harness).finally(() => delete process.env.SHORT_TOKEN);
    expect(result[1]).to.equal("zq7x");
    expect(allText(store)).not.to.include("zq7x");
    const [price, token] = await rewind.replayRun("s", harness);
    expect([price instanceof Money, token]).to.deep.equal([true, "__REDACTED_SHORT_TOKEN__"]);
  });

  it("refuses an altered session", async () => {
    const store = tempDir();
    const rewind = createRewind({ store });
    await rewind.recordRun({ id: "s" }, (ctx) => ctx.note("true"));
    const file = path.join(store, "s/0.jsonl");
    fs.writeFileSync(file, fs.readFileSync(file, "utf8").replace("true", "trap"));
    expect(await rejection(rewind.replay("s"))).to.be.instanceOf(IntegrityError);
  });

  it("fails at once on a set-up mistake, with the fix", async () => {
    const anthropic = new Anthropic({ apiKey: API_KEY, baseURL: "http://127.0.0.1:9" });
    expect(() => createOpenAIRewind({ client: anthropic })).to.throw(ConfigurationError, "use createAnthropicRewind");
    expect(() => assertProviderClient({}, "anthropic", ["stream"])).to.throw(ConfigurationError, "new Anthropic()");
    expect(() => defineTools({ find: 1 })).to.throw(ConfigurationError, "find");
    const rewind = createRewind({ store: tempDir() });
    const error = await rejection(
      rewind.recordRun(
        {},
        defineHarness({ find() {} }, () => {}),
      ),
    );
    expect(error).to.be.instanceOf(ConfigurationError).and.have.property("message").that.includes("defineAgent");
    expect(await rewind.listSessionSummaries()).to.deep.equal([]);
  });
});
