import { isMainThread } from "node:worker_threads";
import { Redactor } from "../../../exporters/redaction/redactor.js";
import { readSessionFolder } from "../../../exporters/stores/session-folder.js";
import type { Call } from "../../engine/call.js";
import type { Drift } from "../../engine/drift.js";
import { isLoopback } from "../../engine/matching/endpoint.js";
import { Run } from "../../engine/run.js";
import { readSession } from "../../session/session.js";
import type { Step } from "../../session/step.js";
import type { Channel, Plan } from "../channel.js";
import type { ProcessRun } from "./attach.js";
import { findTrack } from "./find-track.js";
import { processIdentity } from "./identity.js";
import { signalPlayer } from "./replay-signals.js";
import { tellUser } from "./tell-user.js";

const DRIFT_EXIT_CODE = 3;

export function replayProcess(plan: Plan & { mode: "replay" }, channel: Channel): ProcessRun {
  const session = readSession({ ...readSessionFolder(plan.folder, plan.session), lone: plan.lone });
  const redactor = new Redactor(session.facts.rules);
  const identity = processIdentity(plan.root, redactor);
  const { track, confirm } = findTrack(session.tracks, identity, channel);
  const sendSignal = signalPlayer(channel, session.facts.interrupted === true, identity.lineage !== "");

  const exit = process.exit.bind(process);
  const onDrift = (drift: Drift) => {
    channel.post({ type: "drift", drift });
    // In a worker, `exit` would end only the worker.
    if (!isMainThread) process.kill(process.pid, "SIGKILL");
    exit(DRIFT_EXIT_CODE);
  };
  const onServe = (step: Step, call: Call) =>
    channel.post({ type: "served", step: step.step, origin: newOrigin(step, call) });
  const { realtime, ignore } = plan;
  const run = new Run({
    session: session.id,
    redactor,
    replay: { track, confirm, stepCount: session.steps.length, realtime, ignore, onServe, sendSignal },
    ambient: true,
    onDrift,
    onWarning: (message) => tellUser(`warning: ${message}`),
  });
  const end = () => {
    run.end();
    const files = [...(run.ambient?.unrecorded ?? [])];
    if (files.length > 0) channel.post({ type: "unrecordedDraws", files });
  };
  return { run, end, onSignal: (signal) => run.player?.order.signalArrived(signal) };
}

/** A model step matches whatever its base URL, and a change is only mentioned. */
function newOrigin(step: Step, call: Call): string | undefined {
  const [before, now] = [step.payload?.http?.url, call.http?.url].map((url = "") =>
    URL.canParse(url) ? new URL(url) : undefined,
  );
  if (!before || !now || before.origin === now.origin) return undefined;
  return isLoopback(before.hostname) && isLoopback(now.hostname)
    ? undefined
    : `${now.origin}, recorded as ${before.origin}`;
}
