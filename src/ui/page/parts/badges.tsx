/** The small marks beside a name: badges, tags and icons. */

import type { ComponentChildren } from "preact";
import { counted } from "../../../base/quantities.js";
import type { GroupKind } from "../../../conventions/span-groups.js";
import type { RunState } from "../../../inspect/run-state.js";
import type { SessionOutline } from "../../../inspect/summary.js";
import type { Totals } from "../../../inspect/totals.js";
import type { Provenance } from "../../../session/step.js";
import type { StepKind } from "../../../session/step-kinds.js";
import { href } from "../route.js";
import { conditionOf } from "../sessions/conditions.js";
import { Link, Text } from "./text.js";

type Tone = "good" | "bad" | "warn" | "info" | "accent" | "plain";

const FIDELITY_TONES = { exact: "good", rebuilt: "info", incomplete: "warn" } as const;
const STATES: Record<Exclude<RunState, "finished">, { tone: Tone; title: string }> = {
  running: { tone: "info", title: "It is being recorded. Each call appears when it ends." },
  killed: { tone: "bad", title: "The run was killed. A call that was under way then is not here." },
  stopped: { tone: "warn", title: "The fork was stopped before the agent had finished." },
  unfinished: {
    tone: "warn",
    title: "The recording has no end. It failed, or it is from another machine, where it was killed or still runs.",
  },
  damaged: { tone: "bad", title: "The stored session is damaged, so steps may be missing and it cannot be replayed." },
};

export function describeState(state: RunState): string | undefined {
  return state === "finished" ? undefined : STATES[state].title;
}

const PROVENANCES: Record<Provenance, { tone: Tone; title: string }> = {
  live: { tone: "good", title: "Answered by the real thing" },
  recorded: { tone: "plain", title: "Served from the parent session" },
  edited: { tone: "accent", title: "Changed by a fork" },
  stub: { tone: "warn", title: "Answered by a stand-in" },
};

export function Badge({ tone, ...attributes }: { tone: Tone; title?: string; children: ComponentChildren }) {
  return <span class={`badge ${tone}`} {...attributes} />;
}

export function ProvenanceBadge({ provenance }: { provenance: Provenance }) {
  return <Badge {...PROVENANCES[provenance]}>{provenance}</Badge>;
}

export function StateBadges({
  session,
  children,
}: {
  session: SessionOutline & { totals?: Totals };
  children?: ComponentChildren;
}) {
  const { fidelity, state, totals, exit, thrown } = session;
  const badExit = exit?.signal ?? (exit?.code ? `exit ${exit.code}` : undefined);
  return (
    <span class="badges">
      {state !== "finished" && <Badge {...STATES[state]}>{state}</Badge>}
      {(state === "finished" || (fidelity !== "exact" && state !== "damaged")) && (
        <Badge tone={FIDELITY_TONES[fidelity]} title="Fidelity">
          {fidelity}
        </Badge>
      )}
      {totals !== undefined && totals.errors > 0 && <Badge tone="bad">{counted(totals.errors, "error")}</Badge>}
      {badExit && <Badge tone="bad">{badExit}</Badge>}
      {thrown !== null && !badExit && <Badge tone="bad">threw</Badge>}
      {children}
    </span>
  );
}

/** With `linked`, each leads to the sessions that share it. */
export function Tags({ tags, linked }: { tags: Record<string, string>; linked: boolean }) {
  const badges = Object.entries(tags).map(([key, value]) => {
    const [label, where] = [`${key}=${value}`, conditionOf(key, value)];
    return <Badge tone="plain">{linked ? <Link to={href([], { where })}>{label}</Link> : <Text>{label}</Text>}</Badge>;
  });
  return badges.length > 0 ? <span class="tags">{badges}</span> : null;
}

const CIRCLE = "M8 2a6 6 0 1 0 0 12A6 6 0 0 0 8 2z";
const PAGE = "M4 2h5l3 3v9H4zM9 2v3h3";

const PATHS = {
  rewind: "M8 4v8L2 8zM14 4v8L8 8z",
  fork: "M4.5 2v12M4.5 10.5c0-3 7-1.5 7-5.5M11.5 2a1.5 1.5 0 1 0 0 3 1.5 1.5 0 0 0 0-3z",
  theme: `${CIRCLE}M8 2v12M8 5l4-1M8 8l5.5-1.5M8 11l5.8-1.6`,
  model: "M8 2l1.6 4.4L14 8l-4.4 1.6L8 14 6.4 9.6 2 8l4.4-1.6z",
  embedding: "M3 13V3M3 13h10M3 13l8-8M8 5h3v3",
  tool: "M13.8 4.8a3.5 3.5 0 0 1-4.7 4L4.5 13.5a1.4 1.4 0 0 1-2-2l4.7-4.6a3.5 3.5 0 0 1 4-4.7L9.3 4.5l2.2 2.2z",
  http: `${CIRCLE}M2 8h12M8 2c-3 3-3 9 0 12 3-3 3-9 0-12z`,
  db: "M3 4c0-2.4 10-2.4 10 0v8c0 2.4-10 2.4-10 0zM3 4c0 2.4 10 2.4 10 0M3 8c0 2.4 10 2.4 10 0",
  websocket: "M2.5 5.5h11l-3-3M13.5 10.5h-11l3 3",
  file: PAGE,
  process: "M2.5 3.5h11v9h-11zM5 6.5l2 1.5-2 1.5M8.5 10h2.5",
  approval: "M3 8.5l3.5 3.5L13 4.5",
  clock: `${CIRCLE}M8 5v3l2 1.5`,
  random: "M3 3h10v10H3zM6 6h.01M10 10h.01M10 6h.01M6 10h.01",
  uuid: "M6.5 3l-1 10M10.5 3l-1 10M3 6h10M3 10h10",
  env: "M3 5h10M3 11h10M6 3v4M10 9v4",
  input: "M3 4l4 4-4 4M8.5 12H13",
  error: `${CIRCLE}M8 5v3.5M8 11h.01`,
  note: `${PAGE}M6 9h4M6 11.5h4`,
  agent: "M8 2.5a2.5 2.5 0 1 0 0 5 2.5 2.5 0 0 0 0-5zM3 13.5c0-5 10-5 10 0",
  chain: "M7 5H5a3 3 0 0 0 0 6h2M9 5h2a3 3 0 0 1 0 6H9M5.5 8h5",
  retriever: "M7 2.5a4.5 4.5 0 1 0 0 9 4.5 4.5 0 0 0 0-9zM10.5 10.5l3 3",
  reranker: "M3 4h10M3 8h7M3 12h4",
  guardrail: "M8 2l5 2v4c0 3-2.5 5-5 6-2.5-1-5-3-5-6V4z",
  evaluator: "M4 13V9M8 13V3M12 13V6",
  span: "M5.5 3h-2v10h2M10.5 3h2v10h-2",
} satisfies Record<StepKind | GroupKind | "rewind" | "fork" | "theme", string>;

export function Icon({ name }: { name: keyof typeof PATHS }) {
  return (
    <svg class="icon" viewBox="0 0 16 16" aria-hidden="true">
      <path d={PATHS[name]} />
    </svg>
  );
}

export function KindIcon({ kind }: { kind: StepKind | GroupKind }) {
  return (
    <span class="kind" data-kind={kind} title={kind}>
      <Icon name={kind} />
    </span>
  );
}
