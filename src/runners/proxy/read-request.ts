import type { IncomingMessage } from "node:http";
import { decodeContent, MAX_DECODED_BYTES } from "../../../exporters/content-encoding.js";
import { messageOf } from "../../base/errors.js";
import type { WireRequest } from "../../engine/http/wire.js";
import { isLoopback } from "../../engine/matching/endpoint.js";
import type { HeaderList } from "../../session/step.js";
import { endToEnd, without } from "./headers.js";
import { Refusal } from "./refusal.js";

export function headersOf({ headersDistinct }: IncomingMessage): HeaderList {
  return Object.entries(headersDistinct).map(([name, values = []]) => [name, values.join(", ")]);
}

/** A web page can reach loopback under a name of its own (Host), or directly, when the browser says who asked. */
export function refuseStrangers({ headers, url = "" }: IncomingMessage): void {
  const hostname = (headers.host ?? "").replace(/:\d+$/, "");
  if (!isLoopback(hostname) || headers.origin !== undefined || headers["sec-fetch-site"] !== undefined) {
    throw new Refusal(403, "rewind_forbidden", "rewind-otel answers only programs that call it at a loopback address.");
  }
  if (!url.startsWith("/")) {
    throw new Refusal(400, "rewind_bad_request", "rewind-otel is a base URL for model calls, not an HTTP proxy.");
  }
}

/** A compressed body is expanded, so that it can be redacted, matched and read. */
export async function readContent(
  request: IncomingMessage,
  warn: (message: string) => void,
): Promise<Pick<WireRequest, "headers" | "body">> {
  const headers = endToEnd(headersOf(request));
  const bytes = await readBytes(request);
  if (bytes.length === 0) return { headers };
  try {
    const body = decodeContent(bytes, request.headers["content-encoding"]);
    return { headers: without(headers, "content-encoding"), body };
  } catch (error) {
    warn(`A request's body is taken as it came, so secrets in it cannot be found. ${messageOf(error)}`);
    return { headers, body: bytes };
  }
}

async function readBytes(request: IncomingMessage): Promise<Buffer> {
  const chunks: Buffer[] = [];
  let size = 0;
  // Read to the end even past the limit: a client that is still sending would not see the refusal.
  for await (const chunk of request) {
    size += chunk.length;
    if (size <= MAX_DECODED_BYTES) chunks.push(chunk);
  }
  if (size <= MAX_DECODED_BYTES) return Buffer.concat(chunks);
  throw new Refusal(413, "rewind_too_large", `rewind-otel takes requests of up to ${MAX_DECODED_BYTES} bytes.`);
}
