import { fileURLToPath } from "node:url";
import workerThreads from "node:worker_threads";
import { isObject } from "../../base/json.js";
import { outsideRuns, type Port } from "../../engine/port.js";
import type { Boundary } from "../boundary.js";
import { joiningVariables, nextLineage, STAYS_OUT } from "./joining.js";
import { isCalledByLoader } from "./loader.js";
import { LINEAGE_VARIABLE, PRELOAD_URL } from "./variables.js";

/** Sees that workers join the run, even when they are given an environment of their own, and tells each which it is. */
export const children: Boundary = {
  name: "children",
  level: "process",
  install(host) {
    const construct: ProxyHandler<typeof workerThreads.Worker>["construct"] = (
      Worker,
      [source, options],
      newTarget,
    ) => {
      const port = isCalledByLoader() ? undefined : host.port();
      return Reflect.construct(Worker, [source, workerOptions({ ...options }, port)], newTarget);
    };
    host.patch(workerThreads, "Worker", (Worker) => new Proxy(Worker, { construct }));
  },
};

function workerOptions(options: workerThreads.WorkerOptions, port: Port | undefined): workerThreads.WorkerOptions {
  const given = (isObject(options.env) ? options.env : outsideRuns(() => ({ ...process.env }))) as NodeJS.ProcessEnv;
  const joining = port ? joiningVariables(nextLineage(port.tool !== undefined), given.NODE_OPTIONS) : STAYS_OUT;
  // A worker may share its parent's environment, so its lineage cannot travel there.
  workerThreads.setEnvironmentData(LINEAGE_VARIABLE, joining[LINEAGE_VARIABLE] ?? "");
  if (options.env !== workerThreads.SHARE_ENV) options.env = { ...given, ...joining };
  // Node runs `--import` for a worker that has a file, and not for one made from CommonJS text.
  if (options.eval) options.execArgv = [`--require=${fileURLToPath(PRELOAD_URL)}`, ...(options.execArgv ?? [])];
  return options;
}
