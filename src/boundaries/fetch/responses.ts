import type { BodyReader, WireResponse } from "../../engine/port.js";
import { wholeBody } from "../../engine/port.js";
import { headerValue } from "../../session/exact-step.js";
import type { HeaderList } from "../../session/step.js";

/** The codings that `fetch` undoes, while leaving their headers in place. */
const DECODED = /^(\s*(x-gzip|gzip|deflate|br|zstd)\s*,?)+$/i;

export function fromFetchResponse(response: Response): WireResponse {
  const { status, statusText, body } = response;
  let headers: HeaderList = [...response.headers];
  if (body && DECODED.test(response.headers.get("content-encoding") ?? "")) {
    headers = headers.filter(([name]) => name !== "content-encoding" && name !== "content-length");
  }
  const head = { status, statusText, headers, url: response.redirected ? response.url : undefined };
  return { head, body: body ? readerOf(body) : undefined };
}

export function toFetchResponse({ head, body }: WireResponse, requestUrl: URL): Response {
  const { status, statusText, headers } = head;
  // The constructor refuses some statuses and reason phrases that servers do send, so they are set afterwards.
  const allowedStatus = status >= 200 && status < 600 ? status : 500;
  const response = new Response(body && streamOf(decoded(body, headers)), { headers, status: allowedStatus });
  const url = head.url ?? requestUrl.href.slice(0, requestUrl.href.length - requestUrl.hash.length);
  return withFields(response, { status, statusText, url, redirected: head.url !== undefined, type: "basic" });
}

/** A step that another client recorded may hold the compressed bytes, which `fetch` never shows. */
function decoded(body: BodyReader, headers: HeaderList): BodyReader {
  const coding = headerValue(headers, "content-encoding");
  if (!coding || !DECODED.test(coding)) return body;
  let isRead = false;
  const read = async () => {
    if (isRead) return undefined;
    isRead = true;
    const bytes = await wholeBody(body, headers);
    return bytes.length > 0 ? bytes : undefined;
  };
  return { read, cancel: (reason) => body.cancel(reason) };
}

function withFields(response: Response, fields: Partial<Response>): Response {
  const clone = () => withFields(Response.prototype.clone.call(response), fields);
  for (const [key, value] of Object.entries({ ...fields, clone })) {
    Object.defineProperty(response, key, { value, configurable: true, writable: true });
  }
  return response;
}

function readerOf(stream: ReadableStream<Uint8Array>): BodyReader {
  const reader = stream.getReader();
  return {
    async read() {
      for (;;) {
        const { value } = await reader.read();
        if (value?.length !== 0) return value;
      }
    },
    cancel: (reason) => void reader.cancel(reason).catch(() => {}),
  };
}

/** A byte stream, like the real one. It pulls only when the agent reads, so the log holds what the agent saw. */
function streamOf(body: BodyReader): ReadableStream<Uint8Array> {
  return new ReadableStream({
    type: "bytes",
    async pull(controller) {
      const chunk = await body.read();
      // A copy, because enqueueing takes the buffer away from its owner.
      if (chunk) return controller.enqueue(new Uint8Array(chunk));
      controller.close();
      (controller.byobRequest as { respond(bytes: number): void } | null | undefined)?.respond(0);
    },
    cancel: (reason) => body.cancel(reason),
  });
}
