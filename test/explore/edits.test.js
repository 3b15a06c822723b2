import { expect } from "chai";
import { createRewind, withSite } from "rewind-otel";
import { textOf } from "../../dist/src/providers/messages.js";
import { CHAT_APIS, conversation } from "../support/chat-apis.js";
import { tempDir } from "../support/cli.js";
import { rejection } from "../support/library.js";
import { API_KEY, echo, startProvider } from "../support/servers.js";

/** Records `agentOf(ask)`. `live` then fills with the neutral requests that reach the provider. */
async function recorded(api, agentOf) {
  const live = [];
  const provider = await startProvider((request) => live.push(request) && echo(request));
  const ask = CHAT_APIS[api](provider.url);
  const harness = agentOf(ask);
  const rewind = createRewind({ store: tempDir() });
  const { id, result } = await rewind.recordRun({}, harness);
  live.length = 0;
  const replay = await rewind.replay(id);
  const fork = (atStep, overrides, options) => replay.fork({ atStep, harness, overrides, ...options });
  return { rewind, provider, ask, harness, live, result, fork };
}

const texts = ({ messages }) => messages.map(textOf);

for (const api of Object.keys(CHAT_APIS)) {
  for (const stream of [false, true]) {
    describe(`fork edits: ${api}, ${stream ? "streamed" : "whole"}`, () => {
      const talk = () => recorded(api, (ask) => conversation(ask, { stream }));

      it("keeps the system prompt, model and token limit, and replays with or without the fix", async () => {
        const { rewind, ask, harness, live, result, fork } = await talk();
        const child = await fork(1, { system: "Be brief.", model: "other-model", maxTokens: 7 });
        const sent = live.map((request) => [texts(request)[0], request.model, request.maxTokens]);
        expect(sent).to.deep.equal(Array(2).fill(["Be brief.", "other-model", 7]));
        expect(child.result[0]).to.equal(result[0]);
        expect(texts(live[1])).to.include(child.result[1]).and.not.include(result[1]);
        expect(await rewind.replayRun(child.sessionId, harness)).to.deep.equal(child.result);

        const fix = await fork(0, { system: "Be brief." });
        const fixed = conversation(ask, { stream, system: "Be brief." });
        const count = live.length;
        expect(await rewind.replayRun(fix.sessionId, fixed)).to.deep.equal(fix.result);
        expect(live).to.have.length(count);
      });

      it("keeps message edits in the later requests of the conversation", async () => {
        const { rewind, harness, live, result, fork } = await talk();
        const child = await fork(1, { setMessage: { index: -1, text: "changed" }, appendUser: "and this" });
        const edited = ["Be kind.", "question 0", result[0], "changed", "and this"];
        expect(live.map(texts)).to.deep.equal([edited, [...edited, child.result[1], "question 2"]]);
        expect(await rewind.replayRun(child.sessionId, harness)).to.deep.equal(child.result);
      });

      it("replaces an answer with no call at that step", async () => {
        const { rewind, harness, live, fork } = await talk();
        const child = await fork(1, { response: "Made up, çağrı yok." });
        expect(child.result[1]).to.equal("Made up, çağrı yok.");
        expect(live.map((request) => texts(request).at(-2))).to.deep.equal(["Made up, çağrı yok."]);
        expect(child.tokensSpent).to.equal(150);
        expect(await rewind.replayRun(child.sessionId, harness)).to.deep.equal(child.result);
      });

      it("asks another vendor, with that vendor's key, and answers in the agent's own API", async () => {
        const { rewind, harness, live, fork } = await talk();
        const other = await startProvider(() => "From elsewhere.");
        const [provider, variable, path] = api.startsWith("Anthropic")
          ? ["openai", "OPENAI_API_KEY", "/v1/chat/completions"]
          : ["anthropic", "ANTHROPIC_API_KEY", "/v1/messages"];
        const before = process.env[variable];
        process.env[variable] = "the-other-vendors-key";
        try {
          const child = await fork(1, { provider, model: "theirs" }, { baseUrl: `${other.url}/v1` });
          expect(child.result.slice(1)).to.deep.equal(["From elsewhere.", "From elsewhere."]);
          expect(await rewind.replayRun(child.sessionId, harness)).to.deep.equal(child.result);
        } finally {
          if (before === undefined) delete process.env[variable];
          else process.env[variable] = before;
        }
        expect(live).to.deep.equal([]);
        expect(other.requests.map(({ url }) => url)).to.deep.equal([path, path]);
        expect(JSON.stringify(other.requests[0].headers)).to.include("the-other-vendors-key").and.not.include(API_KEY);
      });
    });
  }
}

describe("the scope of a fork's edits", () => {
  const user = (content) => ({ role: "user", content });
  const team = (ask) => async () => {
    const plan = await ask("You plan.", [user("go")]);
    await withSite("critic", () => ask("You criticise.", [user(plan)]));
    await ask("You plan.", [user("go"), { role: "assistant", content: plan }, user("more")]);
    await withSite("critic", () => ask("You criticise.", [user("another draft")]));
  };
  const CASES = [
    [0, undefined, ["NEW", "You criticise.", "NEW", "You criticise."]],
    [0, "call", ["NEW", "You criticise.", "You plan.", "You criticise."]],
    [0, "tail", ["NEW", "NEW", "NEW", "NEW"]],
    [1, undefined, ["NEW", "You plan.", "NEW"]],
  ];
  for (const [step, scope, systems] of CASES) {
    it(`at step ${step}, with scope ${scope ?? "left out"}`, async () => {
      const { live, fork } = await recorded("Chat Completions", team);
      await fork(step, { system: "NEW", scope });
      expect(live.map((request) => texts(request)[0])).to.deep.equal(systems);
    });
  }

  it("holds transformRequest, and a parent's edits in a fork of the fork", async () => {
    const { rewind, harness, provider, live, fork } = await recorded("Chat Completions", conversation);
    const child = await fork(0, { system: "NEW", transformRequest: (request) => ({ ...request, temperature: 0.1 }) });
    expect(provider.requests.slice(-3).map(({ body }) => JSON.parse(body).temperature)).to.deep.equal([0.1, 0.1, 0.1]);

    live.length = 0;
    const replay = await rewind.replay(child.sessionId);
    const grandchild = await replay.fork({ atStep: 2, harness, overrides: { model: "other" } });
    expect(live.map((request) => [texts(request)[0], request.model])).to.deep.equal([["NEW", "other"]]);
    expect(grandchild.result.slice(0, 2)).to.deep.equal(child.result.slice(0, 2));
    expect(await rewind.replayRun(grandchild.sessionId, harness)).to.deep.equal(grandchild.result);
  });

  it("refuses what cannot be applied, before anything runs", async () => {
    const { rewind, live, fork } = await recorded("Chat Completions", conversation);
    expect((await rejection(fork(9, {}))).message).to.match(/step 9/i);
    expect((await rejection(fork(0, { setMessage: { index: 2, text: "x" } }))).message).to.include("0 to 1");
    expect((await rejection(fork(0, { sytsem: "x" }))).message).to.include("sytsem");
    expect((await rejection(fork(0, { toolResult: 1 }))).message).to.include("tool step");
    expect(live).to.deep.equal([]);
    expect(await rewind.listSessionSummaries()).to.have.length(1);
  });
});
