import { Attr } from "../../../exporters/attributes.js";
import { placeholdersIn } from "../../../exporters/redaction/placeholder.js";
import type { Attributes, StoredSpan } from "../../../exporters/span.js";

/** The attributes that name a conversation. Where a trace has several, the earliest in this list stands. */
const LABEL_KEYS = [
  Attr.session,
  "session.id",
  "langfuse.session.id",
  "traceloop.association.properties.session_id",
  "ai.telemetry.metadata.sessionId",
  "ai.telemetry.metadata.session_id",
  "ai.settings.context.sessionId",
  "gen_ai.conversation.id",
  "traceloop.association.properties.conversation_id",
  "traceloop.association.properties.thread_id",
  "ai.telemetry.metadata.conversationId",
];

export function labelOf(spans: readonly StoredSpan[]): string | undefined {
  const onSpans = spans.map((span) => span.attributes);
  const onResources = spans.map((span) => span.resource);
  // A resource describes a whole process, which may hold many conversations, so a span's own word comes first.
  return firstLabel(onSpans) ?? firstLabel(onResources);
}

function firstLabel(maps: readonly Attributes[]): string | undefined {
  for (const key of LABEL_KEYS) {
    for (const map of maps) {
      const value = map[key];
      if (typeof value === "number" || (typeof value === "string" && isUsable(value))) return String(value);
    }
  }
  return undefined;
}

/** Redaction makes different labels alike, such as two users' email addresses. */
function isUsable(label: string): boolean {
  return label.trim() !== "" && placeholdersIn(label).length === 0;
}
