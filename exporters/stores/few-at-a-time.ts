const AT_ONCE = 16;

/** `Promise.all` with a bound. After a failure nothing more is started, and what has started is waited for. */
export async function fewAtATime<Item, Result>(
  items: readonly Item[],
  work: (item: Item) => Promise<Result>,
): Promise<Result[]> {
  const results: Result[] = [];
  const failures: unknown[] = [];
  const queue = items.entries();
  const workThroughQueue = async () => {
    for (const [index, item] of queue) {
      if (failures.length > 0) return;
      try {
        results[index] = await work(item);
      } catch (error) {
        failures.push(error);
      }
    }
  };
  await Promise.all(Array.from({ length: AT_ONCE }, workThroughQueue));
  if (failures.length > 0) throw failures[0];
  return results;
}
