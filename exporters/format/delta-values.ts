import { textLength } from "../attributes.js";
import type { StoredSpan } from "../span.js";
import { type DeltaOp, opLength } from "./delta.js";

/** Expansions kept, so that reading spans in order costs one delta each. */
const CACHED_VALUES = 16;

/** A stored string: whole, or a delta on an earlier one. */
export type StoredValue = string | DeltaValue;

export interface DeltaValue {
  base: StoredValue;
  ops: DeltaOp[];
  length: number;
}

/** `length` units from `offset` of some value in the chain, which belong at `target` in the result. */
interface Wanted {
  offset: number;
  length: number;
  target: number;
}

const deltasOfSpan = new WeakMap<StoredSpan["attributes"], Map<string, DeltaValue>>();

/** The length of a string attribute, without expanding it. */
export function attributeLength(span: StoredSpan, key: string): number {
  return deltasOfSpan.get(span.attributes)?.get(key)?.length ?? textLength(span.attributes[key]);
}

/** Expands the deltas of one segment on demand, so that memory follows the size on disk. */
export class DeltaExpander {
  private readonly cache = new Map<DeltaValue, string>();

  /** Gives `attributes` a getter for each delta. */
  attach(attributes: StoredSpan["attributes"], deltas: Map<string, DeltaValue>): void {
    deltasOfSpan.set(attributes, deltas);
    for (const [key, value] of deltas) {
      Object.defineProperty(attributes, key, { enumerable: true, get: () => this.expand(value) });
    }
  }

  /** Walks down the chain with the ranges still wanted, so the values in between are never built. */
  private expand(value: DeltaValue): string {
    const cached = this.cache.get(value);
    if (cached !== undefined) return cached;

    const found: { target: number; text: string }[] = [];
    let wanted: Wanted[] = [{ offset: 0, length: value.length, target: 0 }];
    let current: StoredValue = value;
    while (typeof current !== "string" && wanted.length > 0) {
      wanted = throughDelta(current.ops, wanted, found);
      const base: StoredValue = current.base;
      current = typeof base === "string" ? base : (this.cache.get(base) ?? base);
    }
    if (typeof current === "string") {
      for (const { offset, length, target } of wanted)
        found.push({ target, text: current.slice(offset, offset + length) });
    }

    found.sort((a, b) => a.target - b.target);
    const text = found.map((piece) => piece.text).join("");
    this.cache.set(value, text);
    if (this.cache.size > CACHED_VALUES) this.cache.delete(this.cache.keys().next().value as DeltaValue);
    return text;
  }
}

/** Adds to `found` what the delta's inserts supply, and returns what is still wanted from its base. */
function throughDelta(ops: DeltaOp[], wanted: Wanted[], found: { target: number; text: string }[]): Wanted[] {
  const fromBase: Wanted[] = [];
  let first = 0;
  let firstStart = 0;
  for (const range of wanted.sort((a, b) => a.offset - b.offset)) {
    while (firstStart + opLength(ops[first] as DeltaOp) <= range.offset)
      firstStart += opLength(ops[first++] as DeltaOp);
    const end = range.offset + range.length;
    for (let index = first, start = firstStart; start < end; index++) {
      const op = ops[index] as DeltaOp;
      const from = Math.max(range.offset, start);
      const to = Math.min(end, start + opLength(op));
      const target = range.target + from - range.offset;
      if (typeof op === "string") found.push({ target, text: op.slice(from - start, to - start) });
      else fromBase.push({ offset: op[0] + from - start, length: to - from, target });
      start += opLength(op);
    }
  }
  return fromBase;
}
