import { Attr } from "../../../exporters/attributes.js";
import { withOriginRestored } from "../../../exporters/otlp/origin.js";
import { redactResource, redactSpan } from "../../../exporters/redact-span.js";
import type { Redactor } from "../../../exporters/redaction/redactor.js";
import type { Attributes, StoredSpan } from "../../../exporters/span.js";
import { withoutDerived } from "../../conventions/gen-ai-content.js";
import { mergeFacts, readFacts } from "../../session/facts.js";

/** Redacts spans from another process before they are stored, and adds the rules that replay must redact by. */
export function prepareReceived(redactor: Redactor): (span: StoredSpan) => StoredSpan {
  const ours = { rules: redactor.rules, secretEnv: redactor.refreshEnv() };
  // The spans of a batch share their resource.
  const resources = new WeakMap<Attributes, Attributes>();
  const resourceOf = (span: StoredSpan): Attributes => {
    const known = resources.get(span.resource);
    if (known) return known;
    const redacted = redactResource(span.resource, redactor);
    const resource = { ...redacted, [Attr.facts]: JSON.stringify(mergeFacts(readFacts(redacted), ours)) };
    resources.set(span.resource, resource);
    return resource;
  };
  return (received) => {
    const span = withOriginRestored(received);
    return { ...redactSpan(withoutDerived({ ...span, resource: {} }), redactor), resource: resourceOf(span) };
  };
}
