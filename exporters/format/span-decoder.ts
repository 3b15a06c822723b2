import { type StoredSpan, stringAttribute } from "../span.js";
import { opLength } from "./delta.js";
import { DeltaExpander, type DeltaValue, deltaOf, type StoredValue } from "./delta-values.js";
import type { Delta, SpanLine } from "./lines.js";

/** Deltas can double a value on every line, so a small file could otherwise ask for any amount of memory. */
const MAX_ATTRIBUTE_LENGTH = 256 * 1024 * 1024;

/** Turns the span lines of one segment, in order, into spans. Throws on a line that no writer of ours produces. */
export class SpanDecoder {
  private readonly expander = new DeltaExpander();
  private readonly decoded = new Map<number, StoredSpan>();
  private resource: StoredSpan["resource"] = {};
  private scope: StoredSpan["scope"] = { name: "" };

  /** `standIn` gives a text of some length for a base that is not there, which is otherwise an error. */
  constructor(private readonly standIn?: (length: number) => string) {}

  decode(line: SpanLine, lineNumber: number): StoredSpan {
    const { type: _, deltas: encoded, resource = this.resource, scope = this.scope, ...fields } = line;
    this.resource = resource;
    this.scope = scope;
    const span: StoredSpan = { ...fields, resource, scope };
    checkShape(span);

    const deltas = encoded && new Map(Object.entries(encoded).map(([key, delta]) => [key, this.link(key, delta)]));
    if (deltas) this.expander.attach(span.attributes, deltas);
    this.decoded.set(lineNumber, span);
    return span;
  }

  private link(key: string, { base: baseLine, ops }: Delta): DeltaValue {
    if (!Array.isArray(ops) || ops.length === 0) throw new Error(`its delta for ${key} is malformed`);
    const base = baseLine === undefined ? undefined : (this.valueAt(baseLine, key) ?? this.standIn?.(reachOf(ops)));
    if (baseLine !== undefined && base === undefined) throw new Error(`its delta for ${key} has no base`);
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
    const span = this.decoded.get(lineNumber);
    return span && (deltaOf(span, key) ?? stringAttribute(span, key));
  }
}

/** How long a base must be for these operations. */
function reachOf(ops: Delta["ops"]): number {
  const reach = ops.reduce((most: number, op) => (typeof op === "string" ? most : Math.max(most, op[0] + op[1])), 0);
  return Math.min(reach, MAX_ATTRIBUTE_LENGTH);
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
