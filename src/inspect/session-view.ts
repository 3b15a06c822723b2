/** A whole session as the web page and the report show it. */

import { setImmediate } from "node:timers/promises";
import { requestSummarizer } from "../session/request-summaries.js";
import type { Session } from "../session/session.js";
import { describeCall, type Step } from "../session/step.js";
import { hasError } from "../session/step-content.js";
import { changesAt } from "./changed-files.js";
import { diagnose } from "./diagnosis.js";
import { fieldsOf } from "./diff/fields.js";
import { nestedSteps } from "./nesting.js";
import { measureStep } from "./step-measures.js";
import { timelineStep, turnsWithInput } from "./timeline.js";

export type SessionView = Awaited<ReturnType<typeof sessionView>>;
export type StepRow = SessionView["rows"][number];
/** By span id. */
export type Previews = Record<string, string>;

/** Making it expands no request, so a long session opens at the cost of its size on disk. */
export async function sessionView(session: Session) {
  // The session's path is left out, since a report is made to be shared.
  const { path: _, ...diagnosis } = await diagnose(session);
  const firstStart = session.steps[0]?.startMs ?? 0;
  const rows = nestedSteps(session).map(async ({ step, depth }) => ({
    ...(await measureStep(step)),
    /** Step numbers shift while a run is being recorded, since a call is stored when it ends. This does not. */
    spanId: step.span.spanId,
    offsetMs: Math.round((step.startMs - firstStart) * 10) / 10,
    depth,
    failed: hasError(step),
    forkPoint: step.forkPoint === true,
    changedFiles: changesAt(session, step).length,
  }));
  return { diagnosis, rows: await Promise.all(rows), turns: turnsWithInput(session) };
}

export async function previewsOf(steps: Step[], session: Session): Promise<Previews> {
  const previews = new Map<string, string>();
  const summaryOf = requestSummarizer();
  for (const step of steps) {
    const { error, problem, inputPreview, preview, command } = await timelineStep(step, session, summaryOf(step));
    const sides = step.kind === "model" ? [preview] : [command ? command.ending : inputPreview, preview];
    previews.set(step.span.spanId, error ?? problem ?? sides.filter(Boolean).join(" → "));
  }
  return Object.fromEntries(previews);
}

/** What each step adds to the run, for searching. Agents resend their history, which counts only the first time. */
export async function stepTexts({ steps }: Session): Promise<string[]> {
  const seen = new Set<string>();
  const texts: string[] = [];
  for (const step of steps) {
    const fresh = fieldsOf(step).filter(({ group, text }) => group !== "context" || !seen.has(text));
    for (const { text } of fresh) seen.add(text);
    texts.push([...fresh.map(({ text }) => text), describeCall(step)].join("\n"));
    // A long session takes seconds, in which the server must go on answering.
    await setImmediate();
  }
  return texts;
}
