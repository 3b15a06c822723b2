/** Builds what `report.json` holds. */

import { rewriteSpans } from "../../../exporters/format/rewrite-session.js";
import { redactSpan } from "../../../exporters/redact-span.js";
import { Redactor } from "../../../exporters/redaction/redactor.js";
import { mergeRules, type RedactionRules } from "../../../exporters/redaction/rules.js";
import type { Store } from "../../../exporters/stores/store.js";
import { counted } from "../../base/quantities.js";
import { readCatalog } from "../../catalog/catalog.js";
import { lineageOf } from "../../catalog/forks.js";
import type { RowId } from "../../inspect/row-id.js";
import type { SessionSummary } from "../../inspect/summary.js";
import { type Timeline, timelineOf } from "../../inspect/timeline.js";
import type { Spend, Totals } from "../../inspect/totals.js";
import { type Verification, verifySession } from "../../inspect/verification.js";
import { APIS } from "../../providers/registry.js";
import { hasNothingToRedact } from "../../session/abridged-steps.js";
import { problemMessages, type Session, sessionOf } from "../../session/session.js";
import type { AdapterReplay } from "../adapters/check-session.js";
import { comparisonOf, type reportedForks } from "./forks.js";
import { type SystemPrompt, systemPromptsOf, whatWentWrong } from "./run-facts.js";
import { type SelfCheck, selfCheck } from "./self-check.js";

export const REPORT_FORMAT = "rewind-otel-report";

/** Fields may be added; any other change raises `schemaVersion`. */
export interface SessionReport extends Pick<Timeline, "steps" | "groups" | "outline"> {
  format: typeof REPORT_FORMAT;
  schemaVersion: 1;
  /** The integrity holds, no self-check failed, and no adapter diverged. */
  ok: boolean;
  /** With no path, since a report is made to be shared. */
  session: Omit<SessionSummary, "path" | "totals" | "integrity"> & { problems: string[] };
  integrity: Verification;
  totals: Totals;
  /** What went wrong in the run itself, which `ok` says nothing of. `step` is a step's number or a group's id. */
  failures: { step: RowId | null; message: string }[];
  systemPrompts: SystemPrompt[];
  /** The ancestors begin with the parent, and the forks with the oldest. */
  lineage: { ancestors: Ancestor[]; forks: { id: string; step: number | null; spent: Spend }[] };
  /** Each fork that the report holds, beside its parent. */
  comparisons: ReturnType<typeof comparisonOf>[];
  adapters: AdapterReplay | null;
  selfCheck: SelfCheck;
}

/** `step` is where its child was forked from it. */
type Ancestor = { id: string; step: number; inStore: boolean };

/** The checks are made on `session`, and all text comes from `redacted`. */
export async function buildReport(
  session: Session,
  redacted: Session,
  { direct, forks }: Awaited<ReturnType<typeof reportedForks>>,
  adapters: AdapterReplay | null,
  store: Store,
) {
  const { path: _, integrity: __, totals, steps, groups, outline, ...summary } = await timelineOf(redacted);
  const findings = {
    session: { ...summary, problems: problemMessages(redacted) },
    integrity: verifySession(session),
    totals,
    failures: whatWentWrong(redacted),
    systemPrompts: systemPromptsOf(redacted),
    lineage: {
      ancestors: session.facts.parent ? await ancestorsOf(session, store) : [],
      forks: direct.map(({ id, parent, totals }) => ({ id, step: parent?.step ?? null, spent: totals.spent })),
    },
    comparisons: forks.map(comparisonOf),
    adapters,
    selfCheck: await selfCheck(session),
    steps,
    groups,
    outline,
  };
  const ok = failedChecks(findings).length === 0;
  return { format: REPORT_FORMAT, schemaVersion: 1, ok, ...findings } satisfies SessionReport;
}

/** One line on the run, and one on the recording. A sound recording of a failed run must not read as a success. */
export function headlineOf(report: SessionReport): { run: string; checks: string } {
  const { failures, ok, session } = report;
  const quiet =
    session.state === "finished" ? "No failure was found in the run." : "No failure was found in what was recorded.";
  return {
    run: failures.length > 0 ? `The run had ${counted(failures.length, "failure")}.` : quiet,
    checks: ok ? "The recording passed its checks." : `A check failed: ${failedChecks(report).join("; ")}.`,
  };
}

function failedChecks(report: Pick<SessionReport, "integrity" | "adapters" | "selfCheck">): string[] {
  const { integrity, adapters, selfCheck } = report;
  return [
    !integrity.ok && `the session is ${integrity.state}`,
    adapters?.divergence && `the adapters diverged at step ${adapters.divergence.step}`,
    Object.values(selfCheck).some(({ result }) => result === "failed") && "the self-check missed an altered step",
  ].filter((failure) => typeof failure === "string");
}

/** The session scanned for secrets once more, as a pack is. The copy is for display only. */
export function redactedCopy(session: Session, rules: RedactionRules, env: NodeJS.ProcessEnv): Session {
  const redactor = new Redactor(mergeRules(session.facts.rules, rules), env);
  if (hasNothingToRedact(session, redactor)) return session;
  const spans = rewriteSpans(session.spans, (span) => redactSpan(span, redactor));
  return { ...sessionOf({ ...session, spans }, APIS), fidelity: session.fidelity, problems: session.problems };
}

/** The list ends at the first ancestor that the store does not hold. */
async function ancestorsOf(session: Session, store: Store): Promise<Ancestor[]> {
  const lineage = await lineageOf(session, async (id) => {
    const { entries } = await readCatalog(store, { names: [id] });
    return entries.findLast((entry) => entry.id === id)?.open();
  });
  return lineage.flatMap(({ facts: { parent } }, at) =>
    parent ? { ...parent, inStore: at + 1 < lineage.length } : [],
  );
}
