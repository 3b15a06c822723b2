import { addTo } from "../../base/groups.js";
import type { CallLinks } from "./call-links.js";
import type { TraceDigest } from "./trace-digest.js";
import type { TraceGroups } from "./trace-groups.js";

type Call = CallLinks & { trace: TraceDigest };

/**
 * Two instrumentations in one process may each report a call, in traces of their own. Such reports are joined when
 * neither could be taken for a report of any other call. Takes calls earliest first.
 */
export function joinDoubleReports(calls: Call[], groups: TraceGroups): void {
  const twins = new Map<Call, Call[]>();
  const running = new Map<string, Call[]>();
  for (const call of calls.filter(({ kind }) => kind === "model")) {
    const overlapping = (running.get(call.process) ?? []).filter(({ endMs }) => endMs > call.startMs);
    for (const other of overlapping.filter((earlier) => mayBeOneCall(earlier, call))) {
      addTo(twins, call, other);
      addTo(twins, other, call);
    }
    running.set(call.process, [...overlapping, call]);
  }
  const isSure = (call: Call) => {
    const scopes = twins.get(call)?.map(({ scope }) => scope) ?? [];
    return new Set(scopes).size === scopes.length;
  };
  for (const [call, others] of twins) {
    for (const other of others) if (isSure(call) && isSure(other)) groups.join(call.trace, other.trace);
  }
}

function mayBeOneCall(earlier: Call, later: Call): boolean {
  if (earlier.scope === later.scope) return false;
  if (earlier.whole && later.whole) return earlier.whole === later.whole;
  // With no content to compare, the model, the token counts and the time must all agree.
  const sharedMs = Math.min(earlier.endMs, later.endMs) - later.startMs;
  const coincide = sharedMs > (Math.max(earlier.endMs, later.endMs) - earlier.startMs) / 2;
  return coincide && earlier.model === later.model && earlier.usage !== undefined && earlier.usage === later.usage;
}
