import { isDeepStrictEqual } from "node:util";
import { assertInput } from "../base/assertions.js";
import { messageOf, RewindError } from "../base/errors.js";
import { parseJson } from "../base/json.js";
import { valueAt } from "../base/json-path.js";
import type { CommandResult, Trace } from "./trace.js";

type OneOrMore<T> = T | readonly T[];

/** All must hold. The first three read the last model answer. */
export interface Goals {
  contains?: OneOrMore<string>;
  regex?: OneOrMore<string | RegExp>;
  /** `PATH=VALUE`, on the answer as JSON, which may be inside a code fence. */
  json?: OneOrMore<string>;
  /** A tool that the model asked for. */
  tool?: OneOrMore<string>;
  /** A shell command that must exit with 0 in the fork's workspace. */
  command?: OneOrMore<string>;
  /** How long each command may take. Default: 600. */
  timeoutSeconds?: number;
}

export type Goal = Goals | ((trace: Trace) => boolean | Promise<boolean>);

/** Nothing can be said of the goal, which is not the same as missing it. */
export class UnknownGoalError extends RewindError {
  constructor(message: string) {
    super("CONFIGURATION", `The goal's command cannot be run. ${message}`);
  }
}

const FENCED = /```[^\n`]*\n([\s\S]*?)```/g;

/** Throws BAD_INPUT now for a goal that cannot be used, before anything has been paid for. */
export function goalTest(goal: Goal): (trace: Trace) => Promise<boolean> {
  if (typeof goal === "function") return async (trace) => Boolean(await goal(trace));
  const { contains = [], regex = [], json = [], tool = [], command: _, timeoutSeconds = 1, ...unknown } = goal;
  const { commands } = commandsOf(goal);
  const areCommands = commands.every((command) => typeof command === "string" && command.trim() !== "");
  assertInput(areCommands && timeoutSeconds > 0, "A goal's command is some text, and its time limit a number above 0.");
  const tests = [
    ...[contains].flat().map((text) => (trace: Trace) => trace.text.includes(text)),
    ...[regex].flat().map(regexTest),
    ...[json].flat().map(jsonTest),
    ...[tool].flat().map((name) => (trace: Trace) => trace.reached(name)),
  ];
  const isUsable = tests.length + commands.length > 0 && Object.keys(unknown).length === 0;
  assertInput(isUsable, "A goal is a function, or an object with contains, regex, json, tool or command.");
  return async (trace) => tests.every((test) => test(trace)) && !(await failedCommand(goal, trace));
}

export function commandsOf(goal: Goal | null | undefined): { commands: string[]; timeoutSeconds?: number } {
  const { command = [], timeoutSeconds } = goal && typeof goal === "object" ? goal : ({} as Goals);
  return { commands: [command].flat(), timeoutSeconds };
}

/** The first of the goal's commands that fails. Throws when there is no workspace to run them in. */
export async function failedCommand(goal: Goal, { runCommand }: Trace): Promise<CommandResult | undefined> {
  const { commands, timeoutSeconds } = commandsOf(goal);
  for (const command of commands) {
    if (!runCommand) throw new UnknownGoalError("Only an agent that is run as a command or a handler has a workspace.");
    const result = await runCommand(command, timeoutSeconds);
    if (result.exitCode !== 0) return result;
  }
  return undefined;
}

/** How it ended, and then the last lines of its output. */
export function describeFailure({ command, exitCode, timedOut, output }: CommandResult, lines = 20): string {
  const how = timedOut ? "ran out of time" : exitCode === null ? "was killed" : `exited with ${exitCode}`;
  return [`${JSON.stringify(command)} ${how}.`, ...output.trimEnd().split("\n").slice(-lines)].join("\n").trimEnd();
}

/** Each goal that does not hold, in words. */
export async function missedGoals(goals: Goals, trace: Trace): Promise<string[]> {
  const missed: string[] = [];
  const { command: _, timeoutSeconds: __, ...others } = goals;
  for (const [kind, values = []] of Object.entries(others)) {
    for (const value of [values].flat()) {
      if (!(await goalTest({ [kind]: value })(trace))) missed.push(`${kind} ${JSON.stringify(String(value))}`);
    }
  }
  const failed = await failedCommand(goals, trace);
  return failed ? [...missed, `command ${describeFailure(failed)}`] : missed;
}

function regexTest(source: string | RegExp): (trace: Trace) => boolean {
  try {
    const pattern = new RegExp(source);
    return ({ text }) => text.search(pattern) >= 0;
  } catch (cause) {
    throw new RewindError("BAD_INPUT", `Cannot use the goal's pattern. ${messageOf(cause)}`, { cause });
  }
}

function jsonTest(goal: string): (trace: Trace) => boolean {
  const [, path, value = ""] = /^([^=]+)=(.*)$/s.exec(goal) ?? [];
  assertInput(path, `A JSON goal is PATH=VALUE, as in order.status=refunded, and this is "${goal}".`);
  return ({ text }) => {
    const found = valueAt(jsonIn(text), path);
    // The shell has no types, so 42 is met by the number and by the string.
    return found !== undefined && (found === value || isDeepStrictEqual(found, parseJson(value)));
  };
}

/** Models wrap JSON in a code fence, or in a sentence. */
export function jsonIn(text: string): unknown {
  const fenced = [...text.matchAll(FENCED)].map(([, inside = ""]) => inside).reverse();
  const braced = text.slice(text.indexOf("{"), text.lastIndexOf("}") + 1);
  return [text, ...fenced, braced].map(parseJson).find((value) => value !== undefined);
}
