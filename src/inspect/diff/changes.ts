import { diffArrays } from "diff/lib/diff/array.js";
import { type DiffPiece, wordDiff } from "../../base/word-diff.js";
import type { MessageRange } from "../../session/abridged-steps.js";
import type { Step } from "../../session/step.js";
import { type Field, fieldsOf } from "./fields.js";

/** One difference between two steps. A side that lacks the field is null. */
export interface Change {
  /** As in `model`, `system`, `user`, `tool result`, `answer`, `arguments` or `result`. */
  label: string;
  side: "request" | "response";
  /** The message's index in the second request, or in the first when only that has it. */
  message: number | null;
  before: string | null;
  after: string | null;
  pieces: DiffPiece[];
}

/** `skipped` are the messages of each step that need no comparing. */
export function differingFields(a: Step, b: Step, skipped: MessageRange[] = []): Pair<Field>[] {
  const known = (step: Step, other: Step, side: number) =>
    fieldsOf(step, skipped[side]).filter((field) => !isUnknownTo(other, field));
  const pairs = align(known(a, b, 0), known(b, a, 1), [({ label, text }) => `${label}\n${text}`, ({ label }) => label]);
  return pairs.filter(([before, after]) => before?.text !== after?.text);
}

export function changeOf([before, after]: Pair<Field>): Change {
  const { label, group, message = null, text } = (after ?? before) as Field;
  const lone: DiffPiece = { change: after ? "added" : "removed", text };
  const pieces = before && after ? wordDiff(before.text, after.text) : [lone];
  const side = group === "output" ? "response" : "request";
  return { label, side, message, before: before?.text ?? null, after: after?.text ?? null, pieces };
}

/** A field that third-party spans did not keep is unknown, and so is not reported as a difference. */
function isUnknownTo(step: Step, { keptAs, label }: Field): boolean {
  const { rebuilt } = step;
  if (!rebuilt) return false;
  if (label === "result") return rebuilt.tool?.hasResult === false;
  if (label === "arguments") return rebuilt.tool?.arguments === undefined;
  if (keptAs !== "settings") return keptAs !== undefined && !rebuilt.kept[keptAs];
  return !fieldsOf(step).some((field) => field.label === label);
}

/** Past this many edits an alignment is slow to find, and a looser key does better. */
const MAX_EDITS = 2000;

/** An item that has no counterpart is alone in its pair. */
export type Pair<T> = [a: T | undefined, b: T | undefined];

/** Keeps both orders. Items are paired by the first key, what lies between those pairs by the next, and so on. */
export function align<T>(a: T[], b: T[], keys: ((item: T) => string)[]): Pair<T>[] {
  const [key, ...looser] = keys;
  if (!key || a.length === 0 || b.length === 0) {
    return [...a.map((item): Pair<T> => [item, undefined]), ...b.map((item): Pair<T> => [undefined, item])];
  }
  const runs = diffArrays(a.map(key), b.map(key), { maxEditLength: MAX_EDITS });
  if (!runs) return align(a, b, looser);

  const [restA, restB] = [[...a], [...b]];
  const groups: Pair<T>[][] = [];
  let [gapA, gapB]: [T[], T[]] = [[], []];
  for (const { added, removed, count } of runs) {
    if (removed) gapA = gapA.concat(restA.splice(0, count));
    else if (added) gapB = gapB.concat(restB.splice(0, count));
    else {
      const equalB = restB.splice(0, count);
      groups.push(align(gapA.splice(0), gapB.splice(0), looser));
      groups.push(restA.splice(0, count).map((item, index) => [item, equalB[index]]));
    }
  }
  return [...groups, align(gapA, gapB, looser)].flat();
}
