import fs from "node:fs";
import { expect } from "chai";
import { totalsOf } from "../../../dist/src/inspect/totals.js";
import { chat, toolCall } from "../../support/scripted-session.js";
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
import { workspace } from "../../support/workspace.js";

const USAGE = { "gen_ai.usage.input_tokens": 100, "gen_ai.usage.output_tokens": 10 };
const said = (answer, options, more) =>
  span(genAiChat([user("Hello")], assistant(text(answer)), { ...USAGE, ...more }), options);

describe("calls outside any run", () => {
  it("counts a call once, however many spans around it repeat its usage", async () => {
    const agent = span({ "gen_ai.operation.name": "invoke_agent", ...USAGE }, { until: 300 });
    const loop = said("Two", { parent: agent, until: 300, scope: "wrapper" });
    const framework = said("One", { parent: loop, scope: "framework" });
    const client = span(genAiChat(undefined, undefined, { ...USAGE, "gen_ai.response.id": "r1" }), {
      parent: framework,
    });
    const { steps } = sessionOf(agent, loop, framework, client, said("Two", { parent: loop, at: 100 }));
    expect(steps.map(answerOf)).to.eql([[text("One")], [text("Two")]]);
    expect(steps[0].modelResponse().id).to.equal("r1");
    expect(await totalsOf(steps)).to.include({ modelCalls: 2, inputTokens: 200, outputTokens: 20 });
  });

  it("puts all of them on one track, in order, with calls inside the tool that made them", () => {
    const tool = span(genAiTool("search", {}, "found"), { at: 100, until: 300 });
    const wrapped = ours(toolCall("search", {}, "found"), { parent: tool, at: 101, until: 299 });
    const inner = span({ "http.route": "/" }, { parent: tool, at: 100 });
    const session = sessionOf(
      said("Inside", { parent: inner, at: 100 }),
      inner,
      wrapped,
      tool,
      ours(chat(), { track: "u" }),
    );
    expect(session.fidelity).to.equal("rebuilt");
    expect(session.tracks).to.have.length(1);
    expect(session.tracks[0]).to.include({ outsideRun: true, ended: true, lostSpans: 0 });
    expect(session.steps.map(({ kind, seq, within }) => [kind, seq, within])).to.eql([
      ["model", 0, undefined],
      ["tool", 1, undefined],
      ["model", 2, 1],
    ]);
  });

  it("is incomplete with a gap in our spans, with fewer than were exported, or with no model call", () => {
    const resource = (count) => ({ "rewind.run.id": "r", "rewind.run.spans": count });
    expect(sessionOf(ours(chat(), { resource: resource(1) })).fidelity).to.equal("exact");
    expect(sessionOf(ours(chat(), { resource: resource(3) })).problems).to.eql([
      { code: "lost-spans", message: "2 of its spans did not arrive whole." },
    ]);
    expect(sessionOf(ours(chat(), { index: 1 })).problems).to.eql([
      { code: "lost-spans", message: "1 of its spans did not arrive whole." },
    ]);
    for (const attributes of [genAiTool("t", {}, 1), { "openinference.span.kind": "CHAIN" }]) {
      expect(sessionOf(span(attributes)).problems[0].message).to.include("None of its spans is a model call");
    }
  });

  it("takes facts from the resource, and survives spans that are each other's parents", () => {
    const first = said("One", { resource: { "rewind.facts": '{"timeZone":"Asia/Tokyo"}' } });
    const second = said("One", { parent: first });
    const session = sessionOf({ ...first, parentSpanId: second.spanId }, second);
    expect(session.facts.timeZone).to.equal("Asia/Tokyo");
    expect(session.steps).to.have.length(1);
  });

  it("counts a polled response once", async () => {
    const id = { "gen_ai.response.id": "resp_1" };
    const poll = chat({ ...id, "rewind.request.method": "GET" });
    const spans = [chat({ ...id, usage: null }), poll, poll].map((call, index) =>
      ours(call, { index, at: index * 100 }),
    );
    expect(await totalsOf(sessionOf(...spans).steps)).to.include({ inputTokens: 1000, callsWithoutUsage: 0 });
  });

  it("is explained step by step by doctor", async () => {
    const { dir, run } = workspace();
    const spans = [said("One"), said("Two", { at: 100 }), said("Three", { at: 200, dropped: { attributes: 2 } })];
    fs.mkdirSync(`${dir}/.rewind/s`, { recursive: true });
    fs.writeFileSync(`${dir}/.rewind/s/spans.jsonl`, segmentOf(spans));
    const output = (await run(["doctor", "s"])).stdout.replace(/\s+/g, " ");
    expect(output).to.match(
      /steps 0, 1 \(model gpt-4o-mini, OpenTelemetry GenAI\) can be served; .* drift: tool definitions/,
    );
    expect(output).to.match(/step 2 .* cannot be served: .* raise OTEL_SPAN_ATTRIBUTE_COUNT_LIMIT/);
    expect(output.match(/cannot be served/g)).to.have.length(1);
  });
});
