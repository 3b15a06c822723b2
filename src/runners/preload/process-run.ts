/** The run of one launched process: its part in the plan that the launcher published. */

import { isDeepStrictEqual } from "node:util";
import { isMainThread } from "node:worker_threads";
import { Redactor } from "../../../exporters/redaction/redactor.js";
import { readSessionFolder } from "../../../exporters/stores/session-folder.js";
import { INSIDE_TOOL } from "../../boundaries/children/variables.js";
import type { Standstill } from "../../engine/order/watchdog.js";
import { real } from "../../engine/real-clock.js";
import type { Run } from "../../engine/run.js";
import { APIS } from "../../providers/registry.js";
import type { ProcessIdentity } from "../../session/facts.js";
import { readSession } from "../../session/session.js";
import type { Track } from "../../session/tracks.js";
import type { Channel, Plan } from "../command/channel.js";
import { type OpenedRun, openRun, type RunHost } from "../open-run.js";
import type { Mode, RunPlan, RunReport } from "../runner.js";
import type { RecordTarget } from "../track-file.js";
import { processIdentity } from "./identity.js";
import { ENDING_SIGNALS } from "./lifetime.js";

const DRIFT_EXIT_CODE = 3;
const FORKED = "forked";

// Taken now, since an agent may replace it.
const exit = process.exit.bind(process);

export interface ProcessRun {
  run: Run;
  onSignal(signal: string): void;
  end(): void;
}

export function startProcessRun(published: Plan, channel: Channel): ProcessRun {
  const plan = runPlanOf(published);
  const redactor = new Redactor(plan.rules);
  const identity = processIdentity(published.root, redactor);
  const from = plan.mode.kind === "record" ? undefined : plan.mode.from;
  const found = from && !published.replay?.byTurns ? findTrack(from.tracks, identity, channel) : undefined;

  const host = processHost(plan, channel, identity.lineage !== "");
  const opened = openRun(plan, found?.track, {
    ...host,
    redactor,
    facts: { process: identity, insideTool: identity.lineage.includes(INSIDE_TOOL) || undefined },
    waiting: { ...host.waiting, confirm: found?.confirm },
  });
  const { run } = opened;
  return {
    run,
    onSignal(signal) {
      run.recorder?.noteEvent(`!${signal}`);
      run.player?.order.signalArrived(signal);
    },
    end: () => endProcessRun(opened, channel),
  };
}

/** Reads the session that the published plan names. */
export function runPlanOf({ rules, record, replay, fork }: Plan): RunPlan {
  const into = record as RecordTarget;
  if (!replay) return { rules, mode: { kind: "record", into } };
  const from = readSession({ ...readSessionFolder(replay.folder, replay.session), lone: replay.lone }, APIS);
  const mode: Mode = fork ? { kind: "fork", from, into, settings: fork } : { kind: "replay", from };
  return { ...replay, rules, mode };
}

/** Reports go to the launcher, and drift ends the process. */
export function processHost({ mode }: RunPlan, channel: Channel, isChild: boolean): RunHost {
  const report = (report: RunReport) => {
    if (report.type === "forked") channel.claim(FORKED);
    channel.post(report);
    if (report.type !== "drift") return;
    // In a worker, `exit` would end only the worker.
    if (!isMainThread) process.kill(process.pid, "SIGKILL");
    exit(DRIFT_EXIT_CODE);
  };
  const wasInterrupted = mode.kind !== "record" && mode.from.facts.interrupted === true;
  return {
    apis: APIS,
    entropy: true,
    isProcess: true,
    waiting: { sendSignal: signalPlayer(channel, wasInterrupted, isChild) },
    forkedElsewhere: () => channel.isClaimed(FORKED),
    isOpen: () => channel.isOpen,
    report,
  };
}

export function endProcessRun({ run, end }: OpenedRun, channel: Channel): void {
  end();
  for (const file of run.entropy?.unrecorded ?? []) {
    const message = `${file} read a clock or a random value that is not in the recording, and got a fresh one.`;
    channel.post({ type: "warning", message });
  }
}

export interface FoundTrack {
  track?: Track;
  /** Asked before the first step is served. False when another process has taken the track. */
  confirm(): boolean;
}

/**
 * The recorded process that this one stands for: by entry script, then by arguments and spawn order. A script that the
 * recording does not know may be the agent under a new name, or just a helper: it borrows the first free track, and
 * takes it only when it makes a call.
 */
function findTrack(tracks: Track[], identity: ProcessIdentity, channel: Channel): FoundTrack {
  const eligible = tracks.filter((track) => !track.facts.insideTool);
  const likeness = ({ facts }: Track) =>
    Number(isDeepStrictEqual(facts.process?.args, identity.args)) * 2 +
    Number(facts.process?.lineage === identity.lineage);
  const ranked = eligible.sort((a, b) => likeness(b) - likeness(a));

  const sameScript = ranked.filter(({ facts }) => facts.process?.entry === identity.entry);
  if (sameScript.length > 0) return { track: sameScript.find(({ id }) => channel.claim(id)), confirm: () => true };

  const track = ranked.find(({ id, steps }) => steps.length > 0 && !channel.isClaimed(id));
  let owned = false;
  return { track, confirm: () => (owned ||= track !== undefined && channel.claim(track.id)) };
}

const FIRST_SIGNAL = "signal";
const WAIT_MS = 50;

/**
 * Decides when a recorded signal is played. One that came from outside, such as Ctrl-C, will not come again: so it is
 * played as soon as the agent stands still, in the first process before its children. One that the agent's processes
 * sent each other does come again, and is waited for.
 */
function signalPlayer(channel: Channel, fromOutside: boolean, isChild: boolean) {
  return (signal: string, how: Standstill): void => {
    const due = fromOutside && (!isChild || channel.isClaimed(FIRST_SIGNAL));
    if (!due && how !== "overdue") {
      if (how === "drained") real.setTimeout(() => {}, WAIT_MS);
      return;
    }
    channel.claim(FIRST_SIGNAL);
    const ending = ENDING_SIGNALS.find((known) => known === signal);
    if (ending) process.emit(ending, ending);
  };
}
