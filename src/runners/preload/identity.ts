import fs from "node:fs";
import path from "node:path";
import { getEnvironmentData, isMainThread } from "node:worker_threads";
import { placeholder } from "../../../exporters/redaction/placeholder.js";
import type { Redactor } from "../../../exporters/redaction/redactor.js";
import { ownPath } from "../../base/own-files.js";
import type { ProcessIdentity } from "../../session/facts.js";

export const LINEAGE_VARIABLE = "REWIND_LINEAGE";
/** Marks, in a lineage, a child that a tool started. */
export const INSIDE_TOOL = "t";

/** Programs that only start the agent. Their own traffic, such as an update check, is not part of the run. */
const STARTERS = [
  /[\\/](npm-cli|npx-cli|pnpm|pnpx|yarn|yarnpkg|yarn-[\d.]+|corepack)(\.[cm]?js)?$/,
  /[\\/]corepack[\\/]dist[\\/]\w+\.js$/,
  /[\\/]tsx[\\/]dist[\\/]cli\.[cm]?js$/,
];
const OUR_COMMAND = ownPath("cli");
const SECRET_FLAG = /^--?[\w-]*(key|token|secret|password)$/i;
const INLINE_CODE = /^(-e|-p|-pe|--eval|--print)(=|$)/;

export function isStarter(): boolean {
  const script = entryScript();
  return script !== undefined && (script === OUR_COMMAND || STARTERS.some((pattern) => pattern.test(script)));
}

/** Relative to `root`, so that it still holds after the project has moved. */
export function processIdentity(root: string, redactor: Redactor): ProcessIdentity {
  const script = entryScript();
  return {
    entry: script === undefined ? "[inline]" : portablePath(root, script),
    args: redactedWords(process.argv.slice(script === undefined ? 1 : 2), redactor),
    lineage: currentLineage(),
  };
}

export function currentLineage(): string {
  return String((isMainThread ? process.env[LINEAGE_VARIABLE] : getEnvironmentData(LINEAGE_VARIABLE)) ?? "");
}

export function portablePath(root: string, file: string): string {
  const portable = path.relative(root, file).replaceAll(path.sep, "/");
  return portable.replace(/^.*\/node_modules\//, "node_modules/");
}

/** A command line without its secrets, the values of flags such as `--api-key` among them. */
export function redactedWords(command: readonly string[], redactor: Redactor): string[] {
  return command.map((word, index) => {
    const [flag = "", value] = word.split("=", 2);
    if (value !== undefined && SECRET_FLAG.test(flag)) return `${flag}=${placeholder("ARGUMENT")}`;
    return SECRET_FLAG.test(command[index - 1] ?? "") ? placeholder("ARGUMENT") : redactor.text(word);
  });
}

function entryScript(): string | undefined {
  const script = process.argv[1];
  if (
    !script ||
    script === "-" ||
    script === "[worker eval]" ||
    process.execArgv.some((flag) => INLINE_CODE.test(flag))
  )
    return undefined;
  return fs.existsSync(script) ? fs.realpathSync(script) : script;
}
