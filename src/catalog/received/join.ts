/** Groups received traces into sessions, and gives each session an id. */
import { hash } from "node:crypto";
import { isSessionId } from "../../../exporters/stores/session-id.js";
import { groupBy } from "../../base/groups.js";
import { joinContinuations, TraceGroups } from "./continuations.js";
import { compareText } from "./fold-logs.js";
import type { TraceDigest } from "./trace-digest.js";

const MAX_STEM_LENGTH = 60;

/** A session that exists only as traces in the inbox. */
export interface ReceivedSession {
  id: string;
  /** The id that it has when its label cannot be one. It opens the session either way. */
  distinctId: string;
  label?: string;
  startMs: number;
  traceIds: string[];
}

/** Earliest first. The result depends only on which traces there are, never on their order. */
export function joinTraces(digests: Iterable<TraceDigest>, recordedIds: readonly string[]): ReceivedSession[] {
  const traces = [...digests].filter(({ role }) => role !== "other");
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
  return sessions.map(([root, group]) => {
    const session = describe(root, group, taken);
    taken.add(session.id);
    return session;
  });
}

function nameOf({ run, label }: TraceDigest): string | undefined {
  if (run !== undefined) return `run ${run}`;
  return label === undefined ? undefined : `label ${label}`;
}

function describe(root: TraceDigest, group: TraceDigest[], taken: ReadonlySet<string>): ReceivedSession {
  const { traceId, startMs } = group[0] as TraceDigest;
  const { label } = root;
  const wanted = label ?? traceId;
  const words = wanted.match(/[A-Za-z0-9]+/g) ?? ["session"];
  const stem = words.join("-").slice(0, MAX_STEM_LENGTH);
  let distinctId = `${stem}-${hash("sha256", nameOf(root) ?? traceId).slice(0, 8)}`;
  while (taken.has(distinctId)) distinctId += "_";
  const id = isSessionId(wanted) && !taken.has(wanted) ? wanted : distinctId;
  return { id, distinctId, label, startMs, traceIds: group.map((trace) => trace.traceId) };
}
