import type { RedactionRules } from "../../../exporters/redaction/rules.js";
import type { Store } from "../../../exporters/stores/store.js";
import type { SessionSummary } from "../../inspect/summary.js";
import { type TimelineStep, timelineOf } from "../../inspect/timeline.js";
import type { Totals } from "../../inspect/totals.js";
import { type Verification, verifySession } from "../../inspect/verification.js";
import type { Session } from "../../session/session.js";
import type { AdapterReplay } from "../adapters/replay-with-adapters.js";
import { type Lineage, lineageOf } from "./lineage.js";
import { scanAgain } from "./scan-again.js";
import { type SelfCheck, selfCheck } from "./self-check.js";

export const REPORT_FORMAT = "rewind-otel-report";

/** What `report.json` holds. Fields may be added; any other change raises `schemaVersion`. */
export interface Report {
  format: typeof REPORT_FORMAT;
  schemaVersion: 1;
  /** The integrity holds, no self-check failed, and no adapter diverged. */
  ok: boolean;
  /** With no path, since a report is made to be shared. */
  session: Omit<SessionSummary, "path" | "totals" | "integrity"> & { problems: string[] };
  integrity: Verification;
  totals: Totals;
  lineage: Lineage;
  adapters: AdapterReplay | null;
  selfCheck: SelfCheck;
  steps: TimelineStep[];
}

export interface ReportOptions {
  /** Where the parent and the forks are looked for. */
  store: Store;
  /** Added to the session's own. */
  rules?: RedactionRules;
  adapters?: AdapterReplay;
}

/** `shown` is the redacted session that the report's text came from, for any other view that goes with it. */
export async function reportOn(session: Session, options: ReportOptions): Promise<{ report: Report; shown: Session }> {
  const shown = scanAgain(session, options.rules);
  const { path: _, integrity: __, totals, steps, ...summary } = await timelineOf(shown);
  const integrity = verifySession(session);
  const checks = await selfCheck(session);
  const adapters = options.adapters ?? null;
  const report: Report = {
    format: REPORT_FORMAT,
    schemaVersion: 1,
    ok: integrity.ok && !adapters?.divergence && Object.values(checks).every(({ result }) => result !== "failed"),
    session: { ...summary, problems: shown.problems },
    integrity,
    totals,
    lineage: await lineageOf(session, options.store),
    adapters,
    selfCheck: checks,
    steps,
  };
  return { report, shown };
}
