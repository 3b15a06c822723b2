/** The framing of RFC 6455, with no extensions. */

export type Message =
  | { text: string }
  | { binary: Buffer }
  | { ping: Buffer }
  | { pong: Buffer }
  | { close: number | null; reason: string };

const OPCODES = { text: 1, binary: 2, close: 8, ping: 9, pong: 10 };
const FINAL = 0x80;
const MASKED = 0x80;

/** Gives the function that takes a connection's bytes. `onMessage` gets each whole message, and the frames that held it. */
export function messageReader(onMessage: (message: Message, frames: Buffer) => void): (bytes: Buffer) => void {
  let unread: Buffer[] = [];
  let [size, needed] = [0, 0];
  let fragments: Frame[] = [];
  return (bytes) => {
    // A copy, because the writer may use its buffer again.
    unread.push(Buffer.from(bytes));
    size += bytes.length;
    if (size < needed) return;
    let rest = Buffer.concat(unread);
    for (needed = lengthOf(rest); needed <= rest.length; needed = lengthOf(rest)) {
      const frame = readFrame(rest.subarray(0, needed));
      rest = rest.subarray(needed);
      // A control frame may come between the fragments of a message.
      const isControl = frame.opcode >= OPCODES.close;
      const frames = isControl ? [frame] : [...fragments, frame];
      if (!isControl) fragments = frame.isFinal ? [] : frames;
      const joined = (part: "payload" | "bytes") => Buffer.concat(frames.map((one) => one[part]));
      if (frame.isFinal) onMessage(messageOf(frames[0]?.opcode, joined("payload")), joined("bytes"));
    }
    [unread, size] = [[rest], rest.length];
  };
}

type Frame = ReturnType<typeof readFrame>;

function headOf(bytes: Buffer): { start: number; length: number } {
  const short = (bytes[1] ?? 0) & ~MASKED;
  const extra = { 126: 2, 127: 8 }[short] ?? 0;
  const start = 2 + extra + ((bytes[1] ?? 0) & MASKED ? 4 : 0);
  if (extra === 0 || bytes.length < start) return { start, length: short };
  return { start, length: extra === 2 ? bytes.readUInt16BE(2) : Number(bytes.readBigUInt64BE(2)) };
}

/** How many bytes the first frame has, or at least has. */
function lengthOf(bytes: Buffer): number {
  const { start, length } = headOf(bytes);
  return bytes.length < start ? start : start + length;
}

function readFrame(bytes: Buffer) {
  const { start } = headOf(bytes);
  const [first = 0, second = 0] = bytes;
  const data = bytes.subarray(start);
  const payload = second & MASKED ? data.map((byte, at) => byte ^ (bytes[start - 4 + (at % 4)] ?? 0)) : data;
  return { isFinal: (first & FINAL) !== 0, opcode: first & 0x0f, payload, bytes };
}

function messageOf(opcode: number | undefined, payload: Buffer): Message {
  if (opcode === OPCODES.text) return { text: payload.toString() };
  if (opcode === OPCODES.ping) return { ping: payload };
  if (opcode === OPCODES.pong) return { pong: payload };
  if (opcode !== OPCODES.close) return { binary: payload };
  return { close: payload.length < 2 ? null : payload.readUInt16BE(), reason: payload.toString("utf8", 2) };
}

/** One frame, as a server sends it. */
export function frameOf(message: Message): Buffer {
  const [[type, data]] = Object.entries(message) as [[keyof typeof OPCODES, string | Buffer]];
  const payload = "close" in message ? closePayload(message) : Buffer.from(data);
  const { length } = payload;
  const head = Buffer.alloc(length < 126 ? 2 : length < 2 ** 16 ? 4 : 10);
  head[0] = FINAL | OPCODES[type];
  head[1] = { 4: 126, 10: 127 }[head.length] ?? length;
  if (head.length === 4) head.writeUInt16BE(length, 2);
  if (head.length === 10) head.writeBigUInt64BE(BigInt(length), 2);
  return Buffer.concat([head, payload]);
}

function closePayload({ close, reason }: { close: number | null; reason: string }): Buffer {
  return close === null
    ? Buffer.alloc(0)
    : Buffer.concat([Buffer.from([close >> 8, close & 0xff]), Buffer.from(reason)]);
}
