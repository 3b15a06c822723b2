import { Attr } from "../../exporters/attributes.js";
import { locatePlaceholders } from "../../exporters/redaction/placeholder.js";
import type { StoredSpan } from "../../exporters/span.js";

/** The attributes that name a conversation. Where a trace has several, the first in this list wins. */
const LABEL_KEYS = [
  Attr.session,
  "session.id",
  "langfuse.session.id",
  "traceloop.association.properties.session_id",
  "ai.telemetry.metadata.sessionId",
  "ai.telemetry.metadata.session_id",
  "ai.settings.context.sessionId",
  "langsmith.metadata.session_id",
  "langsmith.metadata.thread_id",
  "langsmith.metadata.conversation_id",
  "gen_ai.conversation.id",
  "gcp.vertex.agent.session_id",
  "traceloop.association.properties.conversation_id",
  "traceloop.association.properties.thread_id",
  "ai.telemetry.metadata.conversationId",
];

export function labelOf(spans: readonly StoredSpan[]): string | undefined {
  // A resource describes a whole process, which may hold many conversations, so a span's own label comes first.
  for (const place of ["attributes", "resource"] as const) {
    for (const key of LABEL_KEYS) {
      const labelled = spans.find((span) => isUsable(span[place][key]));
      if (labelled) return String(labelled[place][key]);
    }
  }
  return undefined;
}

/** A placeholder with no tag makes different labels alike. */
function isUsable(label: unknown): boolean {
  if (typeof label !== "string") return typeof label === "number";
  return label.trim() !== "" && locatePlaceholders(label).every(({ tag }) => tag !== undefined);
}
