import type { Run } from "../../engine/run.js";
import { setProcessRun } from "../../engine/shared-state.js";
import type { Channel } from "../channel.js";
import { watchLifetime } from "./lifetime.js";
import { recordProcess } from "./record-process.js";
import { replayProcess } from "./replay-process.js";

export interface ProcessRun {
  run: Run;
  end(): void;
}

/** Makes this whole process one track of the launcher's run. */
export function attachProcess(channel: Channel): void {
  const plan = channel.readPlan();
  const processRun = plan.mode === "record" ? recordProcess(plan, channel) : replayProcess(plan, channel);
  if (!processRun) return;

  let ended = false;
  channel.post({ type: "started", pid: process.pid });
  setProcessRun(processRun.run);
  watchLifetime({
    onSignal: (signal) => channel.post({ type: "signalled", signal }),
    onEnd() {
      if (ended) return;
      ended = true;
      processRun.end();
      channel.post({ type: "ended", pid: process.pid });
    },
  });
}
