import { Attr } from "../../../exporters/attributes.js";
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
  return firstValue(onSpans, LABEL_KEYS) ?? firstValue(onResources, LABEL_KEYS);
}

export function firstValue(maps: readonly Attributes[], keys: readonly string[]): string | undefined {
  for (const key of keys) {
    for (const map of maps) {
      const value = map[key];
      if ((typeof value === "string" && value.trim() !== "") || typeof value === "number") return String(value);
    }
  }
  return undefined;
}
