import fs from "node:fs";
import path from "node:path";
import { tryOutsideRuns } from "../../engine/scope.js";
import type { AgentProcess } from "../../engine/shared-state.js";

// Taken now, before the agent or the file boundary replaces them.
const { readFileSync, writeFileSync } = fs;

/** Values that the processes of a run pass to each other through a folder, which is gone once the run is over. */
export function sharedValues(folder: string): Pick<AgentProcess, "share" | "shared"> {
  const fileOf = (name: string) => path.join(folder, `value-${Buffer.from(name).toString("hex")}`);
  return {
    share: (name, value) => tryOutsideRuns(() => writeFileSync(fileOf(name), value)),
    shared: (name) => tryOutsideRuns(() => readFileSync(fileOf(name), "utf8")),
  };
}
