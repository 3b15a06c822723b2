/** Joins traces that have no label, by how their calls continue or duplicate each other. */
import { addTo } from "../../base/groups.js";
import { type CallLinks, isUnique } from "./call-links.js";
import type { TraceDigest } from "./trace-digest.js";

/** Thousands of conversations may open with the same words, so only the latest calls are considered. */
const MAX_CANDIDATES = 200;

interface Call extends CallLinks {
  trace: TraceDigest;
  /** Set once a model call continues it. */
  continued?: boolean;
}

/** Joins each call's trace to that of the one call whose output it continues. Takes traces in a fixed order. */
export function joinContinuations(traces: TraceDigest[], groups: TraceGroups): void {
  const calls = traces.flatMap((trace) => trace.calls.map((call): Call => ({ ...call, trace })));
  calls.sort((a, b) => a.startMs - b.startMs);
  joinDoubleReports(calls, groups);

  // Clocks differ between machines, so a unique id counts even when the call that gave it seems to be later.
  const [byId, givers] = [new Givers(), new Givers()];
  for (const call of calls) byId.add(call, call.gives.filter(isUnique));
  for (const call of calls) {
    const candidatesFor = (key: string) => {
      const before = givers.latest(key, call, MAX_CANDIDATES);
      return before.length > 0 ? before : byId.latest(key, call, 1);
    };
    const earlier = continuedBy(call, candidatesFor, groups);
    if (earlier[0]) groups.join(earlier[0].trace, call.trace);
    if (call.kind === "model") for (const other of earlier) other.continued = true;
    givers.add(call, call.gives);
  }
}

/** Calls by the keys that they give. A call with a label never finds one with another. */
class Givers {
  private readonly all = new Map<string, Call[]>();
  private readonly byLabel = new Map<string, Call[]>();

  add(call: Call, keys: string[]): void {
    const { label } = call.trace;
    for (const key of keys) {
      addTo(this.all, key, call);
      addTo(this.byLabel, label === undefined ? key : `${key} ${label}`, call);
    }
  }

  latest(key: string, { trace: { label } }: Call, count: number): Call[] {
    const lists =
      label === undefined ? [this.all.get(key)] : [this.byLabel.get(key), this.byLabel.get(`${key} ${label}`)];
    return lists.flatMap((list) => list?.slice(-count) ?? []);
  }
}

/** The calls of the one group that `call` continues. None when that is in doubt. */
function continuedBy(call: Call, candidatesFor: (key: string) => Call[], groups: TraceGroups): Call[] {
  let doubtful: Call[] | undefined;
  for (const key of call.needs) {
    const candidates = candidatesFor(key).filter(
      (other) => other !== call && (isUnique(key) || mayPrecede(other, call)) && (doubtful?.includes(other) ?? true),
    );
    if (candidates.length === 0) continue;
    const likeliest = narrow(candidates, call, groups);
    if (new Set(likeliest.map(({ trace }) => groups.of(trace))).size === 1) return likeliest;
    // A weaker key may still choose between these, but may not bring in others.
    doubtful = candidates;
  }
  return [];
}

function mayPrecede(earlier: Call, call: Call): boolean {
  if (call.kind === "tool") return earlier.process === call.process && !earlier.continued;
  if (earlier.asked.length === 0) return true;
  // One instrumentation concatenates the ids of parallel calls, so this looks for a substring.
  const shared = earlier.asked.some((asked) => call.answers.some((answer) => asked.includes(answer)));
  return shared || call.answers.length === 0;
}

/** Applies each preference in turn, unless no candidate meets it. */
function narrow(candidates: Call[], call: Call, groups: TraceGroups): Call[] {
  const preferences: ((other: Call) => boolean)[] = [
    (other) => groups.of(other.trace) === groups.of(call.trace),
    (other) => groups.canJoin(other.trace, call.trace),
    (other) => other.process === call.process,
    (other) => other.scope === call.scope,
    (other) => other.system === call.system,
    (other) => other.model === call.model,
    (other) => other.endMs <= call.startMs,
    (other) => !other.continued,
  ];
  return preferences.reduce((left, prefer) => (left.some(prefer) ? left.filter(prefer) : left), candidates);
}

/** Two instrumentations may each report a call, in traces of their own. An id that either has twice proves nothing. */
function joinDoubleReports(calls: Call[], groups: TraceGroups): void {
  const byId = new Map<string, Call[]>();
  for (const call of calls) for (const id of call.ids) addTo(byId, id, call);
  for (const reports of byId.values()) {
    if (new Set(reports.map(({ scope }) => scope)).size < reports.length) continue;
    for (const { trace } of reports) groups.join((reports[0] as Call).trace, trace);
  }
}

/** A union-find over traces that belong together. Two groups with different labels never become one. */
export class TraceGroups {
  private readonly parents = new Map<TraceDigest, TraceDigest>();

  /** The trace that represents a group. It carries the group's label, if there is one. */
  of(trace: TraceDigest): TraceDigest {
    let root = trace;
    for (let parent = this.parents.get(root); parent; parent = this.parents.get(root)) root = parent;
    if (root !== trace) this.parents.set(trace, root);
    return root;
  }

  canJoin(a: TraceDigest, b: TraceDigest): boolean {
    const [first, second] = [this.of(a).label, this.of(b).label];
    return first === undefined || second === undefined || first === second;
  }

  join(earlier: TraceDigest, later: TraceDigest): void {
    const [first, second] = [this.of(earlier), this.of(later)];
    if (first === second || !this.canJoin(first, second)) return;
    if (first.label === undefined && second.label !== undefined) this.parents.set(first, second);
    else this.parents.set(second, first);
  }
}
