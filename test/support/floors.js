import path from "node:path/posix";

/** From the top down. An import may point to its own floor or a lower one. */
const FLOORS = [
  ["src/index.ts", "src/testing.ts", "src/cli/", "src/ui/"],
  ["src/library/"],
  ["src/explore/"],
  ["src/capture/"],
  ["src/engine/"],
  ["src/session/"],
  ["src/conventions/"],
  ["src/providers/"],
  ["collector/"],
  ["exporters/"],
];

const TOP_LEVEL_FILES = [
  "package.json",
  "package-lock.json",
  "tsconfig.json",
  "otel-config.yaml",
  "README.md",
  "LICENSE",
];
const TOP_LEVEL_FOLDERS = ["src", "collector", "exporters", "test", "docs", "examples"];

/** Every form names its module straight after `from`, `import`, `import(` or `require(`. */
const SPECIFIER = /\b(?:from|import|require)\s*\(?\s*(?:\/\*.*?\*\/\s*)?["'`](\.\.?\/[^"'`]*)/g;
/** The package's own name leads to its top floor. Only at the start of a line: messages and templates quote it too. */
const SELF_IMPORT = /^(?:import|(?:import|export|\})[^\n"'`]* from) ["']rewind-otel["'/]/m;

function floorOf(file) {
  const source = file.replace(/\.js$/, ".ts");
  return FLOORS.findIndex((places) => places.some((place) => source.startsWith(place)));
}

/** The files that a source file imports by relative path, named from the root. */
export function importsOf(file, text) {
  return [...text.matchAll(SPECIFIER)].map(([, specifier]) => path.join(path.dirname(file), specifier));
}

export function floorViolations(file, text) {
  const floor = floorOf(file);
  if (floor < 0) return [`${file} is on no floor`];
  const targets = [...importsOf(file, text), ...(SELF_IMPORT.test(text) ? ["src/index.js"] : [])];
  const above = targets.filter((target) => floorOf(target) >= 0 && floorOf(target) < floor);
  return above.map((target) => `${file} imports ${target}`);
}

export function strayTopLevel(files) {
  const names = new Set(files.map((file) => file.split("/")[0]));
  const allowed = [...TOP_LEVEL_FILES, ...TOP_LEVEL_FOLDERS];
  return [...names].filter((name) => !name.startsWith(".") && !allowed.includes(name));
}
