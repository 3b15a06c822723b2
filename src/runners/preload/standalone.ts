/** A process with no launcher is its own: it publishes the plan, joins it, and does the launcher's part at exit. */

import fs from "node:fs";
import path from "node:path";
import { Redactor } from "../../../exporters/redaction/redactor.js";
import { NO_RULES, type RedactionRules } from "../../../exporters/redaction/rules.js";
import { openStore } from "../../../exporters/stores/open-store.js";
import { readSessionFolder } from "../../../exporters/stores/session-folder.js";
import { SOME_COMMAND } from "../../base/advice.js";
import { RewindError } from "../../base/errors.js";
import { tellUser, warnUser } from "../../base/tell-user.js";
import { driftText, reportDrift } from "../../engine/drift-report.js";
import { outsideRuns } from "../../engine/scope.js";
import { APIS } from "../../providers/registry.js";
import type { Exit } from "../../session/facts.js";
import { readPrinted } from "../../session/output.js";
import { portablePath, redactedWords } from "../../session/portable.js";
import { readSession } from "../../session/session.js";
import { Channel } from "../command/channel.js";
import { publishPlan } from "../command/command-runner.js";
import { leftoversOf, orphansOf, startGuardian } from "../command/guardian.js";
import { killTrees, livePids } from "../command/process-tree.js";
import { judgeRun } from "../judge-run.js";
import { NewSession, type NewSessionOptions } from "../new-session.js";
import { NO_LAUNCHER } from "../proxy/child-variables.js";
import { planFrom } from "../run-session.js";
import { outcomeOf, type RunOutcome, type RunPlan } from "../runner.js";
import type { RecordTarget } from "../track-file.js";
import { attachProcess } from "./attach.js";

/** Acts on `REWIND_MODE` and `REWIND_SESSION`, or says why it cannot and ends the process. */
export function runThisProcess(mode: string, session = ""): void {
  try {
    if (mode === "record") recordThisProcess({ store: openStore(), id: session || undefined }, NO_RULES);
    else if (mode === "replay") replayThisProcess(session);
    else throw new RewindError("BAD_INPUT", `REWIND_MODE must be record, replay or update, and it is "${mode}".`);
  } catch (error) {
    if (!(error instanceof RewindError)) throw error;
    tellUser([error.message, error.next].filter(Boolean).join("\nnext: "));
    process.exit({ INTEGRITY: 1, DRIFT: 3 }[error.code as string] ?? 2);
  }
}

/** Records this process and its children. `stop` seals the session, which otherwise happens at exit. */
export function recordThisProcess(options: NewSessionOptions, rules: RedactionRules): { id: string; stop(): void } {
  const [script, ...args] = process.argv.slice(1);
  const words = ["node", ...(script ? [portablePath(process.cwd(), script)] : []), ...args];
  const session = new NewSession(options, { command: redactedWords(words, new Redactor(rules)), rules });
  const stop = launchSelf({ mode: { kind: "record", into: session.target }, rules }, (outcome, hasExited) => {
    session.finish({ ...outcome, interrupted: outcome.exit.signal !== null }, hasExited ? {} : { exit: undefined });
    if (session.failures.length === 0) warnOfGaps(session.target);
    session.uploadBlocking();
  });
  return { id: session.target.session, stop };
}

function warnOfGaps({ session, folder }: RecordTarget): void {
  const { gaps = [] } = readSession(readSessionFolder(folder), APIS).facts;
  for (const gap of gaps) warnUser(`session "${session}" is incomplete. ${gap}`);
}

/** The session is read before the agent starts, so it must be a local folder. */
function replayThisProcess(selector: string): void {
  const store = openStore();
  if (store.isRemote && !fs.existsSync(selector)) {
    const message = `REWIND_MODE=replay reads only local folders, and the store is ${store.location}.`;
    const next = { operation: "replay", input: { session: selector, command: SOME_COMMAND } };
    throw new RewindError("BAD_INPUT", message, { next });
  }
  const folder = [path.join(store.location, selector), selector].find((candidate) => fs.existsSync(candidate));
  if (!folder || !selector) {
    const message = `REWIND_SESSION must be a session's whole id or its folder, and there is no "${selector}".`;
    throw new RewindError("SESSION_NOT_FOUND", message, { next: { operation: "list", input: {} } });
  }
  const from = readSession(readSessionFolder(folder), APIS);
  const plan: RunPlan = { ...planFrom(from, { notify: tellUser }), mode: { kind: "replay", from } };
  launchSelf(plan, (outcome) => {
    const verdict = judgeRun(plan, { ...outcome, tracks: from.tracks });
    if (verdict.kind === "empty" || verdict.kind === "otherExit") {
      const how =
        verdict.kind === "empty" ? "captured nothing, so no replay can match" : "ended with another exit code";
      tellUser(`the recording ${how}.`);
      if (verdict.kind === "empty" || outcome.exit.code === 0) process.exitCode = 3;
    }
    if (!("drift" in verdict)) return;
    tellUser(driftText(reportDrift(verdict.drift, { selector })));
    process.exitCode = 3;
  });
}

function launchSelf(plan: RunPlan, afterEnd: (outcome: RunOutcome, hasExited: boolean) => void): () => void {
  const channel = Channel.create();
  const leftovers = leftoversOf(plan);
  const guardian = outsideRuns(() => startGuardian(channel, leftovers));
  const close = () => {
    const left = leftovers === "keep" ? [] : [...livePids(channel), ...orphansOf(channel, leftovers)];
    killTrees(left.filter((pid) => pid !== process.pid));
    channel.close();
    guardian.release();
  };
  const end = (exit?: Exit) => {
    const ending = {
      exit: exit ?? { code: 0, signal: null },
      interrupted: false,
      printed: readPrinted(channel.folder),
    };
    const outcome = outcomeOf(ending, channel.reports(), []);
    close();
    afterEnd(outcome, exit !== undefined);
  };
  try {
    channel.claim(NO_LAUNCHER);
    Object.assign(process.env, publishPlan(plan, channel, { env: process.env }));
    return attachProcess(channel, (exit) => outsideRuns(() => end(exit)));
  } catch (error) {
    outsideRuns(close);
    throw error;
  }
}
