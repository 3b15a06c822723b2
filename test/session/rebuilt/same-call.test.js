import fs from "node:fs";
import { expect } from "chai";
import fc from "fast-check";
import { mergeReports } from "../../../dist/src/session/rebuilt/merge-reports.js";
import { readSpanReports } from "../../../dist/src/session/rebuilt/span-report.js";
import { project, rewindInProcess } from "../../support/cli.js";
import { EVIDENCE, NO_EVIDENCE, reportedCalls } from "../../support/reported-calls.js";
import { chat, rateLimited, toolCall } from "../../support/scripted-session.js";
import { startProvider } from "../../support/servers.js";
import {
  answerOf,
  assistant,
  genAiChat,
  genAiTool,
  ours,
  segmentOf,
  sessionOf,
  span,
  text,
  user,
} from "../../support/third-party-spans.js";

const RUNS = { seed: 19, numRuns: 300 };
const withId = (id) => ({ "gen_ai.response.id": id });
const said = (answer, options, more) => span(genAiChat([user("Hello")], assistant(text(answer)), more), options);
const silent = (options, more) => span(genAiChat(undefined, undefined, more), options);
const idsOf = (...spans) => sessionOf(...spans).steps.map((step) => step.modelResponse().id);

describe("spans that report one call", () => {
  it("make exactly one step for each call, given evidence, whatever the timing", () => {
    const property = fc.property(reportedCalls(EVIDENCE), ({ spans, calls, callsOf }) => {
      expect(callsOf(sessionOf(...spans).steps)).to.eql(calls);
    });
    fc.assert(property, RUNS);
  });

  it("lose no call without evidence, whatever the timing", () => {
    const property = fc.property(reportedCalls([...EVIDENCE, ...NO_EVIDENCE]), ({ spans, calls, callsOf }) => {
      expect([...new Set(callsOf(sessionOf(...spans).steps))]).to.eql(calls);
    });
    fc.assert(property, RUNS);
  });

  it("give no call two steps that can be served, where the clocks agree", () => {
    const property = fc.property(reportedCalls(NO_EVIDENCE, { maxSkewMs: 1 }), ({ spans, callsOf }) => {
      const served = callsOf(sessionOf(...spans).steps.filter(({ problem }) => !problem));
      expect(served).to.eql([...new Set(served)]);
    });
    fc.assert(property, RUNS);
  });

  it("never have two response ids, even through a third span", () => {
    const outer = said("Hi", { scope: "a" }, withId("one"));
    const between = said("Hi", { scope: "b", parent: outer });
    expect(idsOf(outer, between, said("Hi", { scope: "c", parent: between }, withId("two")))).to.have.members([
      "one",
      "two",
    ]);
  });

  it("are told by their names from a repeated id, where a backend has dropped their scopes", () => {
    const named = (...names) => names.map((name) => said("Hi", { scope: "", name }, withId("r")));
    expect(idsOf(...named("ChatOpenAI", "ChatCompletion"))).to.eql(["r"]);
    expect(idsOf(...named("ChatOpenAI", "ChatOpenAI"))).to.eql(["r", "r"]);
  });

  it("are not a stream and the next call, made while its span was still active", () => {
    const stream = said("Hi", { until: 100 });
    const next = span(genAiChat([user("Is it rude?")], assistant(text("No"))), { parent: stream, at: 10 });
    expect(sessionOf(stream, next).steps.map(answerOf)).to.eql([[text("Hi")], [text("No")]]);
  });

  it("are not an attempt that failed and the answer that came some other way", () => {
    const outer = said("Hi", { until: 100 });
    const { steps } = sessionOf(outer, ours(rateLimited(), { parent: outer, at: 1 }));
    expect(steps.map(({ failure }) => failure)).to.eql([undefined, "429 Slow down"]);
  });

  it("are stood for by our exact span, whether it is inside the other or has its id", () => {
    const theirs = said("Hi", { until: 100 }, withId("r"));
    for (const [parent, id] of [[theirs], [undefined, "r"]]) {
      const retried = ours(chat(withId(id)), { parent, index: 1, at: 40 });
      const session = sessionOf(theirs, ours(rateLimited(), { parent, until: 20 }), retried);
      expect(session.fidelity).to.equal("exact");
      expect(session.steps.map(({ payload }) => payload.head().status)).to.eql([429, 200]);
    }
  });

  it("give the answer that was understood, or else say that one was not", () => {
    const [whole, empty] = readSpanReports([said("Hi"), silent()]);
    const unread = "its answer has audio";
    expect(mergeReports([{ ...whole, unread }, whole]).unread).to.equal(undefined);
    expect(mergeReports([empty, { ...empty, unread }]).unread).to.equal(unread);
  });

  it("of a tool share a call id that no other call has", () => {
    const both = (id) =>
      ["a", "b"].map((scope) =>
        span({ ...genAiTool("get_the_weather", {}, 17), "gen_ai.tool.call.id": id }, { scope }),
      );
    const ids = ["call_w0eKlvnaE7", "call_0", "functions.get_the_weather:0", "get_the_weather"];
    expect(ids.map((id) => sessionOf(...both(id)).steps.length)).to.eql([1, 2, 2, 2]);
  });
});

describe("spans that may report one call", () => {
  const doubted = (...spans) => sessionOf(...spans).steps.map(({ problem }) => /may be the same call/.test(problem));

  it("are both steps, and the one that kept less says so", () => {
    const { steps, fidelity } = sessionOf(silent({ scope: "a" }, withId("r")), said("Hi", { scope: "b", at: 5 }));
    expect(fidelity).to.equal("incomplete");
    expect(steps[1].problem).to.equal(undefined);
    expect(steps[0].problem).to.include("may be the same call as the one that b reported");
    expect(doubted(span(genAiTool("find", {}, 1)), ours(toolCall("find", {}, 1)))).to.eql([false, true]);
    const madeUp = said("Hi", { scope: "a" }, withId("wrapper-1"));
    expect(doubted(madeUp, ours(chat(withId("r")), { parent: madeUp }))).to.eql([false, true]);
    const knownMadeUp = said("Hi", { scope: "a" }, withId("aitxt-1"));
    expect(doubted(knownMadeUp, ours(chat(withId("r")), { parent: knownMadeUp }))).to.eql([false]);
  });

  it("are not those that anything tells apart", () => {
    const first = said("Hi", { scope: "a" }, withId("one"));
    const others = [
      said("Hi", { scope: "a" }),
      said("Ho", { scope: "b" }),
      said("Hi", { scope: "b" }, withId("two")),
      said("Hi", { scope: "b", at: 500 }),
      span(genAiChat([user("Bye")], assistant(text("Hi"))), { scope: "b" }),
    ];
    for (const other of others) expect(doubted(first, other)).to.eql([false, false]);
  });

  it("answer one request, and a second is drift and gets no answer", async () => {
    const cwd = project({
      "agent.mjs": `for (let count = 0; count < Number(process.argv[2]); count++) {
        const body = JSON.stringify({ model: "gpt-4o-mini", messages: [{ role: "user", content: "Hello" }] });
        const response = await fetch(process.env.OPENAI_BASE_URL + "/chat/completions", { method: "POST", body });
        console.log((await response.json()).choices[0].message.content);
      }`,
    });
    const spans = ["One", "Two"].flatMap((answer, index) => [
      silent({ scope: "a", at: index * 100 }),
      ...["b", "c"].map((scope) => said(answer, { scope, at: index * 100 + 5 })),
    ]);
    fs.mkdirSync(`${cwd}/.rewind/s`, { recursive: true });
    fs.writeFileSync(`${cwd}/.rewind/s/spans.jsonl`, segmentOf(spans));
    const { env, requests } = await startProvider(() => "Live");
    const run = (count, ...args) => rewindInProcess([...args, "--", "node", "agent.mjs", count], { cwd, env });

    const same = await run(2, "replay", "s");
    expect(same, same.stderr).to.include({ code: 0, stdout: "One\nTwo\n" });
    expect(same.stderr).to.include("is left out: it may be the same call");
    expect(await run(3, "replay", "s")).to.include({ code: 3, stdout: "One\nTwo\n" });
    expect(requests).to.have.length(0);
    const forked = await run(2, "fork", "s", "3", "--model", "gpt-4o");
    expect(forked.stdout, forked.stderr).to.include("One\nLive\n");
  });
});
