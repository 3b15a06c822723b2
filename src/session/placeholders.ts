import { Attr } from "../../exporters/attributes.js";
import { bodyText } from "../../exporters/body.js";
import { placeholdersIn } from "../../exporters/redaction/placeholder.js";
import type { StoredSpan } from "../../exporters/span.js";
import { readExactStep } from "./exact-step.js";
import { decodedResponseBody } from "./step-content.js";

/**
 * The names of the placeholders in a span, those inside compressed and binary bodies included. `inRequest` saves
 * expanding the request, for a caller that knows what it holds.
 */
export function placeholdersOfSpan(span: StoredSpan, inRequest?: string[]): string[] {
  const payload = readExactStep(span, [])?.payload;
  const bodies = payload
    ? [...(inRequest ? [] : [payload.requestBody()]), decodedResponseBody(payload)].map(bodyText)
    : [];
  const keys = Object.keys(span.attributes).filter((key) => key !== Attr.requestBody && key !== Attr.responseBody);
  const rest = JSON.stringify({ ...span, attributes: keys.map((key) => span.attributes[key]) });
  return [...new Set([...(inRequest ?? []), ...[...bodies, rest].flatMap(placeholdersIn)])];
}
