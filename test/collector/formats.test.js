import { expect } from "chai";
import { readOtlpFile } from "../../dist/collector/otlp-file.js";
import { RewindError } from "../../dist/src/base/errors.js";
import { writeFiles } from "../support/cli.js";
import { answerOf, sessionOf, text, user } from "../support/third-party-spans.js";
import { workspace } from "../support/workspace.js";

const json = JSON.stringify;
const read = (content) => readOtlpFile(Buffer.from(typeof content === "string" ? content : json(content)), "file");
const lines = (records) => records.map((record) => json(record)).join("\n");
const snakeCase = (record) =>
  Object.fromEntries(Object.entries(record).map(([key, value]) => [key.replace(/[A-Z]/g, "_$&").toLowerCase(), value]));

const TRACE = "00000000000000000123456789abcdef";
const [ROOT, CHILD] = ["00000000000000a1", "00000000000000b2"];
const START_MS = Date.parse("2026-01-01T00:00:00Z");
const ASKED = [{ role: "user", content: "Hi" }];
/** Its key and its number must come through as they are. */
const ARGUMENTS = { order_id: 1234567890123456 };
const CALL = { type: "tool_call", id: "c1", name: "refund", arguments: ARGUMENTS };
const SAID = { role: "assistant", content: [{ type: "tool_use", id: "c1", name: "refund", input: ARGUMENTS }] };
const GEN_AI = {
  "gen_ai.operation.name": "chat",
  "gen_ai.input.messages": json([user("Hi")]),
  "gen_ai.output.messages": json([{ role: "assistant", parts: [CALL] }]),
  "gen_ai.usage.input_tokens": 40,
};

function jaegerForms() {
  const tags = (fields) => Object.entries(fields).map(([key, value]) => ({ key, value }));
  const traceID = "123456789abcdef";
  const span = (spanID, fields) => ({
    traceID,
    spanID,
    startTime: START_MS * 1000,
    duration: 50_000,
    processID: "p1",
    ...fields,
  });
  const spans = [
    span("a1", {
      tags: tags({ error: true, "otel.status_description": "boom", "session.id": "chat-1" }),
      logs: [{ timestamp: START_MS * 1000, fields: tags({ event: "exception", "exception.type": "Error" }) }],
    }),
    span("b2", {
      references: [{ refType: "CHILD_OF", traceID, spanID: "a1" }],
      tags: tags({ ...GEN_AI, "span.kind": "client", "otel.scope.name": "app" }),
    }),
  ];
  const trace = { traceID, spans, processes: { p1: { serviceName: "shop", tags: [] } } };
  return { download: json({ data: [trace], errors: null }), trace: json(trace) };
}

function langfuseForms() {
  const times = { traceId: TRACE, startTime: "2026-01-01T00:00:00.000Z", endTime: "2026-01-01T00:00:00.050Z" };
  const generation = { input: ASKED, output: SAID, usageDetails: { input: 40 }, metadata: { scope: { name: "app" } } };
  const observations = [
    {
      ...times,
      id: ROOT,
      type: "AGENT",
      level: "ERROR",
      statusMessage: "boom",
      parentObservationId: null,
      input: null,
    },
    { ...times, id: CHILD, type: "GENERATION", parentObservationId: ROOT, ...generation },
  ];
  const asText = (value) => (value && typeof value === "object" ? json(value) : value);
  const rows = observations.map((one) => ({ ...one, sessionId: "chat-1" }));
  const textRows = rows.map((row) =>
    Object.fromEntries(Object.entries(row).map(([key, value]) => [key, asText(value)])),
  );
  const blobTimes = { start_time: "2026-01-01 00:00:00.000000", end_time: "2026-01-01 00:00:00.050000", input: "" };
  return {
    download: json({ trace: { id: TRACE, sessionId: "chat-1" }, observations }),
    newerDownload: json({ observations: textRows, scores: [] }),
    apiTrace: json({ id: TRACE, sessionId: "chat-1", observations }),
    apiPage: json({ data: rows, meta: {} }),
    table: json(rows),
    blobStorage: lines(textRows.map(snakeCase).map((row) => ({ ...row, ...blobTimes, input: row.input ?? "" }))),
    olderUsage: json(rows.map(({ usageDetails, ...row }) => ({ ...row, usage: { ...usageDetails, unit: "TOKENS" } }))),
  };
}

function langSmithForms() {
  const [rootId, id] = ["00000000-0000-0000-0123-456789abcdef", "00000000-0000-0000-0123-456789abcdee"];
  const times = { start_time: "2026-01-01T00:00:00", end_time: "2026-01-01 00:00:00.050000+00:00", prompt_tokens: 40 };
  const root = { ...times, id: rootId, run_type: "chain", error: "boom", extra: { metadata: { thread_id: "chat-1" } } };
  const outputs = { ...SAID, type: "message", stop_reason: "tool_use" };
  const child = { ...times, id, run_type: "llm", inputs: { messages: ASKED }, outputs };
  const runs = [root, { ...child, parent_run_id: rootId }].map((run) => ({ ...run, trace_id: rootId }));
  const newer = [
    { ...root, run_type: "CHAIN", extra: undefined, thread_id: "chat-1", parent_run_ids: [] },
    { ...child, run_type: "LLM", parent_run_ids: [rootId] },
  ];
  return {
    nested: json({ ...root, child_runs: [child] }),
    lines: lines(runs),
    apiPage: json({ runs, cursors: {} }),
    newerApiPage: json({ items: newer }),
    commandLine: lines(
      runs.map(({ id, extra, prompt_tokens, ...run }) => ({
        ...run,
        run_id: id,
        custom_metadata: extra?.metadata,
        token_usage: { prompt_tokens },
      })),
    ),
    epochTimes: json(runs.map((run) => ({ ...run, start_time: START_MS, end_time: START_MS + 50 }))),
  };
}

function phoenixForms() {
  const times = { start_time: "2026-01-01T00:00:00+00:00", end_time: "2026-01-01T00:00:00.050000+00:00" };
  const root = { ...times, span_kind: "AGENT", parent_id: null, status_code: "ERROR", status_message: "boom" };
  const child = { ...times, span_kind: "LLM", parent_id: ROOT, status_code: "OK", status_message: "" };
  const call = {
    "tool_call.id": "c1",
    "tool_call.function.name": "refund",
    "tool_call.function.arguments": json(ARGUMENTS),
  };
  const flat = {
    "llm.input_messages.0.message.role": "user",
    "llm.input_messages.0.message.content": "Hi",
    ...Object.fromEntries(
      Object.entries(call).map(([key, value]) => [`llm.output_messages.0.message.tool_calls.0.${key}`, value]),
    ),
    "llm.token_count.prompt": 40,
  };
  const spans = [
    { ...root, context: { trace_id: TRACE, span_id: ROOT }, attributes: { "session.id": "chat-1" } },
    { ...child, context: { trace_id: TRACE, span_id: CHILD }, attributes: flat },
  ];
  const rows = [
    { ...root, "context.trace_id": TRACE, "context.span_id": ROOT, "attributes.session": { id: "chat-1" } },
    {
      ...child,
      "context.trace_id": TRACE,
      "context.span_id": CHILD,
      "attributes.session": null,
      "attributes.llm.input_messages": [{ "message.role": "user", "message.content": "Hi" }],
      "attributes.llm.output_messages": [{ "message.tool_calls": [call] }],
      "attributes.llm.token_count.prompt": 40,
    },
  ];
  const column = (name) => [name, { [ROOT]: rows[0][name] ?? null, [CHILD]: rows[1][name] }];
  return {
    apiPage: json({ data: spans, next_cursor: null }),
    download: lines(spans),
    records: json(rows),
    columns: json(Object.fromEntries(Object.keys(rows[1]).map(column))),
  };
}

const FORMATS = {
  Jaeger: jaegerForms(),
  Langfuse: langfuseForms(),
  LangSmith: langSmithForms(),
  Phoenix: phoenixForms(),
};

describe("other tools' trace files", () => {
  for (const [format, forms] of Object.entries(FORMATS)) {
    it(`gives the same trace from every form of ${format}'s`, () => {
      const [first] = Object.values(forms);
      const saved = `\uFEFF\r\n${json(JSON.parse(first), null, 2).replaceAll("\n", "\r\n")}\r\n\r\n`;
      for (const [name, content] of Object.entries({ ...forms, saved })) {
        const { spans, rejected } = read(content);
        const [root, child] = spans;
        expect([spans.length, rejected], name).to.eql([2, 0]);
        expect(root.status, name).to.eql({ code: 2, message: "boom" });
        expect(root, name).to.not.have.property("parentSpanId");
        const times = { start: `${START_MS}000000`, end: `${START_MS + 50}000000` };
        expect(child, name).to.include({ traceId: TRACE, parentSpanId: root.spanId, ...times });
        const [step, ...others] = sessionOf(...spans).steps;
        expect([step.problem, step.usage.inputTokens, others], name).to.eql([undefined, 40, []]);
        expect(step.modelRequest().messages, name).to.eql([user("Hi")]);
        expect(
          answerOf(step).map(({ wire, ...part }) => part),
          name,
        ).to.eql([CALL]);
      }
    });

    it(`makes one session of ${format}'s forms, however often they are imported`, async () => {
      const { dir, json } = workspace();
      writeFiles(dir, forms);
      const [name, ...others] = Object.keys(forms);
      const made = await json(["import", name]);
      expect(made.map(({ id, spans }) => [id, spans])).to.eql([["chat-1", 2]]);
      expect(await json(["import", name])).to.eql(made);
      expect((await json(["import", ...others])).map(({ id, spans }) => [id, spans])).to.eql([["chat-1", 2]]);
    });
  }

  it("gives back the fields that Jaeger keeps as tags", () => {
    const [root, child] = read(FORMATS.Jaeger.download).spans;
    expect(root.events).to.eql([{ name: "exception", time: root.start, attributes: { "exception.type": "Error" } }]);
    const resource = { "service.name": "shop" };
    expect(child).to.deep.include({ spanId: CHILD, kind: 3, scope: { name: "app" }, resource, attributes: GEN_AI });
  });

  it("keeps the tools that LangChain notes beside a LangSmith run's inputs", () => {
    const tool = { name: "refund", parameters: { type: "object" } };
    const extra = { invocation_params: { model: "m", tools: [{ type: "function", function: tool }] } };
    const inputs = { messages: [[{ type: "human", content: "Hi" }]] };
    const { spans } = read({ ...JSON.parse(FORMATS.LangSmith.apiPage).runs[1], extra, inputs });
    expect(sessionOf(...spans).steps[0].modelRequest()).to.deep.include({ model: "m", tools: [tool] });
  });

  it("gives back the parameters that Langfuse keeps as text", () => {
    const modelParameters = { stream: "true", text: '{"verbosity":"low"}', user: "42", stop: "[", mode: null };
    const [span] = read({ ...JSON.parse(FORMATS.Langfuse.table)[1], modelParameters }).spans;
    const expected = { stream: true, text: { verbosity: "low" }, user: "42", stop: "[" };
    expect(JSON.parse(span.attributes["langfuse.observation.model.parameters"])).to.eql(expected);
  });

  it("reads a GenAI span from Phoenix, and not Phoenix's translation of it", () => {
    const parts = [text("Listen"), { type: "blob", modality: "audio", content: "AAAA" }];
    const own = { ...GEN_AI, "gen_ai.output.messages": json([{ role: "assistant", parts }]) };
    const added = {
      "openinference.span.kind": "LLM",
      "llm.output_messages.0.message.content": "Listen",
      "output.value": "{}",
    };
    const pairs = Object.entries({ ...own, ...added });
    const attributes = pairs.map(([key, value]) => ({
      key,
      value: { [value === 40 ? "int_value" : "string_value"]: value },
    }));
    const otlp = { trace_id: TRACE, span_id: CHILD, start_time_unix_nano: 1, attributes };
    const rest = { ...JSON.parse(FORMATS.Phoenix.apiPage).data[1], attributes: Object.fromEntries(pairs) };
    for (const file of [rest, { data: [otlp] }, { resource_spans: [{ scope_spans: [{ spans: [otlp] }] }] }]) {
      expect(read(file).spans[0].attributes).to.eql(own);
    }
    const instrumented = { ...rest, attributes: { ...rest.attributes, "input.value": "Hi" } };
    expect(read(instrumented).spans[0].attributes).to.eql(instrumented.attributes);
  });

  it("keeps ids apart that are not hex, and counts the records that it cannot place", () => {
    const row = { traceId: "my trace", type: "SPAN", startTime: "2026-01-01T01:00:00.123456789+01:00" };
    const { spans, reasons } = read([
      { ...row, id: "1" },
      { ...row, id: "01" },
      row,
      { ...row, id: "2", startTime: "1/2/26" },
    ]);
    expect(spans.map(({ traceId, spanId }) => `${traceId} ${spanId}`).join()).to.match(
      /^([0-9a-f]{32}) ([0-9a-f]{16}),\1 (?!\2)[0-9a-f]{16}$/,
    );
    expect(spans[0]).to.include({ start: "1767225600123456789", end: "1767225600123456789" });
    expect(reasons).to.eql(["a span has no span id", "a span has no valid start time"]);
  });

  it("names the formats that it knows when a file, or one record in it, is in none", () => {
    for (const content of [
      '{"name":"package"}',
      "[1]",
      '{"data":[{"id":1}]}',
      `${FORMATS.LangSmith.lines}\n{"id":1}`,
    ]) {
      expect(() => read(content))
        .to.throw(RewindError, "another format that we know")
        .with.property("next")
        .that.matches(/OTLP.*Jaeger.*Langfuse.*LangSmith.*Phoenix/);
    }
    expect(() => read({ data: [{ id: TRACE, observations: [ROOT] }] })).to.throw("export the observations");
  });
});
