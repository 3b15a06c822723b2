import { openStore } from "../../../exporters/stores/open-store.js";
import { openSession } from "../../catalog/locate.js";
import { withReport } from "../explain-error.js";
import type { Runnable, Tools } from "../harness/define.js";
import { modelSource, presetOf } from "../presets/model-source.js";
import type { AnyModel } from "../presets/model-types.js";
import { createRewind } from "../presets/presets.js";
import { Rewind } from "../rewind.js";
import { withPlaceholderKeys } from "./placeholder-keys.js";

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

async function presetFor(selector: string): Promise<Rewind<Tools, unknown>> {
  const preset = presetOf(await openSession(selector, openStore()));
  try {
    return new Rewind({}, modelSource(preset, {}));
  } catch {
    // With no SDK installed the harness cannot be using `ctx.model`.
    return createRewind();
  }
}
