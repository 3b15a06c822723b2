import { hash } from "node:crypto";
import { Attr, RunAttr } from "../../../exporters/attributes.js";
import { bodyText } from "../../../exporters/body.js";
import type { Outgoing } from "../../../exporters/otlp/batches.js";
import { DELTAS, withDeltas } from "../../../exporters/otlp/exported-deltas.js";
import { type Attributes, type StoredSpan, spanKey } from "../../../exporters/span.js";
import { modelContent, toolContent } from "../../conventions/gen-ai-content.js";
import { refuseAltered, type Session } from "../../session/session.js";
import type { Step } from "../../session/step.js";

/** A session's spans as they leave for another backend or, with `asDeltas`, for a file that only `import` reads whole. */
export function outgoingSpans(session: Session, { asDeltas = false } = {}): Outgoing {
  refuseAltered(session);
  const { id, spans, steps } = session;
  // A span that was exported before keeps its run and its count, so that what was lost then still shows.
  const isMarked = ({ resource }: StoredSpan) => resource[RunAttr.id] !== undefined;
  const unmarked = spans.filter((span) => !isMarked(span));
  // Span ids are random, so the first one tells this recording from any other, and is the same at each export.
  const runId = unmarked[0] && hash("sha256", spanKey(unmarked[0])).slice(0, 32);
  const run = { [RunAttr.id]: runId, [RunAttr.spans]: unmarked.length };
  const marked = (span: StoredSpan) => ({ ...span.resource, ...(!isMarked(span) && run), [Attr.session]: id });
  const stepOf = new Map(steps.map((step) => [spanKey(step.span), step]));
  return {
    spans: (asDeltas ? withDeltas(spans) : spans).map((span) => ({ ...span, resource: marked(span) })),
    derive: (span) => derivedContent(stepOf.get(spanKey(span)), DELTAS in span.attributes),
  };
}

function derivedContent(step: Step | undefined, hasDeltas: boolean): Attributes {
  if (!step?.payload) return {};
  if (step.kind === "model") return modelContent(hasDeltas ? undefined : step.modelRequest(), step.modelResponse());
  if (step.kind !== "tool" || hasDeltas) return {};
  return toolContent(bodyText(step.payload.requestBody()), bodyText(step.payload.responseBody()));
}
