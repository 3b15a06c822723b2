/** Checks and reads a request to the proxy. */
import type { IncomingMessage } from "node:http";
import { decodeContent, MAX_DECODED_BYTES } from "../../../exporters/content-encoding.js";
import { messageOf } from "../../base/errors.js";
import type { WireRequest } from "../../engine/http/wire.js";
import { isLoopback } from "../../engine/matching/endpoint.js";
import type { HeaderList } from "../../session/step.js";

/** These describe one connection, and each side of the proxy has its own. */
const HOP_BY_HOP =
  /^(connection|keep-alive|proxy-.*|te|trailer|transfer-encoding|upgrade|http2-settings|expect|host|content-length)$/i;

export function endToEnd(headers: HeaderList): HeaderList {
  return headers.filter(([name]) => !HOP_BY_HOP.test(name));
}

/** An error that the proxy answers with itself. */
export class ProxyError extends Error {
  constructor(
    readonly status: number,
    readonly code: string,
    message: string,
  ) {
    super(message);
  }
}

export function headersOf({ headersDistinct }: IncomingMessage): HeaderList {
  return Object.entries(headersDistinct).map(([name, values = []]) => [name, values.join(", ")]);
}

/** Keeps web pages out. One can reach loopback under its own host name, or directly, and the browser then names its origin. */
export function checkHostAndOrigin({ headers, url = "" }: IncomingMessage): void {
  const hostname = (headers.host ?? "").replace(/:\d+$/, "");
  if (!isLoopback(hostname) || headers.origin !== undefined || headers["sec-fetch-site"] !== undefined) {
    throw new ProxyError(
      403,
      "rewind_forbidden",
      "rewind-otel answers only programs that call it at a loopback address.",
    );
  }
  if (!url.startsWith("/")) {
    throw new ProxyError(400, "rewind_bad_request", "rewind-otel is a base URL for model calls, not an HTTP proxy.");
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
    return { headers: headers.filter(([name]) => name !== "content-encoding"), body };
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
  throw new ProxyError(413, "rewind_too_large", `rewind-otel takes requests of up to ${MAX_DECODED_BYTES} bytes.`);
}
