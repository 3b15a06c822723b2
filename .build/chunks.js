/**
 * Keeps start-up to a few files. esbuild makes a chunk for each set of entry points that share a module, and each `import()`
 * is an entry point, so left alone it has `record` load a hundred chunks, at half a millisecond each. It has no option for
 * larger ones. So the modules are put in groups by the start-ups that need them, and an entry point that needs one module
 * of a group imports all of it. esbuild then makes one chunk of each group.
 */
import fs from "node:fs";
import path from "node:path";
import { build } from "esbuild";

/**
 * Gives the plugin for a build with these `options`. Each of `startUps` lists the modules that one kind of process loads
 * first. No group mixes what `library` can reach with what it cannot, or an app's bundler would take in the command line.
 */
export async function fewChunks(options, startUps, library) {
  const { inputs } = (await build({ ...options, write: false })).metafile;
  const reach = (roots, { lazily = false } = {}) => {
    const files = new Set(roots);
    for (const file of files) {
      for (const { path: target, kind, external } of inputs[file].imports) {
        if (!external && (lazily || kind !== "dynamic-import")) files.add(target);
      }
    }
    return files;
  };

  const loaded = startUps.map((roots) => reach(roots));
  const sets = [...loaded, reach(library, { lazily: true })];
  const entryPoints = Object.values(options.entryPoints);
  const groupOf = new Map();
  for (const file of new Set(loaded.flatMap((files) => [...files]))) {
    if (!entryPoints.includes(file) && !isImportedForItsEffect(file)) {
      groupOf.set(file, sets.map((files) => Number(files.has(file))).join(""));
    }
  }
  // A package's modules come along with the modules of ours that import them.
  const membersOf = (group) => [...groupOf.keys()].filter((file) => groupOf.get(file) === group && isOurs(file));

  const withGroups = (file) => {
    const groups = new Set([...reach([file])].flatMap((reached) => groupOf.get(reached) ?? []));
    const [hashbang = ""] = /^#!.*/.exec(fs.readFileSync(file, "utf8")) ?? [];
    const imports = [...groups].flatMap(membersOf).map((member) => `import "./${member}";`);
    return [hashbang, ...imports, `export * from "./${file}";`].join("\n");
  };

  return {
    name: "few-chunks",
    setup({ onResolve, onLoad }) {
      onResolve({ filter: /^(\.|src\/)/ }, ({ path: specifier, resolveDir, kind }) => {
        if (kind !== "entry-point" && kind !== "dynamic-import") return undefined;
        const file = path.relative(".", path.resolve(resolveDir, specifier)).replaceAll(path.sep, "/");
        return isOurs(file) ? { path: file.replace(/\.js$/, ".ts"), namespace: "entry" } : undefined;
      });
      onLoad({ filter: /^/, namespace: "entry" }, ({ path: file }) => ({
        contents: withGroups(file),
        resolveDir: ".",
      }));
    },
  };
}

function isOurs(file) {
  return !file.includes("node_modules/");
}

/** A module of ours that exports nothing does its work when it is loaded, so only its own importers may load it. */
function isImportedForItsEffect(file) {
  return isOurs(file) && !/^export /m.test(fs.readFileSync(file, "utf8"));
}
