/** Paths and command lines as a session stores them: with no secret, and nothing that belongs to one machine. */
import path from "node:path";
import { placeholder } from "../../exporters/redaction/placeholder.js";
import type { Redactor } from "../../exporters/redaction/redactor.js";

const SECRET_FLAG = /^--?[\w-]*(key|token|secret|password)$/i;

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
