import workerThreads, { isMainThread } from "node:worker_threads";
import { Redactor } from "../../../exporters/redaction/redactor.js";
import { INSIDE_TOOL, runAgainClaim, runAgainClaims } from "../../boundaries/children/variables.js";
import { setProjectRoot } from "../../boundaries/entropy/call-site.js";
import { installBoundaries } from "../../boundaries/list.js";
import type { Run } from "../../engine/run.js";
import { setProcessRun } from "../../engine/scope.js";
import type { Exit, Facts, ProcessIdentity } from "../../session/facts.js";
import type { Channel } from "../command/channel.js";
import { openRun } from "../open-run.js";
import { variablesInsideStep } from "../proxy/child-variables.js";
import type { RunPlan } from "../runner.js";
import { enclosingStep, findTrack, missingArguments, processIdentity } from "./identity.js";
import { watchLifetime } from "./lifetime.js";
import { endProcessRun, processHost, runPlanOf } from "./process-run.js";
import { sharedValues } from "./shared-values.js";

/** Makes this whole process, or worker, one track of the launcher's run. Returns the function that ends it early. */
export function attachProcess(channel: Channel, afterEnd?: (exit?: Exit) => void): () => void {
  return joinRun(channel, { afterEnd }).end;
}

/** With a `language`, the agent is another process, whose boundary calls are reported to this one. */
export function joinRun(
  channel: Channel,
  { language, afterEnd }: { language?: Facts["language"]; afterEnd?(exit?: Exit): void },
): { end(): void; suppliedWords: string[] } {
  // Taken now, since the agent is given the recorded one.
  const { pid } = process;
  const published = channel.readPlan();
  const { roots, byTurns } = published;
  const root = roots.project;
  const plan = runPlanOf(published);
  const redactor = new Redactor(plan.rules);
  const identity = processIdentity(root, redactor);
  const suppliedWords = isMainThread && !byTurns ? addRecordedArguments(plan, identity, channel) : [];
  const { lineage } = identity;
  const insideTool = lineage.includes(INSIDE_TOOL);
  const found =
    "from" in plan.mode && !byTurns && !insideTool ? findTrack(plan.mode.from.tracks, identity, channel) : undefined;
  const host = processHost(plan, channel, lineage !== "", language === "python");
  const facts = { process: identity, language, insideTool: insideTool || undefined, insideStep: enclosingStep() };
  const waiting = { ...host.waiting, confirm: found?.confirm };
  const opened = openRun(plan, found?.track, { ...host, redactor, facts, waiting, suppliedWords, isStartUp: byTurns });
  const { run } = opened;

  setProjectRoot(root);
  setProcessRun(run, {
    root,
    lineage,
    insideTool,
    claim: (name) => channel.claim(name),
    isClaimed: (name) => channel.isClaimed(name),
    release: (name) => channel.release(name),
    ...sharedValues(channel.folder),
    mustRunAgain(other) {
      for (const name of runAgainClaims(other)) channel.claim(name);
    },
    willRunAgain: () => !facts.insideStep || channel.isClaimed(runAgainClaim(lineage)),
    variablesInside: (step, child) => variablesInsideStep(channel, step, child),
    leaveRun() {
      if (!run.recorder) return;
      run.recorder.addFacts({ insideTool: true });
      run.flush();
      setProcessRun(undefined);
    },
  });
  if (!language) installBoundaries("process", true);
  if (!isMainThread) flushBeforeMessages(run);

  let ended = false;
  if (isMainThread) channel.post({ type: "started", pid });
  const end = (exit?: Exit) => {
    if (ended) return;
    ended = true;
    if (language) channel.post({ type: "ending", pid });
    endProcessRun(opened, channel);
    if (isMainThread) channel.post({ type: "ended", pid });
    afterEnd?.(exit);
  };
  watchLifetime({
    onSignal(signal) {
      channel.post({ type: "signalled", signal });
      run.recorder?.noteEvent(`!${signal}`);
      run.player?.order.signalArrived(signal);
    },
    // Node prints it after the last of our code has run, so it is not in the recorded output.
    onCrash: ({ name, message }) => run.recorder?.addFacts({ uncaught: run.redactor.text(`${name}: ${message}`) }),
    onEnd: end,
  });
  return {
    suppliedWords,
    end() {
      end();
      setProcessRun(undefined);
    },
  };
}

/** They are given as values, like a recorded variable. The script that runs is still the user's. */
function addRecordedArguments({ mode, sharedCommand }: RunPlan, identity: ProcessIdentity, channel: Channel): string[] {
  if (!sharedCommand || !("from" in mode)) return [];
  const { missing, refusal } = missingArguments(mode.from.tracks, identity, sharedCommand);
  if (refusal) {
    channel.post({ type: "refused", message: refusal });
    process.exit(2);
  }
  process.argv.push(...missing);
  identity.args.push(...missing);
  return missing;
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
