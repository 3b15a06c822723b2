/** The package is in no registry, where its name could be a stranger's. So advice installs the very copy that is running. */
import { createRequire } from "node:module";
import path from "node:path";
import { PROGRAM, shellWords } from "../base/command-line.js";
import { orNothing } from "../base/or-nothing.js";
import { ownPath, ownVersion } from "../base/own-files.js";

/** The command after which `file` can import the package, or nothing if it can already. `add` is as in `pnpm add`. */
export function installCommand(file: string, add: string): string | undefined {
  if (orNothing(() => createRequire(path.resolve(file)).resolve(`${PROGRAM}/testing`))) return undefined;
  const folder = path.dirname(ownPath("package.json"));
  return `${shellWords(["npm", "pack", folder])} && ${add} ./${PROGRAM}-${ownVersion()}.tgz`;
}
