/** Reads a client's request and writes its response, for both of our proxies. */
import type { IncomingMessage, ServerResponse } from "node:http";
import { decodeContent, MAX_DECODED_BYTES } from "../../../exporters/content-encoding.js";
import { messageOf } from "../../base/errors.js";
import type { WireRequest, WireResponse } from "../../engine/http/wire.js";
import type { HeaderList } from "../../session/step.js";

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

/** These describe one connection, and each side of the proxy has its own. */
const HOP_BY_HOP =
  /^(connection|keep-alive|proxy-.*|te|trailer|transfer-encoding|upgrade|http2-settings|expect|host|content-length)$/i;

export function endToEnd(headers: HeaderList): HeaderList {
  return headers.filter(([name]) => !HOP_BY_HOP.test(name));
}

export function headersOf({ headersDistinct, headers }: IncomingMessage): HeaderList {
  const fields = Object.entries(headersDistinct ?? headers).filter(([name]) => !name.startsWith(":"));
  return fields.map(([name, values = []]) => [name, [values].flat().join(", ")]);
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
    warn(`A request's body is passed on as it came. ${messageOf(error)}`);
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

/** Passes each chunk on as it comes. The body is always chunked, so that a client can tell a cut one from a whole one. */
export async function writeResponse(response: ServerResponse, { head, body }: WireResponse): Promise<void> {
  const reason = response.req.httpVersionMajor < 2 && /^[ -~]+$/.test(head.statusText) ? head.statusText : undefined;
  if (reason) response.statusMessage = reason;
  response.writeHead(head.status, endToEnd(head.headers).flat());
  if (body) {
    response.flushHeaders();
    for (let chunk = await body.read(); chunk; chunk = await body.read()) await write(response, chunk);
  }
  response.end();
}

/** Waits until the chunk has left, so that a failure which follows it cannot overtake it. */
function write(response: ServerResponse, chunk: Uint8Array): Promise<void> {
  return new Promise((resolve) => {
    const done = () => {
      response.off("close", done);
      resolve();
    };
    response.once("close", done).write(chunk, done);
  });
}
