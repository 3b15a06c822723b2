import { isMainThread } from "node:worker_threads";
import { readSessionFolder } from "../../../exporters/stores/session-folder.js";
import { flushOutput } from "../../boundaries/output/install.js";
import type { Standstill } from "../../engine/order/watchdog.js";
import { Port } from "../../engine/port.js";
import { real } from "../../engine/real-clock.js";
import { APIS } from "../../providers/registry.js";
import { readSession } from "../../session/session.js";
import type { Channel, PublishedPlan } from "../command/channel.js";
import type { OpenedRun, RunHost } from "../open-run.js";
import type { RunPlan, RunReport } from "../runner.js";
import { ENDING_SIGNALS } from "./lifetime.js";

const DRIFT_EXIT_CODE = 3;
const FORKED = "forked";
const FIRST_SIGNAL = "signal";
const WAIT_MS = 50;

// Taken now, since an agent may replace it.
const exit = process.exit.bind(process);

export type ProcessPlan = RunPlan & Pick<PublishedPlan, "roots">;

/** Reads the session that the published plan names. */
export function runPlanOf({ mode, ...plan }: PublishedPlan): ProcessPlan {
  if (mode.kind === "record") return { ...plan, mode };
  const { id, folder, lone } = mode.from;
  return { ...plan, mode: { ...mode, from: readSession({ ...readSessionFolder(folder, id), lone }, APIS) } };
}

/**
 * Reports go to the launcher, and drift or a blocked connection ends the process. Python may be slow for reasons that its
 * engine cannot see, as a program around a library run may.
 */
export function processHost(
  { mode, roots }: ProcessPlan,
  channel: Channel,
  isChild: boolean,
  isPython = false,
): RunHost {
  const report = (report: RunReport) => {
    if (report.type === "forked") channel.claim(FORKED);
    channel.post(report);
    if (report.type !== "drift" && report.type !== "blocked") return;
    // In a worker, `exit` would end only the worker.
    if (!isMainThread) process.kill(process.pid, "SIGKILL");
    exit(DRIFT_EXIT_CODE);
  };
  const wasInterrupted = mode.kind !== "record" && mode.from.facts.interrupted === true;
  return {
    apis: APIS,
    entropy: true,
    hasBoundaries: true,
    isProcess: true,
    effects: { roots, scratch: channel.folder },
    waiting: { sendSignal: signalPlayer(channel, wasInterrupted, isChild), sharesProcess: isPython },
    forkedElsewhere: () => channel.isClaimed(FORKED),
    isOpen: () => channel.isOpen,
    report,
  };
}

export function endProcessRun({ run, end }: OpenedRun, channel: Channel): void {
  flushOutput(new Port({ run }));
  end();
  for (const file of run.entropy?.unrecorded ?? []) {
    const message = `${file} read a clock or a random value that is not in the recording, and got a fresh one.`;
    channel.post({ type: "warning", message });
  }
}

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
