import fs from "node:fs";
import path from "node:path";
import Anthropic from "@anthropic-ai/sdk";
import { expect } from "chai";
import { costAdjusted, createOpenAIRewind, defineAgent, llmJudge, weighted } from "rewind-otel";
import { textOf } from "../../dist/src/providers/messages.js";
import { allText, tempDir } from "../support/cli.js";
import { rejection, setUp } from "../support/library.js";
import { API_KEY, answerModel, startProvider, startServer } from "../support/servers.js";

const ask = async (ctx, site, content) => {
  const messages = [
    { role: "system", content: `You are the ${site}.` },
    { role: "user", content },
  ];
  return (await ctx.model.create({ model: "gpt-4o-mini", messages }, { site })).choices[0].message.content;
};

/** Steps 0, 1 and 2. The model repeats its system prompt and its question, so the result shows every edit. */
const harness = async (ctx) => ask(ctx, "writer", await ask(ctx, "planner", await ask(ctx, "greeter", "PREFIX")));
const parrot = ({ messages }) => (textOf(messages[1]) === "PREFIX" ? "hello" : messages.map(textOf).join(" "));
const prompts = (...ids) => ids.map((id) => ({ id, overrides: { system: id } }));
const sweep = { atStep: 1, harness, actions: prompts("BAD", "GOOD", "POOR"), goal: { contains: "GOOD" } };

async function recorded({ answer = parrot, agent = harness, options } = {}) {
  const { provider, store, rewind } = await setUp(answer, options);
  await rewind.recordRun({ id: "s" }, agent);
  provider.requests.length = 0;
  const replay = await rewind.replay("s");
  const fileOf = (id) => path.join(store, "searches", `${id}.json`);
  return { provider, store, rewind, fileOf, search: (more) => replay.search({ ...sweep, ...more }) };
}

const codesOf = ({ diagnostics }) => diagnostics.map(({ code }) => code);

describe("replay.search", () => {
  for (const strategy of ["beam", "monte-carlo", "ucb", "mcts", "alpha-zero"]) {
    it(`by ${strategy} pays for no prefix and keeps to its budget, by the provider's count`, async () => {
      const { provider, search } = await recorded();
      const result = await search({ strategy, budget: { maxRollouts: 7, concurrency: 4 } });
      expect(provider.requests).to.have.length(7 * 2);
      expect(provider.requests.filter(({ body }) => body.includes("PREFIX"))).to.eql([]);
      expect(result).to.include({ stoppedReason: "max-rollouts", tokensSpent: 7 * 2 * 150 });
      expect(result.best).to.include({ label: "GOOD", score: 1 });
    });
  }

  it("has as many rollouts at the provider at once as it may", async () => {
    const held = [];
    let most = 0;
    const answer = (request) => {
      if (textOf(request.messages[0]).startsWith("You")) return parrot(request);
      return new Promise((resolve) => {
        most = Math.max(most, held.push(resolve));
        if (held.length === 3) setImmediate(() => held.splice(0).map((release) => release("GOOD")));
      });
    };
    const { search } = await recorded({ answer });
    await search({ budget: { maxRollouts: 3, concurrency: 3 } });
    expect(most).to.equal(3);
  });

  it("finds two edits at two steps, pays for the first only once, and leaves a child that replays", async () => {
    const { provider, rewind, search } = await recorded();
    const result = await search({
      actions: prompts("NOISE", "WRITE", "PLAN"),
      goal: { regex: /^WRITE PLAN/ },
      budget: { maxRollouts: 20, maxDepth: 2 },
    });
    expect(result.best).to.deep.include({ actions: ["PLAN", "WRITE"], label: "PLAN > WRITE", score: 1 });
    const node = result.nodes.find(({ sessionId }) => sessionId === result.best.sessionId);
    expect(node.forkedFrom).to.eql({ id: result.nodes[node.parent].sessionId, step: 2 });
    expect(provider.requests).to.have.length(result.nodes.reduce((calls, { depth }) => calls + 3 - depth, 0));
    expect(await rewind.replayRun(result.best.sessionId, harness)).to.equal("WRITE PLAN hello");
  });

  it("stacks different edits at one step, in one order only", async () => {
    const { search } = await recorded();
    const actions = [...prompts("GOOD"), { id: "more", overrides: { appendUser: "MORE" } }];
    const { best, ranking } = await search({
      actions,
      harness: undefined,
      goal: { contains: "GOOD hello MORE" },
      budget: { maxRollouts: 8, maxDepth: 3 },
    });
    expect(best.actions).to.have.members(["GOOD", "more"]);
    expect([best.score, ranking.length]).to.eql([1, 3]);
  });

  it("asks a function for each node's actions, and stops at the stop score", async () => {
    const { search } = await recorded();
    const seen = [];
    const actions = ({ depth, trace }) => {
      seen.push(trace.text);
      return [{ id: "a", site: depth === 0 ? "planner" : "writer", overrides: { system: `depth${depth}` } }];
    };
    const result = await search({
      actions,
      goal: { contains: "depth1 depth0" },
      budget: { maxDepth: 2, stopScore: 1 },
    });
    expect(seen).to.eql(["You are the writer. You are the planner. hello", "You are the writer. depth0 hello"]);
    expect([result.stoppedReason, result.nodes.length]).to.eql(["stop-score", 2]);
    expect(codesOf(result)).to.eql(["weak-evidence"]);
  });

  it("keeps to tokens and dollars under concurrency, and stops where a price is unknown", async () => {
    const { provider, search } = await recorded();
    const byTokens = await search({ budget: { maxTokens: 1000, concurrency: 8 } });
    expect([byTokens.stoppedReason, byTokens.tokensSpent, provider.requests.length]).to.eql(["max-tokens", 900, 6]);
    const byDollars = await search({ budget: { maxUsd: byTokens.costUsd, concurrency: 8 } });
    expect(byDollars).to.include({ stoppedReason: "max-usd", costUsd: byTokens.costUsd });
    const actions = [{ id: "own", overrides: { model: "our-own-model" } }];
    const unpriced = await search({ actions, budget: { maxUsd: 100, concurrency: 8 } });
    expect([unpriced.stoppedReason, unpriced.costUsd, unpriced.nodes.length]).to.eql(["unknown-price", 0, 0]);
  });

  it("keeps a provider's error and a scorer's as nodes, and goes on", async () => {
    const server = await startServer((request, response) =>
      request.body.includes("BAD") ? response.writeHead(400).end("{}") : answerModel(request, response, parrot),
    );
    const rewind = createOpenAIRewind({ store: tempDir(), apiKey: API_KEY, baseURL: `${server.url}/v1` });
    await rewind.recordRun({ id: "s" }, harness);
    const score = ({ result }) => (result.includes("POOR") ? Number.NaN : 0.7);
    const replay = await rewind.replay("s");
    const result = await replay.search({ ...sweep, goal: undefined, score, budget: { maxRollouts: 4, maxUsd: 1 } });
    const nodeOf = (label) => result.nodes.find((node) => node.label === label);
    expect(nodeOf("BAD")).to.include({ status: "failed", score: null, tokensSpent: 0 });
    expect(nodeOf("BAD").error).to.include("400");
    expect(nodeOf("POOR").error).to.include("NaN");
    expect([result.best.label, result.nodes.length]).to.eql(["GOOD", 4]);
    expect(codesOf(result)).to.include("failed-rollouts");
  });

  it("takes a tool miss for unknown, runs no tool, and names the option", async () => {
    let runs = 0;
    const agent = defineAgent({
      tools: { save: () => ++runs },
      harness: async (ctx) => ctx.tools.save(await harness(ctx)),
    });
    const { search } = await recorded({ agent });
    const options = { harness: agent, actions: prompts("BAD"), budget: { maxRollouts: 5 } };
    const result = await search(options);
    expect(result).to.include({ best: null, stoppedReason: "exhausted" });
    expect(result.ranking[0]).to.include({ unknown: 3, failed: 0, samples: 0, score: null });
    expect(result.diagnostics[0].message).to.match(/\{\stoolMiss: "stub"\s\}/);
    expect((await search({ ...options, toolMiss: "stub" })).ranking[0]).to.include({ unknown: 0, samples: 5 });
    expect(runs).to.equal(1);
  });

  it("ends at once, with the drift, if the agent cannot reach the step", async () => {
    const { provider, search } = await recorded();
    const error = await rejection(search({ harness: (ctx) => ask(ctx, "greeter", "changed") }));
    expect([error.code, provider.requests.length]).to.eql(["DRIFT", 0]);
  });

  it("refuses bad options before it pays for anything", async () => {
    const { provider, search } = await recorded();
    const BAD = [
      [{ actions: [] }, "at least one action"],
      [{ actions: prompts("a", "a") }, 'named "a"'],
      [{ actions: [{ id: "a", system: "x" }] }, 'no "system"'],
      [{ actions: [{ id: "a", overrides: { sytem: "x" } }] }, "sytem"],
      [{ actions: [...prompts("a"), { id: "b", overrides: { setMessage: { index: 9, text: "" } } }] }, "no message 9"],
      [{ actions: [{ id: "a", site: "nowhere" }] }, "nowhere"],
      [{ goal: undefined }, "score function"],
      [{ strategy: "best" }, "no strategy"],
      [{ budget: { rollouts: 3 } }, 'no "rollouts"'],
      [{ budget: { maxDepth: 0 } }, "maxDepth"],
      [{ actions: [{ label: "a", prior: 0 }] }, "$[0].prior"],
      [{ actions: [{ overrides: {} }] }, "needs an id"],
      [{ actions: [{ id: "a", overrides: { transformRequest: "x" } }] }, "transformRequest"],
      [{ resume: "../s" }, "no search"],
    ];
    for (const [options, words] of BAD) expect((await rejection(search(options))).message).to.include(words);
    expect(provider.requests).to.eql([]);
  });

  it("saves as it goes, and resumes with the choices that it would have made and no rollout twice", async () => {
    const { provider, search, fileOf } = await recorded();
    const options = { goal: { regex: "^GOOD BAD" }, budget: { maxRollouts: 12, maxDepth: 2 } };
    const stop = new AbortController();
    const onProgress = ({ id }, node) => {
      expect(JSON.parse(fs.readFileSync(fileOf(id))).nodes[node.id]).to.eql(node);
      if (node.id === 5) stop.abort();
    };
    const first = await search({ ...options, onProgress, signal: stop.signal });
    expect([first.stoppedReason, first.nodes.length]).to.eql(["interrupted", 6]);
    const resumed = await search({ goal: options.goal, resume: first.id });
    expect(resumed.nodes.slice(0, 6)).to.eql(first.nodes);
    expect(resumed.tokensSpent).to.equal(provider.requests.length * 150);
    expect(JSON.parse(fs.readFileSync(fileOf(first.id)))).to.eql(JSON.parse(JSON.stringify(resumed)));
    const labelsOf = ({ nodes }) => nodes.map(({ label }) => label);
    expect(labelsOf(resumed)).to.eql(labelsOf(await search(options)));
  });

  it("counts the rollout that a killed search was running, and refuses to mix in other goals or edits", async () => {
    const { provider, search, fileOf } = await recorded();
    const states = [];
    const { id } = await search({ budget: { maxRollouts: 3 }, onProgress: (state) => states.push(state) });
    const killed = JSON.stringify({ ...states.at(-2), runningIn: undefined }, null, 2);
    fs.writeFileSync(fileOf(id), `\uFEFF${killed.replaceAll("\n", "\r\n")}`);
    const resumed = await search({ resume: id, budget: { maxRollouts: 4 } });
    expect(resumed.nodes[2]).to.include({ status: "interrupted", tokensSpent: 300 });
    expect(provider.requests).to.have.length(8);

    const refusal = async (options) => (await rejection(search({ resume: id, ...options }))).message;
    expect(await refusal({ goal: { contains: "other" } })).to.include("its goals");
    expect(await refusal({ actions: sweep.actions.map(({ id }) => ({ id })) })).to.include("has changed");
    fs.writeFileSync(fileOf(id), '{ "version": 2 }');
    expect(await refusal()).to.include("newer format");
    fs.writeFileSync(fileOf(id), killed.slice(0, 99));
    expect(await refusal()).to.include("not a whole search file");
  });

  it("refuses to resume one that is still running", async () => {
    const { provider, search } = await recorded();
    let second;
    const score = async () => {
      second ??= await search({ score: () => 0, goal: undefined, resume: "latest" }).catch((error) => error);
      return 0;
    };
    const { tokensSpent } = await search({ score, goal: undefined, budget: { maxRollouts: 2 } });
    expect(second.message).to.include("Another process is working on the search");
    expect(tokensSpent).to.equal(150 * provider.requests.length);
  });

  it("keeps the session's secrets out of its file and its judge's sessions", async () => {
    const { store, search } = await recorded({ options: { redact: { patterns: [/ACCT-\d+/] } } });
    const result = await search({
      actions: [{ id: "a", overrides: { system: "Use ACCT-123456" } }],
      goal: undefined,
      score: llmJudge({ model: "gpt-4o-mini", rubric: "Mentions ACCT-123456", describe: ({ result }) => result }),
      budget: { maxRollouts: 1 },
    });
    expect(result.nodes[0].error).to.include("The judge gave no score");
    expect(allText(store)).to.not.include("123456");
  });
});

describe("scorers", () => {
  const verdict = ({ messages }) =>
    `\`\`\`json\n{"reason":"seen","score":${textOf(messages[1]).includes("GOOD") ? 0.9 : 0.2}}\n\`\`\``;

  it("record a judge's calls and count them against the budget", async () => {
    const answer = (request) => (textOf(request.messages[0]).includes("Be kind") ? verdict(request) : parrot(request));
    const { provider, rewind, search } = await recorded({ answer });
    const score = llmJudge({ model: "gpt-4o-mini", rubric: "Be kind." });
    const result = await search({ goal: undefined, score, budget: { maxTokens: 1400, concurrency: 2 } });
    expect([result.tokensSpent, provider.requests.length]).to.eql([1350, 9]);
    expect(result.best).to.include({ label: "GOOD", score: 0.9 });
    const [{ reason, sessionId, judgeSessionIds }] = result.nodes;
    expect(reason).to.equal("seen");
    const judged = await rewind.summary(judgeSessionIds[0]);
    expect([judged.parent.id, judged.totals.modelCalls]).to.eql([sessionId, 1]);
    expect((await rewind.summary("latest")).id).to.equal("s");
  });

  it("weigh objectives, take off for cost, and ask a judge of another vendor", async () => {
    const { search } = await recorded();
    const client = new Anthropic({ apiKey: API_KEY, baseURL: (await startProvider(verdict)).url });
    const quality = weighted({
      tone: { score: llmJudge({ client, model: "claude-haiku-4-5", rubric: "Be kind." }), weight: 3 },
      short: { score: ({ text }) => text.length < 5 },
    });
    const { nodes } = await search({
      actions: prompts("GOOD"),
      score: costAdjusted(quality, { perThousandTokens: 0.1 }),
      budget: { maxRollouts: 1 },
    });
    expect(nodes[0].score).to.be.closeTo((0.9 * 3) / 4 - 0.03, 1e-9);
    expect(nodes[0]).to.include({ reason: "tone 0.9 (seen), short 0", tokensSpent: 450 });
  });

  it("never take an unknown price for free", async () => {
    const error = await rejection(costAdjusted(() => 1, { perUsd: 1 })({ tokensSpent: 9, costUsd: null }));
    expect(error.message).to.include("no known price");
  });
});
