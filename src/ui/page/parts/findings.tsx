/** What went wrong in a session, as `inspect` and `triage` find it. */

import { safeText } from "../../../base/safe-text.js";
import type { Finding } from "../../../inspect/findings/detect.js";
import type { RowId } from "../../../inspect/row-id.js";
import { sessionHref } from "../route.js";
import { Badge } from "./badges.js";
import { Link } from "./text.js";

/** A finding with no step is told of under Health. */
export function findingHref(id: string, step: RowId | null): string {
  return sessionHref(id, step === null ? { view: "health" } : { step });
}

/** One badge for each kind. */
export function FindingBadges({ findings }: { findings: Finding[] }) {
  return [...new Set(findings.map(({ kind }) => kind))].map((kind) => {
    const ofKind = findings.filter((finding) => finding.kind === kind);
    const isRecovered = ofKind.every(({ recovered }) => recovered);
    return (
      <Badge
        key={kind}
        tone={isRecovered ? "warn" : "bad"}
        title={safeText(ofKind.map(({ title }) => title).join("\n"))}
      >
        {isRecovered ? `${kind}, recovered` : kind}
      </Badge>
    );
  });
}

export function FindingLink({ id, finding: { step, title } }: { id: string; finding: Finding }) {
  return <Link to={findingHref(id, step)}>{title}</Link>;
}
