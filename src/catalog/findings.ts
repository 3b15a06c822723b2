/** A session's findings: those that its own steps show, and what only the rest of the store can tell. */
import { RewindError } from "../base/errors.js";
import { detect, FINDING_KINDS, type Finding } from "../inspect/findings/detect.js";
import { type Baselines, costOutlier, type Spending, spendingOf } from "../inspect/findings/detectors/cost-outlier.js";
import type { SessionSummary } from "../inspect/summary.js";
import type { Session } from "../session/session.js";

/** What the index keeps, from which a session's findings follow without opening it. */
export interface Examined {
  summary: SessionSummary;
  findings: Finding[];
  spending?: Spending;
}

/** With a filter by finding, it has the findings that passed. */
export type ListedSession = SessionSummary & { findings?: Finding[] };

export function examine(session: Session, summary: SessionSummary): Examined {
  return { summary, findings: detect(session), spending: spendingOf(session, summary) };
}

export function findingsOf({ summary, findings, spending }: Examined, baselines: Baselines): Finding[] {
  // A loop is the cause of what it costs.
  if (!spending || findings.some(({ kind }) => kind === "loop")) return findings;
  return [...findings, ...costOutlier(spending, baselines, summary.createdAt)];
}

/** Takes a kind or a group's id, and throws BAD_INPUT at once for anything else. */
export function findingTest(wanted: string): (finding: Finding) => boolean {
  if (FINDING_KINDS.some((kind) => kind === wanted.replace(/:[0-9a-f]{8}$/, "")))
    return ({ kind, group }) => kind === wanted || group === wanted;
  throw new RewindError("BAD_INPUT", `There is no kind of finding "${wanted}".`, {
    next: `Give one of ${FINDING_KINDS.join(", ")}, or the id of a group from triage.`,
  });
}
