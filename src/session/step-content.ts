import { Attr } from "../../exporters/attributes.js";
import { type Body, bodyBytes, bodyOf, bodyText } from "../../exporters/body.js";
import { placeholdersIn } from "../../exporters/redaction/placeholder.js";
import type { StoredSpan } from "../../exporters/span.js";
import type { ModelResponse } from "../providers/provider.js";
import { headerValue, readExactStep, responseBytes, unlessUndecodable } from "./exact-step.js";
import { readFacts } from "./facts.js";
import type { Payload, Step } from "./step.js";

/** These only travel with whichever span ends next. */
const CARRIED: string[] = [Attr.files, Attr.variables, Attr.changes, Attr.output, Attr.journal];
const READ_APART: string[] = [...CARRIED, Attr.facts, Attr.requestBody, Attr.responseBody];

/**
 * An agent that stops reading a stream does so on purpose, so `cancelled` is partial but no error. Nor is a `problem`,
 * which is about what was kept of the call and not about how it went.
 */
export function hasError({ failure, outcome }: Step): boolean {
  return failure !== undefined || (outcome !== "complete" && outcome !== "cancelled");
}

/** Nothing for a body that cannot be decompressed. */
export function readResponse(step: Step): ModelResponse | undefined {
  return unlessUndecodable(() => step.modelResponse());
}

/** The response body without its content encoding, or as it is stored when that cannot be undone. */
export function decodedResponseBody(payload: Payload): Body {
  const isEncoded = headerValue(payload.head()?.headers ?? [], "content-encoding");
  const decoded = isEncoded ? unlessUndecodable(() => bodyOf(responseBytes(payload))) : undefined;
  return decoded ?? payload.responseBody();
}

/** The text of a body, or its size when it is binary. A stream cut inside its last character still counts as text. */
export function readableBody(body: Body): string {
  if (body.encoding === "utf8") return body.data;
  const bytes = bodyBytes(body);
  const text = bytes.toString().slice(0, -1);
  return text === "" || /[\0\ufffd]/.test(text) ? `[${bytes.length} bytes of binary data]` : text;
}

/**
 * The names of the placeholders in a span, those inside compressed and binary bodies included. `inRequest` saves
 * expanding the request, for a caller that knows what it holds.
 */
export function placeholdersOfSpan(span: StoredSpan, inRequest?: string[]): Record<"own" | "carried", string[]> {
  const payload = readExactStep(span, [])?.payload;
  const bodies = payload ? [...(inRequest ? [] : [payload.requestBody()]), decodedResponseBody(payload)] : [];
  const keys = Object.keys(span.attributes).filter((key) => !READ_APART.includes(key));
  const rest = JSON.stringify({ ...span, attributes: keys.map((key) => span.attributes[key]) });
  const own = [...new Set([...(inRequest ?? []), ...[...bodies.map(bodyText), rest].flatMap(placeholdersIn)])];
  // This one lists placeholders for replay to use, which replaced nothing.
  const { sharedSecrets: _, ...facts } = readFacts(span.attributes);
  return { own, carried: placeholdersIn(JSON.stringify([facts, CARRIED.map((key) => span.attributes[key])])) };
}
