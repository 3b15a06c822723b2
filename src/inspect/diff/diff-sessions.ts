import type { Session } from "../../session/session.js";
import type { Step } from "../../session/step.js";
import { type SessionSummary, summarize } from "../summary.js";
import type { Pair } from "./align.js";
import { alignSteps } from "./align-steps.js";
import { type Change, changeOf, differingFields } from "./changes.js";
import { type Delta, deltaOf } from "./delta.js";
import { type Field, fieldsOf } from "./fields.js";
import { measureStep, type StepMeasures } from "./step-outline.js";

export interface AlignedSteps {
  /** `carried`: the two differ only in a history or a setting whose difference an earlier row has. */
  status: "same" | "changed" | "carried" | "added" | "removed";
  a: StepMeasures | null;
  b: StepMeasures | null;
  /** Only what is new at this row. */
  changes: Change[];
}

export interface SessionDiff {
  /** The steps are the same, and so is the agent's exit where both sessions have one. */
  same: boolean;
  a: SessionSummary;
  b: SessionSummary;
  /** Every step of both runs, in order. */
  steps: AlignedSteps[];
  /** `row` is an index into `steps`; `a` and `b` are step numbers. */
  firstDifference: { row: number; a: number | null; b: number | null } | null;
  exitDiffers: boolean;
  delta: Delta;
}

export async function diffSessions(sessionA: Session, sessionB: Session): Promise<SessionDiff> {
  const [a, b] = [await summarize(sessionA), await summarize(sessionB)];
  const told = new Set<string>();
  const steps: AlignedSteps[] = [];
  for (const pair of alignSteps(sessionA.steps, sessionB.steps)) steps.push(await compare(pair, told));

  const row = steps.findIndex(({ status }) => status !== "same");
  const first = steps[row];
  const exitDiffers =
    a.exit !== null && b.exit !== null && (a.exit.code !== b.exit.code || a.exit.signal !== b.exit.signal);
  return {
    same: !first && !exitDiffers,
    a,
    b,
    steps,
    firstDifference: first ? { row, a: first.a?.step ?? null, b: first.b?.step ?? null } : null,
    exitDiffers,
    delta: deltaOf(knownTotals(a), knownTotals(b)),
  };
}

/** Agents resend their history, so `told` keeps each side's texts that earlier rows have shown to differ. */
async function compare([a, b]: Pair<Step>, told: Set<string>): Promise<AlignedSteps> {
  const differing = a && b ? differingFields(a, b) : loneFields([a, b]);
  const keysOf = (pair: Pair<Field>) => pair.flatMap((field, side) => (field ? [`${side}${field.text}`] : []));
  const isResent = (pair: Pair<Field>) => pair.every((field) => !field || field.group === "context");
  const fresh = differing.filter((pair) => !isResent(pair) || !keysOf(pair).every((key) => told.has(key)));
  for (const key of differing.flatMap(keysOf)) told.add(key);
  const paired = fresh.length > 0 ? "changed" : differing.length > 0 ? "carried" : "same";
  return {
    status: a && b ? paired : a ? "removed" : "added",
    a: a ? await measureStep(a) : null,
    b: b ? await measureStep(b) : null,
    changes: fresh.map(changeOf),
  };
}

function loneFields([a, b]: Pair<Step>): Pair<Field>[] {
  const own = (step: Step | undefined) => (step ? fieldsOf(step).filter(({ group }) => group !== "context") : []);
  return [
    ...own(a).map((field): Pair<Field> => [field, undefined]),
    ...own(b).map((field): Pair<Field> => [undefined, field]),
  ];
}

/** The change between two lower bounds says nothing. */
function knownTotals({ totals }: SessionSummary): Delta {
  return totals.callsWithoutUsage > 0 ? { inputTokens: null, outputTokens: null, costUsd: null } : totals;
}
