import fs from "node:fs";
import path from "node:path";
import { RewindError } from "../../base/errors.js";
import { ownPath } from "../../base/own-files.js";
import { isTypeScript } from "../user-module.js";

const HOST = ownPath("handler-host");

/** `MODULE#EXPORT`, with the module as a path from the working directory. */
export function parseExport(given: string): { file: string; name: string } {
  const [, module = given, name = "default"] = /^(.*)#([^#/\\]+)$/s.exec(given) ?? [];
  const file = path.resolve(module);
  if (fs.statSync(file, { throwIfNoEntry: false })?.isFile()) return { file, name };
  throw new RewindError("BAD_INPUT", `There is no module at ${module}.`, {
    next: "Give a file and its export, as in ./agent.ts#handle.",
  });
}

/** A handler runs in a process of its own, like any agent: so its imports are guarded, and it cannot outlive the run. */
export function handlerCommand(given: string): string[] {
  const { file, name } = parseExport(given);
  return [process.execPath, ...(isTypeScript(file) ? ["--import", import.meta.resolve("tsx")] : []), HOST, file, name];
}
