import workerThreads, { isMainThread } from "node:worker_threads";
import { INSIDE_TOOL } from "../../boundaries/children/variables.js";
import { setProjectRoot } from "../../boundaries/entropy/call-site.js";
import { installBoundaries } from "../../boundaries/list.js";
import type { Run } from "../../engine/run.js";
import { setProcessRun } from "../../engine/scope.js";
import type { Exit } from "../../session/facts.js";
import type { Channel } from "../command/channel.js";
import { currentLineage } from "./identity.js";
import { watchLifetime } from "./lifetime.js";
import { startProcessRun } from "./process-run.js";

/** Makes this whole process, or worker, one track of the launcher's run. Returns the function that ends it early. */
export function attachProcess(channel: Channel, afterEnd?: (exit?: Exit) => void): () => void {
  const plan = channel.readPlan();
  const processRun = startProcessRun(plan, channel);
  const { run } = processRun;
  const lineage = currentLineage();

  setProjectRoot(plan.root);
  setProcessRun(run, {
    root: plan.root,
    lineage,
    insideTool: lineage.includes(INSIDE_TOOL),
    claim: (name) => channel.claim(name),
    isClaimed: (name) => channel.isClaimed(name),
    release: (name) => channel.release(name),
    leaveRun() {
      if (!run.recorder) return;
      run.recorder.addFacts({ insideTool: true });
      run.flush();
      setProcessRun(undefined);
    },
  });
  installBoundaries("process");
  if (!isMainThread) flushBeforeMessages(run);

  let ended = false;
  if (isMainThread) channel.post({ type: "started", pid: process.pid });
  const end = (exit?: Exit) => {
    if (ended) return;
    ended = true;
    processRun.end();
    if (isMainThread) channel.post({ type: "ended", pid: process.pid });
    afterEnd?.(exit);
  };
  watchLifetime({
    onSignal(signal) {
      channel.post({ type: "signalled", signal });
      processRun.onSignal(signal);
    },
    onEnd: end,
  });
  return () => {
    end();
    setProcessRun(undefined);
  };
}

/** A worker is often terminated as soon as it has answered, and no code of ours runs then. */
function flushBeforeMessages(run: Run): void {
  const port = workerThreads.parentPort;
  if (!port) return;
  const { postMessage } = port;
  port.postMessage = (...args) => {
    run.flush();
    postMessage.apply(port, args);
  };
}
