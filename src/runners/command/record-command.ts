import type { SessionFiles } from "../../../exporters/format/lines.js";
import { Redactor } from "../../../exporters/redaction/redactor.js";
import { NO_RULES, type RedactionRules } from "../../../exporters/redaction/rules.js";
import { RewindError } from "../../base/errors.js";
import type { Facts } from "../../session/facts.js";
import { NewSession, type NewSessionOptions } from "../new-session.js";
import { redactedWords } from "../preload/identity.js";
import { Channel, type Report, reportsOf } from "./channel.js";
import { type CommandResult, type Launch, runCommand } from "./run-command.js";

export interface RecordOptions extends Launch, NewSessionOptions {
  rules?: RedactionRules;
  /** Capture through the proxy, in place of the preload. */
  proxy?: boolean;
}

export interface Recording extends CommandResult {
  id: string;
  /** How many Node processes were captured. */
  processes: number;
  /** Why the recording is incomplete. It is then left unsealed. */
  failures: string[];
  /** Set for a remote store, and at the spool's location when the upload failed. */
  files?: SessionFiles;
}

/** Runs the agent live and saves a session. */
export async function recordCommand(options: RecordOptions): Promise<Recording> {
  const { rules = NO_RULES } = options;
  const session = await NewSession.start(options, {
    command: redactedWords(options.command, new Redactor(rules, options.env)),
    rules,
  });
  const channel = Channel.create();
  try {
    const run = options.proxy ? (await import("../proxy/record-proxy.js")).recordThroughProxy : runCommand;
    const running = run(options, { root: process.cwd(), rules, record: session.target }, channel);
    session.timeZone();
    const result = await running;
    const reports = finishRecording(session, channel, {
      exit: result.exit,
      interrupted: result.interrupted || undefined,
    });
    return {
      ...result,
      id: session.target.session,
      failures: session.failures,
      files: await session.upload(),
      processes: reportsOf(reports, "started").length,
    };
  } catch (error) {
    // Our own errors here are refusals to start. After any other, the session may hold calls that were paid for.
    if (error instanceof RewindError) session.discard();
    throw error;
  } finally {
    channel.close();
  }
}

/** Closes the channel first, which tells any process that is still running to stop writing. Returns its reports. */
export function finishRecording(session: NewSession, channel: Channel, facts: Facts): Report[] {
  const reports = channel.reports();
  channel.close();
  session.failures.push(...reportsOf(reports, "failed").map(({ message }) => message));
  session.finish(facts);
  return reports;
}
