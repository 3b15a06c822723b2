/** Paths and command lines as a session stores them: with no secret, and nothing that belongs to one machine. */
import path from "node:path";
import type { Redactor } from "../../exporters/redaction/redactor.js";
import { isSecretVariable } from "../../exporters/redaction/secret-names.js";

const FLAG = /^--?([\w-]+)$/;
const ASSIGNMENT = /^(-{0,2}(\w[\w-]*))=(.*)$/s;

export function portablePath(root: string, file: string): string {
  const portable = path.relative(root, file).replaceAll(path.sep, "/");
  return portable.replace(/^.*\/node_modules\//, "node_modules/");
}

/** A command line without its secrets, the values of flags such as `--api-key` and of secret variables among them. */
export function redactedWords(command: readonly string[], redactor: Redactor): string[] {
  // In a flag, unlike a field of a body, a `key` that is joined to the word before it may name a credential too.
  const spelled = (name: string) => (redactor.names.parameter(name) ? name : name.replace(/(?<=[a-z\d])key$/i, "-key"));
  return command.map((word, index) => {
    const [, given, name, value = ""] = ASSIGNMENT.exec(word) ?? [];
    const flag = FLAG.exec(command[index - 1] ?? "")?.[1];
    if (name && given && (word.startsWith("-") || isSecretVariable(name, value)))
      return `${given}=${redactor.parameter(spelled(name), value, !word.startsWith("-"))}`;
    return flag && !word.startsWith("--") ? redactor.parameter(spelled(flag), word) : redactor.text(word);
  });
}
