import fs from "node:fs";
import path from "node:path";
import { NO_RULES } from "../../../exporters/redaction/rules.js";
import { writeSessionFolder } from "../../../exporters/stores/session-folder.js";
import { commandLine } from "../../base/command-line.js";
import { RewindError } from "../../base/errors.js";
import { tellUser } from "../../base/tell-user.js";
import type { Drift } from "../../engine/drift.js";
import { unusedSteps } from "../../engine/expected-steps.js";
import { Ignore } from "../../engine/matching/ignore.js";
import { unusedDrift } from "../../engine/track-player.js";
import { looseNotices, refuseUnreplayable } from "../../session/replayable.js";
import type { Session } from "../../session/session.js";
import type { Step } from "../../session/step.js";
import { turnsOf } from "../turns.js";
import { Channel, type Plan, type ReplaySettings, type Report, reportsOf } from "./channel.js";
import { otherLanguageProgram } from "./other-language.js";
import { offlineEnv } from "./replay-env.js";
import { type CommandResult, type Launch, runCommand } from "./run-command.js";

export interface CommandReplay extends CommandResult {
  served: Step[];
  drift?: Drift;
  /** The origins that model calls had, where they differ from the recorded ones. */
  origins: string[];
  /** The files that read a clock or a random source where the recording has no value. */
  unrecordedDraws: string[];
  /** The addresses that the agent was kept from. */
  blocked: string[];
  /** How many Node processes were captured. Absent under the proxy, which captures none. */
  processes?: number;
}

/** Runs the agent offline, answered from `session`. Writes nothing to the store. */
export async function replayCommand(
  session: Session,
  launch: Launch,
  settings: ReplaySettings = {},
): Promise<CommandReplay> {
  refuseOtherLanguage(session, launch.command);
  const channel = Channel.create();
  try {
    const env = offlineEnv(session.facts, launch.env ?? process.env);
    const result = await runCommand({ ...launch, env }, replayPlan(session, settings, channel), channel);
    return replayOutcome(session, channel.reports(), result, settings);
  } finally {
    channel.close();
  }
}

/** Checks that `session` can be replayed, and lays it out for the agent's processes. */
export function replayPlan(session: Session, settings: ReplaySettings, channel: Channel): Plan {
  refuseUnreplayable(session);
  refuseUncaptured(session);
  // Compiled here first, so that a bad rule is refused before the agent starts.
  new Ignore(settings.ignore);
  for (const notice of looseNotices(session)) tellUser(notice);
  // The processes get a copy of the very bytes that were verified, wherever those came from.
  const folder = path.join(channel.folder, "session");
  fs.mkdirSync(folder);
  writeSessionFolder(folder, session.files.segments);
  const replay = { session: session.id, folder, lone: session.files.lone ?? false, ...settings };
  return { root: process.cwd(), rules: session.facts.rules ?? NO_RULES, replay };
}

export function replayOutcome(
  session: Session,
  reports: Report[],
  result: CommandResult,
  { byTurns }: ReplaySettings = {},
): CommandReplay {
  const served = reportsOf(reports, "served");
  const numbers = new Set(served.map(({ step }) => step));
  const unused = (byTurns ? turnsOf(session) : session.tracks).flatMap((track) =>
    track ? unusedSteps(track, numbers) : [],
  );
  const leftOver = result.interrupted ? undefined : unusedDrift(unused.sort((a, b) => a.step - b.step));
  return {
    ...result,
    served: session.steps.filter(({ step }) => numbers.has(step)),
    drift: reportsOf(reports, "drift")[0]?.drift ?? (leftOver && { session: session.id, ...leftOver }),
    origins: [...new Set(served.flatMap(({ origin }) => origin ?? []))],
    unrecordedDraws: [...new Set(reportsOf(reports, "unrecordedDraws").flatMap(({ files }) => files))],
    blocked: [...new Set(reportsOf(reports, "blocked").map(({ address }) => address))],
    processes: reportsOf(reports, "started").length,
  };
}

/** A program that ran Node when recording, such as a Python wrapper, is trusted to do so again. */
export function refuseOtherLanguage({ id, facts }: Session, command: readonly string[]): void {
  const program = otherLanguageProgram(command);
  if (!program || (facts.process && otherLanguageProgram(facts.command ?? []) === program)) return;
  const message = `${program} is not Node, so without --proxy its calls would go live. It was not started.`;
  throw new RewindError("BAD_INPUT", message, { next: commandLine("replay", id, "--proxy", "--", ...command) });
}

/** What could not be captured when recording cannot be held back now, so running it again would be a live run. */
function refuseUncaptured({ id, steps, tracks }: Session): void {
  if (steps.length > 0 || tracks.some(({ facts }) => facts.process ?? facts.input !== undefined)) return;
  throw new RewindError(
    "DRIFT",
    `Session "${id}" captured no process, so the agent would run live. It was not started.`,
    {
      next: commandLine("doctor", id),
    },
  );
}
