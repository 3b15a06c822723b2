import { syncBuiltinESMExports } from "node:module";
import { type AgentProcess, agentProcess, currentPort, installOnce } from "../engine/port.js";
import { type Boundary, type BoundaryHost, LEVELS, type Level, type PackageHook } from "./boundary.js";
import { children } from "./children/install.js";
import { clocks } from "./entropy/clocks.js";
import { localWork } from "./entropy/local-work.js";
import { machine } from "./entropy/machine.js";
import { idLibraries, random } from "./entropy/random.js";
import { timers } from "./entropy/timers.js";
import { watchers } from "./entropy/watchers.js";
import { fetchBoundary } from "./fetch/install.js";
import { files } from "./files/install.js";
import { guard } from "./guard/install.js";
import { mcp } from "./mcp/install.js";
import { nodeHttp } from "./node-http/install.js";
import { output } from "./output/install.js";
import { hookPackages } from "./package-hooks/hook-packages.js";
import { processes } from "./processes/install.js";
import { stdin } from "./stdin/install.js";
import { frameworkTools } from "./tools/install.js";
import { undici } from "./undici/install.js";
import { variables } from "./variables/install.js";

/**
 * Of two boundaries that patch one function, the earlier in this list sees a call first. Keep the list sorted by level,
 * from `process` down to `always`: a level that is installed later wraps those that are already there.
 */
export const BOUNDARIES: Boundary[] = [
  files,
  variables,
  mcp,
  processes,
  children,
  stdin,
  output,
  frameworkTools,
  idLibraries,
  localWork,
  watchers,
  clocks,
  random,
  machine,
  timers,
  guard,
  nodeHttp,
  undici,
  fetchBoundary,
];

/** Installs the boundaries up to `level` that this process does not have yet. */
export function installBoundaries(level: Level): void {
  const hooks: PackageHook[] = [];
  const host: BoundaryHost = {
    port: currentPort,
    patch,
    hookPackage: (hook) => hooks.push(hook),
    process: agentProcess() as AgentProcess,
  };
  let changed = false;
  // From the end, because the last patch of a function is the first to see a call.
  for (const boundary of BOUNDARIES.toReversed()) {
    if (LEVELS.indexOf(boundary.level) > LEVELS.indexOf(level)) continue;
    installOnce(`boundary ${boundary.name}`, () => {
      boundary.install(host);
      changed = true;
    });
  }
  if (hooks.length > 0) hookPackages(hooks, host, agentProcess()?.root ?? process.cwd());
  // Otherwise a named import, such as `import { randomUUID } from "node:crypto"`, would keep the original.
  if (changed) syncBuiltinESMExports();
}

const patch: BoundaryHost["patch"] = (owner, key, wrap) => {
  if (typeof wrap !== "function") Object.defineProperty(owner, key, { ...wrap, configurable: true });
  else if (Object.hasOwn(owner, key)) owner[key] = wrap(owner[key]);
  // An inherited method is shadowed by one that is not enumerable, so that the object prints as it did.
  else Object.defineProperty(owner, key, { value: wrap(owner[key]), writable: true, configurable: true });
};
