import type { StoredSpan } from "../span.js";
import { opLength } from "./delta.js";
import { DeltaExpander, type DeltaValue, type StoredValue } from "./delta-values.js";
import type { Delta, SpanLine } from "./lines.js";

/** Deltas can double a value on every line, so a small file could otherwise ask for any amount of memory. */
const MAX_ATTRIBUTE_LENGTH = 256 * 1024 * 1024;

interface DecodedLine {
  attributes: StoredSpan["attributes"];
  deltas?: Map<string, DeltaValue>;
}

/** Turns the span lines of one segment, in order, into spans. Throws on a line that no writer of ours produces. */
export class SpanDecoder {
  private readonly expander = new DeltaExpander();
  private readonly decoded = new Map<number, DecodedLine>();
  private resource: StoredSpan["resource"] = {};
  private scope: StoredSpan["scope"] = { name: "" };

  decode(line: SpanLine, lineNumber: number): StoredSpan {
    const { type: _, deltas: encoded, resource = this.resource, scope = this.scope, ...fields } = line;
    this.resource = resource;
    this.scope = scope;
    const span: StoredSpan = { ...fields, resource, scope };
    checkShape(span);

    const deltas = encoded && new Map(Object.entries(encoded).map(([key, delta]) => [key, this.link(key, delta)]));
    if (deltas) this.expander.attach(span.attributes, deltas);
    this.decoded.set(lineNumber, { attributes: span.attributes, deltas });
    return span;
  }

  private link(key: string, { base: baseLine, ops }: Delta): DeltaValue {
    const base = baseLine === undefined ? undefined : this.valueAt(baseLine, key);
    if (baseLine !== undefined && base === undefined) throw new Error(`its delta for ${key} has no base`);
    if (!Array.isArray(ops) || ops.length === 0) throw new Error(`its delta for ${key} is malformed`);
    let length = 0;
    for (const op of ops) {
      const fits = typeof op === "string" ? op.length > 0 : isRangeWithin(op, base?.length ?? length);
      if (!fits) throw new Error(`its delta for ${key} is malformed`);
      length += opLength(op);
    }
    if (length > MAX_ATTRIBUTE_LENGTH) throw new Error(`${key} expands past the limit of 256 Mi characters`);
    return { base, ops, length };
  }

  private valueAt(lineNumber: number, key: string): StoredValue | undefined {
    const line = this.decoded.get(lineNumber);
    const delta = line?.deltas?.get(key);
    if (delta) return delta;
    const value = line?.attributes[key];
    return typeof value === "string" ? value : undefined;
  }
}

function isRangeWithin(op: unknown, limit: number): boolean {
  return Array.isArray(op) && op.every(Number.isInteger) && op[0] >= 0 && op[1] > 0 && op[0] + op[1] <= limit;
}

function checkShape(span: StoredSpan): void {
  const texts = [span.traceId, span.spanId, span.name].every((field) => typeof field === "string");
  const times = [span.start, span.end].every((time) => typeof time === "string" && /^\d+$/.test(time));
  const maps = [span.attributes, span.resource, span.scope].every((map) => typeof map === "object" && map !== null);
  if (!texts || !times || !maps) throw new Error("it is not a whole span");
}
