import type { ServerResponse } from "node:http";
import type { WireResponse } from "../../engine/http/wire.js";
import { endToEnd } from "./headers.js";

/** Passes each chunk on as it comes. The body is always chunked, so that a client can tell a cut one from a whole one. */
export async function writeResponse(response: ServerResponse, { head, body }: WireResponse): Promise<void> {
  const reason = /^[ -~]+$/.test(head.statusText) ? head.statusText : undefined;
  response.writeHead(head.status, reason, endToEnd(head.headers).flat());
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
