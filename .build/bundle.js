/**
 * The second half of `npm run build`. Node spends about half a millisecond on each module that it loads, and `record`
 * would load five hundred before the agent starts. So the modules on that path, and the library's, move into bundles, and each leaves a
 * file behind that re-exports it. Every module still exists once, at its own path: without this step `dist/` works the
 * same, and starts more slowly.
 */
import fs from "node:fs";
import path from "node:path";
import { fileURLToPath } from "node:url";
import { build } from "esbuild";

const DIST = fileURLToPath(new URL("../dist", import.meta.url));
const inDist = (file) => path.join(DIST, file);
// No `keepNames`: it redefines a property on every closure that is made, in the hottest loops too.
const COMMON = { bundle: true, platform: "node", absWorkingDir: DIST, logLevel: "error" };

/** Programs run when they are loaded, and the facade is also loaded alone, in the import hooks' thread. */
const PROGRAMS = ["src/capture/register.js", "src/cli/main.js"].map(inDist);
const apart = new Set([inDist("src/capture/hooks/facade.js")]);
const moved = new Set();

await bundleImports("src/capture/preload.bundle.js", ["src/capture/register.js"]);
// The command line's own modules stay apart, or an app's bundler would follow them from the library to every command.
const LAUNCHER = ["src/cli/main.js", "src/cli/commands/record.js", "src/cli/commands/replay.js"];
await bundleImports("src/capture/launcher.bundle.js", LAUNCHER, (file) => !file.startsWith(inDist("src/cli")));
await bundleImports("src/cli/commands.bundle.js", LAUNCHER);
// Importing the package wraps `fetch`, which a command that uses one of the library's modules should not do.
const ENTRY = ["src/index.js", "src/library/capture-clients.js"].map(inDist);
await bundleImports("src/library/library.bundle.js", ["src/index.js"], (file) => !ENTRY.includes(file));
await bundlePackages("src/engine/otel-sdk.cjs");

/** Moves all that `roots` import statically, and that no earlier bundle has, into `name`. */
async function bundleImports(name, roots, belongs = () => true) {
  const outfile = inDist(name);
  const options = { ...COMMON, format: "esm", packages: "external", plugins: [keepPaths(outfile)] };
  const inspect = async (entryPoints) =>
    (await build({ ...options, entryPoints, outdir: DIST, write: false, metafile: true })).metafile;

  const reached = Object.keys((await inspect(roots.map(inDist))).inputs).map(inDist);
  const members = reached.filter((file) => belongs(file) && !moved.has(file) && !PROGRAMS.includes(file));
  const modules = Object.values((await inspect(members)).outputs).map(({ entryPoint, exports }, index) => ({
    file: inDist(entryPoint),
    names: exports.map((own) => ({ own, shared: `${own}$${index}` })),
  }));

  const reexports = modules.map(({ file, names }) => {
    return reexport(
      names.map(({ own, shared }) => `${own} as ${shared}`),
      outfile,
      file,
    );
  });
  await build({ ...options, outfile, stdin: { contents: reexports.join(""), resolveDir: path.dirname(outfile) } });
  for (const { file, names } of modules) {
    fs.writeFileSync(
      file,
      reexport(
        names.map(({ own, shared }) => `${shared} as ${own}`),
        file,
        outfile,
      ),
    );
    moved.add(file);
  }
  apart.add(outfile);
}

/** Only our private tracer uses this copy of the SDK, so it shares no state with any other. */
async function bundlePackages(name) {
  const banner = { js: "// Includes OpenTelemetry JS. Copyright The OpenTelemetry Authors, under Apache-2.0." };
  // From their ES modules, so that the thousand constants which they never use are left out.
  const sources = { mainFields: ["module", "main"], conditions: ["module"] };
  await build({
    ...COMMON,
    ...sources,
    format: "cjs",
    entryPoints: [name],
    outfile: name,
    allowOverwrite: true,
    banner,
  });
}

/** Leaves dynamic imports to run time, and keeps what relative paths and `import.meta.url` meant before the move. */
function keepPaths(outfile) {
  const setup = ({ onResolve, onLoad }) => {
    onResolve({ filter: /^\./ }, ({ path: specifier, resolveDir, kind }) => {
      const file = path.resolve(resolveDir, specifier);
      return kind === "dynamic-import" || apart.has(file)
        ? { path: between(outfile, file), external: true }
        : undefined;
    });
    onLoad({ filter: /\.js$/ }, ({ path: file }) => {
      // Not `new URL`, which an app's bundler takes for an asset to copy.
      const ownUrl = `URL.parse("${between(outfile, file)}", import.meta.url).href`;
      return { contents: fs.readFileSync(file, "utf8").replaceAll("import.meta.url", ownUrl) };
    });
  };
  return { name: "keep-paths", setup };
}

function reexport(clauses, importer, imported) {
  return `export { ${clauses.join(", ")} } from "${between(importer, imported)}";\n`;
}

function between(importer, imported) {
  return `./${path.relative(path.dirname(importer), imported).replaceAll(path.sep, "/")}`;
}
