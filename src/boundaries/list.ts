import { type AgentProcess, agentProcess, currentPort, installOnce, outsideRuns } from "../engine/port.js";
import { type Boundary, type BoundaryHost, LEVELS, type Level } from "./boundary.js";
import { children } from "./children/install.js";
import { databases } from "./databases/install.js";
import { clocks } from "./entropy/clocks.js";
import { localWork } from "./entropy/local-work.js";
import { machine } from "./entropy/machine.js";
import { idLibraries, random } from "./entropy/random.js";
import { timers } from "./entropy/timers.js";
import { watchers } from "./entropy/watchers.js";
import { fetchBoundary } from "./fetch/install.js";
import { files, filesInLibrary } from "./files/install.js";
import { guard } from "./guard/install.js";
import { grpc } from "./http2/grpc.js";
import { http2 } from "./http2/install.js";
import { mcp, mcpServerProcess } from "./mcp/install.js";
import { nodeHttp } from "./node-http/install.js";
import { output } from "./output/install.js";
import { type Hooks, hookModules } from "./package-hooks/hook-modules.js";
import { nodeModule, undoAfterSandbox } from "./package-hooks/sandbox.js";
import { ownProcess, processes } from "./processes/install.js";
import { stdin } from "./stdin/install.js";
import { frameworkTools } from "./tools/install.js";
import { undici } from "./undici/install.js";
import { variables } from "./variables/install.js";
import { webSockets } from "./websocket/install.js";

/**
 * Of two boundaries that patch one function, the earlier in this list sees a call first. Keep those of the `process`
 * level first: they may be installed later, and then wrap those that are already there.
 */
export const BOUNDARIES: Boundary[] = [
  files,
  variables,
  ownProcess,
  mcpServerProcess,
  children,
  stdin,
  output,
  localWork,
  watchers,
  filesInLibrary,
  mcp,
  processes,
  frameworkTools,
  databases,
  idLibraries,
  clocks,
  random,
  machine,
  timers,
  grpc,
  guard,
  webSockets,
  http2,
  nodeHttp,
  undici,
  fetchBoundary,
];

/**
 * Installs the boundaries up to `level` that this process does not have yet. `isPreload` says that none of the app's
 * modules has been linked.
 */
export function installBoundaries(level: Level, isPreload = false): void {
  const hooks: Hooks = { packages: [], files: [] };
  const host: BoundaryHost = {
    port: currentPort,
    patch,
    hookPackage: (hook) => hooks.packages.push(hook),
    hookFile: (path, onLoad) => hooks.files.push({ path, onLoad }),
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
  if (hooks.packages.length + hooks.files.length > 0)
    outsideRuns(() => hookModules(hooks, host, agentProcess()?.root ?? process.cwd(), isPreload));
  // Otherwise a named import, such as `import { randomUUID } from "node:crypto"`, would keep the original.
  if (changed) nodeModule.syncBuiltinESMExports();
}

const patch: BoundaryHost["patch"] = (owner, key, wrap) => {
  undoAfterSandbox(owner, key);
  if (typeof wrap !== "function") Object.defineProperty(owner, key, { ...wrap, configurable: true });
  else if (Object.hasOwn(owner, key)) owner[key] = wrap(owner[key]);
  // An inherited method is shadowed by one that is not enumerable, so that the object prints as it did.
  else Object.defineProperty(owner, key, { value: wrap(owner[key]), writable: true, configurable: true });
};
