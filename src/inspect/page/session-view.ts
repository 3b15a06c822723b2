/** A whole session as the web page and the report show it. */
import { problemMessages, type Session } from "../../session/session.js";
import type { Step } from "../../session/step.js";
import { hasError } from "../../session/step-content.js";
import { turnsOf } from "../../session/turns.js";
import { changesAt, hasChanges } from "../changed-files.js";
import { costOf } from "../cost.js";
import { warningsOf } from "../diagnosis.js";
import { readModelCallsInSlices } from "../findings/model-calls.js";
import { type Group, isGroup } from "../groups.js";
import { perSession } from "../per-session.js";
import { extentOf, rowIdOf, runTree } from "../run-tree.js";
import { mapInSlices } from "../slices.js";
import { outlineOf } from "../summary.js";

export type Row = ReturnType<typeof sessionView>["rows"][number];
export type StepRow = Extract<Row, { provenance: string }>;

/**
 * Names each step and group by its span's id. Their numbers shift while a run is being recorded, since a call is stored
 * when it ends. Two traces may have spans of one id, and the later then gets a suffix.
 */
export const spanKeys = perSession((session: Session) => {
  const items = new Map<string, Step | Group>();
  const keys = new Map<Step | Group, string>();
  for (const { item } of runTree(session).nodes) {
    const { spanId, traceId } = item.span;
    const key = [spanId, `${spanId}-${traceId}`].find((one) => !items.has(one)) ?? `${spanId}-${rowIdOf(item)}`;
    items.set(key, item);
    keys.set(item, key);
  }
  return { items, keyOf: (item: Step | Group) => keys.get(item) as string };
});

/** It reads no payload and prices no call, so that a long session opens quickly. What is not so is left out of a row. */
export function sessionView(session: Session) {
  const { startMs } = extentOf(session);
  const { keyOf } = spanKeys(session);
  const turns = new Map(turnsOf(session).map(({ number, track }) => [track.steps[0], number]));
  const tenths = (millis: number) => Math.round(Math.max(0, millis) * 10) / 10;
  const rows = runTree(session).nodes.map(({ item, depth }) => {
    const row = {
      id: rowIdOf(item),
      span: keyOf(item),
      kind: item.kind,
      name: item.name,
      depth,
      offsetMs: tenths(item.startMs - startMs),
      durationMs: tenths(item.durationMs),
      failed: (isGroup(item) ? item.failure !== undefined : hasError(item)) || undefined,
      unverified: item.span.unverified,
    };
    return isGroup(item)
      ? Object.assign(row, { folded: item.isFolded })
      : Object.assign(row, stepFields(item, session, turns.get(item)));
  });
  return {
    session: outlineOf(session),
    problems: problemMessages(session),
    warnings: warningsOf(session),
    turnCount: turnsOf(session).length,
    hasFiles: hasChanges(session),
    rows,
  };
}

function stepFields(step: Step, session: Session, turn: number | undefined) {
  return {
    provenance: step.provenance,
    site: step.site,
    inputTokens: step.usage.inputTokens,
    outputTokens: step.usage.outputTokens,
    /** The turn that begins with it. */
    turn,
    unservable: step.problem !== undefined || undefined,
    forkPoint: step.forkPoint,
    changedFiles: changesAt(session, step).length || undefined,
    /** All the spans that report the call. Which of them stands for it can change as they arrive. */
    spans: step.spans?.map(({ spanId }) => spanId),
  };
}

/** Does the slow part of a session's totals, findings and diagnosis, with pauses. */
export const readInSlices = perSession(async (session: Session) => {
  await mapInSlices(session.steps, costOf);
  await readModelCallsInSlices(session);
});
