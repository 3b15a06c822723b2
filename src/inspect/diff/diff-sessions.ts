import { isDeepStrictEqual } from "node:util";
import { stepAbridger } from "../../session/abridged-steps.js";
import type { Session } from "../../session/session.js";
import type { Step } from "../../session/step.js";
import { isModelCall } from "../../session/step-kinds.js";
import { differingEndFiles, differingStepFiles, type FilesOnEachSide } from "../changed-files.js";
import { isHousekeeping } from "../housekeeping.js";
import { measureStep, type StepMeasures } from "../step-measures.js";
import { type SessionSummary, summarize } from "../summary.js";
import { align, type Change, changeOf, type Pair } from "./changes.js";
import { fingerprint } from "./content-text.js";
import { deltaOf, type MeasureChange } from "./diff-steps.js";
import { type Field, withoutLoopbackPort } from "./fields.js";
import type { FileDiff } from "./file-diff.js";
import { ownFields, RowComparer } from "./histories.js";

export interface AlignedSteps {
  /** `carried`: the two differ only in a history or a setting whose difference an earlier row has. */
  status: "same" | "changed" | "carried" | "added" | "removed";
  a: StepMeasures | null;
  b: StepMeasures | null;
  /** Only what is new at this row. */
  changes: Change[];
  /** The files that the two did not change in the same way. */
  files: FilesOnEachSide;
  /** Whether each step of the row is a command that no model's answer asked for, and that changed no file. */
  housekeeping: boolean;
}

export interface SessionDiff {
  /** The steps and the files are the same, and so is the agent's exit where both sessions have one. */
  same: boolean;
  a: SessionSummary;
  b: SessionSummary;
  /** Every step of both runs, in order. */
  steps: AlignedSteps[];
  /** `row` is an index into `steps`; `a` and `b` are step numbers. */
  firstDifference: { row: number; a: number | null; b: number | null } | null;
  exitDiffers: boolean;
  /** From each file as the first run left it to the same as the second did. */
  files: FileDiff[];
  delta: MeasureChange;
}

export async function diffSessions(sessionA: Session, sessionB: Session): Promise<SessionDiff> {
  const [a, b] = [await summarize(sessionA), await summarize(sessionB)];
  const shown = new Set<string>();
  const comparer = new RowComparer();
  const steps: AlignedSteps[] = [];
  for (const pair of alignSteps(sessionA.steps, sessionB.steps))
    steps.push(await compare(pair, [sessionA, sessionB], comparer, shown));

  const row = steps.findIndex(({ status }) => status !== "same");
  const first = steps[row];
  const exitDiffers = a.exit !== null && b.exit !== null && !isDeepStrictEqual(a.exit, b.exit);
  const files = differingEndFiles(sessionA, sessionB);
  return {
    same: !first && !exitDiffers && files.length === 0,
    a,
    b,
    steps,
    firstDifference: first ? { row, a: first.a?.step ?? null, b: first.b?.step ?? null } : null,
    exitDiffers,
    files,
    delta: deltaOf(knownTotals(a), knownTotals(b)),
  };
}

/** Agents resend their history, so `shown` keeps each side's texts that earlier rows have shown to differ. */
async function compare(
  [a, b]: Pair<Step>,
  [sessionA, sessionB]: [Session, Session],
  comparer: RowComparer,
  shown: Set<string>,
): Promise<AlignedSteps> {
  const { differing, carries } = comparer.compare([a, b]);
  const keysOf = (pair: Pair<Field>) => pair.flatMap((field, side) => (field ? [`${side}${field.text}`] : []));
  const isResent = (pair: Pair<Field>) => pair.every((field) => !field || field.group === "context");
  const fresh = differing.filter((pair) => !isResent(pair) || !keysOf(pair).every((key) => shown.has(key)));
  for (const key of differing.flatMap(keysOf)) shown.add(key);
  const files = differingStepFiles(sessionA, a, sessionB, b);
  const paired =
    fresh.length + files.a.length + files.b.length > 0
      ? "changed"
      : differing.length > 0 || carries
        ? "carried"
        : "same";
  return {
    status: a && b ? paired : a ? "removed" : "added",
    a: a ? await measureStep(a) : null,
    b: b ? await measureStep(b) : null,
    changes: fresh.map(changeOf),
    files,
    housekeeping: (!a || isHousekeeping(sessionA, a)) && (!b || isHousekeeping(sessionB, b)),
  };
}

/** Totals that are only lower bounds count as unknown, since their difference means nothing. */
function knownTotals({ totals }: SessionSummary): MeasureChange {
  return totals.callsWithoutUsage > 0 ? { inputTokens: null, outputTokens: null, costUsd: null } : totals;
}

/** Pairs steps with equal input and output first, then those with one of the two equal, then calls to the same thing. */
function alignSteps(a: Step[], b: Step[]): Pair<Step>[] {
  const pairs = align(hashSteps(a), hashSteps(b), [
    ({ callee, input, output }) => callee + input + output,
    ({ callee, input }) => callee + input,
    ({ callee, output }) => callee + output,
    ({ callee, step }) => callee + step.site,
    ({ callee }) => callee,
  ]);
  return pairs.map(([left, right]) => [left?.step, right?.step]);
}

/** Only hashes are kept, since the requests of a long run do not fit in memory together. */
function hashSteps(steps: Step[]) {
  const abridge = stepAbridger({ keepsHistory: true });
  return steps.map((step) => hashStep(step, ownFields(abridge(step))));
}

function hashStep(step: Step, fields: Field[]): { step: Step; callee: string; input: string; output: string } {
  const hash = (group: Field["group"]) =>
    fingerprint(JSON.stringify(fields.filter((field) => field.group === group).map(({ text }) => text)));
  // A fork may change the model, so a model's name is left out. A command's name holds its arguments too.
  const name = step.kind === "process" ? step.name.replace(/\s.*/s, "") : withoutLoopbackPort(step.name);
  const callee = isModelCall(step) ? step.kind : `${step.kind} ${name}`;
  return { step, callee, input: hash("input"), output: hash("output") };
}
