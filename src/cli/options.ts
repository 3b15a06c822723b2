import { type Command, InvalidArgumentError, Option } from "commander";
import { RewindError } from "../base/errors.js";
import type { StepChoice } from "../inspect/select-step.js";
import { SORT_KEYS } from "../operations/for-setup.js";

export function repeatable(value: string, earlier: string[] = []): string[] {
  return [...earlier, value];
}

export const wholeNumber = numberParser(/^\d+$/, "a whole number, from 0");
export const countFromOne = numberParser(/^\d+$/, "a whole number, from 1", (count) => count >= 1);
export const portNumber = numberParser(/^\d+$/, "from 0 to 65535", (port) => port <= 65_535);
export const anyNumber = numberParser(/^-?\d*\.?\d+$/, "a number");
export const positiveNumber = numberParser(/^\d*\.?\d+$/, "a number above 0", (amount) => amount > 0);

function numberParser(form: RegExp, expected: string, isInRange = (_: number) => true) {
  return (text: string): number => {
    if (form.test(text) && isInRange(Number(text))) return Number(text);
    throw new InvalidArgumentError(`It must be ${expected}.`);
  };
}

export function addRedactionOptions(command: Command): Command {
  return command
    .option("--redact <pattern>", "also redact what this regular expression matches (repeatable)", repeatable)
    .option("--redact-key <key>", "also redact this JSON key, header or query name (repeatable)", repeatable)
    .option("--redact-env <var>", "also redact this environment variable's value (repeatable)", repeatable)
    .option("--redact-preset <kinds>", "also redact personal data: any of email,phone,card,iban", repeatable);
}

export function addFilterOptions(command: Command): Command {
  return command
    .option("--since <time>", "only sessions active since then: 2h, 3d, today, yesterday, a date, or a date and time")
    .option("--until <time>", "only sessions that had begun by then")
    .option(
      "--where <key=value>",
      "only those with this tag or attribute, as in user.id=42, or model~=mini for a part (repeatable)",
      repeatable,
    )
    .option("--grep <text>", "only those with this text in an input, a prompt, an answer, a tool call or an error")
    .option("--errors", "only sessions with a failed step or group, a failed exit or damage")
    .option("--finding <kind>", "only sessions with this kind of finding, as in loop, or in this group of triage")
    .option("--min-steps <n>", "only sessions with at least n steps", wholeNumber)
    .addOption(new Option("--sort <by>", "the order, newest or largest first (default: time)").choices(SORT_KEYS))
    .option("--limit <n>", "only the first n sessions in that order", wholeNumber);
}

export function addIgnoreOptions(command: Command): Command {
  return command
    .option("--ignore <path>", "leave this JSON path out of matching (repeatable)", repeatable)
    .option("--ignore-pattern <re>", "leave text that matches out of matching (repeatable)", repeatable)
    .option("--ignore-header <name>", "leave this request header out of matching (repeatable)", repeatable);
}

export function addIgnoreHostOption(command: Command): Command {
  const text = "traffic to this host or host:port is no step, and is swallowed on replay (repeatable)";
  return command.option("--ignore-host <host>", text, repeatable);
}

export function addTurnOption(command: Command, text: string): Command {
  return command.option("--turn <n>", `${text}, counted from 1`, countFromOne);
}

/** For a command about one step. Its action is made with `stepAction`. */
export function addStepChoice(
  command: Command,
  text = "the step's number, from 0",
  parse: (text: string) => unknown = wholeNumber,
): Command {
  return command
    .argument("<session>")
    .argument("[n]", text, parse)
    .option("--step <n>", "the same as giving n", wholeNumber)
    .option("--site <name>", "the step made at this named site");
}

/** Hands `run` the flags together with the session and the step, in whichever way that was chosen. */
export function stepAction<Flags>(run: (input: Flags & StepChoice & { session: string }) => Promise<unknown>) {
  return async (session: string, positional: number | undefined, flags: Flags & StepChoice): Promise<void> => {
    const { step = positional } = flags;
    if (positional !== undefined && step !== positional) {
      throw new RewindError("BAD_INPUT", `Two steps were chosen, ${positional} and ${step}.`, {
        next: "Give only one.",
      });
    }
    await run({ ...flags, session, step });
  };
}
