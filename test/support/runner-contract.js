/** Each scenario runs on every runner that supports it, and must come to the same verdict. */
import { once } from "node:events";
import fs from "node:fs";
import net from "node:net";
import { expect } from "chai";
import { openStore } from "../../dist/exporters/stores/open-store.js";
import { forkSettings } from "../../dist/src/explore/edits.js";
import { fork, forkIfItDiffers } from "../../dist/src/explore/fork/fork.js";
import { APIS } from "../../dist/src/providers/registry.js";
import { wireApiOf } from "../../dist/src/providers/wire-api.js";
import { recordSession, replaySession } from "../../dist/src/runners/run-session.js";
import { readSession } from "../../dist/src/session/session.js";
import { allText, tempDir } from "./cli.js";
import { rejection } from "./library.js";
import { echo, startProvider, startServer } from "./servers.js";

const AGENTS = ["command", "proxy", "function", "handler"];
const GUARDED = ["command", "function", "handler"];
const ALL = [...AGENTS, "resend"];
const TWO = [{ ask: "one" }, { ask: "two" }];

/** A port that accepts a connection and ends it. */
async function withDatabase(test) {
  let connections = 0;
  const server = net.createServer((socket) => socket.end(String(++connections)));
  await once(server.listen(0, "127.0.0.1"), "listening");
  await test(server.address().port, () => connections).finally(() => server.close());
}

/**
 * `runners` makes each kind of runner for an agent that does what `SCRIPT` lists. `recordsFor` names the one that records
 * for a runner which records nothing itself.
 */
export function runnerContract(runners, recordsFor) {
  async function setUp(name, script, { provider, rules, apis = APIS } = {}) {
    provider ??= await startProvider();
    const store = openStore(tempDir());
    const runner = (steps, which = name) => runners[which]({ ...provider.env, SCRIPT: JSON.stringify(steps) }, apis);
    const recording = await recordSession(runner(script, recordsFor[name]), { store, id: "s", rules });
    const session = readSession(await store.read("s"), apis);
    const before = provider.requests.length;
    const forkRequest = (step, edits) => ({
      store,
      id: "child",
      settings: forkSettings(session.steps[step], edits, {}),
    });
    return {
      store,
      session,
      runner,
      recorded: recording.outcome,
      liveCalls: () => provider.requests.length - before,
      replay: (steps = script, request) => replaySession(runner(steps), session, request),
      fork: (step, edits, steps = script, using = runner(steps)) => fork(session, forkRequest(step, edits), using),
      goLive: (steps) => forkIfItDiffers(session, forkRequest(undefined, {}), runner(steps)),
    };
  }

  function scenario(title, names, test) {
    describe(title, () => {
      for (const name of names.filter((one) => one in runners)) it(`on the ${name} runner`, () => test(name));
    });
  }

  scenario("the same agent matches, and nothing goes live", AGENTS, async (name) => {
    const { replay, recorded, liveCalls, session } = await setUp(name, TWO);
    const { verdict, outcome } = await replay();
    expect(session.integrity.state).to.equal("intact");
    expect(verdict).to.eql({ kind: "matched" });
    expect(outcome.served).to.eql([0, 1]);
    expect(outcome.result.trim()).to.equal(recorded.result.trim()).and.include("You said two");
    expect(liveCalls()).to.equal(0);
  });

  scenario("a changed request is drift at its step", AGENTS, async (name) => {
    const { replay, liveCalls } = await setUp(name, TWO);
    const { verdict } = await replay([{ ask: "one" }, { ask: "three" }]);
    expect(verdict.kind).to.equal("drifted");
    expect(verdict.drift).to.include({ reason: "mismatch", step: 1 });
    expect(liveCalls()).to.equal(0);
  });

  scenario("a step left unused is drift, or the fork when no step was chosen", AGENTS, async (name) => {
    const { replay, fork, goLive, store } = await setUp(name, TWO);
    const short = TWO.slice(0, 1);
    expect((await replay(short)).verdict.drift).to.include({ reason: "unused", step: 1 });
    expect((await rejection(fork(1, {}, short))).drift).to.include({ reason: "unused", step: 1 });
    expect(await store.list()).to.eql(["s"]);
    const { verdict, forked } = await goLive(short);
    expect(verdict).to.eql({ kind: "forked", step: 1 });
    expect(forked.child.steps).to.have.length(1);
  });

  scenario("a blocked connection is the verdict, although the agent caught the error", GUARDED, (name) =>
    withDatabase(async (port, connections) => {
      const { replay, fork, goLive } = await setUp(name, [...TWO, { connect: port }]);
      const blocked = { kind: "blocked", addresses: [`127.0.0.1:${port}`] };
      expect((await replay()).verdict).to.deep.include(blocked);
      expect((await goLive([...TWO, { connect: port }])).verdict).to.deep.include(blocked);
      const { stopped, child } = await fork(1, { system: "Be brief." });
      expect(stopped.reason).to.equal("blocked");
      expect(child.integrity.state).to.equal("unsealed");
      expect(connections()).to.equal(1);
      expect((await replay(undefined, { allowHosts: blocked.addresses })).verdict.kind).to.equal("matched");
      expect(connections()).to.equal(2);
    }),
  );

  scenario("an interrupted run is neither a match nor drift", ALL, async (name) => {
    const stop = new AbortController();
    let calls = 0;
    const provider = await startProvider((request) => (++calls <= 2 ? echo(request) : new Promise(() => stop.abort())));
    const { session, runner, store } = await setUp(name, TWO, { provider });
    const request = { store, signal: stop.signal, settings: forkSettings(session.steps[0], {}, {}) };
    expect((await forkIfItDiffers(session, request, runner(TWO))).verdict).to.eql({ kind: "interrupted" });
  });

  scenario("an edited answer is served with no call", ALL, async (name) => {
    const { fork, liveCalls } = await setUp(name, TWO);
    const { child, trace, parentStep, stopped } = await fork(1, { response: "Made up." });
    expect(child.steps.map(({ provenance }) => provenance)).to.eql(["recorded", "edited"]);
    expect([trace.text, parentStep, stopped, liveCalls()]).to.eql(["Made up.", 1, undefined, 0]);
  });

  scenario("an edited request goes live once, and its child replays", ALL, async (name) => {
    const { fork, liveCalls, runner } = await setUp(name, TWO);
    const { child, trace } = await fork(1, { setMessage: { index: -1, text: "other" } });
    expect(trace.text).to.include("You said other");
    const { verdict } = await replaySession(runner(TWO, name === "resend" ? "function" : name), child);
    expect([verdict.kind, liveCalls()]).to.eql(["matched", 1]);
  });

  scenario("a call that was paid for is kept when the runner then throws", ALL, async (name) => {
    const { fork, runner, store } = await setUp(name, TWO);
    const failing = (step) => ({
      run: (plan) => step(plan).then(() => Promise.reject(new Error("The disk is full."))),
    });
    await rejection(fork(1, { response: "Free." }, TWO, failing(runner(TWO).run)));
    expect(await store.list()).to.eql(["s"]);
    const error = await rejection(fork(1, {}, TWO, failing(runner(TWO).run)));
    expect(error.message).to.include("The disk is full.").and.include('"child"');
    const child = readSession(await store.read("child"), APIS);
    expect(child.steps[1].provenance).to.equal("live");
    expect(child.facts.stopped).to.equal("The disk is full.");
  });

  scenario("the user's redaction rules hold in the session, its replay and its child", ALL, async (name) => {
    const rules = { patterns: ["SSN-\\d+"], keys: [], env: [] };
    const { fork, replay, store } = await setUp(name, [{ ask: "I am SSN-123456" }, { ask: "two" }], { rules });
    if (name !== "resend") expect((await replay()).verdict.kind).to.equal("matched");
    const { child } = await fork(1, { appendUser: "Also SSN-654321" });
    expect(child.steps).to.have.length(2);
    expect(allText(store.location))
      .to.include("I am ")
      .and.not.match(/SSN-\d/);
  });

  // A provider is code of the user's, which only a run in this process can be given.
  scenario(
    "a custom provider's call is a model step, whose answer cannot be made up",
    ["function", "resend"],
    async (name) => {
      const custom = {
        api: "generate",
        kind: "model",
        operation: "chat",
        apiPath: (_, { pathname }) => (pathname.endsWith("/generate") ? "/generate" : undefined),
        parseRequest: (body) => ({ stream: false, tools: [], messages: [said("user", JSON.parse(body).prompt)] }),
        parseResponse: (body) => ({ usage: {}, messages: [said("assistant", JSON.parse(body).text)] }),
      };
      const said = (role, content) => ({ role, parts: [{ type: "text", content }] });
      const provider = await startServer((_, response, index) =>
        response.end(JSON.stringify({ text: `answer ${index}` })),
      );
      const options = { provider, apis: [wireApiOf(custom), ...APIS] };
      const { session, fork, liveCalls, store } = await setUp(name, [{ custom: "a" }, { custom: "b" }], options);
      expect(session.steps.map(({ kind }) => kind)).to.eql(["model", "model"]);
      expect((await rejection(Promise.resolve().then(() => fork(1, { response: "Made up." })))).message).to.include(
        "generate",
      );
      expect([liveCalls(), await store.list()]).to.eql([0, ["s"]]);
      if (name === "resend") return;
      const { child, trace } = await fork(1, {});
      expect(child.steps.map(({ kind }) => kind)).to.eql(["model", "model"]);
      expect([trace.text, liveCalls()]).to.eql(["answer 2", 1]);
    },
  );

  it("keeps a paid call when the agent has emptied the temporary folder", async () => {
    const { fork, runner } = await setUp("command", TWO);
    const lost = { forkedAt: undefined, served: [], failures: ["the run's temporary files were lost"] };
    const { child, stopped } = await fork(1, {}, TWO, {
      run: async (plan) => ({ ...(await runner(TWO).run(plan)), ...lost }),
    });
    expect(fs.existsSync(child.location)).to.equal(true);
    expect(stopped.message).to.include("temporary files");
  });
}
