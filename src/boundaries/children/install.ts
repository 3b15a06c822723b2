import childProcess from "node:child_process";
import { syncBuiltinESMExports } from "node:module";
import { fileURLToPath } from "node:url";
import workerThreads from "node:worker_threads";
import { currentScope } from "../../engine/scope.js";
import { CHANNEL_VARIABLE, PRELOAD_FLAG, PRELOAD_URL } from "../../runners/command/channel.js";
import { currentLineage, INSIDE_TOOL, LINEAGE_VARIABLE } from "../../runners/preload/identity.js";

type Env = NodeJS.ProcessEnv;

/**
 * Sees that child processes and workers join the run, even when they are given an environment of their own, and tells
 * each which child it is. One that is started `outsideRuns` stays out.
 */
export function followChildren(): void {
  const { REWIND_MODE, REWIND_SESSION, [CHANNEL_VARIABLE]: channel } = process.env;
  const own = currentLineage();
  // Counted apart, because replay does not start a tool's children.
  const started = { inside: 0, outside: 0 };
  const nextLineage = () =>
    currentScope()?.tool ? `${own}/${INSIDE_TOOL}${started.inside++}` : `${own}/${started.outside++}`;

  const joined = (env: Env): Env => {
    if (!currentScope()) return { ...env, [CHANNEL_VARIABLE]: "" };
    const options = env.NODE_OPTIONS ?? "";
    const NODE_OPTIONS = options.includes(PRELOAD_FLAG) ? options : `${PRELOAD_FLAG} ${options}`.trim();
    return {
      ...env,
      NODE_OPTIONS,
      REWIND_MODE,
      REWIND_SESSION,
      [CHANNEL_VARIABLE]: channel,
      [LINEAGE_VARIABLE]: nextLineage(),
    };
  };

  followSpawn(joined);
  followSpawnSync(joined);
  followWorkers(joined);
  syncBuiltinESMExports();
}

/** `spawn`, `exec`, `execFile` and `fork` all end here. */
function followSpawn(joined: (env: Env) => Env): void {
  const prototype = childProcess.ChildProcess.prototype as unknown as {
    spawn(options: { envPairs?: string[] }): unknown;
  };
  const { spawn } = prototype;
  prototype.spawn = function (options) {
    const pairs = (options.envPairs ?? []).map((pair) => [
      pair.slice(0, pair.indexOf("=", 1)),
      pair.slice(pair.indexOf("=", 1) + 1),
    ]);
    options.envPairs = Object.entries(joined(Object.fromEntries(pairs))).map(([name, value]) => `${name}=${value}`);
    return spawn.call(this, options);
  };
}

function followSpawnSync(joined: (env: Env) => Env): void {
  for (const name of ["spawnSync", "execSync", "execFileSync"] as const) {
    const original = childProcess[name] as (...args: unknown[]) => unknown;
    const replacement = (command: unknown, ...rest: unknown[]) => {
      const options = rest.find((arg) => typeof arg === "object" && arg && !Array.isArray(arg)) as
        | { env?: Env }
        | undefined;
      return original(command, ...rest.filter(Array.isArray), { ...options, env: joined(options?.env ?? process.env) });
    };
    Object.assign(childProcess, { [name]: replacement });
  }
}

function followWorkers(joined: (env: Env) => Env): void {
  const { Worker, setEnvironmentData } = workerThreads;
  const construct = (
    _: unknown,
    [source, given]: [string | URL, workerThreads.WorkerOptions?],
    newTarget: typeof Worker,
  ) => {
    const options = { ...given };
    const env = joined(typeof options.env === "object" ? options.env : process.env);
    // A worker may share its parent's environment, so its lineage cannot travel there.
    setEnvironmentData(LINEAGE_VARIABLE, env[LINEAGE_VARIABLE] ?? "");
    if (options.env !== workerThreads.SHARE_ENV) options.env = env;
    // Node runs `--import` for a worker that has a file, and not for one made from CommonJS text.
    if (options.eval) options.execArgv = [`--require=${fileURLToPath(PRELOAD_URL)}`, ...(options.execArgv ?? [])];
    return Reflect.construct(Worker, [source, options], newTarget);
  };
  Object.assign(workerThreads, { Worker: new Proxy(Worker, { construct }) });
}
