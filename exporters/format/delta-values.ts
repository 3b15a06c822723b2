import { textLength } from "../attributes.js";
import type { StoredSpan } from "../span.js";
import { type DeltaOp, opLength } from "./delta.js";

/** Expansions kept, so that reading spans in order costs one delta each. */
const CACHED_VALUES = 16;
const CACHED_CHARACTERS = 32 * 1024 * 1024;
/** Copies of copies multiply, and a piece costs far more memory than the one character that it may stand for. */
const MAX_PIECES = 65_536;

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

interface Piece {
  target: number;
  text: string;
}

const deltasOfSpan = new WeakMap<StoredSpan["attributes"], Map<string, DeltaValue>>();

/** The length of a string attribute, without expanding it. */
export function attributeLength(span: StoredSpan, key: string): number {
  return deltasOfSpan.get(span.attributes)?.get(key)?.length ?? textLength(span.attributes[key]);
}

/** Expands the deltas of one segment on demand, so that memory follows the size on disk. */
export class DeltaExpander {
  private readonly cache = new Map<DeltaValue, string>();
  private cachedCharacters = 0;

  /** Gives `attributes` a getter for each delta. */
  attach(attributes: StoredSpan["attributes"], deltas: Map<string, DeltaValue>): void {
    deltasOfSpan.set(attributes, deltas);
    for (const [key, value] of deltas) {
      Object.defineProperty(attributes, key, { enumerable: true, get: () => this.expand(value) });
    }
  }

  private expand(value: DeltaValue): string {
    const cached = this.cache.get(value);
    if (cached !== undefined) return cached;
    const text = this.gatherPieces(value) ?? this.applyInTurn(value);
    this.remember(value, text);
    return text;
  }

  /**
   * Walks down the chain with the ranges still wanted, so the values in between are never built. Gives up on a value
   * that is in too many pieces.
   */
  private gatherPieces(value: DeltaValue): string | undefined {
    const found: Piece[] = [];
    let wanted: Wanted[] = [{ offset: 0, length: value.length, target: 0 }];
    let current: StoredValue = value;
    while (typeof current !== "string" && wanted.length > 0) {
      const fromBase = throughDelta(current.ops, wanted, found);
      if (!fromBase) return undefined;
      wanted = fromBase;
      current = this.baseOf(current);
    }
    if (typeof current === "string") {
      for (const { offset, length, target } of wanted)
        found.push({ target, text: current.slice(offset, offset + length) });
    }
    found.sort((a, b) => a.target - b.target);
    return found.map((piece) => piece.text).join("");
  }

  /** Builds every value up the chain: slower, but it holds only two at a time. */
  private applyInTurn(value: DeltaValue): string {
    const chain: DeltaOp[][] = [];
    let current: StoredValue = value;
    for (; typeof current !== "string"; current = this.baseOf(current)) chain.push(current.ops);
    return chain.reduceRight(applyDelta, current);
  }

  private baseOf({ base }: DeltaValue): StoredValue {
    return typeof base === "string" ? base : (this.cache.get(base) ?? base);
  }

  /** The newest value stays whatever its size, since it is the likeliest base of the next. */
  private remember(value: DeltaValue, text: string): void {
    this.cache.set(value, text);
    this.cachedCharacters += value.length;
    for (const oldest of this.cache.keys()) {
      const fits = this.cache.size <= CACHED_VALUES && this.cachedCharacters <= CACHED_CHARACTERS;
      if (fits || oldest === value) return;
      this.cache.delete(oldest);
      this.cachedCharacters -= oldest.length;
    }
  }
}

function applyDelta(base: string, ops: DeltaOp[]): string {
  return ops.map((op) => (typeof op === "string" ? op : base.slice(op[0], op[0] + op[1]))).join("");
}

/** Adds to `found` what the delta's inserts supply, and returns what is still wanted from its base, up to a limit. */
function throughDelta(ops: DeltaOp[], wanted: Wanted[], found: Piece[]): Wanted[] | undefined {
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
    if (found.length + fromBase.length > MAX_PIECES) return undefined;
  }
  return fromBase;
}
