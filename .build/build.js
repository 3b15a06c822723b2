/**
 * `npm run build`. What is published is at the top of `dist/`, with `dist/page` and `dist/types`. The rest is the compiler's
 * output, one file for each module, which only our tests import.
 */
import { execSync } from "node:child_process";
import fs from "node:fs";
import { isBuiltin } from "node:module";
import { relative } from "node:path";
import { build, transformSync } from "esbuild";
import { fewChunks } from "./chunks.js";
import { copyPublicDeclarations } from "./declarations.js";
import { noticesFor } from "./notices.js";
import { keepOnlyLines, removeMap } from "./source-maps.js";

fs.rmSync("dist", { recursive: true, force: true });
execSync("tsc", { stdio: "inherit" });
const { ENTRY_POINTS } = await import("../dist/src/base/own-files.js");
const manifest = JSON.parse(fs.readFileSync("package.json", "utf8"));

/** A package that the source imports is inlined, unless the manifest has it installed beside ours. */
const INSTALLED = Object.keys({ ...manifest.dependencies, ...manifest.peerDependencies });

/** The modules that each kind of process loads before it does any work. */
const START_UPS = [
  [ENTRY_POINTS.register],
  // The preload loads these by path. Unlisted, they would take in whole groups of the command line's modules.
  [ENTRY_POINTS.standalone],
  [ENTRY_POINTS["update-log"]],
  [ENTRY_POINTS.examine],
  [ENTRY_POINTS["python-host"]],
  [ENTRY_POINTS.index],
  ["src/cli/main.ts", "src/cli/commands/record.ts"],
  ["src/cli/main.ts", "src/cli/commands/replay.ts"],
];

/**
 * An `import` of one of Node's modules reads all its exports, and some of those load more: with `node:fs`, a tenth of our
 * start-up. So only the names in use are read. Inlined CommonJS needs this too, since it has no `require`.
 */
const builtinsByName = {
  name: "builtins-by-name",
  setup({ onResolve, onLoad }) {
    // Each importer gets a module of its own, since one that they shared would become a chunk.
    onResolve({ filter: /^[a-z]/ }, ({ path, kind, importer }) =>
      isBuiltin(path) && kind !== "dynamic-import"
        ? { path: `${path} for ${relative(".", importer)}`, namespace: kind, pluginData: path }
        : undefined,
    );
    onLoad({ filter: /^/, namespace: "require-call" }, ({ pluginData: id }) => ({
      contents: `module.exports = process.getBuiltinModule("${id}");`,
    }));
    onLoad({ filter: /^/, namespace: "import-statement" }, ({ pluginData: id }) => {
      const builtin = `globalThis.process.getBuiltinModule("${id}")`;
      const members = Object.keys(process.getBuiltinModule(id)).map((name) => [name, `${builtin}.${name}`]);
      const lines = [["default", builtin], ...members].map(
        ([name, value]) => `const _${name} = /* @__PURE__ */ (() => ${value})(); export { _${name} as ${name} };`,
      );
      return { contents: lines.join("\n") };
    });
  },
};

/** The MCP SDK's server makes a JSON Schema validator, a quarter of a megabyte, for forms that ours never sends. */
const withoutAjv = {
  name: "without-ajv",
  setup({ onLoad }) {
    onLoad({ filter: /@modelcontextprotocol.sdk.*ajv-provider\.js$/ }, () => ({
      contents: "export class AjvJsonSchemaValidator {}",
    }));
  },
};

const options = {
  entryPoints: ENTRY_POINTS,
  outdir: "dist",
  bundle: true,
  splitting: true,
  metafile: true,
  format: "esm",
  platform: "node",
  target: "node20.19",
  // grpc-js loads proto-loader only for its channelz and ORCA services, which the collector does not offer.
  external: [...INSTALLED, "@grpc/proto-loader"],
  // From the packages' ES modules, so that what we never use is left out.
  mainFields: ["module", "main"],
  conditions: ["module"],
  logLevel: "warning",
};

const program = await build({
  ...options,
  sourcemap: true,
  // Under tsx, Node parses the map of every file that it loads.
  sourcesContent: false,
  plugins: [
    builtinsByName,
    withoutAjv,
    await fewChunks(options, START_UPS, [ENTRY_POINTS.index, ENTRY_POINTS.testing]),
  ],
});
fs.writeFileSync("dist/metafile.json", JSON.stringify(program.metafile));

// Other packages' sources are not published, so the map of a chunk that is mostly theirs would lead nowhere. Nor does
// anyone read such a chunk, so it is minified.
for (const [file, { inputs, bytes }] of Object.entries(program.metafile.outputs)) {
  if (file.endsWith(".map")) continue;
  const theirs = Object.entries(inputs).filter(([input]) => input.includes("node_modules/"));
  if (theirs.reduce((sum, [, { bytesInOutput }]) => sum + bytesInOutput, 0) < 0.75 * bytes) {
    keepOnlyLines(file);
    continue;
  }
  removeMap(file);
  const code = fs.readFileSync(file, "utf8");
  // Comments would go with the layout, and this one tells an app's bundler to leave an import alone.
  const minify = !code.includes("webpackIgnore");
  fs.writeFileSync(file, minify ? transformSync(code, { minify, keepNames: true, lineLimit: 200 }).code : code);
}

// For Jest, whose own loader takes only CommonJS. One bundle, so that the exports share their classes.
const COMMON_JS = ["index", "testing", "register"];
const members = COMMON_JS.map((name) => `exports.${name} = () => require("./${ENTRY_POINTS[name]}");`);
await build({
  ...options,
  entryPoints: undefined,
  outdir: undefined,
  stdin: { contents: members.join("\n"), resolveDir: "." },
  outfile: "dist/commonjs.cjs",
  splitting: false,
  format: "cjs",
  minify: true,
  keepNames: true,
  supported: { "dynamic-import": false },
  define: { "import.meta.url": "__moduleUrl" },
  banner: { js: 'const __moduleUrl = require("node:url").pathToFileURL(__filename).href;' },
});
for (const name of COMMON_JS)
  fs.writeFileSync(`dist/${name}.cjs`, `module.exports = require("./commonjs.cjs").${name}();\n`);

fs.copyFileSync("dist/src/register-early.cjs", "dist/register-early.cjs");

const page = await build({
  entryPoints: ["src/ui/page/main.tsx"],
  outdir: "dist/page",
  bundle: true,
  metafile: true,
  minify: true,
  target: "es2022",
  logLevel: "warning",
});

const declarations = copyPublicDeclarations(manifest, INSTALLED);
const outputs = Object.values({ ...program.metafile.outputs, ...page.metafile.outputs });
const inlined = outputs.flatMap(({ inputs }) => Object.keys(inputs));
fs.writeFileSync("dist/THIRD-PARTY-NOTICES.txt", noticesFor([...inlined, ...declarations]));
