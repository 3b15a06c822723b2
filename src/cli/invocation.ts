/** Finds how this very program, with this store, is started from the user's shell. */
import fs from "node:fs";
import path from "node:path";
import type { Invocation } from "../base/advice.js";
import { PROGRAM, shellWords } from "../base/command-line.js";
import { ownPath } from "../base/own-files.js";

export function invocationOf(env: NodeJS.ProcessEnv, { location }: { location: string }): Invocation {
  const { program, only } = programOf(env);
  return { program, only, store: location === path.join(only.folder, ".rewind") ? undefined : location };
}

export function programOf(env: NodeJS.ProcessEnv): Required<Omit<Invocation, "store">> {
  // A package manager runs a script in the package's folder, and with more on PATH than the shell has.
  const folder = (env.npm_command !== "exec" && env.INIT_CWD) || process.cwd();
  const onPath = (env.PATH ?? "")
    .split(path.delimiter)
    .filter((entry) => !env.npm_config_user_agent || !entry.endsWith(".bin"));
  const own = fs.realpathSync(ownPath("cli"));
  const isOwn = (file: string | undefined) =>
    file !== undefined && fs.existsSync(file) && fs.realpathSync(file) === own;
  const isOnPath = isOwn(onPath.map((entry) => path.join(entry, PROGRAM)).find(fs.existsSync));
  const isInstalled = (base: string): boolean =>
    isOwn(path.join(base, "node_modules", PROGRAM, "dist/cli.js"))
      ? fs.existsSync(path.join(base, "node_modules/.bin", PROGRAM))
      : path.dirname(base) !== base && isInstalled(path.dirname(base));
  const programElsewhere = isOnPath ? PROGRAM : shellWords(["node", own]);
  return {
    program: !isOnPath && isInstalled(folder) ? `npx ${PROGRAM}` : programElsewhere,
    only: { folder, programElsewhere },
  };
}
