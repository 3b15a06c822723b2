/** The run of one launched process: its part in the plan that the launcher published. */
import { isMainThread } from "node:worker_threads";
import { Redactor } from "../../../exporters/redaction/redactor.js";
import { readSessionFolder } from "../../../exporters/stores/session-folder.js";
import { INSIDE_TOOL } from "../../boundaries/children/variables.js";
import type { Run } from "../../engine/run.js";
import { APIS } from "../../providers/registry.js";
import { readSession } from "../../session/session.js";
import type { Channel, Plan } from "../command/channel.js";
import { type OpenedRun, openRun, type RunHost } from "../open-run.js";
import type { Mode, RunPlan, RunReport } from "../runner.js";
import type { RecordTarget } from "../track-file.js";
import { findTrack } from "./find-track.js";
import { processIdentity } from "./identity.js";
import { signalPlayer } from "./replay-signals.js";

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
