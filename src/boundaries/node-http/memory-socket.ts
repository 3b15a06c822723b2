import { AsyncResource } from "node:async_hooks";
import { Duplex } from "node:stream";
import { systemCodeOf } from "../../base/errors.js";
import type { BodyReader, TimerHandle, WireResponse } from "../../engine/port.js";
import { MAX_DELAY_MS } from "../../engine/port.js";
import { headerValue } from "../../session/exact-step.js";
import type { HeaderList, ResponseHead } from "../../session/step.js";
import { targetOfUrl } from "../guard/target.js";
import { headBytes } from "../header-forms.js";
import { isChunked, type ParsedRequest, requestParser } from "./request-parser.js";

const CONTINUE = "HTTP/1.1 100 Continue\r\n\r\n";

/** As much of a connected `net.Socket` as HTTP clients use. It carries one request and its response. */
export class MemorySocket extends Duplex {
  connecting = true;
  readonly encrypted: true | undefined;
  readonly remotePort: number | undefined;
  timeout = 0;
  private readonly control = new AbortController();
  private readonly responseBytes: AsyncIterator<Uint8Array>;
  private parse?: (bytes: Buffer) => void;
  private timer: TimerHandle | undefined;
  private awaitingBytes = false;

  constructor(
    url: URL,
    send: (request: ParsedRequest, signal: AbortSignal) => Promise<WireResponse>,
    private readonly startTimer: (callback: () => void, delayMs: number) => TimerHandle,
  ) {
    super();
    this.encrypted = url.protocol === "https:" || undefined;
    this.remotePort = targetOfUrl(url).port;
    // A request must be whole before it can be matched, so the server cannot be asked first.
    const answerExpect = (headers: HeaderList) => {
      if (headerValue(headers, "expect")?.toLowerCase() === "100-continue") process.nextTick(() => this.push(CONTINUE));
    };
    const response = new Promise<WireResponse>((resolve) => {
      const onEnd = (request: ParsedRequest) => resolve(send(request, this.control.signal));
      this.parse = requestParser(answerExpect, AsyncResource.bind(onEnd));
    });
    // A client that has gone never asks for the first piece.
    response.catch(() => {});
    this.responseBytes = render(response);
    // This is where an agent would take the socket back into its pool.
    this.once("free", () => this.destroy());
  }

  override _write(bytes: Buffer, _encoding: string, done: () => void): void {
    this.timer?.refresh();
    this.parse?.(bytes);
    done();
  }

  override _read(): void {
    // An interim response is pushed from outside, and makes the stream ask again.
    if (this.awaitingBytes) return;
    this.awaitingBytes = true;
    // On the next tick, so that what the agent's listeners throw is an uncaught exception, as it is with a real socket.
    this.responseBytes.next().then(
      (next) => process.nextTick(() => this.deliver(next)),
      (error) => process.nextTick(() => this.destroy(error)),
    );
  }

  override _destroy(error: Error | null, done: (error: Error | null) => void): void {
    this.timer?.close();
    this.control.abort();
    done(error);
  }

  /** A client may wait for these events before it writes. */
  connect(): void {
    this.connecting = false;
    for (const event of ["connect", "ready", ...(this.encrypted ? ["secureConnect"] : [])])
      if (!this.destroyed) this.emit(event);
  }

  setTimeout(timeoutMs: number, listener?: () => void): this {
    if (this.destroyed) return this;
    this.timer?.close();
    this.timeout = timeoutMs;
    const onIdle = () => this.emit("timeout");
    this.timer = timeoutMs > 0 ? this.startTimer(onIdle, Math.min(timeoutMs, MAX_DELAY_MS)).unref() : undefined;
    if (listener && timeoutMs > 0) this.once("timeout", listener);
    else if (listener) this.off("timeout", listener);
    return this;
  }

  destroySoon(): void {
    this.end(() => this.destroy());
  }

  // These mean nothing for a socket in memory, but clients call them.
  address = () => ({});
  getPeerCertificate = () => ({});
  setNoDelay = () => this;
  setKeepAlive = () => this;
  ref = () => this;
  unref = () => this;

  private deliver(next: IteratorResult<Uint8Array>): void {
    if (this.destroyed) return;
    this.awaitingBytes = false;
    this.timer?.refresh();
    this.push(next.done ? null : next.value);
  }
}

/** A response as a server would send it, one piece for each chunk. The end of the pieces is the end of the connection. */
async function* render(response: Promise<WireResponse>): AsyncGenerator<Uint8Array> {
  const { head, body } = await response;
  try {
    if (!body) yield renderHead(head);
    else yield* isChunked(head.headers) ? inChunks(head, body) : unframed(head, body);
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

export function renderHead({ status, statusText, headers }: ResponseHead): Buffer {
  return headBytes(`HTTP/1.1 ${status} ${statusText}`, headers);
}
