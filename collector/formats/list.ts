import { isObject, type JsonObject } from "../../src/base/json.js";
import type { Batch } from "../decode/batch.js";
import { BadOtlp } from "../decode/fields.js";
import { type FileFormat, storedSpan } from "./format.js";
import { jaeger } from "./jaeger.js";
import { langfuse } from "./langfuse.js";
import { langSmith } from "./langsmith.js";
import { phoenix } from "./phoenix.js";

const FORMATS: readonly FileFormat[] = [jaeger, langfuse, langSmith, phoenix];

export const FORMAT_NAMES = FORMATS.map(({ name }) => name);

/** Where the tools' APIs, and the scripts that call them, put a list of records. */
const LIST_KEYS = ["data", "items", "runs", "spans", "traces"];

/** Adds the spans of a record, or of a list of records. */
export function addRecords(batch: Batch, value: unknown): void {
  const format = isObject(value) && FORMATS.find(({ claims }) => claims(value));
  if (format) {
    for (const saved of format.spans(value)) batch.take(storedSpan(saved));
    return;
  }
  const list = isObject(value) ? listIn(value) : value;
  if (!Array.isArray(list)) throw new BadOtlp("it is JSON, but not OTLP or another format that we know");
  for (const item of list) addRecords(batch, item);
}

function listIn(page: JsonObject): unknown {
  // This is how the Collector writes a request with nothing in it.
  if (Object.keys(page).length === 0) return [];
  return LIST_KEYS.map((key) => page[key]).find(Array.isArray);
}
