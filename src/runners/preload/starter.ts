/** Node programs that only start the agent. They are no part of the run, but what they start is looked at first. */
import { blockThread } from "../../base/block-thread.js";
import { ownPath, requireOwn } from "../../base/own-files.js";
import { warnUser } from "../../base/tell-user.js";
import { INSIDE_TOOL, LINEAGE_VARIABLE, withPreload } from "../../boundaries/children/variables.js";
import { spawner } from "../../boundaries/processes/install.js";
import { variablesOf } from "../../boundaries/processes/launch.js";
import type { Channel } from "../command/channel.js";
import { describeEffects, prepareCommand, RUN_VARIABLES, recordingNotice } from "../command/prepare-command.js";
import { entryScript } from "./identity.js";

const inPackages = (names: string) => new RegExp(`/node_modules/(${names.replaceAll(" ", "|")})/`);

/** Their own traffic, such as an update check, is not part of the run. */
const LAUNCHERS = [
  /\/(npm-cli|npx-cli|pnpm|pnpx|yarn|yarnpkg|yarn-[\d.]+|corepack)(\.[cm]?js)?$/,
  /\/corepack\/dist\/\w+\.js$/,
  /\/tsx\/dist\/cli\.[cm]?js$/,
];
const SCRIPT_RUNNERS = inPackages("cross-env dotenv-cli @dotenvx/dotenvx env-cmd concurrently npm-run-all2? nodemon");
/** A replay must run the agent's code as it is now, so what builds that code runs for real. */
const COMPILERS = inPackages(
  "typescript @typescript/[^/]+ esbuild tsup tsdown rollup webpack(-cli)? @swc/cli @babel/cli @vercel/ncc unbuild pkgroll",
);
const HALT_MS = 2000;

/** What this process is, if it is not one of the agent's. Under the agent, a compiler is a command like any other. */
export function starterKind(): "launcher" | "other" | undefined {
  const script = entryScript();
  if (script === ownPath("cli")) return "other";
  const file = script?.replaceAll("\\", "/") ?? "";
  if (LAUNCHERS.some((pattern) => pattern.test(file))) return "launcher";
  if (process.env[LINEAGE_VARIABLE]) return undefined;
  return SCRIPT_RUNNERS.test(file) ? "launcher" : COMPILERS.test(file) ? "other" : undefined;
}

/** Sees that each script joins the run, and stops a replay before one that would act for real. */
export function watchScripts(channel: Channel): void {
  // Inside a tool or a command, everything is served whole or is meant to be live.
  if (process.env[LINEAGE_VARIABLE]?.includes(INSIDE_TOOL)) return;
  // Now, since Yarn's compile cache breaks `require` of an ES module.
  requireOwn("examine");
  const joined = Object.fromEntries(RUN_VARIABLES.map((name) => [name, process.env[name]]));
  const { spawn } = spawner;
  spawner.spawn = function (options) {
    if (!channel.isOpen) return spawn.call(this, options);
    const given = variablesOf(options);
    const NODE_OPTIONS = withPreload(given.NODE_OPTIONS);
    const [argv0 = options.file, ...rest] = options.args ?? [];
    const cwd = options.cwd ?? process.cwd();
    const { command, env, effects } = prepareCommand(
      [options.file, ...rest],
      { ...given, ...joined, NODE_OPTIONS },
      cwd,
    );
    if (effects.length > 0) onEffects(channel, effects);
    const [file = options.file] = command;
    const args = file === options.file ? command.with(0, argv0) : command;
    const envPairs = Object.entries(env).map(([name, value = ""]) => `${name}=${value}`);
    return spawn.call(this, { ...options, file, args, envPairs });
  };
}

function onEffects(channel: Channel, effects: string[]): void {
  const { mode, runEffects } = channel.readPlan();
  if (mode.kind === "record") warnUser(recordingNotice(effects));
  if (mode.kind === "record" || runEffects) return;
  const step = channel.reportsOf("served").length;
  const effect = { actual: describeEffects(effects), why: "only Node and Python programs are recorded" };
  channel.post({ type: "drift", drift: { session: mode.from.id, reason: "effect", step, ...effect } });
  haltIfStopped(channel);
  process.exit(3);
}

/** When this process has stopped the run, a shell above it must not see it end and go on. So it waits to be killed. */
export function haltIfStopped(channel: Channel): void {
  if (!channel.mustStop || channel.readPlan().launcher === process.ppid) return;
  blockThread(HALT_MS);
}
