import fs from "node:fs";
import path from "node:path";
import { fileURLToPath } from "node:url";
import { ROOT, tempDir, writeFiles } from "../../support/cli.js";
import { installedFrom } from "./corpus.js";

const MANIFESTS = fileURLToPath(new URL("../packages", import.meta.url));

/** The `node_modules` of the drivers and frameworks that a production agent uses. Most of them need Node 22. */
export const productionPackages = () => installedFrom(MANIFESTS);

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
