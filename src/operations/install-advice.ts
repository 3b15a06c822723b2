/** The package is in no registry, where its name could be a stranger's. So advice installs the very copy that is running. */
import fs from "node:fs";
import { createRequire } from "node:module";
import path from "node:path";
import { PROGRAM, shellWords } from "../base/command-line.js";
import { ownPath } from "../base/own-files.js";

/** The command after which `file` can import the package, or nothing if it can already. `add` is as in `pnpm add`. */
export function installCommand(file: string, add: string): string | undefined {
  if (findsPackage(path.resolve(file))) return undefined;
  const manifest = ownPath("package.json");
  const { version } = JSON.parse(fs.readFileSync(manifest, "utf8"));
  return `${shellWords(["npm", "pack", path.dirname(manifest)])} && ${add} ./${PROGRAM}-${version}.tgz`;
}

function findsPackage(file: string): boolean {
  try {
    return Boolean(createRequire(file).resolve(`${PROGRAM}/testing`));
  } catch {
    return false;
  }
}
