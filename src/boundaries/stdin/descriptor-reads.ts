import { outsideRuns, type Port } from "../../engine/port.js";
import { asInput, type Input, inputBytes, STDIN } from "../../session/stdin.js";
import { type HiddenInput, isEchoOff } from "./hidden-input.js";
import { edited } from "./keys.js";
import { inputOf } from "./piped-input.js";

export interface Terminal {
  hidden: HiddenInput;
  isTerminal(): boolean;
  isRaw(): boolean;
}

/** Reads of stdin as a file. When recording, the agent gets the bytes that were read, whatever is stored. */
export class DescriptorReads {
  /** A placeholder may be longer than the secret, and so than the agent's buffer. */
  private leftOver: Buffer = Buffer.alloc(0);
  private rawKeys = "";

  constructor(private readonly terminal: Terminal) {}

  /** The whole of stdin. */
  now(port: Port, readLive: () => Buffer): Buffer {
    return this.read(port, "all", readLive).bytes;
  }

  async later(port: Port, readLive: () => Promise<Buffer>): Promise<Buffer> {
    let live: Buffer | undefined;
    const value = await port.invoke({ ...STDIN, input: { read: "all" } }, async () => {
      live = await outsideRuns(readLive);
      return this.stored(live, port);
    });
    return live ?? inputBytes(asInput(value));
  }

  /** One read into the agent's buffer. Returns the number of bytes. */
  into(port: Port, target: Buffer, readLive: () => Buffer): number {
    // A count of 0 would mean the end of input, so the reads that stored nothing are passed over.
    for (let isEnd = false; this.leftOver.length === 0 && !isEnd; )
      ({ bytes: this.leftOver, isEnd } = this.read(port, "some", readLive));
    const count = this.leftOver.copy(target);
    this.leftOver = this.leftOver.subarray(count);
    return count;
  }

  private read(port: Port, read: "all" | "some", readLive: () => Buffer): { bytes: Buffer; isEnd: boolean } {
    let live: Buffer | undefined;
    const value = port.invoke({ ...STDIN, input: { read } }, () => {
      live = outsideRuns(readLive);
      return this.stored(live, port);
    });
    return { bytes: live ?? inputBytes(asInput(value)), isEnd: value === null };
  }

  private stored(bytes: Buffer, port: Port): Input {
    if (bytes.length === 0) return null;
    const { hidden, isTerminal, isRaw } = this.terminal;
    if (!isTerminal() || !(isRaw() || isEchoOff())) return inputOf(bytes, port.redactor);

    // Keys typed with no echo may come a byte at a time. They are stored as one placeholder, with the read that ends their line.
    this.rawKeys += bytes.toString("latin1");
    const keys = Buffer.from(this.rawKeys, "latin1").toString();
    const end = keys.at(-1) ?? "";
    if (!/[^\P{Cc}\b\u007f]/u.test(end)) return { text: "" };
    this.rawKeys = "";
    return { text: hidden.hide(edited(keys.slice(0, -1))), end };
  }
}
