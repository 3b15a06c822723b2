import { isMainThread } from "node:worker_threads";
import { Redactor } from "../../../exporters/redaction/redactor.js";
import { readSessionFolder } from "../../../exporters/stores/session-folder.js";
import { warnUser } from "../../base/tell-user.js";
import type { Call } from "../../engine/call.js";
import type { Drift } from "../../engine/drift.js";
import { Fork } from "../../engine/fork/fork.js";
import { isLoopback } from "../../engine/matching/endpoint.js";
import { Run } from "../../engine/run.js";
import type { PlayerOptions } from "../../engine/track-player.js";
import { APIS } from "../../providers/registry.js";
import type { ProcessIdentity } from "../../session/facts.js";
import { readSession, type Session } from "../../session/session.js";
import type { Step } from "../../session/step.js";
import type { Track } from "../../session/tracks.js";
import type { Channel, Plan, ReplaySource } from "../command/channel.js";
import { openTrackFile } from "../track-file.js";
import { carriedFacts } from "../turns.js";
import { findTrack } from "./find-track.js";
import { INSIDE_TOOL, processIdentity } from "./identity.js";
import { signalPlayer } from "./replay-signals.js";

const DRIFT_EXIT_CODE = 3;
const FORKED = "forked";

export interface ProcessRun {
  run: Run;
  onSignal(signal: string): void;
  end(): void;
}

/** One turn of a session, in a process that runs several. */
export interface TurnPart {
  session: Session;
  track: Track | undefined;
  fork: Fork | undefined;
}

/** This process's part in the plan: a track to write, one to be answered from, or both. */
export function startProcessRun(plan: Plan, channel: Channel, turn?: TurnPart): ProcessRun {
  const { root, rules, record, replay } = plan;
  const redactor = new Redactor(rules);
  const identity = processIdentity(root, redactor);
  const session = turn?.session ?? (replay && readPlannedSession(replay));
  const facts = turn
    ? carriedFacts(turn.track, true)
    : { process: identity, insideTool: identity.lineage.includes(INSIDE_TOOL) || undefined };
  const onFailure = (message: string) => channel.post({ type: "failed", message });
  const file = record && openTrackFile(record, { facts, redactor, onFailure, isOpen: () => channel.isOpen });

  const exit = process.exit.bind(process);
  const onDrift = (drift: Drift) => {
    channel.post({ type: "drift", drift });
    // In a worker, `exit` would end only the worker.
    if (!isMainThread) process.kill(process.pid, "SIGKILL");
    exit(DRIFT_EXIT_CODE);
  };
  const run = new Run({
    session: replay?.session ?? record?.session ?? "",
    location: record?.folder ?? replay?.folder,
    redactor,
    apis: APIS,
    recorder: file?.recorder,
    replay: replay &&
      session && {
        ...trackOf(session, replay, identity, channel, turn),
        ...playerOptions(session, replay, identity, channel),
      },
    fork: turn ? turn.fork : session && forkOf(session, plan, channel),
    entropy: true,
    onDrift,
    onWarning: warnUser,
    onBlocked: (address) => channel.post({ type: "blocked", address }),
  });
  return {
    run,
    onSignal(signal) {
      run.recorder?.noteEvent(`!${signal}`);
      run.player?.order.signalArrived(signal);
    },
    end() {
      run.end();
      file?.seal();
      const files = [...(run.entropy?.unrecorded ?? [])];
      if (files.length > 0) channel.post({ type: "unrecordedDraws", files });
    },
  };
}

export function readPlannedSession({ folder, session, lone }: ReplaySource): Session {
  return readSession({ ...readSessionFolder(folder, session), lone }, APIS);
}

function trackOf(
  { tracks }: Session,
  { byTurns }: ReplaySource,
  identity: ProcessIdentity,
  channel: Channel,
  turn?: TurnPart,
): Partial<PlayerOptions> {
  if (turn) return { track: turn.track };
  return byTurns ? {} : findTrack(tracks, identity, channel);
}

function forkOf(parent: Session, { fork, replay }: Plan, channel: Channel): Fork | undefined {
  const onFork = (step: number) => {
    channel.claim(FORKED);
    channel.post({ type: "forked", step });
  };
  const forkedElsewhere = () => channel.isClaimed(FORKED);
  const { ignore, sentOnly } = replay ?? {};
  return fork && new Fork(parent, { ...fork, ignore, sentOnly, onFork, forkedElsewhere });
}

function playerOptions(
  { steps, facts }: Session,
  { realtime, ignore, sentOnly }: ReplaySource,
  identity: ProcessIdentity,
  channel: Channel,
): Omit<PlayerOptions, "onDrift"> {
  return {
    stepCount: steps.length,
    sentOnly,
    realtime,
    ignore,
    onServe: (step, call) => channel.post({ type: "served", step: step.step, origin: newOrigin(step, call) }),
    sendSignal: signalPlayer(channel, facts.interrupted === true, identity.lineage !== ""),
  };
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
