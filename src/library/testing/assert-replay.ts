import { openStore } from "../../../exporters/stores/open-store.js";
import { openSession } from "../../catalog/locate.js";
import { DriftError } from "../../engine/drift.js";
import { usualKeys } from "../../providers/registry.js";
import { missingSecrets } from "../../runners/command/replay-env.js";
import type { Facts } from "../../session/facts.js";
import { explainRewindError } from "../explain-error.js";
import type { Runnable, Tools } from "../harness/define.js";
import { modelSource, presetOf } from "../presets/model-source.js";
import type { AnyModel } from "../presets/model-types.js";
import { createRewind } from "../presets/presets.js";
import { Rewind } from "../rewind.js";

export interface AssertReplayOptions<T extends Tools, Model> {
  /** Default: the preset for the API that the session used, on the default store. */
  rewind?: Rewind<T, Model>;
}

/**
 * Replays `session` with the harness and gives its result, or fails with the whole drift report. A fork's edited
 * requests must now come from the code itself, so a fix that is reverted fails.
 */
export async function assertReplay<Result, T extends Tools = Tools, Model = AnyModel, Input = unknown>(
  session: string,
  harness: Runnable<T, Model, Result, Input>,
  options: AssertReplayOptions<T, Model> = {},
): Promise<Awaited<Result>> {
  const rewind = options.rewind ?? ((await presetFor(session)) as unknown as Rewind<T, Model>);
  const replay = await rewind.replay(session);
  const running = withPlaceholderKeys({}, () => replay.run(harness, { sentOnly: true }));
  return await running.catch((error) => Promise.reject(withReport(error)));
}

/** A test runner shows only the message. */
export function withReport(error: unknown, advice?: string): unknown {
  if (!(error instanceof DriftError)) return error;
  // The stack is read first, since V8 may write its heading only then.
  const { message, cause, stack } = error;
  const report = explainRewindError(cause ? new Error(message) : error);
  error.message = advice ? `${report}\n\n${advice}` : report;
  error.stack = stack?.replace(message, () => error.message);
  return error;
}

async function presetFor(selector: string): Promise<Rewind<Tools, unknown>> {
  const preset = presetOf(await openSession(selector, openStore()));
  try {
    return new Rewind({}, modelSource(preset, {}));
  } catch {
    // With no SDK installed the harness cannot be using `ctx.model`.
    return createRewind();
  }
}

/** How many replays are using each variable that we set. */
const users = new Map<string, number>();

/** An SDK will not start without a key, so the missing ones have placeholders for as long as any replay needs them. */
export async function withPlaceholderKeys<T>(facts: Facts, work: () => Promise<T>): Promise<T> {
  const { secretEnv = usualKeys([], {}), sharedSecrets } = facts;
  const added = missingSecrets({ secretEnv, sharedSecrets }, process.env);
  const names = [...new Set([...Object.keys(added), ...secretEnv.filter((name) => users.has(name))])];
  Object.assign(process.env, added);
  for (const name of names) users.set(name, (users.get(name) ?? 0) + 1);
  try {
    return await work();
  } finally {
    for (const name of names) {
      users.set(name, (users.get(name) ?? 1) - 1);
      if (users.get(name) === 0 && users.delete(name)) delete process.env[name];
    }
  }
}
