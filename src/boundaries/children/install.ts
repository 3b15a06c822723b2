import childProcess from "node:child_process";
import { fileURLToPath } from "node:url";
import workerThreads from "node:worker_threads";
import { isObject } from "../../base/json.js";
import { type Boundary, type BoundaryHost, intercept } from "../boundary.js";
import { CHANNEL_VARIABLE, INSIDE_TOOL, LINEAGE_VARIABLE, PRELOAD_FLAG, PRELOAD_URL } from "./variables.js";

type Env = NodeJS.ProcessEnv;

export interface SpawnOptions {
  args?: string[];
  stdio?: unknown;
  envPairs?: string[];
}

/** `spawn`, `exec`, `execFile` and `fork` all end in this undocumented method. */
export const spawner = childProcess.ChildProcess.prototype as unknown as {
  spawn(this: childProcess.ChildProcess, options: SpawnOptions): unknown;
};

/**
 * Sees that child processes and workers join the run, even when they are given an environment of their own, and tells
 * each which child it is. One that is started `outsideRuns` stays out.
 */
export const children: Boundary = {
  name: "children",
  level: "process",
  install(host) {
    const childVariables = variablesForChildren(host);
    const spawnJoined = intercept(({ args, proceed }) => {
      const options = args[0] as SpawnOptions;
      const nodeOptions = options.envPairs?.find((pair) => pair.startsWith("NODE_OPTIONS="))?.replace(/^\w+=/, "");
      return proceed([withVariables(options, childVariables(nodeOptions))]);
    });
    host.patch(spawner, "spawn", spawnJoined);

    const joined = (env: Env = process.env) => ({ ...env, ...childVariables(env.NODE_OPTIONS) });
    const runJoined = intercept(({ args: [command, ...rest], proceed }) => {
      const options = rest.find(isObject);
      const env = joined((options?.env as Env | null | undefined) ?? undefined);
      return proceed([command, ...rest.filter(Array.isArray), { ...options, env }]);
    });
    for (const name of ["spawnSync", "execSync", "execFileSync"] as const) host.patch(childProcess, name, runJoined);

    const construct: ProxyHandler<typeof workerThreads.Worker>["construct"] = (Worker, [source, options], newTarget) =>
      Reflect.construct(Worker, [source, workerOptions({ ...options }, joined)], newTarget);
    host.patch(workerThreads, "Worker", (Worker) => new Proxy(Worker, { construct }));
  },
};

export function withVariables(options: SpawnOptions, variables: Env): SpawnOptions {
  const kept = (options.envPairs ?? []).filter((pair) => !Object.hasOwn(variables, pair.split("=", 1)[0] ?? ""));
  return { ...options, envPairs: [...kept, ...Object.entries(variables).map(([name, value]) => `${name}=${value}`)] };
}

/** Returns the function that gives the next child's variables, from the `NODE_OPTIONS` that it would have had. */
function variablesForChildren(host: BoundaryHost): (nodeOptions?: string) => Env {
  const { REWIND_MODE, REWIND_SESSION, [CHANNEL_VARIABLE]: channel } = process.env;
  const { lineage } = host.process;
  // Counted apart, because replay does not start a tool's children.
  const started = { inside: 0, outside: 0 };
  return (nodeOptions = "") => {
    const port = host.port();
    if (!port) return { [CHANNEL_VARIABLE]: "" };
    return {
      NODE_OPTIONS: nodeOptions.includes(PRELOAD_FLAG) ? nodeOptions : `${PRELOAD_FLAG} ${nodeOptions}`.trim(),
      REWIND_MODE,
      REWIND_SESSION,
      [CHANNEL_VARIABLE]: channel,
      [LINEAGE_VARIABLE]: `${lineage}/${port.tool ? `${INSIDE_TOOL}${started.inside++}` : started.outside++}`,
    };
  };
}

function workerOptions(options: workerThreads.WorkerOptions, joined: (env?: Env) => Env): workerThreads.WorkerOptions {
  const env = joined(isObject(options.env) ? options.env : undefined);
  // A worker may share its parent's environment, so its lineage cannot travel there.
  workerThreads.setEnvironmentData(LINEAGE_VARIABLE, env[LINEAGE_VARIABLE] ?? "");
  if (options.env !== workerThreads.SHARE_ENV) options.env = env;
  // Node runs `--import` for a worker that has a file, and not for one made from CommonJS text.
  if (options.eval) options.execArgv = [`--require=${fileURLToPath(PRELOAD_URL)}`, ...(options.execArgv ?? [])];
  return options;
}
