import fs from "node:fs";
import path from "node:path";
import { definedFields } from "../../base/json.js";
import { safeJson } from "../../base/safe-text.js";
import type { PromotedTest } from "./promoted-test.js";
import { pytestName, pytestSource } from "./pytest-source.js";

/** Long enough for an update, in which the model is live. */
const TIMEOUT = "300_000";

/** An ES module, whatever the project's type. */
const MODULE = {
  suffix: ".test.mjs",
  ours: 'import { assertPromoted } from "rewind-otel/testing";',
  url: "import.meta.url",
};

export const TEST_FRAMEWORKS = {
  node: {
    ...MODULE,
    imports: ['import { it } from "node:test";'],
    declare: (title: string) => `it(${title}, { timeout: ${TIMEOUT} }, check);`,
    command: ["node", "--test"],
  },
  mocha: {
    ...MODULE,
    imports: [],
    declare: (title: string) => `it(${title}, check).timeout(${TIMEOUT});`,
    command: ["npx", "mocha"],
  },
  vitest: {
    ...MODULE,
    imports: ['import { it } from "vitest";'],
    declare: (title: string) => `it(${title}, check, ${TIMEOUT});`,
    command: ["npx", "vitest", "run"],
  },
  // By default Jest runs only CommonJS, and before version 30 it looks for no other suffix.
  jest: {
    suffix: ".test.js",
    ours: 'const { assertPromoted } = require("rewind-otel/testing");',
    url: "pathToFileURL(__filename).href",
    imports: ['const { pathToFileURL } = require("node:url");'],
    declare: (title: string) => `it(${title}, check, ${TIMEOUT});`,
    command: ["npx", "jest"],
  },
};
export type TestFramework = keyof typeof TEST_FRAMEWORKS | "pytest";

export function testFileName(runner: TestFramework, name: string): string {
  return runner === "pytest" ? `${pytestName(name)}.py` : `${name}${TEST_FRAMEWORKS[runner].suffix}`;
}

/** The user's text is only ever in a string literal. */
export function testSource(runner: TestFramework, title: string, test: PromotedTest): string {
  if (runner === "pytest") return pytestSource(title, test);
  const { imports, ours, url, declare } = TEST_FRAMEWORKS[runner];
  const fields = Object.entries(definedFields(test)).map(([key, value]) => `    ${key}: ${literal(value)},`);
  return `// Replays the agent offline, and checks that it still sends the recorded requests and meets its goals.
// After a change that you meant, run it with REWIND_MODE=update and your provider's key, and commit the session.
${[...imports, ours].join("\n")}

const check = () =>
  assertPromoted(${url}, {
${fields.join("\n")}
  });

${declare(literal(title))}
`;
}

/** Vitest and Vite act on some phrases wherever in a file they stand, strings included. */
function literal(value: unknown): string {
  return safeJson(value)
    .replace(/\n */g, " ")
    .replace(/@(?=vitest-|jest-)/g, "\\u0040")
    .replaceAll("sourceMappingURL", "source\\u004dappingURL");
}

/** A relative path as a test file spells it, on every platform. */
export function relativePath(from: string, to: string): string {
  return path.relative(from, to).replaceAll(path.sep, "/") || ".";
}

/** A word of the agent's command that still holds after `root` has moved. One outside `root` stays as it is. */
export function portableWord(word: string, root: string): string {
  if (word === process.execPath) return "node";
  const { flag, file } = partsOf(word);
  if (!path.isAbsolute(file)) return word;
  const relative = relativePath(root, realPath(file));
  return relative.split("/")[0] === ".." || path.isAbsolute(relative) ? word : `${flag}./${relative}`;
}

export function namesOutsideFile(word: string): boolean {
  const { file } = partsOf(word);
  return path.isAbsolute(file) && fs.existsSync(file.replace(/#[^#/\\]+$/, ""));
}

/** Through the links in its folders, since the working directory is a real path. The file itself need not exist. */
export function realPath(file: string): string {
  const folder = path.dirname(file);
  if (folder === file) return file;
  return path.join(fs.existsSync(folder) ? fs.realpathSync(folder) : realPath(folder), path.basename(file));
}

function partsOf(word: string): { flag: string; file: string } {
  const flag = /^-[\w-]+=/.exec(word)?.[0] ?? "";
  return { flag, file: word.slice(flag.length) };
}
