import { unusedSteps } from "../../engine/expected-steps.js";
import type { TransformRequest } from "../../engine/fork/edited-calls.js";
import { Fork } from "../../engine/fork/fork.js";
import { unusedDrift } from "../../engine/track-player.js";
import type { RunAgent } from "../../explore/fork.js";
import { type AgentRun, afterLeftOvers } from "../fork-launch.js";
import { openTrackFile } from "../track-file.js";
import { carriedFacts, inputOf, turnsOf } from "../turns.js";
import { runLocally } from "./local-run.js";
import { replayParts } from "./replay-run.js";
import type { RunSettings, Work } from "./work.js";

/** Runs a function as the child of a fork, in this process: once for each of the parent's turns. */
export function forkRun(work: Work, runSettings: RunSettings, transform?: TransformRequest): RunAgent {
  return async ({ parent, child, settings }) => {
    const fork = new Fork(parent, { ...settings, transform, ignore: runSettings.ignore });
    let outcome: AgentRun = { exit: { code: 0, signal: null } };
    for (const track of turnsOf(parent)) {
      const served = new Set<number>();
      const parts = replayParts(parent, track, runSettings, { onServe: ({ step }) => served.add(step) });
      const facts = carriedFacts(track, parts.entropy);
      const file = openTrackFile(child.target, {
        facts,
        redactor: parts.redactor,
        onFailure: (message) => child.failures.push(message),
      });
      const options = { ...parts, recorder: file.recorder, fork };
      const { run, settled } = await runLocally(options, (scope) =>
        work(scope, inputOf(track, runSettings.serializers)),
      );
      run.end();
      file.seal();

      const unused = track && unusedDrift(unusedSteps(track, served));
      if (unused && settings.at === undefined) fork.forkAtDrift(unused);
      const ended =
        "value" in settled
          ? { exit: { code: 0, signal: null }, result: settled.value }
          : { exit: { code: 1, signal: null }, thrown: settled };
      outcome = afterLeftOvers(
        { ...ended, forkedAt: fork.forkedAt, drift: run.drift?.drift },
        unused && { session: parent.id, ...unused },
        settings,
      );
      if (outcome.drift) break;
    }
    return outcome;
  };
}
