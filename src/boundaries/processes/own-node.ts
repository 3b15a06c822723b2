/** Tells the agent's own Node, which runs again on replay, from a Node program that the agent uses as a command. */

import fs from "node:fs";
import path from "node:path";
import { type CommandRequest, outsideRuns, type Port } from "../../engine/port.js";
import { portablePath } from "../../session/portable.js";
import { programName, shellScript } from "../../session/process-step.js";
import { PYTHON, PYTHON_MANAGER, pythonProgram } from "../python/program.js";

const NODE = /^(node|nodejs|tsx)$/;
const INLINE_CODE = /^(-e|-p|-pe|--eval|--print)(=|$)|^-$/;
const RUNS_NO_AGENT = /^(--test|--run|--check|-c|--version|-v|--help|-h)(=|$)/;
const TAKES_VALUE =
  /^(-r|-C|--require|--import|--(experimental-)?loader|--conditions|--env-file|--input-type|--tsconfig)$/;
const PACKAGE_MANAGER = /^(npm|npx|pnpm|pnpx|yarn|yarnpkg|corepack)(-cli|-[\d.]+)?(\.[cm]?js)?$/;
const PYTHON_TOOL = /^(pytest|unittest|doctest|coverage|venv|py_compile|compileall|mypy|ruff|black)$/;
const WORD = /(?:[^\s"'\\;&|<>()$`*?]|"[^"\\$`]*"|'[^']*')+/g;

export interface NodeChild {
  /** Its real path. Absent for code that is given on the command line. */
  script?: string;
}

/**
 * `undecided`: it is recorded both as a command and as a process of the agent's. It is the agent's own if it calls a
 * model, a tool or a server, or serves the agent. Otherwise it is a command, such as a test, whose result depends on files.
 */
export type Role = "own" | "command" | "undecided";

/** Nothing unless the words do no more than run Node, or for a Python agent Python, on some code. */
export function nodeChild(words: string[], cwd: string, isPython = false): NodeChild | undefined {
  const line = shellScript(words);
  const [program = "", ...args] = line === undefined ? words : plainWords(line);
  const real = (file: string) => realPath(path.resolve(cwd, file));
  if (isPython && PYTHON.test(programName(program))) {
    const { script, module = "", isIsolated } = pythonProgram(args);
    if (isIsolated || PYTHON_TOOL.test(module) || PYTHON_MANAGER.test(module)) return undefined;
    return { script: module ? real(`-m ${module}`) : script && real(script) };
  }
  if (program !== process.execPath && !NODE.test(programName(program))) {
    return program.includes(path.sep) && real(program) === ownScript() ? { script: real(program) } : undefined;
  }
  for (const [index, word] of args.entries()) {
    if (RUNS_NO_AGENT.test(word)) return undefined;
    if (INLINE_CODE.test(word)) return {};
    if (word.startsWith("-") || TAKES_VALUE.test(args[index - 1] ?? "")) continue;
    return PACKAGE_MANAGER.test(path.basename(word)) ? undefined : { script: real(word) };
  }
  return {};
}

/** When recording, by what the child is. On replay, by what the recording made of it, since the files may have changed. */
export function roleOf(
  child: NodeChild & { lineage: string; isBound?: boolean },
  request: CommandRequest,
  port: Port,
): Role {
  const { effects, files } = port;
  const script = child.script && (effects?.roots.asActual(child.script) ?? child.script);
  const isSelf = script !== undefined && script === ownScript();
  const wasWritten = () => script !== undefined && !isSelf && files?.isChangedByRun(script) === true;
  const isClearlyOwn = isSelf || child.isBound === true;
  const session = effects?.from;
  if (!session) return wasWritten() ? "command" : isClearlyOwn ? "own" : "undecided";

  const entry = script === undefined ? "[inline]" : portablePath(effects.roots.actual.project, script);
  const recorded = session.tracks.flatMap(({ facts }) => (facts.insideTool ? [] : (facts.process ?? [])));
  const inSamePlace = port.hasForked ? undefined : recorded.find(({ lineage }) => lineage === child.lineage);
  if (inSamePlace?.entry === entry) return "own";
  if (port.expectsCommand(request)) return "command";
  if (script !== undefined && recorded.some((process) => process.entry === entry)) return "own";
  if (wasWritten()) return "command";
  // A script under a new name, or a session that does not say which processes there were.
  return isClearlyOwn || inSamePlace || recorded.length === 0 ? "own" : "command";
}

/** The words of a shell line that is one command with nothing to expand. Any other line gives none. */
function plainWords(line: string): string[] {
  if (/[^ \t]/.test(line.trim().replace(WORD, ""))) return [];
  const words = (line.match(WORD) ?? []).map((word) => word.replace(/"([^"]*)"|'([^']*)'/g, "$1$2"));
  const program = words.findIndex((word) => !/^(\w+=|exec$)/.test(word));
  // With options of its own, Node or Python would start without the preload.
  return program < 0 || /NODE_OPTIONS=|PYTHONPATH=/.test(line) ? [] : words.slice(program);
}

function ownScript(): string | undefined {
  return process.argv[1] && realPath(process.argv[1]);
}

function realPath(file: string): string {
  const found = outsideRuns(() => [file, `${file}.js`].find((one) => fs.existsSync(one)));
  return found ? outsideRuns(() => fs.realpathSync(found)) : file;
}
