import { Attr } from "../../../exporters/attributes.js";
import { RunAttr } from "../../../exporters/otlp/run-attributes.js";
import type { StoredSpan } from "../../../exporters/span.js";
import { asLabel } from "../../base/json.js";
import { isAgentSpan } from "../../conventions/is-agent-span.js";
import { APIS } from "../../providers/registry.js";
import { readSession } from "../../session/session.js";
import type { Step } from "../../session/step.js";
import { type CallLinks, linksOf } from "./call-links.js";
import { foldLogs } from "./fold-logs.js";
import { labelOf } from "./labels.js";
import { openEndedFiles, startOf } from "./session-files.js";

/** All that joining needs to know of a trace. */
export interface TraceDigest {
  traceId: string;
  startMs: number;
  /** `agent` makes a session. `aside` only ever joins one: every server makes HTTP calls. `other` does neither. */
  role: "agent" | "aside" | "other";
  label?: string;
  /** The recording that it was exported from. */
  run?: string;
  calls: CallLinks[];
}

export function digestTrace(traceId: string, received: StoredSpan[]): TraceDigest {
  const spans = foldLogs(received);
  const exported = spans.find(({ resource }) => asLabel(resource[RunAttr.id]))?.resource;
  const run = asLabel(exported?.[RunAttr.id]);
  const startMs = startOf(spans);
  if (run !== undefined) {
    const label = asLabel(exported?.[Attr.session]) ?? labelOf(spans);
    return { traceId, startMs, role: "agent", label, run, calls: [] };
  }
  const agentSpans = spans.filter(isAgentSpan);
  if (agentSpans.length === 0) return { traceId, startMs, role: "other", calls: [] };

  const { calls, conversation } = readCalls(spans);
  const label = labelOf(spans) ?? conversation;
  return { traceId, startMs, role: label === undefined && isAside(agentSpans) ? "aside" : "agent", label, calls };
}

function readCalls(spans: StoredSpan[]): { calls: CallLinks[]; conversation?: string } {
  try {
    const { steps } = readSession(openEndedFiles("trace", "", spans), APIS);
    const conversation = steps.find(isModelStep)?.modelRequest()?.conversationId;
    return { calls: steps.flatMap((step) => linksOf(step) ?? []), conversation };
  } catch {
    // One trace that cannot be read must not hide the others. It stays a session, and opening that gives the error.
    return { calls: [] };
  }
}

function isModelStep({ kind }: Step): boolean {
  return kind === "model";
}

function isAside(agentSpans: StoredSpan[]): boolean {
  const kinds = agentSpans.map(({ attributes }) => (attributes[Attr.loose] ? attributes[Attr.kind] : undefined));
  return kinds.every((kind) => kind === "http") || (kinds.length === 1 && kinds[0] === "tool");
}
