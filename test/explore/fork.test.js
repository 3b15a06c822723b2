import fs from "node:fs";
import { expect } from "chai";
import { createOpenAIRewind, wrapTool } from "rewind-otel";
import { textOf } from "../../dist/src/providers/messages.js";
import { allText, tempDir } from "../support/cli.js";
import { rejection, request, setUp } from "../support/library.js";
import { API_KEY, answerModel, echo, nonce, startServer } from "../support/servers.js";

const ask = async (ctx, text) => (await ctx.model.create(request(text))).choices[0].message.content;

async function recorded(harness, answer) {
  const setting = await setUp(answer);
  const run = await setting.rewind.recordRun({ id: "parent" }, harness);
  const replay = await setting.rewind.replay("parent");
  const before = setting.provider.requests.length;
  const livePrompts = () =>
    setting.provider.requests.slice(before).map(({ body }) => JSON.parse(body).messages.at(-1).content);
  const provenance = async ({ sessionId }) =>
    (await setting.rewind.timeline(sessionId)).steps.map((step) => step.provenance);
  return {
    ...setting,
    ...run,
    replay,
    livePrompts,
    provenance,
    fork: (options) => replay.fork({ harness, ...options }),
  };
}

describe("fork", () => {
  for (const k of [0, 4, 9]) {
    it(`at step ${k} of ten pays only from there, and stands alone`, async () => {
      const harness = async (ctx) => {
        const answers = ["start"];
        while (answers.length <= 10) answers.push(await ask(ctx, answers.at(-1)));
        return answers;
      };
      const { rewind, path, result, fork, livePrompts, provenance } = await recorded(harness, nonce);
      const bytes = allText(path);
      const child = await fork({ atStep: k });

      expect(livePrompts()).to.deep.equal(child.result.slice(k, 10));
      expect(child.result.slice(0, k + 1)).to.deep.equal(result.slice(0, k + 1));
      expect(child.result[k + 1]).to.not.equal(result[k + 1]);
      expect(child.tokensSpent).to.equal(150 * (10 - k));
      expect(await provenance(child)).to.deep.equal([...Array(k).fill("recorded"), ...Array(10 - k).fill("live")]);
      expect(allText(path)).to.equal(bytes);
      expect((await rewind.diff("parent", child.sessionId)).same).to.equal(false);

      fs.rmSync(path, { recursive: true });
      expect(await rewind.summary(child.sessionId)).to.deep.include({
        parent: { id: "parent", step: k },
        sealed: true,
      });
      expect(await rewind.replayRun(child.sessionId, harness)).to.deep.equal(child.result);
      expect(livePrompts()).to.have.length(10 - k);
    });
  }

  it("throws what the harness threw, and does not test the goal on a run with no result", async () => {
    const harness = async (ctx) => {
      const answer = await ask(ctx, "a");
      if (answer === "bad") throw new Error("The harness failed.");
      return answer;
    };
    const { fork } = await recorded(harness);
    const error = await rejection(fork({ overrides: { response: "bad" }, goal: ({ result }) => result.length > 0 }));
    expect(error.message).to.equal("The harness failed.");
  });

  it("sends a later model call live although the parent made the same one", async () => {
    const { result, fork, livePrompts } = await recorded(async (ctx) => [await ask(ctx, "a"), await ask(ctx, "b")]);
    expect((await fork({ atStep: 0 })).result[1]).to.not.equal(result[1]);
    expect(livePrompts()).to.deep.equal(["a", "b"]);
  });

  it("enters a nested agent without running earlier tools again", async () => {
    const ran = [];
    const effect = wrapTool("effect", async (name) => ran.push(name));
    const harness = async (ctx) => {
      await effect("outer");
      const nested = wrapTool("nested", async () => [
        await effect("inner"),
        await ask(ctx, "one"),
        await ask(ctx, "two"),
      ]);
      return [await nested(), await effect("after")];
    };
    const { rewind, result, fork, livePrompts } = await recorded(harness);
    const child = await fork({ atStep: 4, overrides: { appendUser: "again" } });
    expect(ran).to.deep.equal(["outer", "inner", "after"]);
    expect(livePrompts()).to.deep.equal(["again"]);
    expect(child.result[0].slice(0, 2)).to.deep.equal(result[0].slice(0, 2));
    expect(await rewind.replayRun(child.sessionId, harness)).to.deep.equal(child.result);

    const past = await fork({ atStep: 5, overrides: { toolResult: "skipped" } });
    expect(past.result).to.deep.equal([result[0], "skipped"]);
    expect((await rewind.timeline(past.sessionId)).steps).to.have.length(6);
  });

  it("at one of several concurrent calls serves those that began before it", async () => {
    const harness = (ctx) => Promise.all(["a", "b", "c"].map((text) => ask(ctx, text)));
    const { rewind, result, fork, livePrompts } = await recorded(harness);
    const child = await fork({ atStep: 1, overrides: { setMessage: { index: 0, text: "B" } } });
    expect(livePrompts()).to.have.members(["B", "c"]);
    expect(child.result[0]).to.equal(result[0]);
    expect(await rewind.replayRun(child.sessionId, harness)).to.deep.equal(child.result);
  });

  it("keeps recorded clocks and ids while they last", async () => {
    const harness = async (ctx) => {
      const answer = await ask(ctx, "go");
      return [ctx.uuid(), ctx.clock(), ...(answer === "more" ? [ctx.uuid()] : [])];
    };
    const { result, fork } = await recorded(harness);
    const child = await fork({ atStep: 0, overrides: { response: "more" } });
    expect(child.result.slice(0, 2)).to.deep.equal(result);
    expect(child.result[2])
      .to.match(/^[0-9a-f-]{36}$/)
      .and.not.equal(result[0]);
  });

  describe("a tool after the fork step", () => {
    const setUpTool = async () => {
      const ran = [];
      const send = wrapTool("send", async (to) => ({ sent: ran.push(to) }));
      const harness = async (ctx) => ask(ctx, JSON.stringify(await send(await ask(ctx, "who?"))));
      const answer = (asked) => (textOf(asked.messages[0]) === "who?" ? "ada" : echo(asked));
      return { ran, harness, ...(await recorded(harness, answer)) };
    };

    it("is served when the parent made the same call", async () => {
      const { ran, fork, provenance } = await setUpTool();
      const child = await fork({ atStep: 0, goal: (trace) => trace.reached("send", "ada") });
      expect(child).to.include({ reachedGoal: true, divergedAtStep: null });
      expect(await provenance(child)).to.deep.equal(["live", "recorded", "live"]);
      expect(ran).to.deep.equal(["ada"]);
    });

    it("stops the fork when it is new, and names the option", async () => {
      const { rewind, ran, fork } = await setUpTool();
      const child = await fork({ atStep: 0, overrides: { response: "bob" } });
      expect(child).to.include({ result: undefined, divergedAtStep: 1 });
      expect(child.stopped.message).to.match(/\{\stoolMiss: "live"\s\}/);
      expect(await rewind.summary(child.sessionId)).to.include({ sealed: false, stepCount: 1 });
      expect(ran).to.deep.equal(["ada"]);
    });

    for (const [toolMiss, effects] of [
      ["stub", ["ada"]],
      ["live", ["ada", "bob"]],
    ]) {
      it(`follows toolMiss: ${toolMiss}`, async () => {
        const { rewind, harness, ran, fork, provenance } = await setUpTool();
        const child = await fork({ atStep: 0, overrides: { response: "bob" }, toolMiss });
        expect(await provenance(child)).to.deep.equal(["edited", toolMiss, "live"]);
        expect(child.divergedAtStep).to.equal(1);
        expect(await rewind.replayRun(child.sessionId, harness)).to.equal(child.result);
        expect(ran).to.deep.equal(effects);
      });
    }

    it("gives the result that the user wrote", async () => {
      const { fork, livePrompts } = await setUpTool();
      await fork({ overrides: { toolResult: { bounced: true } } });
      expect(livePrompts()).to.deep.equal(['{"bounced":true}']);
    });
  });

  it("leaves no whole child when the provider fails", async () => {
    const server = await startServer((asked, response, index) =>
      index === 0
        ? answerModel(asked, response)
        : response.writeHead(400).end('{"error":{"message":"No such model."}}'),
    );
    const rewind = createOpenAIRewind({ store: tempDir(), apiKey: API_KEY, baseURL: `${server.url}/v1` });
    const harness = (ctx) => ask(ctx, "a").catch(() => "swallowed");
    const replay = await rewind.replay((await rewind.recordRun({}, harness)).id);
    for (const options of [{ harness }, {}]) {
      const error = await rejection(replay.fork({ atStep: 0, ...options }));
      expect(error.code).to.equal("PROVIDER_ERROR");
      expect(error.message).to.include("No such model.");
    }
    const children = (await rewind.listSessionSummaries()).filter(({ parent }) => parent);
    expect(children.map(({ sealed }) => sealed)).to.deep.equal([false, false]);
  });

  it("goes nowhere when the agent differs before the fork step", async () => {
    const { rewind, replay, livePrompts } = await recorded(async (ctx) => ask(ctx, await ask(ctx, "a")));
    const error = await rejection(replay.fork({ atStep: 1, harness: async (ctx) => ask(ctx, await ask(ctx, "b")) }));
    expect(error).to.include({ name: "DriftError", step: 0 });
    expect(livePrompts()).to.deep.equal([]);
    expect(await rewind.listSessionSummaries()).to.have.length(1);
  });
});
