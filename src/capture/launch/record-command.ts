import fs from "node:fs";
import { messageOf } from "../../../exporters/errors.js";
import type { Segment } from "../../../exporters/format/segment-reader.js";
import { Redactor } from "../../../exporters/redaction/redactor.js";
import { NO_RULES, type RedactionRules } from "../../../exporters/redaction/rules.js";
import { newSessionId } from "../../../exporters/stores/session-id.js";
import type { Store } from "../../../exporters/stores/store.js";
import type { Exit } from "../../session/facts.js";
import { Channel, reportsOf } from "../channel.js";
import { redactedWords } from "../process/identity.js";
import { type CommandResult, type Launch, runCommand } from "./run-command.js";
import { RunSegment } from "./run-segment.js";

export interface RecordOptions extends Launch {
  store: Store;
  /** Default: the date and time. */
  id?: string;
  rules?: RedactionRules;
  plain?: boolean;
  /** Capture through the proxy, in place of the preload. */
  proxy?: boolean;
}

export interface Recording extends CommandResult {
  id: string;
  /** How many Node processes were captured. */
  processes: number;
  /** Why the recording is incomplete. It is then left unsealed. */
  failures: string[];
}

/** Runs the agent live and saves a session. */
export async function recordCommand(options: RecordOptions): Promise<Recording> {
  const { store, id = newSessionId(), rules = NO_RULES, plain = false } = options;
  const channel = Channel.create();
  try {
    const folder = store.create(id);
    const command = redactedWords(options.command, new Redactor(rules, options.env));
    const segment = new RunSegment(folder, id, { command, rules });
    const plan = { mode: "record", session: id, root: process.cwd(), folder, rules, plain } as const;
    const run = options.proxy ? (await import("../proxy/record-proxy.js")).recordThroughProxy : runCommand;
    const result = await run(options, plan, channel).catch((error) => {
      // Nothing ran, so the id is free to be used again.
      fs.rmSync(folder, { recursive: true });
      throw error;
    });

    const reports = channel.reports();
    channel.close();
    const failures = reportsOf(reports, "failed").map(({ message }) => message);
    try {
      const { timeZone } = new Intl.DateTimeFormat().resolvedOptions();
      segment.end({
        exit: result.exit,
        interrupted: result.interrupted || undefined,
        timeZone,
        warnings: failures.map((message) => `Recording failed part-way: ${message}`),
      });
      const members = segment.members();
      if (failures.length === 0 && !wasKilled(result.exit, members)) segment.seal(members);
    } catch (error) {
      failures.push(messageOf(error));
    }
    return { ...result, id, failures, processes: reportsOf(reports, "started").length };
  } finally {
    channel.close();
  }
}

/** A process that could not close its own segment may have had calls in flight, so the run is not known to be whole. */
function wasKilled({ code, signal }: Exit, members: Segment[]): boolean {
  const bySignal = signal !== null || (code ?? 0) > 128;
  return bySignal && members.some((member) => !member.seal);
}
