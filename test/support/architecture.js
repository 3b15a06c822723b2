/** The rules of docs/internals/architecture.md. Each takes parsed source files and returns lines that start with `file:line`. */
import path from "node:path/posix";
import { parse } from "@babel/parser";

const SESSION = ["src/session/", "src/conventions/", "src/providers/", "exporters/"];
const CATALOG = ["src/catalog/", "src/inspect/", "collector/", ...SESSION];
const EXPLORE = ["src/explore/", "src/runners/", "src/engine/", ...CATALOG];
const OPERATIONS = ["src/operations/", ...EXPLORE];
const BELOW_FACES = ["src/boundaries/", ...OPERATIONS];
const LIBRARY = ["src/library/", "src/index.ts", "src/testing.ts", "src/register.ts", "src/register-early.cts"];

/** Modules that need nothing of Node, so the browser can run them. */
const PURE_MODULES = [
  "exporters/format/delta.ts",
  "exporters/format/delta-values.ts",
  "src/explore/experiment/describe.ts",
  "src/explore/stop-reasons.ts",
  "src/inspect/diff/join-phrases.ts",
  "src/inspect/page/find-text.ts",
  "src/inspect/row-id.ts",
  "src/providers/messages.ts",
  "src/session/step-kinds.ts",
];

/** What each part may import, besides itself and `src/base/`. From `types` it may take only `import type`. */
const TREE = [
  { part: ["src/base/"], imports: [] },
  { part: ["exporters/"], imports: [] },
  { part: ["collector/"], imports: ["exporters/"] },
  { part: ["src/providers/"], imports: [] },
  { part: ["src/conventions/"], imports: ["src/providers/", "exporters/"] },
  { part: ["src/session/"], imports: SESSION },
  { part: ["src/inspect/"], imports: SESSION },
  { part: ["src/catalog/"], imports: CATALOG },
  { part: ["src/engine/"], imports: SESSION },
  { part: ["src/boundaries/"], imports: ["src/engine/port.ts", ...SESSION] },
  { part: ["src/runners/"], imports: ["src/boundaries/", "src/engine/", ...SESSION] },
  { part: ["src/explore/"], imports: EXPLORE },
  { part: ["src/operations/"], imports: OPERATIONS },
  { part: LIBRARY, imports: BELOW_FACES },
  { part: ["src/cli/"], imports: ["src/operations/", "src/ui/server/", "src/mcp/"], types: BELOW_FACES },
  { part: ["src/mcp/"], imports: ["src/operations/"], types: BELOW_FACES },
  { part: ["src/ui/server/"], imports: ["src/operations/"], types: BELOW_FACES },
  { part: ["src/ui/page/"], imports: PURE_MODULES, types: ["src/ui/server/", ...BELOW_FACES] },
];

const VENDOR = /open_?ai|anthropic|openrouter|gemini|bedrock|ollama|compatible_(?:api_key|base_url)/i;
/** The OpenAI Agents SDK is a framework, whose tools we hook whichever vendor it calls. */
const FRAMEWORK = /openai[-/ ]?agents/gi;
const MAY_NAME_VENDORS = [
  /^src\/(providers|conventions)\//,
  /\/(presets|quickstart|demo|telemetry)(\/|\.ts$)/,
  // It exports the presets.
  /^src\/index\.ts$/,
  // What a vendor's key looks like is needed by the redactor, which is below the providers.
  /^exporters\/redaction\/shapes\.ts$/,
];

const NOT_IN_PRELOAD = /(?:^|node_modules\/)(zod|commander|openai|@anthropic-ai\/sdk)(?:\/|$)/;

const TOP_LEVEL = [
  ...["package.json", "package-lock.json", "tsconfig.json", "otel-config.yaml", "README.md", "CHANGELOG.md", "LICENSE"],
  ...["src", "collector", "exporters", "python", "test", "docs", "examples"],
];

const isIn = (file, places) => places.some((place) => file.startsWith(place));
const at = (file, node) => `${file}:${node.loc.start.line}`;

/** A source file as the rules take it: every node of its syntax tree, and what it imports. Comments are left out. */
export function parseSource(file, text) {
  const plugins = file.endsWith("x") ? ["typescript", "jsx"] : ["typescript"];
  const { program } = parse(text, {
    sourceType: "module",
    plugins,
    attachComment: false,
    createImportExpressions: true,
  });
  const nodes = [];
  const visit = (value) => {
    if (Array.isArray(value)) return value.forEach(visit);
    if (typeof value?.type !== "string") return;
    nodes.push(value);
    Object.values(value).forEach(visit);
  };
  visit(program);
  return { file, nodes, imports: nodes.flatMap((node) => importOf(file, node)) };
}

function importOf(file, node) {
  const isRequire = node.type === "CallExpression" && node.callee.name === "require";
  const isInlineType = node.type === "TSImportType";
  const source = isRequire ? node.arguments[0] : isInlineType ? node.argument : node.source;
  const specifier = source && textOf(source.quasis?.[0] ?? source);
  if (!specifier) return [];
  const isType = isInlineType || (node.importKind ?? node.exportKind) === "type";
  return [{ specifier, target: targetOf(file, specifier), isType, place: at(file, node) }];
}

/** The file of ours that a specifier names, or nothing for a package. */
function targetOf(file, specifier) {
  if (specifier.startsWith(".")) return path.join(path.dirname(file), specifier).replace(/\.js$/, ".ts");
  const [name, subpath = "index"] = specifier.split("/");
  return name === "rewind-otel" ? `src/${subpath}.ts` : undefined;
}

function textOf(node) {
  if (node.type === "TemplateElement") return node.value.cooked;
  return node.type === "StringLiteral" || node.type === "JSXText" ? node.value : undefined;
}

/** The properties that a node reads, by `a.b`, `a["b"]` or `const { b } = a`, each as its object's name and its own. */
function propertiesRead(node) {
  if (node.type.endsWith("MemberExpression")) {
    const key = node.computed ? node.property.value : (node.property.name ?? node.property.id.name);
    return [{ object: node.object.name, key }];
  }
  if (node.type !== "VariableDeclarator" || node.id.type !== "ObjectPattern") return [];
  return node.id.properties.map(({ key }) => ({ object: node.init?.name, key: key?.name }));
}

/** Reports each node of `sources` for which `describe` returns a text. */
function report(sources, describe) {
  const lines = sources.flatMap(({ file, nodes }) =>
    nodes.flatMap((node) => [describe(node) ?? []].flat().map((text) => `${at(file, node)} ${text}`)),
  );
  return [...new Set(lines)];
}

export function forbiddenImports(sources) {
  return sources.flatMap(({ file, imports }) => {
    const rule = TREE.find(({ part }) => isIn(file, part));
    if (!rule) return `${file}:1 is in no folder of the tree`;
    const allowed = ["src/base/", ...rule.part, ...rule.imports];
    return imports
      .filter(({ target, isType }) => target && !isIn(target, allowed) && !(isType && isIn(target, rule.types ?? [])))
      .map(({ place, target }) => `${place} imports ${target}`);
  });
}

/** One line for each import that leads back to a file which is still being followed. */
export function importCycles(sources) {
  const byFile = new Map(sources.map((source) => [source.file.replace(/\.tsx$/, ".ts"), source]));
  const done = new Set();
  const cycles = [];
  const follow = (source, trail) => {
    const start = trail.findIndex((step) => step.source === source);
    if (start >= 0) {
      const [first, ...rest] = trail.slice(start).map(({ place }) => place);
      cycles.push(`${first} is in a cycle with ${rest.join(", ") || "itself"}`);
    } else if (source && !done.has(source)) {
      for (const { target, place } of source.imports) follow(byFile.get(target), [...trail, { source, place }]);
      done.add(source);
    }
  };
  for (const source of sources) follow(source, []);
  return cycles;
}

export function runsMadeElsewhere(sources) {
  const declaresOpenRun = (node) => node.type === "FunctionDeclaration" && node.id.name === "openRun";
  return report(
    sources.filter(({ nodes }) => !nodes.some(declaresOpenRun)),
    ({ type, callee }) =>
      type === "NewExpression" && ["Run", "Fork"].includes(callee.name) ? `has new ${callee.name}()` : undefined,
  );
}

export function boundariesPastThePort(sources) {
  return report(
    sources.filter(({ file }) => file.startsWith("src/boundaries/")),
    (node) => propertiesRead(node).flatMap(({ key }) => (["player", "recorder"].includes(key) ? `reads .${key}` : [])),
  );
}

export function vendorNames(sources) {
  return report(
    sources.filter(({ file }) => !MAY_NAME_VENDORS.some((place) => place.test(file))),
    (node) => {
      const words = textOf(node) ?? node.pattern ?? node.name;
      const found = typeof words === "string" && VENDOR.exec(words.replace(FRAMEWORK, ""));
      return found ? `names ${found[0]}` : undefined;
    },
  );
}

/** Only `flags` count, since other programs' flags, such as Node's `--import`, are needed to start them. */
export function flagsBelowFaces(sources, flags) {
  return report(
    sources.filter(({ file }) => isIn(file, ["src/base/", ...BELOW_FACES])),
    (node) =>
      (textOf(node)?.match(/(?<![\w-])--[\w-]+/g) ?? [])
        .filter((flag) => flags.includes(flag))
        .map((flag) => `names ${flag}`),
  );
}

export function processInOperations(sources) {
  const isForbidden = ({ object, key }) => object === "process" && ["stdout", "exit", "env"].includes(key);
  return report(
    sources.filter(({ file }) => file.startsWith("src/operations/")),
    (node) =>
      propertiesRead(node)
        .filter(isForbidden)
        .map(({ key }) => `uses process.${key}`),
  );
}

/** Follows the static imports of the `bundles` through esbuild's metafile. A package counts whether inlined or not. */
export function heavyPreloadInputs(sources, metafile, bundles) {
  const loaded = new Set(bundles);
  for (const bundle of loaded) {
    for (const { path: chunk, kind, external } of metafile.outputs[bundle].imports) {
      if (!external && kind !== "dynamic-import") loaded.add(chunk);
    }
  }
  const outputs = [...loaded].map((bundle) => metafile.outputs[bundle]);
  const inputs = outputs.flatMap((output) => Object.keys(output.inputs));
  const externals = outputs.flatMap(({ imports }) => imports.filter(({ kind }) => kind !== "dynamic-import"));
  const packageOf = (name) => NOT_IN_PRELOAD.exec(name)?.[1];
  const packages = new Set([...inputs, ...externals.map((each) => each.path)].flatMap((name) => packageOf(name) ?? []));
  const imports = sources.filter(({ file }) => inputs.includes(file)).flatMap((source) => source.imports);
  return [...packages].flatMap((name) => {
    const places = imports.filter(({ specifier, isType }) => !isType && packageOf(specifier) === name);
    const culprits = places.length > 0 ? places : [{ place: `${bundles[0]}:1` }];
    return culprits.map(({ place }) => `${place} brings ${name} into the preload`);
  });
}

/** An exception is a violation without its line numbers, so that it survives an edit higher up in the file. */
const asException = (violation) => violation.replace(/:\d+/g, "");

export function unexcused(violations, exceptions) {
  return violations.filter((violation) => !exceptions.includes(asException(violation)));
}

export function staleExceptions(violations, exceptions) {
  return exceptions.filter((exception) => !violations.map(asException).includes(exception));
}

export function strayTopLevel(files) {
  const names = new Set(files.map((file) => file.split("/")[0]));
  return [...names].filter((name) => !name.startsWith(".") && !TOP_LEVEL.includes(name));
}
