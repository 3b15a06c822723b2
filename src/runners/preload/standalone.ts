import fs from "node:fs";
import path from "node:path";
import { Redactor } from "../../../exporters/redaction/redactor.js";
import type { RedactionRules } from "../../../exporters/redaction/rules.js";
import { readSessionFolder } from "../../../exporters/stores/session-folder.js";
import type { Store } from "../../../exporters/stores/store.js";
import { commandLine } from "../../base/command-line.js";
import { RewindError } from "../../base/errors.js";
import { tellUser } from "../../base/tell-user.js";
import { driftText, reportDrift } from "../../engine/drift-report.js";
import { APIS } from "../../providers/registry.js";
import type { Exit } from "../../session/facts.js";
import { readSession } from "../../session/session.js";
import { Channel, type Plan } from "../command/channel.js";
import { finishRecording } from "../command/record-command.js";
import { replayOutcome, replayPlan } from "../command/replay-command.js";
import { offlineEnv } from "../command/replay-env.js";
import { environment } from "../command/run-command.js";
import { NewSession, type NewSessionOptions } from "../new-session.js";
import type { RecordTarget } from "../track-file.js";
import { attachProcess } from "./attach.js";
import { portablePath, redactedWords } from "./identity.js";

/** Records this process and its children with no launcher: it starts the session itself, and seals it at exit. */
export function recordThisProcess(
  options: NewSessionOptions,
  rules: RedactionRules,
): { target: RecordTarget; stop(): void } {
  const [script, ...args] = process.argv.slice(1);
  const words = ["node", ...(script ? [portablePath(process.cwd(), script)] : []), ...args];
  const session = new NewSession(options, { command: redactedWords(words, new Redactor(rules)), rules });
  const channel = Channel.create();
  const stop = launchSelf({ root: process.cwd(), rules, record: session.target }, channel, (exit) => {
    finishRecording(session, channel, { exit, interrupted: Boolean(exit?.signal) || undefined });
    session.uploadBlocking();
  });
  return { target: session.target, stop };
}

/** Replays this process with no launcher. The session is read before the agent starts, so it must be a local folder. */
export function replayThisProcess(selector: string, store: Store): void {
  if (store.isRemote && !fs.existsSync(selector)) {
    throw new RewindError(
      "BAD_INPUT",
      `REWIND_MODE=replay reads only local folders, and the store is ${store.location}.`,
      {
        next: commandLine("replay", selector, "--", "node", "agent.js"),
      },
    );
  }
  const folder = [path.join(store.location, selector), selector].find((candidate) => fs.existsSync(candidate));
  if (!folder || !selector) {
    const message = `REWIND_SESSION must be a session's whole id or its folder, and there is no "${selector}".`;
    throw new RewindError("SESSION_NOT_FOUND", message, { next: commandLine("list") });
  }
  const session = readSession(readSessionFolder(folder), APIS);
  const channel = Channel.create();
  try {
    Object.assign(process.env, offlineEnv(session.facts, process.env));
    launchSelf(replayPlan(session, {}, channel), channel, (exit = { code: 0, signal: null }) => {
      const { drift } = replayOutcome(session, channel.reports(), { exit, output: "", interrupted: false });
      channel.close();
      if (!drift) return;
      tellUser(driftText(reportDrift(drift, { selector })));
      process.exitCode = 3;
    });
  } catch (error) {
    channel.close();
    throw error;
  }
}

function launchSelf(plan: Plan, channel: Channel, afterEnd: (exit?: Exit) => void): () => void {
  channel.writePlan(plan);
  Object.assign(process.env, environment({}, plan, channel));
  return attachProcess(channel, afterEnd);
}

export { openStore } from "../../../exporters/stores/open-store.js";
