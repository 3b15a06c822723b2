import { setImmediate } from "node:timers/promises";

const SLICE_MS = 5;

/** A pass over a long session takes seconds, in which a server must go on answering. */
export async function mapInSlices<Item, Result>(
  items: readonly Item[],
  work: (item: Item) => Result | Promise<Result>,
): Promise<Result[]> {
  const results: Result[] = [];
  let began = performance.now();
  for (const item of items) {
    results.push(await work(item));
    if (performance.now() - began < SLICE_MS) continue;
    await setImmediate();
    began = performance.now();
  }
  return results;
}
