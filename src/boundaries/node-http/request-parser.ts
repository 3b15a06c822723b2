import { headerValue } from "../../session/exact-step.js";
import type { HeaderList } from "../../session/step.js";

export interface ParsedRequest {
  path: string;
  headers: HeaderList;
  body: Buffer | undefined;
}

/**
 * Reads back the one request that Node's client writes, and returns the function that takes its bytes. An `http.Server`
 * could do it, but the app's instrumentation would then report a server that does not exist.
 */
export function requestParser(onHead: (headers: HeaderList) => void, onEnd: (request: ParsedRequest) => void) {
  const body: Buffer[] = [];
  let unread = Buffer.alloc(0);

  // Each `yield` pauses until more bytes have been written.
  function* readUntil(delimiter: string): Generator<void, string> {
    while (!unread.includes(delimiter)) yield;
    const text = unread.toString("latin1", 0, unread.indexOf(delimiter));
    unread = unread.subarray(text.length + delimiter.length);
    return text;
  }

  function* readBody(length: number): Generator<void> {
    for (let missing = length; missing > 0; ) {
      while (unread.length === 0) yield;
      const piece = unread.subarray(0, missing);
      unread = unread.subarray(missing);
      body.push(piece);
      missing -= piece.length;
    }
  }

  function* readChunks(): Generator<void> {
    for (;;) {
      const size = Number.parseInt(yield* readUntil("\r\n"), 16);
      if (!size) return;
      yield* readBody(size);
      yield* readUntil("\r\n");
    }
  }

  function* readRequest(): Generator<void> {
    const head = yield* readUntil("\r\n\r\n");
    const headers = headersIn(head);
    onHead(headers);
    yield* isChunked(headers) ? readChunks() : readBody(Number(headerValue(headers, "content-length") ?? 0));
    onEnd({ path: head.split(" ", 2)[1] ?? "/", headers, body: body.length > 0 ? Buffer.concat(body) : undefined });
  }

  const reading = readRequest();
  return (bytes: Buffer): void => {
    // A copy, because the writer may use its buffer again.
    unread = Buffer.concat([unread, bytes]);
    reading.next();
  };
}

/** The headers of a request head that Node rendered, and so has already checked. */
export function headersIn(head: string): HeaderList {
  const lines = head.split("\r\n").slice(1).filter(Boolean);
  return lines.map((line) => [line.slice(0, line.indexOf(":")), line.slice(line.indexOf(":") + 2)]);
}

export function isChunked(headers: HeaderList): boolean {
  return headers.some(([name, value]) => name.toLowerCase() === "transfer-encoding" && /\bchunked\s*$/i.test(value));
}
