import { ConfigurationError } from "../../../exporters/errors.js";
import { processScope } from "../../engine/shared-state.js";
import { recordRun } from "../runs/record-run.js";
import { replayRun } from "../runs/replay-run.js";
import { type RunOptions, runSettings } from "../runs/work.js";
import { withReport } from "./assert-replay.js";
import { Fixture } from "./fixture.js";
import { withPlaceholderKeys } from "./placeholder-keys.js";

export interface WithRecordingOptions extends RunOptions {
  /** Default: `test/recordings`. */
  store?: string;
}

/**
 * Runs `test` from its recording, and records it the first time, keeping the recording only if it passes. It never
 * records when `CI` is set.
 */
export async function withRecording<Result>(
  name: string,
  test: () => Result,
  options: WithRecordingOptions = {},
): Promise<Awaited<Result>> {
  if (processScope()) return await test();
  const settings = runSettings(options);
  const fixture = new Fixture(name, options.store ?? "test/recordings");
  const session = fixture.read();
  const work = () => test();
  if (session) {
    const replaying = withPlaceholderKeys(session.facts, () => replayRun(session, work, settings));
    return (await replaying.catch((error) => Promise.reject(withReport(error)))) as Awaited<Result>;
  }

  if (process.env.CI && process.env.CI !== "false") {
    throw new ConfigurationError(`There is no recording for "${name}", and none is made when CI is set.`, {
      next: `Run the test on your own machine, and commit ${fixture.folder}.`,
    });
  }
  return await fixture.remake(async (store, keep) => {
    const { result } = await recordRun({ store, id: fixture.id, plain: true }, work, settings);
    keep();
    return result as Awaited<Result>;
  });
}
