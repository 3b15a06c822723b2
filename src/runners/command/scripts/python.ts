/** Tells whether a command starts Python, and whether that Python can join the run. */
import { shellWords } from "../../../base/command-line.js";
import { ownPath } from "../../../base/own-files.js";
import { PYTHON, PYTHON_MANAGER, pythonProgram } from "../../../boundaries/python/program.js";
import { interpreterOf, programName, startOf } from "../find-program.js";

export { PYTHON, PYTHON_MANAGER };

/** pip's form for a long path, pyenv's shims, and a script with its own dependencies. */
const STARTS_PYTHON = /^'''exec' .*python|PYENV_DEBUG|^#!.*\buv run\b/m;
/** The options of `uv run` and its like whose value might be taken for the command. */
const TAKES_VALUE =
  /^(-[pwCPn]|--(with(-\w+)?|python|env-file|project|directory|(only-|no-)?group|(no-)?extra|package|from|spec|[\w-]*index(-url)?|config-file|cache-dir|name))$/;

/** The words that, put before a program, let its Python join the run whatever a script has made of `PYTHONPATH`. */
export const PYTHON_JOIN = [
  "/bin/sh",
  "-c",
  `export PYTHONPATH=${shellWords([ownPath("python-startup")])}"\${PYTHONPATH:+:$PYTHONPATH}"; exec "$@"`,
  "sh",
];

/** `words` take the program's place. `runs` is where the command begins that a manager such as uv is told to run. */
export type PythonStart = { canJoin: boolean; words?: string[] } | { runs: number };

/** Nothing for a command that has nothing to do with Python. */
export function pythonStart(words: string[], find: (word: string) => string | undefined): PythonStart | undefined {
  const [program = "", ...args] = words;
  const name = programName(program);
  if (PYTHON_MANAGER.test(name)) return managed(words, find);
  if (PYTHON.test(name)) {
    const { module = "", isIsolated } = pythonProgram(args);
    return PYTHON_MANAGER.test(module) ? { canJoin: false } : { canJoin: !isIsolated };
  }
  const file = find(program);
  if (!file) return undefined;
  const [interpreter = "", ...flags] = interpreterOf(file);
  if (!PYTHON.test(programName(interpreter))) return STARTS_PYTHON.test(startOf(file)) ? { canJoin: true } : undefined;
  // pipx adds `-E` to the scripts that it installs.
  return { canJoin: true, words: pythonProgram(flags).isIsolated ? [interpreter, file] : undefined };
}

/** A name that is not on the path is taken for a script of the project's environment, which only the manager can find. */
function managed(words: string[], find: (word: string) => string | undefined): PythonStart {
  const operands = [...words.keys()].filter(
    (at) => at > 0 && !words[at]?.startsWith("-") && !TAKES_VALUE.test(words[at - 1] ?? ""),
  );
  if (programName(words[0] ?? "") === "uvx") return { canJoin: operands.length > 0 };
  const [verb = 0, runs = 0] = operands;
  const command = words[runs] ?? "";
  if (words[verb] !== "run" || runs === 0) return { canJoin: false };
  const isPython =
    command.endsWith(".py") || words.slice(0, runs).some((word) => /^(-m|--module|--script)$/.test(word));
  const file = find(`.venv/bin/${command}`) ?? find(command);
  if (isPython || !(file || PYTHON.test(command))) return { canJoin: true };
  const inner = pythonStart([PYTHON.test(command) ? command : (file ?? ""), ...words.slice(runs + 1)], find);
  return inner && "canJoin" in inner && !inner.words ? inner : { runs };
}
