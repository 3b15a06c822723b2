/**
 * The ES module half. An import of a hooked package gets a facade, which re-exports the real module with some names
 * replaced. On older versions of Node this file runs in the loader's own thread, so it imports nothing of ours.
 */
import { readFileSync } from "node:fs";
import { fileURLToPath } from "node:url";

/** For each specifier, the exports to replace. */
export type FacadePlan = Record<string, string[]>;

export const WRAP_KEY = "rewind-otel.wrap-exports.v1";
const MARK = /[?&]rewind-otel=([^&#]*)/;
const PACKAGE_FILE = /^(.*\/node_modules\/((?:@[^/]+\/)?[^/]+))\/(.*)$/;
const DEFAULT_EXPORT = /^export default\b|\bas default\b/m;

interface Resolved {
  url: string;
}
type Next<Result> = (target: string, context: unknown) => Result;

const plan: FacadePlan = {};
const manifests = new Map<string, { exports?: Record<string, unknown>; main?: string }>();

export function initialize(given: FacadePlan): void {
  Object.assign(plan, given);
}

/** Synchronous when `next` is, so that it serves both of Node's hook interfaces. */
export function resolve(
  specifier: string,
  context: { conditions: Iterable<string>; parentURL?: string },
  next: Next<Resolved | Promise<Resolved>>,
): Resolved | Promise<Resolved> {
  const resolved = next(specifier, context);
  // Vitest finds a package itself, and imports its file.
  const isFile = specifier.startsWith("file:") && !MARK.test(context.parentURL ?? "");
  const name = isFile ? specifierOf(fileURLToPath(specifier), Object.keys(plan), "import") : specifier;
  if (!name || !Object.hasOwn(plan, name) || [...context.conditions].includes("require")) return resolved;
  return "then" in resolved ? resolved.then((found) => marked(found, name)) : marked(resolved, name);
}

/** Which of `specifiers` leads to this file of an installed package. */
export function specifierOf(file: string, specifiers: string[], condition: "import" | "require"): string | undefined {
  const [, root, name = "", inside] = PACKAGE_FILE.exec(file.replaceAll("\\", "/")) ?? [];
  const own = specifiers.filter((specifier) => `${specifier}/`.startsWith(`${name}/`));
  if (!root || own.length === 0) return undefined;
  if (!manifests.has(root)) manifests.set(root, JSON.parse(readFileSync(`${root}/package.json`, "utf8")));
  const { exports, main = "index.js" } = manifests.get(root) ?? {};
  const targetOf = (entry: unknown): unknown => {
    const choices = Object.entries(typeof entry === "object" ? (entry ?? {}) : {});
    const chosen = choices.find(([key]) => [".", "node", condition, "default"].includes(key));
    return chosen ? targetOf(chosen[1]) : entry;
  };
  return own.find((specifier) => {
    const subpath = specifier.slice(name.length + 1);
    const target = subpath ? targetOf(exports?.[`./${subpath}`] ?? exports?.["./*"]) : targetOf(exports ?? main);
    return String(target).replace("*", subpath).replace(/^\.\//, "") === inside;
  });
}

export function load(url: string, context: { format?: string | null }, next: Next<unknown>): unknown {
  const specifier = decodeURIComponent(MARK.exec(url)?.[1] ?? "");
  if (!Object.hasOwn(plan, specifier)) return next(url, context);
  const source = facadeSource(url.replace(MARK, ""), specifier, context.format);
  return { format: "module", source, shortCircuit: true };
}

/** The URL keeps its path, by which other hooks and `import.meta.resolve` know the package. */
function marked(resolved: Resolved, specifier: string): Resolved {
  const { url } = resolved;
  // A path alias may give the project's own file the same name.
  if (!url.startsWith("file:") || !url.includes("/node_modules/") || MARK.test(url)) return resolved;
  return { ...resolved, url: `${url}${url.includes("?") ? "&" : "?"}rewind-otel=${encodeURIComponent(specifier)}` };
}

function facadeSource(url: string, specifier: string, format: string | null | undefined): string {
  const hasDefault = format !== "module" || DEFAULT_EXPORT.test(readFileSync(new URL(url), "utf8"));
  return [
    `import * as original from ${JSON.stringify(url)};`,
    `export * from ${JSON.stringify(url)};`,
    `const wrapped = globalThis[Symbol.for("${WRAP_KEY}")]?.(${JSON.stringify(specifier)}, original) ?? original;`,
    `export const { ${plan[specifier]?.filter((name) => name !== "default").join(", ")} } = wrapped;`,
    hasDefault ? "export default wrapped.default;" : "",
  ].join("\n");
}
