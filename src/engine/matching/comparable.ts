import { type Body, bodyBytes } from "../../../exporters/body.js";
import { parseExactJson } from "../../base/json-difference.js";
import { headerValue } from "../../session/exact-step.js";
import type { HeaderList } from "../../session/step.js";

/** A body in the form in which it is compared: parsed when it is JSON, and with no trace of a multipart boundary. */
export function comparable(body: Body, headers: HeaderList): unknown {
  const boundary = /^multipart\/.*\bboundary="?([^";\s]+)/i.exec(headerValue(headers, "content-type") ?? "")?.[1];
  const text = body.encoding === "utf8" ? body.data : bodyBytes(body).toString("latin1");
  if (boundary) return { [`multipart (${body.encoding})`]: text.split(`--${boundary}`).slice(1, -1) };
  if (body.encoding === "base64") return { "binary (base64)": body.data };
  const parsed = parseExactJson(text);
  // A JSON string must not equal the same text without its quotes.
  return typeof parsed === "object" ? parsed : text;
}
