import fs from "node:fs";
import path from "node:path";
import { context, trace } from "@opentelemetry/api";
import { resourceFromAttributes } from "@opentelemetry/resources";
import { LoggerProvider } from "@opentelemetry/sdk-logs";
import { NodeTracerProvider } from "@opentelemetry/sdk-trace-node";
import { expect } from "chai";
import protobuf from "protobufjs";
import { readSegment } from "../../dist/exporters/format/segment-reader.js";

export const TRACE_ID = "5b8efff798038103d269b633813fc60c";
export const TEXT = 'Işık 東京 🙂 "quoted" \\ {"a_b": 12345678901234567890}';

/** Finished spans of the real SDK: a failed child with an event and a link, then its parent. */
export function sdkSpans(attributes = {}, resource = {}) {
  const spans = [];
  const processor = { onStart() {}, onEnd: (span) => spans.push(span) };
  const provider = new NodeTracerProvider({
    resource: resourceFromAttributes({ "service.name": "app", ...resource }),
    spanProcessors: [processor],
    spanLimits: { eventCountLimit: 1 },
  });
  const tracer = provider.getTracer("tests", "1.2");
  const parent = tracer.startSpan("agent");
  const own = { text: TEXT, count: -3, ratio: 0.5, off: false, empty: "", zero: 0, list: ["a", "b"], ...attributes };
  const options = { kind: 2, attributes: own, links: [{ context: parent.spanContext(), attributes: { n: 1 } }] };
  const child = tracer.startSpan("chat", options, trace.setSpan(context.active(), parent));
  child.addEvent("dropped").addEvent("kept", { n: 2 }).setStatus({ code: 2, message: "failed" }).end();
  parent.end();
  return spans;
}

/** Log records of the real SDK, one for each body, inside `span` if it is given. */
export function sdkLogs(bodies, span) {
  const records = [];
  const provider = new LoggerProvider({ processors: [{ onEmit: (record) => records.push(record) }] });
  const inside = span && trace.setSpanContext(context.active(), span.spanContext());
  for (const body of bodies) provider.getLogger("tests").emit({ eventName: "said", body, context: inside });
  return records;
}

/** An OTLP/JSON request with one span for each set of fields. */
export function jsonRequest(...spans) {
  const base = { traceId: TRACE_ID, spanId: "eee19b7ec3c1b174", name: "span" };
  return { resourceSpans: [{ scopeSpans: [{ spans: spans.map((fields) => ({ ...base, ...fields })) }] }] };
}

/** Wraps bytes in length-delimited protobuf fields, outermost first. */
export function nested(fieldNumbers, bytes = Buffer.alloc(0)) {
  const wrap = (inner, number) => {
    const writer = protobuf.Writer.create().uint32(number * 8 + 2);
    return writer.bytes(inner).finish();
  };
  return fieldNumbers.reduceRight(wrap, bytes);
}

/** What a store's inbox holds, which must be undamaged. */
export function received(store) {
  const folder = path.join(store, "received");
  const names = fs.readdirSync(folder).filter((name) => name.endsWith(".jsonl"));
  return names.sort().flatMap((name) => {
    const { spans, damage } = readSegment({ name, bytes: fs.readFileSync(path.join(folder, name)) });
    expect(damage).to.equal(undefined);
    return spans;
  });
}

export async function post(url, body, headers = {}) {
  const isBytes = body instanceof Uint8Array;
  const response = await fetch(url, {
    method: "POST",
    headers: { "content-type": isBytes ? "application/x-protobuf" : "application/json", ...headers },
    body: isBytes || typeof body === "string" ? body : JSON.stringify(body),
  });
  return { status: response.status, headers: response.headers, body: Buffer.from(await response.arrayBuffer()) };
}

/** A value as it would be after being stored: with no undefined fields. */
export function plain(value) {
  return JSON.parse(JSON.stringify(value));
}
