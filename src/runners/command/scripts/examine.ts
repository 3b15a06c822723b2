/**
 * Reads a command that leads to the agent, with the shell scripts that it runs, before it starts. It finds what would act
 * for real, and it makes each Node program join the run whatever the script has done to the environment by then.
 */

import fs from "node:fs";
import path from "node:path";
import { type Assignment, type Command, forEachChild, parse, type Redirect, type SyntaxNode } from "unbash";
import { shellWords } from "../../../base/command-line.js";
import { PYTHON_VARIABLE } from "../../../boundaries/children/variables.js";
import { findProgram, findScript, interpreterOf, isFile, programName } from "../find-program.js";
import {
  isDevice,
  isHarmless,
  knownName,
  managesPackages,
  NODE,
  SHELL,
  VERSION_MANAGER,
  WRAPPER,
  wrapperOperands,
} from "./programs.js";
import { PYTHON_JOIN, type PythonStart, pythonStart } from "./python.js";
import { type Argument, argumentsOf, type Edit, expand, shellOperand, textEdit, type Variables } from "./words.js";

/** What in a script may take the preload out of the environment. */
const CHANGES_PRELOAD = /NODE_OPTIONS|PYTHONPATH|\b(env|exec) +-|\bsudo\b/;
const LOADS_SCRIPT = /(^|[\s;&|(])(source|\.) /;
/** A script is run again as the argument of `-c`, and Linux takes 128 KiB for one argument. */
const MAX_SCRIPT_BYTES = 100_000;
const MAX_DEPTH = 8;

export interface Examined {
  /** The command to start in place of the given one. */
  command: string[];
  /** The commands and redirections that would act for real, as they are written. */
  effects: string[];
  startsNode: boolean;
  startsPython: boolean;
}

/** `join` is the words that, put before a program, run it with the preload. Without them nothing is rewritten. */
export function examine(command: readonly string[], env: NodeJS.ProcessEnv, cwd: string, join?: string[]): Examined {
  const shell = new Shell({ named: { ...env }, positional: [] }, cwd, join, 0);
  const args = command.map((value) => ({ value, isLiteral: true }));
  const edit = shell.command(args, 0, shellWords(command));
  // The first program gets its environment from us.
  const isNeeded = join && edit && (edit.at > 0 || edit.count > 0);
  return {
    command: isNeeded ? command.toSpliced(edit.at, edit.count, ...edit.words) : [...command],
    effects: shell.effects,
    startsNode: shell.startsNode,
    startsPython: shell.startsPython,
  };
}

/** Follows one shell through its script. It takes every branch, in the order of the text. */
class Shell {
  readonly effects: string[] = [];
  startsNode = false;
  startsPython = false;
  private readonly functions = new Set<string>();

  constructor(
    private readonly variables: Variables,
    private cwd: string,
    private readonly join: string[] | undefined,
    private readonly depth: number,
  ) {}

  /** Looks at the command that begins with argument `at`. `shown` is how to name it to the user. */
  command(args: Argument[], at: number, shown: string): Edit | undefined {
    const [program, ...rest] = args.slice(at).map(({ value }) => value);
    if (program === undefined || this.functions.has(program)) return undefined;
    const name = knownName(program);
    const file = this.find(program);
    const joined = { at, count: 0, words: this.join ?? [] };

    if (name === "cd") this.cwd = path.resolve(this.cwd, rest.at(-1) ?? ".");
    else if (name === "." || name === "source") this.source(rest[0] ?? "", shown);
    else if (name === "eval" || name === "trap") this.evaluate(name === "eval" ? rest.join(" ") : (rest[0] ?? ""));
    else if (isHarmless(name, rest) || (name === "command" && /^-[vV]$/.test(rest[0] ?? ""))) return undefined;
    else if (WRAPPER.test(name) || VERSION_MANAGER.test(name)) return this.wrapped(args, at, shown);
    else if (SHELL.test(name)) return this.shell(args, at, shown) ?? joined;
    else if (name === "node" && /^--run(=|$)/.test(rest[0] ?? "")) return this.packageScript(args, at) ?? joined;
    else {
      const python =
        this.variables.named[PYTHON_VARIABLE] && pythonStart([program, ...rest], (word) => this.find(word));
      if (python) return this.python(python, args, at, shown);
      const [interpreter = "", ...flags] = file ? interpreterOf(file) : [];
      const names = [name, programName(interpreter), programName(file ? fs.realpathSync(file) : "")];
      const isNode = names.some((one) => NODE.test(one));
      this.startsNode ||= isNode;
      if (managesPackages(name, rest)) this.effects.push(shown);
      if (file && SHELL.test(programName(interpreter))) {
        const inner = this.subshell([file, ...rest]);
        const text = inner.scriptFile(file);
        // An installed program is named as a whole, and one that stands in for Node is trusted to do no more than that.
        if (!isNode && inner.effects.length > 0)
          this.effects.push(...(program.includes("/") ? inner.effects : [shown]));
        this.startsNode ||= inner.startsNode;
        this.startsPython ||= inner.startsPython;
        const self = program.includes("/") ? program : file;
        return text && args[at]?.isLiteral
          ? { at, count: 1, words: [interpreter, ...flags, "-c", text, self] }
          : joined;
      }
      if (isNode) return joined;
      // Programs that supply secrets take the command after `--`.
      const next = rest.indexOf("--") + 1;
      if (next > 0 && NODE.test(programName(rest[next] ?? ""))) return this.command(args, at + 1 + next, shown);
      this.effects.push(shown);
    }
    return undefined;
  }

  private python(start: PythonStart, args: Argument[], at: number, shown: string): Edit | undefined {
    const { canJoin, runs = 0, words = [] } = start;
    if (canJoin === undefined) return this.command(args, at + runs, shown);
    if (!canJoin) return void this.effects.push(shown);
    this.startsPython = true;
    // After a manager, which may load a PYTHONPATH from a `.env` file.
    const join = [...((runs === 0 && this.join) || []), ...PYTHON_JOIN];
    return { at: at + runs, count: Number(words.length > 0), words: [...join, ...words] };
  }

  /** Options differ from one wrapper to the next, so its command is taken to be the first operand that names a program. */
  private wrapped(args: Argument[], at: number, shown: string): Edit | undefined {
    const operands = wrapperOperands(args.slice(at));
    const first = operands.find(({ value }) => NODE.test(programName(value)) || this.find(value)) ?? operands.at(0);
    return first && this.command(args, args.indexOf(first), shown);
  }

  private shell(args: Argument[], at: number, shown: string): Edit | undefined {
    const { index, isInline, isCmd, operand, rest } = shellOperand(args, at);
    const file = path.resolve(this.cwd, operand);
    if (index < 0 || !(isInline || isFile(file))) return void this.effects.push(shown);

    const inner = this.subshell(isInline ? rest : [file, ...rest]);
    const canEdit = !isCmd && args[index]?.isLiteral === true;
    const text = isInline ? inner.script(operand, canEdit) : inner.scriptFile(file, canEdit);
    this.adopt(inner);
    return text === undefined ? undefined : { at: index, count: 1, words: isInline ? [text] : ["-c", text, operand] };
  }

  /** `node --run` starts a package's script before any preload could see it. If that must change, we start it instead. */
  private packageScript(args: Argument[], at: number): Edit | undefined {
    const [, flag = "", next = ""] = args.slice(at).map(({ value }) => value);
    const name = flag.split("=")[1] ?? next;
    const { folder, text } = findScript(name, this.cwd);
    const inner = this.subshell([]);
    const start = `cd ${shellWords([folder])}; export PATH=${shellWords([`${folder}/node_modules/.bin`])}:$PATH`;
    const edited = inner.script(`${start}; ${text}`, CHANGES_PRELOAD.test(text));
    this.adopt(inner);
    const count = (flag.includes("=") ? 2 : 3) + Number(args.slice(at).some(({ value }) => value === "--"));
    const words = ["env", `NODE_RUN_SCRIPT_NAME=${name}`, "/bin/sh", "-c", `${edited} "$@"`, "sh"];
    return edited === undefined ? undefined : { at, count, words };
  }

  private adopt({ effects, startsNode, startsPython }: Shell): void {
    this.effects.push(...effects);
    this.startsNode ||= startsNode;
    this.startsPython ||= startsPython;
  }

  private source(name: string, shown: string): void {
    if (VERSION_MANAGER.test(programName(name))) return;
    const file = path.resolve(this.cwd, name);
    if (isFile(file)) this.evaluate(fs.readFileSync(file, "utf8"));
    else if (name.includes("$")) this.effects.push(shown);
  }

  /** Text that runs in this very shell. One that a program prints, as a version manager does, only sets variables. */
  private evaluate(text: string): void {
    if (/^(\$\(|`|-$)/.test(text)) return;
    const inner = new Shell(this.variables, this.cwd, this.join, this.depth + 1);
    inner.script(text, false);
    this.adopt(inner);
    for (const name of inner.functions) this.functions.add(name);
  }

  /** A file is left as it is unless it may lose the preload. */
  private scriptFile(file: string, canEdit = true): string | undefined {
    const text = fs.readFileSync(file, "utf8");
    const mayLose = CHANGES_PRELOAD.test(text) || LOADS_SCRIPT.test(text);
    const edited = this.script(text, canEdit && mayLose && text.length < MAX_SCRIPT_BYTES / 2);
    // Under `-c`, bash does not know which file the script came from.
    return edited?.includes("BASH_SOURCE")
      ? `REWIND_SOURCE=$0; ${edited.replaceAll("BASH_SOURCE", "REWIND_SOURCE")}`
      : edited;
  }

  /** Gives the script with its Node programs joined to the run, if that changes it. */
  private script(text: string, canEdit: boolean): string | undefined {
    if (this.depth > MAX_DEPTH) return void this.effects.push("a script that runs itself");
    const edits: { start: number; end: number; text: string }[] = [];
    const visit = (node: SyntaxNode, source: string) => {
      if (node.type === "Script" && "errors" in node && node.errors?.length) this.effects.push(firstLine(text));
      if (node.type === "Function") this.functions.add(node.name.value);
      if (node.type === "Assignment") this.assign(node);
      if (node.type === "Redirect" && this.writesFile(node)) this.effects.push(source.slice(node.pos, node.end));
      forEachChild(node, (child) => visit(child, (child.type === "Script" && child.source) || source));
      if (node.type !== "Command") return;
      const shown = firstLine(source.slice(node.name?.pos ?? node.pos, node.end));
      const args = this.argumentsOf(node);
      const edit = this.command(args, 0, shown);
      const made = edit && canEdit && this.join && source === text && textEdit(edit, args);
      if (made) edits.push(made);
      else if (edit && CHANGES_PRELOAD.test(text)) this.effects.push(shown);
    };
    visit(parse(text), text);
    if (edits.length === 0) return undefined;
    const lastFirst = edits.sort((a, b) => b.start - a.start);
    return lastFirst.reduce((all, edit) => all.slice(0, edit.start) + edit.text + all.slice(edit.end), text);
  }

  private argumentsOf({ name, args }: Command): Argument[] {
    const words = name ? [name, ...args] : [];
    return words.flatMap((word) => (word.type === "Word" ? argumentsOf(word, this.variables) : []));
  }

  private assign({ name, value }: Assignment): void {
    if (value.type === "Word") this.variables.named[name] = expand(value, this.variables);
  }

  private writesFile({ operator, target }: Redirect): boolean {
    const file = target ? expand(target, this.variables) : "";
    return operator.includes(">") && !isDevice(file) && !(operator === ">&" && /^[\d-]+$/.test(file));
  }

  private subshell(positional: string[]): Shell {
    return new Shell({ named: { ...this.variables.named }, positional }, this.cwd, this.join, this.depth + 1);
  }

  private find(word: string): string | undefined {
    return findProgram(word, this.variables.named, this.cwd);
  }
}

function firstLine(text: string): string {
  return text.trim().replace(/\n.*/s, " …");
}
