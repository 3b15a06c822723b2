/** A process step as the views show it. */
import type { Body } from "../../exporters/body.js";
import type { Exit } from "../session/facts.js";
import { type ProcessStep, readProcessStep } from "../session/process-step.js";
import type { Step } from "../session/step.js";
import { readableBody } from "../session/step-content.js";

/** Not `stripVTControlCharacters`, which also takes whatever text lies between a colour code and a bell. */
// biome-ignore lint/suspicious/noControlCharactersInRegex: it is there to match one
const CONTROL_SEQUENCE = /\u001b\[[\d;:?]*[A-Za-z]/g;

export interface CommandOutline {
  /** What a person would have typed. `words` are the program and its arguments as they were given. */
  line: string;
  words: string[];
  /** `.` is the project's folder, and `~` the home folder. */
  folder: string;
  /** Null when it never started, or was still running when the agent ended. */
  exit: Exit | null;
  /** As in `exit 1`, `SIGTERM` or `ENOENT`. */
  ending: string | null;
}

/** The streams are text without colour codes, or the size of what is not text. The step's bodies have their bytes. */
export interface CommandDetail extends CommandOutline {
  input: string;
  stdout: string;
  stderr: string;
}

export function commandOf(step: Step): CommandDetail | undefined {
  const process = readProcessStep(step);
  if (!process) return undefined;
  const { line, words, folder, exit = null, input, stdout, stderr } = process;
  const streams = { input: readableBody(input), stdout: plainOutput(stdout), stderr: plainOutput(stderr) };
  return { line, words, folder, exit, ending: endingOf(process), ...streams };
}

export function outlineCommand({ line, words, folder, exit, ending }: CommandDetail): CommandOutline {
  return { line, words, folder, exit, ending };
}

export function outputOf({ stdout, stderr }: CommandDetail): string {
  return [stdout, stderr].filter(Boolean).join("\n");
}

function endingOf({ exit, error }: ProcessStep): string | null {
  return error?.code || (exit ? (exit.signal ?? `exit ${exit.code}`) : null);
}

/** Spelled out, the colour codes of a test runner's report would bury its text. */
function plainOutput(body: Body): string {
  return readableBody(body).replace(CONTROL_SEQUENCE, "");
}
