/** What a Python command line runs, and the variables by which it joins a run. */
import path from "node:path";
import { ownPath } from "../../base/own-files.js";

export const PYTHON = /^(python|pypy)[\d.]*[tw]?$/;
/** Each runs a command in a project's environment, or manages that environment. */
export const PYTHON_MANAGER = /^(uvx?|poetry|pdm|pipenv|hatch|pipx|pip[\d.]*|conda)$/;

export interface PythonProgram {
  /** Neither is set for code that is given on the command line or on stdin. */
  script?: string;
  module?: string;
  args: string[];
  /** Set when an option keeps Python from reading `PYTHONPATH`, so that it cannot join a run. */
  isIsolated: boolean;
}

/** `words` are those after the interpreter. */
export function pythonProgram(words: readonly string[]): PythonProgram {
  let isIsolated = false;
  for (let at = 0; at < words.length; at++) {
    const word = words[at] as string;
    if (!/^-./.test(word)) return { script: word === "-" ? undefined : word, args: words.slice(at + 1), isIsolated };
    const [, flags = "", option, attached] = /^-([^-cmWX]*)([cmWX])?(.*)$/s.exec(word) ?? [];
    const value = option && (attached || words[++at]);
    isIsolated ||= /[EIS]/.test(flags);
    if (option === "c" || option === "m")
      return { module: option === "m" ? value : undefined, args: words.slice(at + 1), isIsolated };
  }
  return { args: [], isIsolated };
}

/** Python orders a set of strings by a seed that is new in each process, and such a set may end up in a prompt. */
export function pythonVariables({ PYTHONPATH, PYTHONHASHSEED }: NodeJS.ProcessEnv) {
  const paths = new Set([ownPath("python-startup"), ...(PYTHONPATH?.split(path.delimiter) ?? [])]);
  return { PYTHONPATH: [...paths].filter(Boolean).join(path.delimiter), PYTHONHASHSEED: PYTHONHASHSEED || "0" };
}
