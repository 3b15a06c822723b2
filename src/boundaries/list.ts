import { installEntropy } from "./entropy/install.js";
import { installFetch } from "./fetch/install.js";
import { installGuard } from "./guard/install.js";
import { installNodeHttp } from "./node-http/install.js";

/** `always` is safe outside any run. `run` is for a run inside this process, and `entropy` for one that keeps clocks too. */
export function installBoundaries(level: "always" | "run" | "entropy"): void {
  installFetch();
  installNodeHttp();
  if (level !== "always") installGuard();
  if (level === "entropy") installEntropy();
}
