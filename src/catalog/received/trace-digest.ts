import { Attr, RunAttr } from "../../../exporters/attributes.js";
import { isLostMarker } from "../../../exporters/lost-spans.js";
import { nanosToMillis, StatusCode, type StoredSpan } from "../../../exporters/span.js";
import { asLabel } from "../../base/json.js";
import { GenAi, isAgentSpan } from "../../conventions/gen-ai-attributes.js";
import { labelOf } from "../../conventions/labels.js";
import { APIS } from "../../providers/registry.js";
import { readSteps } from "../../session/session.js";
import { type CallLinks, linksOf } from "./call-links.js";
import { foldLogs } from "./fold-logs.js";

/** All that joining needs to know of a trace. */
export interface TraceDigest {
  traceId: string;
  startMs: number;
  /** `agent` makes a session. `aside` can only join one, since any server makes HTTP calls. `other` does neither. */
  role: "agent" | "aside" | "other";
  label?: string;
  /** The recording that it was exported from. */
  run?: string;
  calls: CallLinks[];
  /** Set when its calls were left unread. */
  isUnlinked?: true;
}

/** Reading the calls is most of the work. Those of a trace with a label count only in joining a trace that has none. */
export function digestTrace(traceId: string, received: StoredSpan[], linksLabelled: boolean): TraceDigest {
  const spans = foldLogs(received);
  const exported = spans.find(({ resource }) => asLabel(resource[RunAttr.id]))?.resource;
  const run = asLabel(exported?.[RunAttr.id]);
  // The spans are earliest first, and one with no start time does not count.
  const startMs = nanosToMillis(spans.find(({ start }) => start !== "0")?.start ?? "0");
  if (run !== undefined) {
    const label = asLabel(exported?.[Attr.session]) ?? labelOf(spans);
    return { traceId, startMs, role: "agent", label, run, calls: [] };
  }
  const agentSpans = spans.filter(isAgentSpan);
  if (agentSpans.length === 0) {
    const label = labelOf(spans.filter(isLostMarker));
    return { traceId, startMs, role: label === undefined ? "other" : "aside", label, calls: [] };
  }

  const stated = labelOf(spans);
  if (stated !== undefined && !linksLabelled)
    return { traceId, startMs, role: "agent", label: stated, calls: [], isUnlinked: true };
  const { calls, conversation } = readCalls(spans);
  const label = stated ?? conversation;
  return { traceId, startMs, role: label === undefined && isAside(agentSpans) ? "aside" : "agent", label, calls };
}

function readCalls(spans: StoredSpan[]): { calls: CallLinks[]; conversation?: string } {
  try {
    const { steps } = readSteps(spans, APIS);
    const conversation = steps.find(({ kind }) => kind === "model")?.modelRequest()?.conversationId;
    return { calls: steps.flatMap((step) => linksOf(step) ?? []), conversation };
  } catch {
    // One trace that cannot be read must not hide the others. It stays a session, and opening that gives the error.
    return { calls: [] };
  }
}

function isAside(agentSpans: StoredSpan[]): boolean {
  if (agentSpans.every(onlyCreatesAgent)) return true;
  const kinds = agentSpans.map(({ attributes }) => (attributes[Attr.outsideRun] ? attributes[Attr.kind] : undefined));
  return kinds.every((kind) => kind === "http") || (kinds.length === 1 && kinds[0] === "tool");
}

function onlyCreatesAgent({ attributes, status }: StoredSpan): boolean {
  return attributes[GenAi.operation] === "create_agent" && status?.code !== StatusCode.error;
}
