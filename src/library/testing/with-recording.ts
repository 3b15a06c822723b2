import { assertConfig } from "../../base/assertions.js";
import { tellUser } from "../../base/tell-user.js";
import { processScope } from "../../engine/scope.js";
import { Fixture } from "../../operations/promote/fixture.js";
import { functionRunner, type Work } from "../../runners/function/function-runner.js";
import { recordRun } from "../../runners/function/record-run.js";
import { withReport } from "../explain-error.js";
import { replayRun } from "../replay.js";
import { type RunOptions, type RunSettings, runSettings } from "../run-options.js";
import { withPlaceholderKeys } from "./placeholder-keys.js";
import { isCi, isUpdating, updateAdvice, updateFixture } from "./update-fixture.js";
import { logUpdate } from "./update-log.js";
import { describeUpdate } from "./update-summary.js";

export interface WithRecordingOptions extends RunOptions {
  /** Default: `test/recordings`. */
  store?: string;
}

/**
 * Runs `test` from its recording, and records it the first time, keeping the recording only if it passes. Under
 * `REWIND_MODE=update`, one that drifts goes live from there and is refreshed. Nothing goes live when `CI` is set.
 */
export function withRecording<Result>(
  name: string,
  test: () => Result,
  options: WithRecordingOptions = {},
): Promise<Awaited<Result>> {
  return runRecorded(name, test, options, {});
}

/** The same, with what a test in Python needs. */
export async function runRecorded<Result>(
  name: string,
  test: () => Result,
  options: WithRecordingOptions,
  { outlastsDrift }: { outlastsDrift?: boolean },
): Promise<Awaited<Result>> {
  const settings = { ...runSettings(options), outlastsDrift };
  if (processScope()) return await test();
  const fixture = new Fixture(name, options.store ?? "test/recordings");
  const session = fixture.read();
  const work = () => test();
  if (!session) return (await recordFirst(name, fixture, work, settings)) as Awaited<Result>;

  const run = isUpdating()
    ? () => updateFixture(name, fixture, session, functionRunner(work, settings), { ...settings, notify: tellUser })
    : () => replayRun(session, work, settings);
  const running = withPlaceholderKeys(session.facts, run);
  return (await running.catch((error) => Promise.reject(withReport(error, updateAdvice())))) as Awaited<Result>;
}

function recordFirst(name: string, fixture: Fixture, work: Work, settings: RunSettings): Promise<unknown> {
  const next = `Run the test on your own machine, and commit ${fixture.folder}.`;
  assertConfig(!isCi(), `There is no recording for "${name}", and none is made when CI is set.`, next);
  return fixture.remake(async (store, keep) => {
    const { result } = await recordRun({ store, id: fixture.id, plain: true }, work, settings);
    const session = keep();
    if (isUpdating()) logUpdate(await describeUpdate(name, "recorded", session));
    return result;
  });
}
