/** Runs a command whose Node and Python processes join the run. They get the plan, and report, through a `Channel`. */

import fs from "node:fs";
import path from "node:path";
import { writeSessionFolder } from "../../../exporters/stores/session-folder.js";
import { warnUser } from "../../base/tell-user.js";
import {
  CHANNEL_VARIABLE,
  LINEAGE_VARIABLE,
  PRELOAD_FLAG,
  PYTHON_VARIABLE,
} from "../../boundaries/children/variables.js";
import { readPrinted } from "../../session/output.js";
import { outsideRunNotices } from "../../session/replayable.js";
import { rootFolders } from "../../session/roots.js";
import type { Session } from "../../session/session.js";
import { startChildProxy } from "../proxy/child-proxy.js";
import type { Target } from "../proxy/child-routes.js";
import {
  effectOptions,
  type Mode,
  outcomeOf,
  type Runner,
  type RunOutcome,
  type RunPlan,
  reportsOf,
} from "../runner.js";
import { turnsToRun } from "../turns.js";
import { Channel } from "./channel.js";
import { type Guardian, leftoversOf, orphansOf, startGuardian } from "./guardian.js";
import { prepareCommand, recordingNotice } from "./prepare-command.js";
import { isOneProgram, refuseEffects, refuseOtherLanguage, refuseUncaptured, servesPython } from "./refusals.js";
import { offlineEnv, recordedEnv } from "./replay-env.js";
import { type Launch, runCommand } from "./run-command.js";

export interface CommandOptions {
  /** For a command that calls a function once for each turn, so that its process stands for no track. */
  byTurns?: boolean;
  /** False leaves the base URLs of the agent's commands as they are, so that their model calls are not recorded. */
  proxy?: boolean;
}

export function commandRunner(launch: Launch, { byTurns = false, proxy }: CommandOptions = {}): Runner {
  return { run };

  async function run(plan: RunPlan): Promise<RunOutcome> {
    const { mode } = plan;
    if (mode.kind !== "record") refuseOtherLanguage(mode.from, launch.command);
    const channel = Channel.create();
    const records = "into" in mode && proxy !== false;
    const childProxy = records ? await startChildProxy(channel, mode.into, launch.env) : undefined;
    const leftovers = leftoversOf(plan);
    const orphans = mode.kind === "record" ? undefined : () => orphansOf(channel, leftovers);
    let guardian: Guardian | undefined;
    let stillProxied: Record<string, Target> | undefined;
    try {
      const start = async () => {
        const env = publishPlan(plan, channel, { ...launch, byTurns });
        const running = runCommand(checkedLaunch(plan, { ...launch, env }), plan.signal, channel, orphans);
        // After the agent, so that it adds nothing to the start-up.
        guardian = startGuardian(channel, leftovers, childProxy?.server);
        return running;
      };
      const ending = await start().finally(async () => {
        stillProxied = await childProxy?.close();
      });
      const tracks = mode.kind === "record" ? [] : byTurns ? turnsToRun(mode.from, plan.turn) : mode.from.tracks;
      const reports = channel.reports();
      const outcome = outcomeOf(
        { ...ending, byTurns, printed: readPrinted(channel.folder), processes: reportsOf(reports, "started").length },
        reports,
        tracks,
      );
      await plan.beforeCleanup?.(channel.folder, outcome);
      return outcome;
    } finally {
      // This also tells any process that is still running to stop writing, before the session is sealed.
      channel.close();
      guardian?.release(stillProxied);
    }
  }
}

/** Writes the plan to the channel, and gives the variables with which a process finds it. */
export function publishPlan(
  plan: RunPlan,
  channel: Channel,
  { env, cwd = process.cwd(), byTurns }: Pick<Launch, "env" | "cwd"> & { byTurns?: boolean },
): NodeJS.ProcessEnv {
  const { mode, rules, ignore, allowHosts, ignoreHosts, turn, sentOnly, realtime, sharedCommand, notify } = plan;
  const from = "from" in mode ? mode.from : undefined;
  const published = "from" in mode ? { ...mode, from: copySession(mode.from, channel) } : mode;
  for (const notice of from ? outsideRunNotices(from) : []) notify?.(notice);
  const request = { rules, ignore, allowHosts, ignoreHosts, turn, sentOnly, realtime, ...effectOptions(plan) };
  channel.writePlan({
    ...request,
    sharedCommand,
    mode: published,
    roots: rootFolders(cwd),
    byTurns,
    launcher: process.pid,
  });
  return {
    ...agentEnv(mode, env),
    // First, so that `fetch` is wrapped before another preload can make a client.
    NODE_OPTIONS: `${PRELOAD_FLAG} ${env.NODE_OPTIONS ?? ""}`.trim(),
    REWIND_MODE: from ? "replay" : "record",
    REWIND_SESSION: "from" in mode ? mode.from.id : mode.into.session,
    [CHANNEL_VARIABLE]: channel.folder,
    [LINEAGE_VARIABLE]: "",
    [PYTHON_VARIABLE]: servesPython(from) ? process.execPath : "",
  };
}

/** In a fork the agent keeps its own keys and base URLs, so that its live calls go where it sends them. */
export function agentEnv(mode: Mode, env: NodeJS.ProcessEnv): NodeJS.ProcessEnv {
  if (mode.kind === "record") return env;
  return mode.kind === "fork" ? recordedEnv(mode.from, env) : offlineEnv(mode.from, env);
}

/** The processes get a copy of the very bytes that were verified, wherever those came from. */
function copySession(session: Session, channel: Channel) {
  refuseUncaptured(session);
  const folder = path.join(channel.folder, "session");
  fs.mkdirSync(folder);
  writeSessionFolder(folder, session.files.segments);
  return { id: session.id, folder, lone: session.files.lone };
}

/** The launch as it is to be made, once it is known that only the agent will run, or that the user allows more. */
function checkedLaunch({ mode, runEffects }: RunPlan, launch: Launch): Launch {
  const { effects, command, env } = prepareCommand(launch.command, launch.env, launch.cwd ?? process.cwd());
  if (mode.kind !== "record" && !runEffects) refuseEffects(mode.from, launch, effects);
  if (mode.kind === "record" && effects.length > 0 && !isOneProgram(launch.command, effects))
    warnUser(recordingNotice(effects));
  return { ...launch, command, env };
}
