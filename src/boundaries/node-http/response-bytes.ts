import { systemCodeOf } from "../../base/errors.js";
import type { BodyReader, WireResponse } from "../../engine/port.js";
import { headerValue } from "../../session/exact-step.js";
import type { ResponseHead } from "../../session/step.js";
import { isChunked } from "./request-parser.js";

/** A response as a server would send it, one piece for each chunk. The end of the pieces is the end of the connection. */
export function responseBytes(response: Promise<WireResponse>): AsyncGenerator<Uint8Array> {
  // A client that has gone never asks for the first piece.
  response.catch(() => {});
  return render(response);
}

async function* render(response: Promise<WireResponse>): AsyncGenerator<Uint8Array> {
  const { head, body } = await response;
  try {
    if (!body) yield renderHead(head);
    else if (isChunked(head.headers)) yield* inChunks(head, body);
    else yield* unframed(head, body);
  } catch (error) {
    // Node makes this error itself when a connection closes early, and gives it to the response and not the request.
    if (systemCodeOf(error) !== "ECONNRESET" || (error as Error).message !== "aborted") throw error;
  }
}

async function* inChunks(head: ResponseHead, body: BodyReader): AsyncGenerator<Uint8Array> {
  yield renderHead(head);
  for (let chunk = await body.read(); chunk; chunk = await body.read()) {
    yield Buffer.concat([Buffer.from(`${chunk.length.toString(16)}\r\n`), chunk, Buffer.from("\r\n")]);
  }
  yield Buffer.from("0\r\n\r\n");
}

async function* unframed(head: ResponseHead, body: BodyReader): AsyncGenerator<Uint8Array> {
  let missing = Number(headerValue(head.headers, "content-length") ?? Number.POSITIVE_INFINITY);
  let piece: Uint8Array | undefined = renderHead(head);
  while (missing > 0) {
    // A copy, because the agent may change its bytes, and the log holds these.
    yield Buffer.from(piece);
    piece = await body.read();
    if (!piece) return;
    missing -= piece.length;
  }
  // The client is done as soon as it has the last byte, so the step must be complete before it gets that.
  await body.read();
  yield Buffer.from(piece);
}

function renderHead({ status, statusText, headers }: ResponseHead): Buffer {
  const lines = [`HTTP/1.1 ${status} ${statusText}`, ...headers.map(([name, value]) => `${name}: ${value}`)];
  return Buffer.from(`${lines.join("\r\n")}\r\n\r\n`, "latin1");
}
