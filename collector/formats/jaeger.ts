import { type Attributes, SpanKind } from "../../exporters/span.js";
import { asLabel, asObject, asObjects, definedFields, type JsonObject } from "../../src/base/json.js";
import { type FileFormat, nanosOfMicros, type SavedSpan } from "./format.js";

/** The fields of an OpenTelemetry span that Jaeger keeps among its tags. */
const FIELD_TAG = /^(otel\.(scope|library)\.(name|version)|otel\.status_\w+|otel\.dropped_\w+|span\.kind)$/;

/** A trace from "Download JSON" or from `/api/traces`. */
export const jaeger: FileFormat = {
  name: "Jaeger JSON",
  claims: ({ traceID, spans }) => traceID !== undefined && Array.isArray(spans),
  spans: (trace) => asObjects(trace.spans).map((span) => spanOf(span, asObject(trace.processes))),
};

function spanOf(span: JsonObject, processes: JsonObject): SavedSpan {
  const tags = pairs(span.tags);
  const process = asObject(span.process ?? processes[String(span.processID)]);
  const inTrace = asObjects(span.references).filter(({ traceID }) => traceID === span.traceID);
  const parent = inTrace.find(({ refType }) => refType === "CHILD_OF") ?? inTrace[0];
  const scope = (field: string) => asLabel(tags[`otel.scope.${field}`] ?? tags[`otel.library.${field}`]);
  const [attributes, events] = ["attributes", "events"].map((what) => Number(tags[`otel.dropped_${what}_count`] ?? 0));
  const failed = String(tags.error) === "true" || tags["otel.status_code"] === "ERROR";
  return {
    traceId: padded(span.traceID, 32),
    spanId: padded(span.spanID, 16),
    parentSpanId: padded(parent?.spanID, 16),
    name: span.operationName,
    kind: Object.entries(SpanKind).find(([name]) => name === tags["span.kind"])?.[1],
    start: nanosOfMicros(span.startTime),
    end: nanosOfMicros(Number(span.startTime) + Number(span.duration)),
    error: failed ? (asLabel(tags["otel.status_description"]) ?? "") : undefined,
    attributes: Object.fromEntries(Object.entries(tags).filter(([key]) => !FIELD_TAG.test(key))),
    events: asObjects(span.logs).map(({ timestamp, fields }) => {
      const { event, ...attributes } = pairs(fields);
      return { name: event, time: nanosOfMicros(timestamp), attributes };
    }),
    dropped: attributes || events ? { attributes, events } : undefined,
    resource: definedFields({ "service.name": asLabel(process.serviceName), ...pairs(process.tags) }),
    scope: definedFields({ name: scope("name") ?? "", version: scope("version") }),
  };
}

function pairs(list: unknown): Attributes {
  return Object.fromEntries(asObjects(list).map(({ key, value }) => [key, value]));
}

/** Jaeger leaves out an id's leading zeros. */
function padded(id: unknown, digits: number): string | undefined {
  return asLabel(id)?.padStart(digits, "0");
}
