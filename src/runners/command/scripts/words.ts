/** The words of a shell command, as far as they can be known before it runs. */

import path from "node:path";
import type { Word, WordPart } from "unbash";
import { shellWords } from "../../../base/command-line.js";
import { programName } from "../find-program.js";

export interface Argument {
  /** An expansion whose result is not known stays as it was written. */
  value: string;
  /** Where it starts in the script. Absent for all but the first of the arguments that one word expands to. */
  word?: Word;
  /** Set when no expansion went into it, so that it can be written in another way. */
  isLiteral: boolean;
}

export interface Variables {
  named: NodeJS.ProcessEnv;
  /** `$0`, `$1` and so on. */
  positional: string[];
}

export function argumentsOf(word: Word, variables: Variables): Argument[] {
  const value = expand(word, variables);
  const isLiteral = value === word.value && !/[$`]/.test(withoutLiterals(word.parts));
  const isSplit = /^\$\{?\w+(:?-[^}]*)?\}?$/.test(word.text);
  const all = /^"?\$\{?[@*]\}?"?$/.test(word.text) ? variables.positional.slice(1) : undefined;
  const values = all ?? (isSplit ? value.split(/\s+/).filter(Boolean) : [value]);
  return values.map((one, index) => ({ value: one, word: index === 0 ? word : undefined, isLiteral }));
}

export function expand({ parts, value }: Word, variables: Variables): string {
  const text = parts ? parts.map((part) => expandPart(part, variables)).join("") : value;
  return text.replace(/^~(?=\/)/, (tilde) => variables.named.HOME ?? tilde);
}

function expandPart(part: WordPart, variables: Variables): string {
  const lookUp = (name: string) => (/^\d+$/.test(name) ? variables.positional[Number(name)] : variables.named[name]);
  switch (part.type) {
    case "DoubleQuoted":
      return part.parts.map((inner) => expandPart(inner, variables)).join("");
    case "SimpleExpansion":
      return lookUp(part.text.slice(1)) ?? part.text;
    case "ParameterExpansion": {
      const { operation, parameter, text } = part;
      if (operation?.type === "Default") return lookUp(parameter) || expand(operation.operand, variables);
      return (operation ? undefined : lookUp(parameter)) ?? text;
    }
    case "CommandExpansion":
      // These are the two usual ways in which a script finds its own folder, and a program.
      if (/dirname.*(\$\{?0|_SOURCE)/.test(part.text)) return path.dirname(variables.positional[0] ?? ".");
      return /^(?:\$\(|`)(?:which|command -v) ([\w.-]+)[)`]$/.exec(part.text)?.[1] ?? part.text;
    default:
      return "value" in part ? part.value : part.text;
  }
}

function withoutLiterals(parts: readonly WordPart[] = []): string {
  return parts
    .map((part) => (part.type === "DoubleQuoted" ? withoutLiterals(part.parts) : "value" in part ? "" : part.text))
    .join("");
}

/** What a shell that is named by argument `at` is told to run: a script's text or its file. `index` is -1 for neither. */
export function shellOperand(args: Argument[], at: number) {
  const values = args.map(({ value }) => value);
  const isCmd = programName(values[at] ?? "") === "cmd";
  const isOption = (index: number) =>
    (isCmd ? /^\/\w$/ : /^[-+]/).test(values[index] ?? "") || /^[-+][a-z]*o$/i.test(values[index - 1] ?? "");
  const index = values.findIndex((_, one) => one > at && !isOption(one));
  const [first = "", ...rest] = index < 0 ? [] : values.slice(index);
  const isInline = values.slice(at, index).some((option) => /^(-[a-z]*|\/)c[a-z]*$/.test(option));
  // A line for cmd.exe reads well enough as a POSIX one, once its paths have forward slashes.
  const asPosix = (line: string) => line.replace(/^"(.*)"$/s, "$1").replaceAll("\\", "/");
  return { index, isInline, isCmd, rest, operand: isCmd ? asPosix([first, ...rest].join(" ")) : first };
}

/** Puts `words` in place of `count` arguments, from the one with index `at`. */
export interface Edit {
  at: number;
  count: number;
  words: string[];
}

/** The same change in the script's text. Nothing if it would have to cut through an expansion. */
export function textEdit({ at, count, words }: Edit, args: Argument[]) {
  const replaced = args.slice(at, at + count);
  const start = args[at]?.word?.pos;
  const end = count === 0 ? start : replaced.at(-1)?.word?.end;
  if (start === undefined || end === undefined || replaced.some(({ isLiteral }) => !isLiteral)) return undefined;
  return { start, end, text: shellWords(words) + (count === 0 ? " " : "") };
}
