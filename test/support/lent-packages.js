import fs from "node:fs";
import path from "node:path";
import { buildSync } from "esbuild";
import { QUICK_FETCH } from "./quick-fetch.js";

/** With one of these installed, Node 20 sends every import of a recorded agent through a second thread. */
export const HOOKED_PACKAGES = ["uuid", "nanoid"];

/**
 * Lends the packages in `installed` to a new `node_modules` in `folder`. Hundreds of agents start in one test run, so
 * it leaves out the hooked ones, and has the real OpenAI SDK as one file in place of its 150.
 */
export function lendPackages(installed, folder) {
  const lent = path.join(folder, "node_modules");
  const openai = path.join(lent, "openai");
  fs.mkdirSync(openai, { recursive: true });
  for (const name of fs.readdirSync(installed).filter((name) => name !== "openai" && !HOOKED_PACKAGES.includes(name))) {
    fs.symlinkSync(path.join(installed, name), path.join(lent, name));
  }
  const exports = { import: "./index.mjs", require: "./index.js" };
  for (const [format, file] of [
    ["esm", exports.import],
    ["cjs", exports.require],
  ]) {
    const entryPoints = [path.join(installed, "openai", file)];
    buildSync({
      entryPoints,
      outfile: path.join(openai, file),
      format,
      bundle: true,
      platform: "node",
      packages: "external",
      footer: { js: QUICK_FETCH },
    });
  }
  fs.writeFileSync(path.join(openai, "package.json"), JSON.stringify({ name: "openai", exports }));
  return lent;
}
