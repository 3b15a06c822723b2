import { type DeltaOp, diffText, insertedLength, sharedEnds } from "./delta.js";

const KEPT_VALUES = 8;
/** A delta that inserts no more than this share of its value is not worth trying to beat. */
const GOOD_ENOUGH = 0.05;
/** A value that keeps this share of its base supersedes it, so that eight conversations fit, not eight turns of one. */
const SUPERSEDES = 0.98;
/** A value this short has little to gain from any base but the most promising. */
const SHORT = 1024;
/** Bases that share less than two of these at their ends rank as equal. */
const EDGE = 128;

type Entry<Label> = { value: string; label: Label };
export type BestDelta<Label> = { base: Label; ops: DeltaOp[] };

export function supersedes({ ops, length }: { ops: DeltaOp[]; length: number }, base: { length: number }): boolean {
  return length - insertedLength(ops) >= base.length * SUPERSEDES;
}

/** The last few values of one attribute, as bases for the next. */
export class RecentValues<Label> {
  private entries: Entry<Label>[] = [];

  get values(): string[] {
    return this.entries.map(({ value }) => value);
  }

  /** The smallest delta from any kept value, or nothing when none shares text with `value`. */
  bestDelta(value: string): BestDelta<Label> | undefined {
    let best: BestDelta<Label> | undefined;
    let bestInserted = value.length;
    for (const entry of this.rankedFor(value)) {
      const ops = diffText(entry.value, value);
      const inserted = insertedLength(ops);
      if (inserted < bestInserted) {
        best = { base: entry.label, ops };
        bestInserted = inserted;
      }
      if (bestInserted <= value.length * GOOD_ENOUGH || value.length < SHORT) break;
    }
    return best;
  }

  /** Keeps `value` as a base. `delta` is what `bestDelta` gave for it, and labels must be distinct. */
  add(value: string, label: Label, delta?: BestDelta<Label>): void {
    const isSuperseded = (old: Entry<Label>) =>
      delta && old.label === delta.base && supersedes({ ops: delta.ops, length: value.length }, old.value);
    const others = this.entries.filter((old) => !isSuperseded(old));
    this.entries = [{ value, label }, ...others.slice(0, KEPT_VALUES - 1)];
  }

  /** Most promising first. Near ties go to the newest value, which is the right one for a sliding window. */
  private rankedFor(value: string): Entry<Label>[] {
    if (this.entries.length < 2) return this.entries;
    const [head, tail] = [value.slice(0, EDGE), value.slice(-EDGE)];
    const sharesEdge = (old: Entry<Label>) => old.value.slice(0, EDGE) === head || old.value.slice(-EDGE) === tail;
    if (!this.entries.some(sharesEdge)) return this.entries;
    const scoreOf = (entry: Entry<Label>) => Math.floor(sharedEnds(entry.value, value) / (2 * EDGE));
    const scored = this.entries.map((entry) => ({ entry, score: scoreOf(entry) }));
    return scored.sort((a, b) => b.score - a.score).map(({ entry }) => entry);
  }
}
