/** Every file of ours that is found by its path. The build makes `dist/NAME.js` of each entry point. */
import { createRequire } from "node:module";
import { fileURLToPath } from "node:url";

export const ENTRY_POINTS = {
  index: "src/index.ts",
  testing: "src/testing.ts",
  register: "src/register.ts",
  cli: "src/cli/bin.ts",
  "handler-host": "src/library/handler-host.ts",
  "python-host": "src/library/python-host.ts",
  "pytest-host": "src/library/pytest-host.ts",
  "index-main": "src/library/index-main.ts",
  "upload-main": "src/runners/upload-main.ts",
  examine: "src/runners/command/scripts/examine.ts",
  "guardian-main": "src/runners/command/guardian-main.ts",
  "import-hooks": "src/boundaries/package-hooks/facade.ts",
  "overlay-hooks": "src/boundaries/files/module-hooks.ts",
  standalone: "src/runners/preload/standalone.ts",
  "update-log": "src/library/testing/update-log.ts",
};

const OTHER_FILES = {
  "register-early": "register-early.cjs",
  "page-script": "page/main.js",
  "page-style": "page/main.css",
  "demo-project": "../examples/coding-agent",
  "demo-model": "../examples/support/stand-in.mjs",
  "python-startup": "../python/startup",
  reference: "../docs/reference",
  "package.json": "../package.json",
};

type EntryPoint = keyof typeof ENTRY_POINTS;
type OwnFile = EntryPoint | keyof typeof OTHER_FILES;

/** The URL of `dist/`. This module runs from a bundle in that folder or, in our tests, from the compiler's output. */
export const OWN_CODE_URL = import.meta.url.replace(/src\/base\/own-files\.js$|[^/]*$/, "");

/** Not `new URL(text, import.meta.url)`, which an app's bundler takes for an asset to copy. */
export function ownUrl(name: OwnFile): string {
  return String(URL.parse(OTHER_FILES[name as keyof typeof OTHER_FILES] ?? `${name}.js`, OWN_CODE_URL));
}

export function ownPath(name: OwnFile): string {
  return fileURLToPath(ownUrl(name));
}

export function ownVersion(): string {
  return createRequire(OWN_CODE_URL)(ownPath("package.json")).version;
}

/** Loads an entry point on use, for callers that cannot wait for `import()`, such as the preload. */
export function requireOwn<Exports>(name: EntryPoint): Exports {
  return createRequire(OWN_CODE_URL)(ownPath(name));
}
