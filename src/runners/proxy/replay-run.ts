import { Redactor } from "../../../exporters/redaction/redactor.js";
import type { Drift } from "../../engine/drift.js";
import type { IgnoreRules } from "../../engine/matching/ignore.js";
import { Run } from "../../engine/run.js";
import { APIS } from "../../providers/registry.js";
import type { Session } from "../../session/session.js";
import type { Step } from "../../session/step.js";
import type { Track } from "../../session/tracks.js";

const PATIENCE_MS = 10_000;
const SLOWDOWN = 3;

export interface ProxyReplayOptions {
  ignore?: IgnoreRules;
  /** Accept an edited request only as it was sent. */
  sentOnly?: boolean;
  /** Whose secrets are hidden before matching. Default: ours. */
  env?: NodeJS.ProcessEnv;
  /** How much longer than it should a client may wait at the end of a partial answer. Default: 10 seconds. */
  patienceMs?: number;
  onServe(step: Step): void;
  onDrift(drift: Drift): void;
  onWarning(message: string): void;
}

/**
 * A strict replay of `proxyTrack`. Between calls the client may take as long as it likes. Only a partial answer has a
 * deadline: it stays open for the client to give up as it did before, and waiting far longer than that is drift.
 */
export function proxyReplayRun(session: Session, track: Track, options: ProxyReplayOptions): Run {
  const { ignore, sentOnly, env, onServe, onDrift, onWarning } = options;
  const partial = track.steps.filter(({ outcome }) => outcome !== "complete" && outcome !== "error");
  const longestMs = partial.reduce((longest, { durationMs }) => Math.max(longest, durationMs), 0);
  const patienceMs = (options.patienceMs ?? PATIENCE_MS) + longestMs * SLOWDOWN;
  return new Run({
    apis: APIS,
    session: session.id,
    redactor: new Redactor(session.facts.rules, env),
    replay: { track, stepCount: session.steps.length, ignore, sentOnly, patienceMs, onServe },
    onDrift,
    onWarning,
  });
}
