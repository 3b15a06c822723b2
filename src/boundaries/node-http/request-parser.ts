import { headerValue } from "../../session/exact-step.js";
import type { HeaderList } from "../../session/step.js";
import { headersIn } from "./node-http.js";

export interface RequestHead {
  path: string;
  headers: HeaderList;
}

export interface RequestListener {
  onHead(headers: HeaderList): void;
  onEnd(head: RequestHead, body: Buffer | undefined): void;
}

/** A step of parsing, which pauses until more bytes have been written. */
type Reading<T> = Generator<void, T>;

/**
 * Reads back the one request that Node's client writes. An `http.Server` could do it, but the app's instrumentation
 * would then report a server that does not exist.
 */
export class RequestParser {
  private unread: Buffer = Buffer.alloc(0);
  private readonly reading: Reading<void>;

  constructor(listener: RequestListener) {
    this.reading = this.readRequest(listener);
  }

  write(bytes: Buffer): void {
    // A copy, because the writer may use its buffer again.
    this.unread = Buffer.concat([this.unread, bytes]);
    this.reading.next();
  }

  private *readRequest(listener: RequestListener): Reading<void> {
    const text = yield* this.readUntil("\r\n\r\n");
    const head = { path: text.split(" ", 2)[1] ?? "/", headers: headersIn(text) };
    listener.onHead(head.headers);
    const length = Number(headerValue(head.headers, "content-length") ?? 0);
    const pieces = yield* isChunked(head.headers) ? this.readChunks() : this.readBytes(length);
    listener.onEnd(head, pieces.length > 0 ? Buffer.concat(pieces) : undefined);
  }

  private *readChunks(): Reading<Buffer[]> {
    const pieces: Buffer[] = [];
    for (;;) {
      const size = Number.parseInt(yield* this.readUntil("\r\n"), 16);
      if (!size) return pieces;
      pieces.push(...(yield* this.readBytes(size)));
      yield* this.readUntil("\r\n");
    }
  }

  private *readUntil(delimiter: string): Reading<string> {
    while (!this.unread.includes(delimiter)) yield;
    const end = this.unread.indexOf(delimiter);
    return this.take(end + delimiter.length).toString("latin1", 0, end);
  }

  private *readBytes(count: number): Reading<Buffer[]> {
    const pieces: Buffer[] = [];
    for (let missing = count; missing > 0; ) {
      while (this.unread.length === 0) yield;
      const piece = this.take(missing);
      pieces.push(piece);
      missing -= piece.length;
    }
    return pieces;
  }

  private take(count: number): Buffer {
    const taken = this.unread.subarray(0, count);
    this.unread = this.unread.subarray(count);
    return taken;
  }
}

export function isChunked(headers: HeaderList): boolean {
  return headers.some(([name, value]) => name.toLowerCase() === "transfer-encoding" && /\bchunked\s*$/i.test(value));
}
