import { type Command, InvalidArgumentError } from "commander";
import { RewindError } from "../base/errors.js";
import type { StepChoice } from "../inspect/select-step.js";

export interface RedactionOptions {
  redact?: string[];
  redactKey?: string[];
  redactEnv?: string[];
}

export function repeatable(value: string, earlier: string[] = []): string[] {
  return [...earlier, value];
}

export function wholeNumber(value: string): number {
  if (!/^\d+$/.test(value)) throw new InvalidArgumentError("It must be a whole number, from 0.");
  return Number(value);
}

export function portNumber(value: string): number {
  if (!/^\d+$/.test(value) || Number(value) > 65_535) throw new InvalidArgumentError("It must be from 0 to 65535.");
  return Number(value);
}

export function addRedactionOptions(command: Command): Command {
  return command
    .option("--redact <pattern>", "also redact what this regular expression matches (repeatable)", repeatable)
    .option("--redact-key <key>", "also redact this JSON key, header or query name (repeatable)", repeatable)
    .option("--redact-env <var>", "also redact this environment variable's value (repeatable)", repeatable);
}

export function addIgnoreOptions(command: Command): Command {
  return command
    .option("--ignore <path>", "leave this JSON path out of matching (repeatable)", repeatable)
    .option("--ignore-pattern <re>", "leave text that matches out of matching (repeatable)", repeatable);
}

/** Adds `[n]`, `--step` and `--site`. Call it after declaring the session argument. */
export function addStepChoice(command: Command): Command {
  return command
    .argument("[n]", "the step's number, from 0", wholeNumber)
    .option("--step <n>", "the same as giving n", wholeNumber)
    .option("--site <name>", "the step made at this named site");
}

export function stepChoiceOf(positional: number | undefined, { step = positional, site }: StepChoice): StepChoice {
  if (positional !== undefined && step !== positional) {
    throw new RewindError("BAD_INPUT", `Two steps were chosen, ${positional} and ${step}.`, { next: "Give only one." });
  }
  return { step, site };
}
