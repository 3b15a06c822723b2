/** Reads deltas: expands an attribute only when it is used, and without building the values in between. */

import { textLength } from "../attributes.js";
import type { Attributes, StoredSpan } from "../span.js";
import { type DeltaOp, opLength } from "./delta.js";
import { applyRepeats } from "./repeats.js";

/** Expansions kept, so that reading spans in order costs one delta each. */
const CACHED_VALUES = 16;
const CACHED_CHARACTERS = 32 * 1024 * 1024;
/** Copies of copies multiply, and a piece costs far more memory than the one character that it may stand for. */
const MAX_PIECES = 65_536;

/** A stored string: whole, or a delta on an earlier one. */
export type StoredValue = string | DeltaValue;

export interface DeltaValue {
  /** Absent when the copies are from earlier in this very value. */
  base?: StoredValue;
  ops: DeltaOp[];
  length: number;
}

/** `length` units from `offset` of some value in the chain, which belong at `target` in the result. */
type Wanted = { offset: number; length: number; target: number };
type Piece = { target: number; text: string };

const deltasOfSpan = new WeakMap<Attributes, { deltas: Map<string, DeltaValue>; expander: DeltaExpander }>();

/** How an attribute is stored, if it is a delta. */
export function deltaOf(span: StoredSpan, key: string): DeltaValue | undefined {
  return deltasOfSpan.get(span.attributes)?.deltas.get(key);
}

/** The length of a string attribute, without expanding it. */
export function attributeLength(span: StoredSpan, key: string): number {
  return deltaOf(span, key)?.length ?? textLength(span.attributes[key]);
}

/** Whether an attribute is exactly `text`, without expanding it: making a long string costs ten times as much. */
export function attributeEquals(span: StoredSpan, key: string, text: string): boolean {
  const stored = deltasOfSpan.get(span.attributes);
  const value = stored?.deltas.get(key);
  return stored && value ? stored.expander.equals(value, text) : span.attributes[key] === text;
}

/** Expands the deltas of one segment on demand, so that memory follows the size on disk. */
export class DeltaExpander {
  private readonly cache = new Map<DeltaValue, string>();
  private cachedCharacters = 0;

  /** Gives `attributes` a getter for each delta. */
  attach(attributes: Attributes, deltas: Map<string, DeltaValue>): void {
    deltasOfSpan.set(attributes, { deltas, expander: this });
    for (const [key, value] of deltas) {
      Object.defineProperty(attributes, key, { enumerable: true, get: () => this.expand(value) });
    }
  }

  equals(value: DeltaValue, text: string): boolean {
    if (value.length !== text.length) return false;
    const pieces = this.cache.has(value) ? undefined : this.gatherPieces(value);
    if (!pieces) return this.expand(value) === text;
    if (pieces.some((piece) => piece.text !== text.slice(piece.target, piece.target + piece.text.length))) return false;
    // Replay has moved on from the base. Long strings that outlive their turn are slow to be collected.
    if (typeof value.base === "object") this.forget(value.base);
    this.remember(value, text);
    return true;
  }

  expand(value: DeltaValue): string {
    const cached = this.cache.get(value);
    if (cached !== undefined) return cached;
    const pieces = this.gatherPieces(value)?.map((piece) => piece.text);
    const text = value.base === undefined ? applyRepeats(value) : (pieces?.join("") ?? this.applyInTurn(value));
    this.remember(value, text);
    return text;
  }

  /**
   * Walks down the chain with the ranges still wanted, so the values in between are never built. Gives up on a value
   * that is in too many pieces.
   */
  private gatherPieces(value: DeltaValue): Piece[] | undefined {
    if (value.base === undefined) return undefined;
    const found: Piece[] = [];
    let wanted: Wanted[] = [{ offset: 0, length: value.length, target: 0 }];
    let current: StoredValue = value;
    for (; typeof current !== "string" && wanted.length > 0; current = this.baseOf(current)) {
      const fromBase = throughDelta(current.ops, wanted, found);
      if (!fromBase) return undefined;
      wanted = fromBase;
    }
    // Whatever is still wanted is in the whole value at the end of the chain.
    for (const { offset, length, target } of wanted) {
      found.push({ target, text: (current as string).slice(offset, offset + length) });
    }
    return found.sort((a, b) => a.target - b.target);
  }

  /** Builds every value up the chain: slower, but it holds only two at a time. */
  private applyInTurn(value: DeltaValue): string {
    const chain: DeltaOp[][] = [];
    let current: StoredValue = value;
    for (; typeof current !== "string"; current = this.baseOf(current)) chain.push(current.ops);
    return chain.reduceRight(applyDelta, current);
  }

  /** A value that copies from itself is where a chain ends, so it is given as text. */
  private baseOf({ base = "" }: DeltaValue): StoredValue {
    if (typeof base === "string") return base;
    return base.base === undefined ? this.expand(base) : (this.cache.get(base) ?? base);
  }

  /** The newest value stays whatever its size, since it is the likeliest base of the next. */
  private remember(value: DeltaValue, text: string): void {
    this.cache.set(value, text);
    this.cachedCharacters += value.length;
    for (const oldest of this.cache.keys()) {
      const fits = this.cache.size <= CACHED_VALUES && this.cachedCharacters <= CACHED_CHARACTERS;
      if (fits || oldest === value) return;
      this.forget(oldest);
    }
  }

  private forget(value: DeltaValue): void {
    if (this.cache.delete(value)) this.cachedCharacters -= value.length;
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
