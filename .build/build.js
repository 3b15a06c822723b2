/** `npm run build`: the compiler's output for the declarations and our tests, then the bundles that are published. */
import { execSync } from "node:child_process";
import fs from "node:fs";
import { build } from "esbuild";

fs.rmSync("dist", { recursive: true, force: true });
execSync("tsc", { stdio: "inherit" });
const { ENTRY_POINTS } = await import("../dist/src/base/own-files.js");
const { dependencies, peerDependencies } = JSON.parse(fs.readFileSync("package.json", "utf8"));
const INLINED = ["@opentelemetry/api", "@opentelemetry/resources"];

const { metafile } = await build({
  entryPoints: ENTRY_POINTS,
  outdir: "dist",
  bundle: true,
  splitting: true,
  sourcemap: true,
  metafile: true,
  format: "esm",
  platform: "node",
  target: "node20.19",
  external: Object.keys({ ...dependencies, ...peerDependencies }).filter((name) => !INLINED.includes(name)),
  // From the packages' ES modules, so that what we never use is left out.
  mainFields: ["module", "main"],
  conditions: ["module"],
  logLevel: "warning",
});
fs.writeFileSync("dist/metafile.json", JSON.stringify(metafile));

await build({
  entryPoints: ["src/ui/page/main.tsx"],
  outdir: "dist/page",
  bundle: true,
  minify: true,
  target: "es2022",
  logLevel: "warning",
});
