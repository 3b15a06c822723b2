/** For work whose failure means only that there is no answer, as with a file that is gone or cannot be read. */
export function orNothing<T>(work: () => T): T | undefined {
  try {
    return work();
  } catch {
    return undefined;
  }
}
