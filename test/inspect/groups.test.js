import { expect } from "chai";
import { groupDetail } from "../../dist/src/inspect/group-detail.js";
import { summarize } from "../../dist/src/inspect/summary.js";
import { timelineOf } from "../../dist/src/inspect/timeline.js";
import { timelineRows } from "../../dist/src/inspect/timeline-rows.js";
import { assistant, genAiChat, genAiTool, sessionOf, span, text, user } from "../support/third-party-spans.js";

const labelled = (kind) => (name, parent, fields) =>
  span({ "openinference.span.kind": kind }, { name, parent, ...fields });
const [agent, chain, retriever] = ["AGENT", "CHAIN", "RETRIEVER"].map(labelled);
const plain = (name, parent, fields) => span({}, { name, parent, ...fields });
const tool = (parent, fields) => span(genAiTool("search", {}, "found"), { parent, ...fields });
const model = (parent, fields = {}) => {
  const usage = { "gen_ai.usage.input_tokens": 10 };
  return span(genAiChat([user(`Hi at ${fields.at}`)], assistant(text("Hello")), usage), { parent, ...fields });
};
const failed = (message) => ({ status: { code: 2, message } });

/** Each row as its indent, and then a group's name or a step's number. */
async function shapeOf(spans, withFolded) {
  const rows = timelineRows(await timelineOf(sessionOf(...spans)), withFolded);
  return rows.map((row) => " ".repeat(row.depth) + (row.step ?? row.name));
}

describe("the kind of a group", () => {
  const KINDS = [
    ["agent", { "gen_ai.operation.name": "invoke_agent" }],
    ["chain", { "gen_ai.operation.name": "invoke_workflow" }],
    ["retriever", { "gen_ai.operation.name": "retrieval" }],
    ["reranker", { "openinference.span.kind": "RERANKER" }],
    ["guardrail", { "openinference.span.kind": "GUARDRAIL" }],
    ["chain", { "traceloop.span.kind": "task" }],
    ["evaluator", { "langfuse.observation.type": "evaluator" }],
    ["retriever", { "langsmith.span.kind": "retriever", "gen_ai.operation.name": "chain" }],
    ["agent", { "mlflow.spanType": '"AGENT"' }],
    ["chain", { "ai.operationId": "ai.generateText" }],
    ["agent", {}, "claude_code.interaction"],
    ["agent", {}, "agent_run [planner]"],
    ["retriever", { "db.system": "Pinecone" }, "pinecone.query"],
    ["span", { "db.system": "postgresql" }, "query"],
  ];
  for (const [kind, attributes, name = "work"] of KINDS) {
    it(`is ${kind} for ${name} with ${JSON.stringify(attributes)}`, () => {
      expect(groupDetail(sessionOf(span(attributes, { name })), "g0")).to.include({ kind, name });
    });
  }
});

describe("the content of a group", () => {
  const detailOf = (...given) => groupDetail(sessionOf(span(...given)), "g0");

  it("takes input, output and documents out of the attributes, and leaves the rest", () => {
    const { input, output, documents, attributes, preview } = detailOf({
      "openinference.span.kind": "RETRIEVER",
      "input.value": "refunds",
      "output.value": { count: 2 },
      "retrieval.documents.10.document.content": "Second",
      "retrieval.documents.2.document.content": "First",
      "retrieval.documents.2.document.score": 0.9,
      "retrieval.documents.2.document.metadata": { page: 4 },
    });
    expect({ input, output, documents, attributes, preview }).to.eql({
      input: "refunds",
      output: { count: 2 },
      documents: [{ score: 0.9, content: "First", metadata: { page: 4 } }, { content: "Second" }],
      attributes: { "openinference.span.kind": "RETRIEVER" },
      preview: "2 documents: First | Second",
    });
  });

  it("reads documents from a list, from a retriever's output and from events", () => {
    const result = { "db.query.result.id": "a", "db.query.result.document": "Text" };
    const details = [
      detailOf({ "gen_ai.operation.name": "retrieval", "gen_ai.retrieval.documents": [{ id: "a", content: "Text" }] }),
      detailOf({ "mlflow.spanType": '"RETRIEVER"', "mlflow.spanOutputs": [{ id: "a", page_content: "Text" }] }),
      detailOf({ "db.system": "chroma" }, { events: [{ name: "db.query.result", time: "1", attributes: result }] }),
    ];
    for (const { documents } of details) expect(documents).to.eql([{ id: "a", content: "Text" }]);
  });

  it("previews a graph's state by its last message", () => {
    const messages = ["Old", "New"].map((content) => ({ lc: 1, kwargs: { content } }));
    expect(detailOf({ "openinference.span.kind": "CHAIN", "input.value": { messages } }).inputPreview).to.equal("New");
  });
});

describe("the tree of a run", () => {
  it("puts concurrent agents' steps each under their own, and changes no step or total", async () => {
    const root = plain("POST /ask");
    const [left, right] = [agent("left", root), agent("right", root, { at: 1 })];
    const calls = [model(left, { at: 10 }), model(right, { at: 100 }), model(left, { at: 200 })];
    expect(await shapeOf([root, left, right, ...calls])).to.eql(["POST /ask", " left", "  0", "  2", " right", "  1"]);

    const whole = await timelineOf(sessionOf(root, left, right, ...calls));
    const bare = await timelineOf(sessionOf(...calls));
    expect(whole.steps.map(({ group }) => group)).to.eql(["g1", "g2", "g1"]);
    expect(whole.steps.map((step) => ({ ...step, group: null }))).to.eql(bare.steps);
    expect(whole.totals).to.eql(bare.totals);
  });

  it("puts an agent that a tool ran inside that tool", async () => {
    const outer = agent("manager");
    const call = tool(outer, { at: 5 });
    const inner = agent("helper", call, { at: 6 });
    const spans = [outer, call, inner, model(inner, { at: 10 })];
    expect(await shapeOf(spans)).to.eql(["manager", " 0", "  helper", "   1"]);
  });

  it("folds wrappers that are empty, unnamed or hold what the outer one does", async () => {
    const graph = chain("graph");
    const node = chain("plan", graph, { at: 1 });
    const repeat = chain("call_model", node, { at: 2 });
    const unnamed = chain("RunnableSequence", graph, { at: 60 });
    const others = [chain("route", graph, { at: 55 }), retriever("docs", unnamed, { at: 61 })];
    const spans = [graph, node, repeat, model(repeat, { at: 3 }), unnamed, ...others];
    expect(await shapeOf(spans)).to.eql(["graph", " plan", "  0", " docs"]);
    const all = ["graph", " plan", "  call_model", "   0", " route", " RunnableSequence", "  docs"];
    expect(await shapeOf(spans, true)).to.eql(all);
  });

  it("makes no group of an app's other spans, or of a second report of a call", async () => {
    const root = agent("support");
    const outer = model(root, { scope: "framework" });
    const inner = model(outer, { scope: "client" });
    expect(await shapeOf([root, outer, inner, plain("POST", inner), plain("SELECT", root)], true)).to.eql([
      "support",
      " 0",
    ]);
  });

  it("reads spans that are each other's parents, and nesting deeper than the stack", async () => {
    const first = chain("first");
    const second = chain("second", first);
    first.parentSpanId = second.spanId;
    expect(await shapeOf([first, second, model(second)], true)).to.eql(["first", " second", "  0"]);

    const deep = [chain("top", undefined, failed("boom"))];
    while (deep.length < 20_000) deep.push(chain("inner", deep.at(-1), failed("boom")));
    const { groups, totals } = await timelineOf(sessionOf(...deep));
    expect([groups.length, totals.errors]).to.eql([20_000, 1]);
  });
});

describe("the count of errors", () => {
  const errorsIn = async (...spans) => (await summarize(sessionOf(...spans))).totals.errors;
  /** Each span inside the one before, with the message of its failure, if any. */
  function nested(levels) {
    const spans = [];
    for (const [make, ...message] of levels) {
      const [parent, fields] = [spans.at(-1), message.length > 0 ? failed(message[0]) : {}];
      spans.push([tool, model].includes(make) ? make(parent, fields) : make("work", parent, fields));
    }
    return spans;
  }

  const CASES = [
    [1, "an agent around a call that succeeded", [agent, "no order id"], [model]],
    [1, "a root span", [plain, "boom"], [model]],
    [1, "an exception through three groups", [agent, "boom"], [chain, "boom"], [retriever, "boom"]],
    [1, "an exception past a span that is not marked", [agent, "boom"], [chain], [retriever, "boom"]],
    [1, "an exception from a step", [agent, "RateLimitError: 429 Slow down"], [model, "rate_limit: Slow down"]],
    [1, "an exception that gained a trace", [agent, "ValueError('boom')Traceback\n at x"], [tool, "ValueError: boom"]],
    [1, "an exception that went on to fail a tool", [tool, "boom"], [chain, "boom"], [retriever, "boom"]],
    [1, "a server's span with no message around a failure", [plain, undefined], [agent, "boom"]],
    [2, "an agent that failed for another reason than its tool", [agent, "no order id"], [tool, "timed out"]],
    [0, "a request that failed inside an agent that went on", [agent], [plain, "404"]],
  ];
  for (const [count, what, ...levels] of CASES) {
    it(`is ${count} for ${what}`, async () => expect(await errorsIn(...nested(levels))).to.equal(count));
  }

  it("is 2 for two agents that each failed in the same way", async () => {
    const root = chain("graph", undefined, failed("boom"));
    expect(await errorsIn(root, agent("a", root, failed("boom")), agent("b", root, failed("boom")))).to.equal(2);
  });

  it("includes Langfuse's level, with its message", async () => {
    const fields = { type: "chain", level: "ERROR", status_message: "no stock" };
    const attributes = Object.entries(fields).map(([key, value]) => [`langfuse.observation.${key}`, value]);
    const { totals, groups } = await timelineOf(sessionOf(span(Object.fromEntries(attributes))));
    expect([totals.errors, groups[0].error]).to.eql([1, "no stock"]);
  });

  it("includes a framework's span that failed after the call inside it had answered", async () => {
    const outer = span(genAiChat([user("Hi")]), { scope: "framework", ...failed("cannot parse the answer") });
    expect(await errorsIn(outer, model(outer, { scope: "client" }))).to.equal(1);
  });

  it("leaves out a call that succeeded and cannot be replayed", async () => {
    const session = sessionOf(span(genAiChat()));
    const { totals, fidelity, steps } = await timelineOf(session, { errors: true });
    expect([totals.errors, fidelity, steps]).to.eql([0, "incomplete", []]);
  });
});
