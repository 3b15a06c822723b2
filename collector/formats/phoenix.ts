import type { StoredSpan } from "../../exporters/span.js";
import { asLabel, asObject, asObjects, isObject, type JsonObject } from "../../src/base/json.js";
import { type FileFormat, nanosOf, type SavedSpan } from "./format.js";

const SPAN_ID = "context.span_id";
/** Phoenix translates a span that has one of these. */
const TRANSLATED = /^gen_ai\.(operation\.name|request\.model|tool\.name|(in|out)put\.messages)$/;
const TRANSLATION =
  /^(openinference\.span\.kind$|(output|tool|embedding)\.|llm\.((in|out)put_messages|tools|token_count|model_name|provider|system|invocation_parameters|finish_reason)\b)/;

/** A span from the REST API or the JSONL download, a row of the client's dataframe, or that dataframe by columns. */
export const phoenix: FileFormat = {
  name: "Phoenix spans",
  claims: (record) => SPAN_ID in record || (isObject(record.context) && "span_kind" in record),
  spans: (record) => (isObject(record[SPAN_ID]) ? rowsOf(record) : [record]).map(spanOf),
};

/** By default, pandas writes an object for each column. */
function rowsOf(columns: JsonObject): JsonObject[] {
  return Object.keys(asObject(columns[SPAN_ID])).map((row) =>
    Object.fromEntries(Object.entries(columns).map(([name, cells]) => [name, asObject(cells)[row]])),
  );
}

function spanOf({ events, ...row }: JsonObject): SavedSpan {
  const fields = Object.fromEntries(Object.entries(row).flatMap(flattened));
  const attributes = Object.keys(fields)
    .filter((key) => key.startsWith("attributes."))
    .map((key) => [key.slice("attributes.".length), fields[key]]);
  return {
    traceId: fields["context.trace_id"],
    spanId: fields[SPAN_ID],
    parentSpanId: row.parent_id,
    name: row.name,
    start: nanosOf(row.start_time),
    end: nanosOf(row.end_time),
    error: row.status_code === "ERROR" ? (asLabel(row.status_message) ?? "") : undefined,
    attributes: {
      ...Object.fromEntries(attributes),
      "openinference.span.kind": row.span_kind === "UNKNOWN" ? undefined : row.span_kind,
    },
    events: asObjects(events).map(({ name, timestamp, attributes }) => ({
      name,
      time: nanosOf(timestamp),
      attributes: asObject(attributes),
    })),
  };
}

/** Phoenix splits each key at its dots into nested objects and lists, and a dataframe joins only some of them again. */
function flattened([key, value]: [string, unknown]): [string, unknown][] {
  const isNested = isObject(value) || asObjects(value).length > 0;
  if (!isNested) return [[key, value]];
  return Object.entries(value as object).flatMap(([name, inner]) => flattened([`${key}.${name}`, inner]));
}

/**
 * Phoenix adds an OpenInference translation to each GenAI span. That leaves out the parts that it does not know, and would
 * be read in place of the original. Its downloads, OTLP included, have no scope, and its translations no `input.value`.
 */
export function withoutTranslation(span: StoredSpan): StoredSpan {
  const { scope, attributes } = span;
  if (scope.name !== "" || "input.value" in attributes) return span;
  const has = (pattern: RegExp) => Object.keys(attributes).some((key) => pattern.test(key));
  const hasOwnMessages =
    has(/^llm\.(in|out)put_messages\./) && !has(/^gen_ai\.((in|out)put\.messages|system_instructions)$/);
  if (!has(TRANSLATED) || hasOwnMessages) return span;
  return {
    ...span,
    attributes: Object.fromEntries(Object.entries(attributes).filter(([key]) => !TRANSLATION.test(key))),
  };
}
