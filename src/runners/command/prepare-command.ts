/** Readies a command that is on the way to the agent, such as a shell or a package's script. Only Node and Python can be served. */

import fs from "node:fs";
import path from "node:path";
import { option } from "../../base/advice.js";
import { shellWords } from "../../base/command-line.js";
import { messageOf } from "../../base/errors.js";
import { requireOwn } from "../../base/own-files.js";
import {
  CHANNEL_VARIABLE,
  LINEAGE_VARIABLE,
  PRELOAD_FLAG,
  PYTHON_VARIABLE,
} from "../../boundaries/children/variables.js";
import { pythonVariables } from "../../boundaries/python/program.js";
import { findProgram } from "./find-program.js";
import type * as Examine from "./scripts/examine.js";

type Env = NodeJS.ProcessEnv;

export const RUN_VARIABLES = ["REWIND_MODE", "REWIND_SESSION", CHANNEL_VARIABLE, LINEAGE_VARIABLE, PYTHON_VARIABLE];
const EFFECTS_SHOWN = 3;

/** Gives the command and the environment to start it with. They are changed only if `env` has the run's variables. */
export function prepareCommand(command: readonly string[], env: Env, cwd: string): Examine.Examined & { env: Env } {
  const asGiven = { command: [...command], env, effects: [], startsNode: true, startsPython: false };
  try {
    const file = findProgram(command[0] ?? "", env, cwd);
    if (file && fs.realpathSync(file) === process.execPath && !command.some((word) => word.startsWith("--run")))
      return asGiven;
    const canJoin = env[CHANNEL_VARIABLE] && process.platform !== "win32";
    const join = canJoin ? ["/bin/sh", "-c", joinScript(env), "sh"] : undefined;
    const examined = requireOwn<typeof Examine>("examine").examine(command, env, cwd, join);
    const isUnknown = join && examined.effects.length > 0;
    const python = env[PYTHON_VARIABLE] && (examined.startsPython || isUnknown) && pythonVariables(env);
    return { ...examined, env: { ...(isUnknown ? withNodeShim(env) : env), ...python } };
  } catch (error) {
    return { ...asGiven, effects: [`${shellWords(command)} (it could not be read: ${messageOf(error)})`] };
  }
}

/** As in "`rm -rf out` and `> log`". */
export function describeEffects(effects: string[]): string {
  const all = [...new Set(effects)];
  const more = all.length > EFFECTS_SHOWN ? [`${all.length - EFFECTS_SHOWN} more`] : [];
  return new Intl.ListFormat("en").format([...all.slice(0, EFFECTS_SHOWN).map((effect) => `\`${effect}\``), ...more]);
}

export function recordingNotice(effects: string[]): string {
  const what = `${describeEffects(effects)} cannot be recorded, since only Node and Python programs are`;
  return `${what}. To replay, give the agent's own command, or let it all run again with ${option("runEffects")}.`;
}

/** A shell script that runs its arguments in the run. It needs no file of ours, so it works after the run has ended too. */
function joinScript(env: Env): string {
  const flag = shellWords([PRELOAD_FLAG]);
  const variables = RUN_VARIABLES.map((name) => `${name}=${shellWords([env[name] ?? ""])}`).join(" ");
  return [
    `case $NODE_OPTIONS in ${flag}*) ;; *) export NODE_OPTIONS=${flag}"\${NODE_OPTIONS:+ $NODE_OPTIONS}" ;; esac`,
    `[ "\${${CHANNEL_VARIABLE}+set}" ] || export ${variables}`,
    'exec "$@"',
  ].join("; ");
}

/** For a program that we cannot read, such as `make`: the `node` that it finds joins the run, and takes itself off the path. */
function withNodeShim(env: Env): Env {
  const folder = fs.mkdtempSync(path.join(env[CHANNEL_VARIABLE] ?? "", "bin-"));
  const entry = shellWords([`${folder}:`]);
  const leave = `while case $PATH in *${entry}*) ;; *) false ;; esac; do PATH=\${PATH%%${entry}*}\${PATH#*${entry}}; done`;
  const script = `#!/bin/sh\n${leave}\nset -- node "$@"\n${joinScript(env)}\n`;
  fs.writeFileSync(path.join(folder, "node"), script, { mode: 0o755 });
  return { ...env, PATH: `${folder}:${env.PATH ?? "/usr/bin:/bin"}` };
}
