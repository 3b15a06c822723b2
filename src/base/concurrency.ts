const MAX_CONCURRENT = 16;

/**
 * `Promise.all` over `items`, with a concurrency limit. After a failure nothing more is started, and the error is
 * thrown only when the work in progress has ended, so that nothing goes on writing or deleting after the caller fails.
 */
export async function mapConcurrently<Item, Result>(
  items: readonly Item[],
  work: (item: Item) => Promise<Result>,
): Promise<Result[]> {
  // Loaded on use, because the stores are on the start-up path of every recorded process.
  const { default: pLimit } = await import("p-limit");
  const failures: unknown[] = [];
  const results = await pLimit(MAX_CONCURRENT).map(items, (item) =>
    failures.length > 0 ? undefined : work(item).catch((error) => void failures.push(error)),
  );
  if (failures.length > 0) throw failures[0];
  return results as Result[];
}
