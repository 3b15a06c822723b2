import { Redactor } from "../../../exporters/redaction/redactor.js";
import { mergeRules } from "../../../exporters/redaction/rules.js";
import { messageOf } from "../../base/errors.js";
import { tellUser } from "../../base/tell-user.js";
import { DriftError } from "../../engine/drift.js";
import { unusedSteps } from "../../engine/expected-steps.js";
import type { PlayerOptions } from "../../engine/track-player.js";
import { unusedDrift } from "../../engine/track-player.js";
import { looseNotices, placeholderWarnings, refuseUnreplayable } from "../../session/replayable.js";
import type { Session } from "../../session/session.js";
import type { Track } from "../../session/tracks.js";
import { inputOf, turnsOf } from "../turns.js";
import { type LocalRunOptions, runLocally, type Settled, unwrap } from "./local-run.js";
import type { RunSettings, Work } from "./work.js";

/** A test runner keeps timers of its own, so a stuck replay is never seen to be idle. This is below their usual timeouts. */
const PATIENCE_MS = 1000;

export type Strictness = Pick<PlayerOptions, "sentOnly" | "realtime">;

/** Calls `work` for each turn of the session, offline, and gives what the last call gave. */
export async function replayRun(
  session: Session,
  work: Work,
  settings: RunSettings,
  strictness: Strictness = {},
): Promise<unknown> {
  return unwrap((await replayTurns(session, work, settings, strictness)).at(-1) as Settled<unknown>);
}

/** Throws only for drift. A turn that throws as it did when recording does not keep the next from running. */
async function replayTurns(
  session: Session,
  work: Work,
  settings: RunSettings,
  strictness: Strictness = {},
): Promise<Settled<unknown>[]> {
  refuseUnreplayable(session);
  for (const notice of [...looseNotices(session), ...placeholderWarnings(session.steps, "will be")]) tellUser(notice);
  const results: Settled<unknown>[] = [];
  for (const track of turnsOf(session)) {
    const served = new Set<number>();
    const parts = replayParts(session, track, settings, { ...strictness, onServe: ({ step }) => served.add(step) });
    const { run, settled } = await runLocally(parts, (scope) => work(scope, inputOf(track, settings.serializers)));
    run.end();
    const unused = track && unusedDrift(unusedSteps(track, served));
    const drift = run.drift ?? (unused && new DriftError({ session: session.id, ...unused }));
    if (drift && !run.drift && "error" in settled) {
      // The throw is the likely reason, and it is what the user must see.
      drift.cause = settled.error;
      drift.message += ` It threw first: ${messageOf(settled.error)}`;
    }
    if (drift) throw Object.assign(drift, { selector: session.location });
    results.push(settled);
  }
  return results;
}

export function replayParts(
  session: Session,
  track: Track | undefined,
  settings: RunSettings,
  extra: Partial<PlayerOptions>,
): LocalRunOptions {
  const { serializers, apis, allowHosts, ignore } = settings;
  const entropy = settings.entropy ?? track?.facts.entropy ?? false;
  return {
    session: session.id,
    redactor: new Redactor(mergeRules(session.facts.rules, settings.rules)),
    serializers,
    apis,
    allowHosts,
    entropy,
    replay: {
      track,
      stepCount: session.steps.length,
      ignore,
      patienceMs: PATIENCE_MS,
      sharesProcess: true,
      realTimers: !entropy,
      ...extra,
    },
  };
}
