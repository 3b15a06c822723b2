import { diffArrays } from "diff/lib/diff/array.js";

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
  let gap: [T[], T[]] = [[], []];
  for (const { added, removed, count } of runs) {
    const fromA = added ? [] : restA.splice(0, count);
    const fromB = removed ? [] : restB.splice(0, count);
    if (added || removed) {
      gap = [gap[0].concat(fromA), gap[1].concat(fromB)];
      continue;
    }
    groups.push(
      align(...gap, looser),
      fromA.map((item, index) => [item, fromB[index]]),
    );
    gap = [[], []];
  }
  return [...groups, align(...gap, looser)].flat();
}
