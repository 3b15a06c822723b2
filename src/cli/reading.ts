import type { Command } from "commander";
import { describeDamage } from "../../exporters/format/session-reader.js";
import { RewindError } from "../base/errors.js";
import { openSession } from "../catalog/locate.js";
import type { StepChoice } from "../inspect/select-step.js";
import type { Session } from "../session/session.js";
import type { Cli } from "./cli.js";
import { wholeNumber } from "./options.js";

/** An altered session may be looked at, up to the damage, but never without a warning. */
export async function openForReading(selector: string, cli: Cli): Promise<Session> {
  const session = await openSession(selector, cli.store);
  if (session.integrity.state === "altered") {
    cli.warn(`Session "${session.id}" was altered, so steps may be missing. ${describeDamage(session.integrity)}.`);
  }
  return session;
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
