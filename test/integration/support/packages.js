import fs from "node:fs";
import path from "node:path";
import { fileURLToPath } from "node:url";
import { agentIn } from "../../support/agent.js";
import { ROOT, tempDir, writeFiles } from "../../support/cli.js";
import { INSTALL_TIMEOUT_MS, installedFrom } from "./corpus.js";

const MANIFESTS = fileURLToPath(new URL("../packages", import.meta.url));

/** The `node_modules` of the drivers and frameworks that a production agent uses. Most of them need Node 22. */
export const productionPackages = () => installedFrom(MANIFESTS);

/** A `before` hook, so that no test waits for the install. */
export function installPackages() {
  this.timeout(INSTALL_TIMEOUT_MS);
  return productionPackages();
}

/** A project with these files, those packages and `rewind-otel`. */
export async function productionProject(files) {
  const outer = tempDir();
  const dir = path.join(outer, "project");
  fs.symlinkSync(await productionPackages(), path.join(outer, "node_modules"));
  fs.mkdirSync(path.join(dir, "node_modules"), { recursive: true });
  fs.symlinkSync(ROOT, path.join(dir, "node_modules/rewind-otel"));
  writeFiles(dir, files);
  return dir;
}

/** An agent in such a project. See `agentProject`. */
export async function productionAgent(source, server, files) {
  return agentIn(await productionProject({ "agent.mjs": source, ...files }), server);
}
