import { isUtf8 } from "node:buffer";
import { Socket } from "node:net";
import { bodyBytes, bodyOf } from "../../../exporters/body.js";
import type { Redactor } from "../../../exporters/redaction/redactor.js";
import { type Port, real } from "../../engine/port.js";
import type { Input } from "../../session/stdin.js";
import type { BoundaryHost } from "../boundary.js";
import { type Echo, type Hide, isEchoOff } from "./hidden-input.js";
import { Readers, remembered } from "./readers.js";
import { recordTyping } from "./typing.js";

const TAIL_WAIT_MS = 20;
/** More lines than this in one read are a document, not a conversation. */
const MAX_LINES = 50;
const BLOCK_BYTES = 4096;

/** The agent keeps Node's own stream, and what is pushed into it becomes steps on the way. */
export function recordStream(
  host: BoundaryHost,
  stream: NodeJS.ReadStream,
  port: Port,
  hide: Hide,
  echo?: Echo,
): NodeJS.ReadStream {
  remembered(port, "buffer", stream.readableHighWaterMark);
  const readers = new Readers(host, stream, port, releaseSoon);
  const readKeys = echo && recordTyping(stream, readers, hide, echo);
  const push = stream.push.bind(stream);
  /** What Node read ahead while nobody listened. It becomes a step only if somebody does. */
  const held: (Buffer | null)[] = [];
  /** The end of the last read, which waits for the next: see `safeLength`. */
  let tail: Buffer = Buffer.alloc(0);
  let tailTimer: NodeJS.Timeout | undefined;

  function read(chunk: Buffer | string | null): boolean {
    real.clearTimeout(tailTimer);
    const fresh = Buffer.from(chunk ?? "");
    const bytes = Buffer.concat([tail, fresh]);
    const length = chunk === null || stream.isTTY ? bytes.length : safeLength(bytes, fresh.length);
    tail = bytes.subarray(length);
    // A file always has more, or an end. A pipe's writer may be waiting for an answer.
    if (tail.length > 0 && stream instanceof Socket) offerTailSoon(tail);
    if (chunk !== null) return offer(bytes.subarray(0, length));
    if (length === 0) return offer(null);
    offer(bytes);
    held.push(null);
    releaseSoon();
    return false;
  }

  function offerTailSoon(waiting: Buffer): void {
    const stopWaiting = () => {
      if (tail !== waiting || stream.destroyed) return;
      if (!readers.listening || stream.readableLength > 0 || held.length > 0) return offerTailSoon(waiting);
      tail = Buffer.alloc(0);
      offer(waiting);
    };
    // Timers run before the poll for input, which must have its turn first.
    tailTimer = real.setTimeout(() => real.setImmediate(stopWaiting), TAIL_WAIT_MS).unref();
  }

  function offer(chunk: Buffer | null): boolean {
    if (held.length === 0 && readers.listening) return deliver(chunk);
    held.push(chunk);
    return false;
  }

  function releaseSoon(): void {
    if (held.length === 0 || !readers.listening) return;
    real.setImmediate(() => {
      const chunk = readers.listening ? held.shift() : undefined;
      if (chunk === undefined) return;
      deliver(chunk);
      releaseSoon();
    });
  }

  function deliver(chunk: Buffer | null): boolean {
    readers.sameRead = undefined;
    try {
      if (chunk && readKeys && stream.isRaw) return readKeys(chunk.toString(), () => push(chunk));
      const kept = chunk && stream.isTTY && isEchoOff() ? Buffer.from(hide(chunk.toString())) : chunk;
      const ports = (kept ? inputsOf(kept, port.redactor) : [null]).map((input) => readers.record(input));
      return (ports.at(-1) ?? port).enter(() => push(chunk));
    } finally {
      readers.sameRead = undefined;
    }
  }

  host.patch(stream, "push", () => read);
  return stream;
}

/** Bytes as the value of one step. Binary data is stored in base64, where no secret would be found later. */
export function inputOf(bytes: Buffer, redactor: Redactor): Input {
  if (!isUtf8(bytes)) return Buffer.from(bodyBytes(redactor.body(bodyOf(bytes))));
  const text = bytes.toString();
  if (text.endsWith("\r\n")) return { text: text.slice(0, -2), end: "\r\n" };
  return text.endsWith("\n") ? text.slice(0, -1) : { text };
}

/** One read as steps: a line each if they are few. */
function inputsOf(bytes: Buffer, redactor: Redactor): Input[] {
  const text = isUtf8(bytes) ? bytes.toString() : "";
  const lines = text.split(/(?<=\n)/, MAX_LINES + 1);
  const areFew = lines.length > 1 && lines.length <= MAX_LINES;
  // A secret may span lines, as a private key does.
  const canSplit = areFew && lines.map((line) => redactor.text(line)).join("") === redactor.text(text);
  return canSplit ? lines.map((line) => inputOf(Buffer.from(line), redactor)) : [inputOf(bytes, redactor)];
}

/**
 * How much of a read to pass on now. A read of whole blocks ends wherever the buffer did, perhaps inside a secret or a
 * character: so its last line, or else its last word, waits for the rest.
 */
function safeLength(bytes: Buffer, readLength: number): number {
  if (readLength % BLOCK_BYTES !== 0) return bytes.length;
  const cuts = ["\n", " ", ","].map((separator) => bytes.lastIndexOf(separator) + 1);
  return cuts.find((cut) => cut > 0 && bytes.length - cut < readLength) ?? bytes.length;
}
