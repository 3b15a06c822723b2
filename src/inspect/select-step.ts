import { option } from "../base/advice.js";
import { RewindError } from "../base/errors.js";
import { candidateList } from "../base/near-names.js";
import type { Session } from "../session/session.js";
import { describeCall, type Step } from "../session/step.js";
import type { StepKind } from "../session/step-kinds.js";
import { selectTurn } from "../session/turns.js";

export interface StepChoice {
  step?: number;
  site?: string;
  /** A server's turn, counted from 1. By itself it stands for one of the turn's model calls. */
  turn?: number;
}

export interface SelectOptions {
  /** Only steps of this kind will do. */
  kind?: StepKind;
  /** Only steps with this name will do. */
  name?: string;
  /** With nothing chosen, take the first step that will do. Default: there must be only one. */
  firstByDefault?: boolean;
  /** With only a turn chosen, take its last step that will do. Default: its first. */
  lastOfTurn?: boolean;
  /** How the user names this session, for the advice in errors. Default: its id. */
  selector?: string;
}

export function selectStep(session: Session, { step, site, turn }: StepChoice, options: SelectOptions = {}): Step {
  const { kind, name, firstByDefault, selector = session.id } = options;
  const notFound = (message: string) =>
    new RewindError("STEP_NOT_FOUND", message, { next: { operation: "inspect", input: { session: selector } } });
  const steps = turn === undefined ? session.steps : selectTurn(session, turn).track.steps;
  const ofKind = steps.filter((candidate) => !kind || candidate.kind === kind);
  const eligible = ofKind.filter((candidate) => name === undefined || candidate.name === name);
  const noun = [name !== undefined && ofKind.length > 0 && `"${name}"`, kind, "step"].filter(Boolean).join(" ");
  const whole = turn === undefined ? `Session "${session.id}"` : `Turn ${turn} of "${session.id}"`;
  if (eligible.length === 0) throw notFound(`${whole} has no ${noun}s.${listValues(ofKind, "name")}`);

  if (step !== undefined) {
    const found = session.steps[step];
    const last = session.steps.length - 1;
    const range = last === 0 ? "its only step is 0" : `its steps are 0 to ${last}`;
    if (!found) throw notFound(`Session "${session.id}" has no step ${step}: ${range}.`);
    if (site !== undefined && found.site !== site) {
      throw notFound(`Step ${step} (${describeCall(found)}) is not at the site "${site}".`);
    }
    if (eligible.includes(found)) return found;
    const inTurn = turn === undefined ? "" : ` of turn ${turn}`;
    throw notFound(`Step ${step} (${describeCall(found)}) is not a ${noun}${inTurn}. These are:${listSteps(eligible)}`);
  }

  const candidates = eligible.filter((candidate) => site === undefined || candidate.site === site);
  const [first] = candidates;
  const sites = () => listValues(eligible, "site") || " This session names no sites.";
  if (!first) throw notFound(`No ${noun} is at the site "${site}".${sites()}`);
  if (turn !== undefined) {
    const calls = candidates.filter((one) => one.kind === "model" && one.within === undefined);
    const chosen = calls.at(options.lastOfTurn ? -1 : 0);
    if (chosen) return chosen;
  }
  if (candidates.length === 1 || (firstByDefault && site === undefined)) return first;
  const where = site === undefined ? whole : `The site "${site}"`;
  throw new RewindError("AMBIGUOUS", `${where} has ${candidates.length} ${noun}s:${listSteps(candidates)}`, {
    next: `Choose one, as in ${option("step", first.step)}.`,
  });
}

function listSteps(steps: Step[]): string {
  return candidateList(steps.map((step) => `step ${step.step}: ${describeCall(step)}`));
}

function listValues(steps: Step[], field: "name" | "site"): string {
  const values = [...new Set(steps.flatMap((step) => step[field] ?? []))];
  return values.length > 0 ? ` The ${field}s are:${candidateList(values)}` : "";
}
