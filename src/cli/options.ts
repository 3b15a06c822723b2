import { type Command, InvalidArgumentError } from "commander";
import { RewindError } from "../base/errors.js";
import type { StepChoice } from "../inspect/select-step.js";
import { SORT_KEYS } from "../operations/for-setup.js";
import { addFlags, flag, flagGroup } from "./flags.js";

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

export const REDACTION = flagGroup("Redaction", {
  pattern: flag("--redact <pattern>", "also redact what this regular expression matches (repeatable)", repeatable),
  key: flag("--redact-key <key>", "also redact this JSON key, header or query name (repeatable)", repeatable),
  env: flag("--redact-env <var>", "also redact this environment variable's value (repeatable)", repeatable),
  preset: flag("--redact-preset <kinds>", "also redact personal data: any of email,phone,card,iban", repeatable),
});

export const FILTERS = flagGroup("Filters", {
  since: flag(
    "--since <time>",
    "only sessions active since then: 2h, 3d, today, yesterday, a date, or a date and time",
  ),
  until: flag("--until <time>", "only sessions that had begun by then"),
  where: flag(
    "--where <key=value>",
    "only sessions with this tag or attribute, as in user.id=42, or model~=mini for a part (repeatable)",
    repeatable,
  ),
  grep: flag("--grep <text>", "only sessions with this text in an input, a prompt, an answer, a tool call or an error"),
  errors: flag("--errors", "only sessions with a failed step or group, a failed exit or damage"),
  finding: flag("--finding <kind>", "only sessions with this kind of finding, as in loop, or in this group of triage"),
  minSteps: flag("--min-steps <n>", "only sessions with at least n steps", wholeNumber),
  sort: flag("--sort <by>", "the order, newest or largest first (default: time)", SORT_KEYS),
  limit: flag("--limit <n>", "only the first n sessions in that order", wholeNumber),
});

export const MATCHING = flagGroup("Matching", {
  path: flag("--ignore <path>", "leave this JSON path out of matching (repeatable)", repeatable),
  pattern: flag(
    "--ignore-pattern <re>",
    "leave text that matches this regular expression out of matching (repeatable)",
    repeatable,
  ),
  header: flag("--ignore-header <name>", "leave this request header out of matching (repeatable)", repeatable),
  host: flag(
    "--ignore-host <host>",
    "do not record traffic to this host or host:port, and do not send it on replay (repeatable)",
    repeatable,
  ),
  output: flag("--ignore-output", "do not compare what the agent prints"),
});

export const STEP = flagGroup("Choosing a step", {
  step: flag("--step <n>", "the step with this number, from 0", wholeNumber),
  site: flag("--site <name>", "the step made at this named site"),
  turn: flag("--turn <n>", "this turn of a server's session, from 1", countFromOne),
});

export const DRY_RUN = flag("--dry-run", "show what would be done, and send, save and delete nothing");

export const ADAPTERS = flagGroup("Adapters", {
  adapters: flag("--adapters <module>", "feed the recorded inputs to this module's adapters, which run for real"),
  showValues: flag("--show-values", "with --adapters, show the values that differ as well as their fingerprints"),
});

/** For a command about one step. Its action is made with `stepAction`. */
export function addStepChoice(
  command: Command,
  text = "the step's number, from 0",
  parse: (text: string) => unknown = wholeNumber,
): Command {
  return addFlags(command.argument("<session>").argument("[step]", text, parse), STEP.step, STEP.site);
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
