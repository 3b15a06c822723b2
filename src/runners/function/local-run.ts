import { warnUser } from "../../base/tell-user.js";
import { installNetworkGuard } from "../../boundaries/guard/install.js";
import { installBoundaries } from "../../boundaries/list.js";
import { Run, type RunOptions } from "../../engine/run.js";
import { inScope, type Scope } from "../../engine/scope.js";

export interface LocalRunOptions extends Omit<RunOptions, "onDrift" | "onBlocked"> {
  allowHosts?: readonly string[];
}

export type Settled<T> = { value: T } | { error: unknown };

/**
 * Runs `work` as a run of its own inside this process, beside any number of others. It settles at once on drift,
 * whatever `work` does with the error. The caller ends the run.
 */
export async function runLocally<T>(
  options: LocalRunOptions,
  work: (scope: Scope) => T,
): Promise<{ run: Run; settled: Settled<Awaited<T>> }> {
  installBoundaries(options.entropy ? "entropy" : "run");

  let stop = (_: Settled<never>) => {};
  const stopped = new Promise<Settled<never>>((resolve) => (stop = resolve));
  const run: Run = new Run({
    onWarning: warnUser,
    ...options,
    onDrift: () => stop({ error: run.drift }),
    // A test must not pass because its agent caught the error and took another path.
    onBlocked: (address) => run.stop({ reason: "blocked", step: run.player?.dueStep ?? 0, address }),
  });
  installNetworkGuard({ run, allowHosts: options.allowHosts });

  const finished = inScope({ run }, async () => drained(await work({ run }))).then(
    (value) => ({ value: value as Awaited<T> }),
    (error) => ({ error }),
  );
  const settled = await Promise.race([finished, stopped]);
  return { run, settled: run.drift ? { error: run.drift } : settled };
}

export function unwrap<T>(settled: Settled<T>): T {
  if ("error" in settled) throw settled.error;
  return settled.value;
}

/**
 * A generator's body runs in the context of whoever iterates it. Handed out of the run as it is, its calls would go
 * unrecorded, and live in a replay: so it is run to its end here, and the caller gets what it gave.
 */
async function drained(value: unknown): Promise<unknown> {
  if (typeof value !== "object" || value === null || !(Symbol.asyncIterator in value) || !("next" in value))
    return value;
  const items: unknown[] = [];
  for await (const item of value as AsyncIterable<unknown>) items.push(item);
  return (async function* () {
    yield* items;
  })();
}
