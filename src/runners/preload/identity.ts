import fs from "node:fs";
import { getEnvironmentData, isMainThread } from "node:worker_threads";
import type { Redactor } from "../../../exporters/redaction/redactor.js";
import { ownPath } from "../../base/own-files.js";
import { LINEAGE_VARIABLE } from "../../boundaries/children/variables.js";
import type { ProcessIdentity } from "../../session/facts.js";
import { portablePath, redactedWords } from "../../session/portable.js";

/** Programs that only start the agent. Their own traffic, such as an update check, is not part of the run. */
const STARTERS = [
  /[\\/](npm-cli|npx-cli|pnpm|pnpx|yarn|yarnpkg|yarn-[\d.]+|corepack)(\.[cm]?js)?$/,
  /[\\/]corepack[\\/]dist[\\/]\w+\.js$/,
  /[\\/]tsx[\\/]dist[\\/]cli\.[cm]?js$/,
];
const OUR_COMMAND = ownPath("cli");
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
