import type { ComponentChildren } from "preact";
import { counted } from "../../../base/quantities.js";
import type { SessionSummary } from "../../../inspect/summary.js";
import type { Provenance } from "../../../session/step.js";
import { href } from "../route.js";
import { Link, Text } from "./text.js";

type Tone = "good" | "bad" | "warn" | "info" | "accent" | "plain";

const FIDELITY_TONES = { exact: "good", rebuilt: "info", incomplete: "warn" } as const;
const PROVENANCES: Record<Provenance, { tone: Tone; title: string }> = {
  live: { tone: "good", title: "Answered by the real thing" },
  recorded: { tone: "plain", title: "Served from the parent session" },
  edited: { tone: "accent", title: "Changed by a fork" },
  stub: { tone: "warn", title: "Answered by a stand-in" },
};

export function Badge({ tone, title, children }: { tone: Tone; title?: string; children: ComponentChildren }) {
  return (
    <span class={`badge ${tone}`} title={title}>
      {children}
    </span>
  );
}

export function ProvenanceBadge({ provenance }: { provenance: Provenance }) {
  return <Badge {...PROVENANCES[provenance]}>{provenance}</Badge>;
}

export function StateBadges({ session }: { session: Omit<SessionSummary, "path"> }) {
  const { fidelity, integrity, totals, exit, stopped, thrown } = session;
  const badExit = exit?.signal ?? (exit?.code ? `exit ${exit.code}` : undefined);
  return (
    <span class="badges">
      <Badge tone={FIDELITY_TONES[fidelity]} title="Fidelity">
        {fidelity}
      </Badge>
      {integrity === "altered" && <Badge tone="bad">altered</Badge>}
      {integrity === "unsealed" && stopped === null && (
        <Badge tone="warn" title="Still running, or it was killed">
          unsealed
        </Badge>
      )}
      {totals.errors > 0 && <Badge tone="bad">{counted(totals.errors, "error")}</Badge>}
      {badExit && <Badge tone="bad">{badExit}</Badge>}
      {thrown !== null && !badExit && <Badge tone="bad">threw</Badge>}
      {stopped !== null && <Badge tone="warn">stopped</Badge>}
    </span>
  );
}

/** With `linked`, each leads to the sessions that share it. */
export function Tags({ tags, linked }: { tags: Record<string, string>; linked: boolean }) {
  const conditions = Object.entries(tags).map(([key, value]) => `${key}=${value}`);
  if (conditions.length === 0) return null;
  return (
    <span class="tags">
      {conditions.map((where) => (
        <span key={where} class="badge plain">
          {linked ? <Link to={href([], { where })}>{where}</Link> : <Text>{where}</Text>}
        </span>
      ))}
    </span>
  );
}
