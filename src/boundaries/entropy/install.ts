import { syncBuiltinESMExports } from "node:module";
import { installOnce } from "../../engine/scope.js";
import { installClocks } from "./clocks.js";
import { installRandom } from "./random.js";
import { installTimers } from "./timers.js";

/** Replaces the global clocks, random sources and timers. Outside a run that asks for them, they pass through. */
export function installEntropy(): void {
  installOnce("entropy", () => {
    installClocks();
    installRandom();
    installTimers();
    // Else `import { randomUUID } from "node:crypto"` would keep the original.
    syncBuiltinESMExports();
  });
}
