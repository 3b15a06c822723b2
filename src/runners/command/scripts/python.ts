/** Tells whether a command starts Python, and whether that Python can join the run. */
import { shellWords } from "../../../base/command-line.js";
import { ownPath } from "../../../base/own-files.js";
import { PYTHON, PYTHON_MANAGER, pythonProgram } from "../../../boundaries/python/program.js";
import { interpreterOf, programName, startOf } from "../find-program.js";

export { PYTHON, PYTHON_MANAGER };

/** pip's form for a long path, pyenv's shims, and a script with its own dependencies. */
const STARTS_PYTHON = /^'''exec' .*python|PYENV_DEBUG|^#!.*\buv run\b/m;
const HAS_SHELL_SCRIPTS = /^(pdm|hatch|pipenv)$/;
/** The options of `uv run` and its like whose value might be taken for the command. */
const TAKES_VALUE =
  /^(-[pwCPn]|--(with(-\w+)?|python|env-file|project|directory|(only-|no-)?group|(no-)?extra|package|from|spec|[\w-]*index(-url)?|config-file|cache-dir|name))$/;

/** The words that, put before a program, let its Python join the run whatever a script has made of `PYTHONPATH`. Hatch would expand braces. */
export const PYTHON_JOIN = [
  "/bin/sh",
  "-c",
  `export PYTHONPATH=${shellWords([ownPath("python-startup")])}"$(test -z "$PYTHONPATH" || echo :)$PYTHONPATH"; exec "$@"`,
  "sh",
];

/**
 * `runs` is where the command begins that a manager such as Poetry is told to run. With no `canJoin`, that command is no
 * Python. `words` take the program's place.
 */
export interface PythonStart {
  canJoin?: boolean;
  runs?: number;
  words?: string[];
}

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

/** A name that is not on the path is taken for a script of the project's environment, unless it may be a shell's line. */
function managed(words: string[], find: (word: string) => string | undefined): PythonStart {
  const operands = [...words.keys()].filter(
    (at) => at > 0 && !words[at]?.startsWith("-") && !TAKES_VALUE.test(words[at - 1] ?? ""),
  );
  const manager = programName(words[0] ?? "");
  if (manager === "uvx") return { canJoin: operands.length > 0 };
  const [verb = 0, runs = 0] = operands;
  const command = words[runs] ?? "";
  if (words[verb] !== "run" || runs === 0) return { canJoin: false };
  const isModule = words.slice(0, runs).some((word) => /^(-m|--module|--script)$/.test(word));
  if (manager === "pipx" || isModule || command.endsWith(".py")) return { canJoin: true };
  const program = PYTHON.test(command) ? command : (find(`.venv/bin/${command}`) ?? find(command));
  if (!program) return { canJoin: !HAS_SHELL_SCRIPTS.test(manager), runs };
  return { ...pythonStart([program, ...words.slice(runs + 1)], find), runs };
}
