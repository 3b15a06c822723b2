import { execFile } from "node:child_process";
import path from "node:path";
import { promisify } from "node:util";
import { ROOT, tempDir } from "../../support/cli.js";

export const npm = (args, cwd) => promisify(execFile)("npm", [...args, "--ignore-scripts"], { cwd });

/** The package as it would be published. */
export async function packedTarball() {
  const folder = tempDir();
  const { stdout } = await npm(["pack", "--pack-destination", folder, "--loglevel=error"], ROOT);
  return path.join(folder, stdout.trim().split("\n").at(-1));
}
