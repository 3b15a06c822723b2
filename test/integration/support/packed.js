import { execFile } from "node:child_process";
import path from "node:path";
import { promisify } from "node:util";
import { ROOT, tempDir, writeFiles } from "../../support/cli.js";

export const npm = (args, cwd) => promisify(execFile)("npm", [...args, "--ignore-scripts"], { cwd });

let tarball;

/** A new project with this manifest, and in it the package as it would be published. */
export async function installPacked(manifest = {}) {
  tarball ??= pack();
  const dir = tempDir();
  writeFiles(dir, { "package.json": JSON.stringify({ private: true, ...manifest }) });
  const { stderr } = await npm(["install", await tarball, "--prefer-offline", "--no-audit", "--loglevel=warn"], dir);
  return { dir, warnings: stderr };
}

async function pack() {
  const folder = tempDir();
  const { stdout } = await npm(["pack", "--pack-destination", folder, "--loglevel=error"], ROOT);
  return path.join(folder, stdout.trim().split("\n").at(-1));
}
