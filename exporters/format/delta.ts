/** Computes copy/insert deltas between two strings, which keep a resent history from being stored again. */

/** Copy `[offset, length]` from the base, or insert a string. Offsets count UTF-16 code units. */
export type DeltaOp = [offset: number, length: number] | string;

/** A shorter copy costs more to write than the text it stands for. */
const MIN_COPY = 24;
const PROBE_LENGTH = 32;
const MIN_SLICE = 64;
/** A failed search reads the whole base, so unrelated values are given up on after this many characters of that. */
const SEARCH_BUDGET = 32 * 1024 * 1024;
/** Starting a search costs as much as reading this many characters. */
const SEARCH_COST = 256;

/** Operations that turn `base` into `target`. No operation splits a surrogate pair. */
export function diffText(base: string, target: string): DeltaOp[] {
  const builder = new DeltaBuilder(target);
  const prefix = matchForward(base, 0, target, 0, Math.min(base.length, target.length));
  const suffix = matchBackward(base, base.length, target, target.length, Math.min(base.length, target.length) - prefix);
  builder.copy(0, 0, prefix);
  copyMiddle(builder, base.slice(0, base.length - suffix), prefix, target.slice(0, target.length - suffix));
  builder.copy(base.length - suffix, target.length - suffix, suffix);
  return builder.finish();
}

/** How much of `target` the common prefix and suffix cover: a quick way to rank bases. */
export function sharedEnds(base: string, target: string): number {
  const limit = Math.min(base.length, target.length);
  const prefix = matchForward(base, 0, target, 0, limit);
  return prefix + matchBackward(base, base.length, target, target.length, limit - prefix);
}

export function insertedLength(ops: DeltaOp[]): number {
  return ops.reduce((sum, op) => sum + (typeof op === "string" ? op.length : 0), 0);
}

export function opLength(op: DeltaOp): number {
  return typeof op === "string" ? op.length : op[1];
}

/**
 * Finds the history again after an edit near the start, such as a timestamp in the system prompt or a sliding window.
 * The stride doubles over new text, which keeps the number of searches small; extending a hit backwards recovers what
 * the stride jumped over.
 */
function copyMiddle(builder: DeltaBuilder, base: string, start: number, target: string): void {
  /** What has not been copied, beginning with what follows the last copy. Only this is searched. */
  const unused = [{ from: start, text: base.slice(start) }];
  let position = start;
  let stride = PROBE_LENGTH;
  let budget = SEARCH_BUDGET;
  while (budget > 0 && unused.length > 0 && position + PROBE_LENGTH <= target.length) {
    const probe = target.slice(position, position + PROBE_LENGTH);
    let hit = -1;
    const at = unused.findIndex(({ text }) => {
      hit = text.indexOf(probe);
      if (hit < 0) budget -= text.length + SEARCH_COST;
      return hit >= 0;
    });
    const part = unused[at];
    if (!part) {
      position += stride;
      stride *= 2;
      continue;
    }
    const found = part.from + hit;
    const before = matchBackward(base, found, target, position, Math.min(found, position - builder.covered));
    const after = matchForward(base, found, target, position, Math.min(base.length - found, target.length - position));
    builder.copy(found - before, position - before, before + after);
    const [passed, ahead] = [part.text.slice(0, Math.max(0, hit - before)), part.text.slice(hit + after)];
    unused.splice(at, 1);
    if (passed.length >= PROBE_LENGTH) unused.push({ from: part.from, text: passed });
    if (ahead.length >= PROBE_LENGTH) unused.unshift({ from: found + after, text: ahead });
    position += after;
    stride = PROBE_LENGTH;
  }
}

export class DeltaBuilder {
  covered = 0;
  private readonly ops: DeltaOp[] = [];

  constructor(private readonly target: string) {}

  copy(baseOffset: number, targetOffset: number, length: number): void {
    const lead = splitsPair(this.target, targetOffset) ? 1 : 0;
    const kept = length - lead - (splitsPair(this.target, targetOffset + length) ? 1 : 0);
    if (kept < MIN_COPY) return;
    this.insertUpTo(targetOffset + lead);
    this.ops.push([baseOffset + lead, kept]);
    this.covered += kept;
  }

  finish(): DeltaOp[] {
    this.insertUpTo(this.target.length);
    return this.ops;
  }

  private insertUpTo(offset: number): void {
    if (offset > this.covered) this.ops.push(this.target.slice(this.covered, offset));
    this.covered = offset;
  }
}

/** Whether `offset` lies between the halves of a surrogate pair. */
export function splitsPair(text: string, offset: number): boolean {
  return (text.codePointAt(offset - 1) ?? 0) > 0xffff;
}

export function matchForward(a: string, aStart: number, b: string, bStart: number, limit: number): number {
  const equal = (from: number, to: number) =>
    a.slice(aStart + from, aStart + to) === b.slice(bStart + from, bStart + to);
  let matched = gallop(limit, equal);
  while (matched < limit && a.charCodeAt(aStart + matched) === b.charCodeAt(bStart + matched)) matched++;
  return matched;
}

export function matchBackward(a: string, aEnd: number, b: string, bEnd: number, limit: number): number {
  if (limit <= 0 || a.charCodeAt(aEnd - 1) !== b.charCodeAt(bEnd - 1)) return 0;
  let matched = gallop(limit, (from, to) => a.slice(aEnd - to, aEnd - from) === b.slice(bEnd - to, bEnd - from));
  while (matched < limit && a.charCodeAt(aEnd - 1 - matched) === b.charCodeAt(bEnd - 1 - matched)) matched++;
  return matched;
}

/** Most of the longest equal run. Comparing slices runs at memcmp speed, and beats a loop for all but short ones. */
function gallop(limit: number, equal: (from: number, to: number) => boolean): number {
  let matched = 0;
  let step = MIN_SLICE;
  let growing = true;
  while (step >= MIN_SLICE && matched < limit) {
    const to = Math.min(matched + step, limit);
    if (equal(matched, to)) {
      matched = to;
      if (growing) step *= 2;
    } else {
      growing = false;
      step = (to - matched) >> 1;
    }
  }
  return matched;
}
