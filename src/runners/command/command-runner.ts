/** Runs a command with the preload in each of its Node processes. They get the plan, and report, through a `Channel`. */

import fs from "node:fs";
import path from "node:path";
import { writeSessionFolder } from "../../../exporters/stores/session-folder.js";
import { option } from "../../base/advice.js";
import { RewindError } from "../../base/errors.js";
import { CHANNEL_VARIABLE, LINEAGE_VARIABLE, PRELOAD_FLAG } from "../../boundaries/children/variables.js";
import { outsideRunNotices } from "../../session/replayable.js";
import { rootFolders } from "../../session/roots.js";
import type { Session } from "../../session/session.js";
import {
  effectOptions,
  type Mode,
  outcomeOf,
  type Runner,
  type RunOutcome,
  type RunPlan,
  reportsOf,
} from "../runner.js";
import { turnsOf } from "../turns.js";
import { Channel } from "./channel.js";
import { offlineEnv, recordedEnv } from "./replay-env.js";
import { type Launch, runCommand } from "./run-command.js";

/** `byTurns` is for a command that calls a function once for each turn, so that its process stands for no track. */
export function commandRunner(launch: Launch, byTurns = false): Runner {
  return { run };

  async function run(plan: RunPlan): Promise<RunOutcome> {
    const { mode } = plan;
    if (mode.kind !== "record") refuseOtherLanguage(mode.from, launch.command);
    const channel = Channel.create();
    try {
      const env = publishPlan(plan, channel, { ...launch, byTurns });
      const ending = await runCommand({ ...launch, env }, plan.signal, channel, mode.kind !== "record");
      const tracks = mode.kind === "record" ? [] : byTurns ? turnsOf(mode.from) : mode.from.tracks;
      const reports = channel.reports();
      return outcomeOf({ ...ending, processes: reportsOf(reports, "started").length }, reports, tracks);
    } finally {
      // This also tells any process that is still running to stop writing, before the session is sealed.
      channel.close();
    }
  }
}

/** Writes the plan to the channel, and gives the variables with which a process finds it. */
export function publishPlan(
  plan: RunPlan,
  channel: Channel,
  { env, cwd = process.cwd(), byTurns }: Pick<Launch, "env" | "cwd"> & { byTurns?: boolean },
): NodeJS.ProcessEnv {
  const { mode, rules, ignore, allowHosts, sentOnly, realtime, notify } = plan;
  const from = "from" in mode ? mode.from : undefined;
  const published = "from" in mode ? { ...mode, from: copySession(mode.from, channel) } : mode;
  for (const notice of from ? outsideRunNotices(from) : []) notify?.(notice);
  const request = { rules, ignore, allowHosts, sentOnly, realtime, ...effectOptions(plan) };
  channel.writePlan({ ...request, mode: published, roots: rootFolders(cwd), byTurns });
  return {
    ...agentEnv(mode, env),
    // First, so that `fetch` is wrapped before another preload can make a client.
    NODE_OPTIONS: `${PRELOAD_FLAG} ${env.NODE_OPTIONS ?? ""}`.trim(),
    REWIND_MODE: from ? "replay" : "record",
    REWIND_SESSION: "from" in mode ? mode.from.id : mode.into.session,
    [CHANNEL_VARIABLE]: channel.folder,
    [LINEAGE_VARIABLE]: "",
  };
}

/** In a fork the agent keeps its own keys and base URLs, so that its live calls go where it sends them. */
export function agentEnv(mode: Mode, env: NodeJS.ProcessEnv): NodeJS.ProcessEnv {
  if (mode.kind === "record") return env;
  return mode.kind === "fork" ? recordedEnv(mode.from.facts, env) : offlineEnv(mode.from.facts, env);
}

/** The processes get a copy of the very bytes that were verified, wherever those came from. */
function copySession(session: Session, channel: Channel) {
  refuseUncaptured(session);
  const folder = path.join(channel.folder, "session");
  fs.mkdirSync(folder);
  writeSessionFolder(folder, session.files.segments);
  return { id: session.id, folder, lone: session.files.lone };
}

/** A program that ran Node when recording, such as a Python wrapper, is trusted to do so again. */
function refuseOtherLanguage({ id, facts }: Session, command: readonly string[]): void {
  const program = otherLanguageProgram(command);
  if (!program || (facts.process && otherLanguageProgram(facts.command ?? []) === program)) return;
  const message = `${program} is not Node, so without ${option("proxy")} its calls would go live. It was not started.`;
  throw new RewindError("BAD_INPUT", message, {
    next: { operation: "replay", input: { session: id, proxy: true, command } },
  });
}

/** What could not be captured when recording cannot be held back now, so running it again would be a live run. */
function refuseUncaptured({ id, steps, tracks }: Session): void {
  if (steps.length > 0 || tracks.some(({ facts }) => facts.process ?? facts.input !== undefined)) return;
  const message = `Session "${id}" captured no process, so the agent would run live. It was not started.`;
  throw new RewindError("DRIFT", message, { next: { operation: "doctor", input: { session: id } } });
}

const NOT_NODE = new RegExp(
  `^(${[
    "python[\\d.]*w?|py|pypy[\\d.]*|ipython|pytest|uvx?|pipx|pipenv|poetry|pdm|hatch|uvicorn|streamlit",
    "ruby|bundle|rake|rails|rspec|php[\\d.]*|perl|lua|rscript|julia|elixir|mix|swift|dart",
    "go|cargo|java|kotlin|scala|mvnw?|gradlew?|sbt|dotnet|deno|curl|wget",
    ".+\\.(py|rb|php|pl|jar)",
  ].join("|")})$`,
);

/** The name of the command's program, if that is plainly not Node and so would ignore the preload. */
function otherLanguageProgram(command: readonly string[]): string | undefined {
  const names = command.map((word) => (/^(-|\w+=)/.test(word) ? "" : path.basename(word).toLowerCase()));
  const program = names.find((name) => name !== "" && name !== "env")?.replace(/\.(exe|cmd|bat)$/, "");
  return program !== undefined && NOT_NODE.test(program) ? program : undefined;
}
