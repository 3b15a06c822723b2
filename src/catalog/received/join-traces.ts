import { hash } from "node:crypto";
import { isSessionId } from "../../../exporters/stores/session-id.js";
import { groupBy } from "../../base/groups.js";
import { joinContinuations, TraceGroups } from "./continuations.js";
import { compareText } from "./fold-logs.js";
import type { TraceDigest } from "./trace-digest.js";

const MAX_STEM_LENGTH = 60;

export type JoinedTraces = ReturnType<typeof nameSession>;

/** Groups traces into sessions, earliest first. The result depends only on which traces there are, not on their order. */
export function joinTraces(digests: TraceDigest[], recordedIds: readonly string[]): JoinedTraces[] {
  const traces = digests.filter(({ role }) => role !== "other");
  traces.sort((a, b) => a.startMs - b.startMs || compareText(a.traceId, b.traceId));

  const groups = new TraceGroups();
  const named = new Map<string, TraceDigest>();
  for (const trace of traces) {
    const name = nameOf(trace);
    if (name === undefined) continue;
    if (!named.has(name)) named.set(name, trace);
    groups.join(named.get(name) as TraceDigest, trace);
  }
  joinContinuations(traces, groups);

  const members = groupBy(traces, (trace) => groups.of(trace));
  const sessions = [...members].filter(([, group]) => group.some(({ role }) => role === "agent"));
  const taken = new Set(recordedIds);
  return sessions.map(([root, group]) => nameSession(root, group, taken));
}

function nameOf({ run, label }: TraceDigest): string | undefined {
  if (run !== undefined) return `run ${run}`;
  return label === undefined ? undefined : `label ${label}`;
}

/** Chooses an id, and adds it to `taken`. `distinctId` is the id when the label cannot be, and opens it either way. */
function nameSession(root: TraceDigest, group: TraceDigest[], taken: Set<string>) {
  const { traceId, startMs } = group[0] as TraceDigest;
  const { label } = root;
  const wanted = label ?? traceId;
  let distinctId = distinctIdOf({ ...root, traceId });
  while (taken.has(distinctId)) distinctId += "_";
  const id = isSessionId(wanted) && !taken.has(wanted) ? wanted : distinctId;
  taken.add(id);
  return { id, distinctId, label, startMs, traceIds: group.map((trace) => trace.traceId) };
}

function distinctIdOf(trace: TraceDigest): string {
  const words = (trace.label ?? trace.traceId).match(/[A-Za-z0-9]+/g) ?? ["session"];
  return `${words.join("-").slice(0, MAX_STEM_LENGTH)}-${hash("sha256", nameOf(trace) ?? trace.traceId).slice(0, 8)}`;
}

/**
 * Two traces can affect how each other is joined or named only if one `seeks` a key that the other `holds`, and then that
 * is so both ways. So joining the traces that can be reached from one gives the same sessions as joining them all.
 */
export function keysOf(trace: TraceDigest): { holds: string[]; seeks: string[] } {
  const { traceId, label, run, role, calls } = trace;
  if (role === "other") return { holds: [], seeks: [] };
  const names = [traceId, label, run, distinctIdOf(trace)].flatMap((name) => (name === undefined ? [] : nameKey(name)));
  const shared = [...names, ...calls.flatMap(({ ids }) => ids.map((id) => `id ${id}`))];
  const [gives, needs] = [calls.flatMap((call) => call.gives), calls.flatMap((call) => call.needs)];
  const keys = (holder: string, given: string[], needed: string[]) => [
    ...given.map((key) => `${holder} gives ${key}`),
    ...needed.map((key) => `${holder} needs ${key}`),
  ];
  // Two traces with labels are joined by their labels or not at all.
  const [own, others] = label === undefined ? ["plain", ["plain", "labelled"]] : ["labelled", ["plain"]];
  return {
    holds: [...shared, ...keys(own, gives, needs)],
    seeks: [...shared, ...others.flatMap((holder) => keys(holder, needs, gives))],
  };
}

/** The key of the traces whose session may have this id, label or trace id. */
export function nameKey(name: string): string {
  return `name ${name.replace(/(?<!_)_+$/, "")}`;
}
