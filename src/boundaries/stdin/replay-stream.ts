import type { Interface } from "node:readline";
import { Readable } from "node:stream";
import { placeholder } from "../../../exporters/redaction/placeholder.js";
import { outsideRuns, type Port, real } from "../../engine/port.js";
import { asInput, CTRL_D, type Fragment, type Input, inputBytes, STDIN } from "../../session/stdin.js";
import type { BoundaryHost } from "../boundary.js";
import { HIDDEN_NAME } from "./hidden-input.js";
import { keyEvents, Readers, remembered, type Timing } from "./readers.js";

const DEFAULT_BUFFER_BYTES = 65_536;
/** Passes of the event loop. React takes several to act on a key, and until then it would take Enter for an empty line. */
const PASSES_BETWEEN_KEYS = 10;
const ESCAPE = "\u001b";
const CONTROL_CODES = /[^\P{Cc}\t\n]/gu;
const HIDDEN = new RegExp(placeholder(HIDDEN_NAME).replace(/__$/, "(_\\d+)?__\\n?"), "g");

/** Stands in for `process.stdin`, as the kind of stream that was recorded. The real one is never opened. */
export class ReplayStream extends Readable {
  readonly fd = 0;
  declare isTTY?: true;
  declare isRaw?: boolean;
  /** Whether the terminal's own echo of each line showed among the agent's output. */
  readonly #echoes: boolean;
  readonly #readers: Readers;
  #next: Timing;
  #hasRoom = false;
  #keepsAlive = true;
  #wait: AbortController | undefined;
  #delivering = false;
  /** How many keys of the next line the agent has had already. */
  #typed = 0;

  constructor(host: BoundaryHost, port: Port, device: { terminal: boolean; onScreen: boolean }) {
    super({ highWaterMark: remembered<number>(port, "buffer", DEFAULT_BUFFER_BYTES) });
    this.#echoes = device.terminal && device.onScreen;
    this.#readers = new Readers(host, this, port, () => this.#update());
    this.#next = this.#nextTiming();
    const setRawMode = (raw: boolean) => Object.assign(this, { isRaw: Boolean(raw) });
    if (!device.terminal) return;
    Object.assign(this, { isTTY: true, isRaw: false, setRawMode });
    keyEvents(port, () => this.#typeAhead());
  }

  override _read(): void {
    this.#hasRoom = true;
  }

  ref(): this {
    return this.#keepAlive(true);
  }

  unref(): this {
    return this.#keepAlive(false);
  }

  #keepAlive(keepsAlive: boolean): this {
    this.#keepsAlive = keepsAlive;
    this.#readers.changed();
    return this;
  }

  /** A line waits for the prompt that it answered: readline drops one that comes while the agent is still busy. */
  #isWanted(): boolean {
    if (!this.#hasRoom || !this.#readers.listening) return false;
    if (this.#next === "none") return this.#keepsAlive;
    return this.#next !== "prompted" || this.#readers.prompted;
  }

  #update(): void {
    if (this.#delivering) return;
    if (!this.#isWanted()) {
      this.#wait?.abort();
      this.#wait = undefined;
    } else if (!this.#wait) {
      this.#wait = new AbortController();
      const { port } = this.#readers;
      const arrival = port.receive({ ...STDIN, signal: this.#wait.signal }, async () => null);
      arrival.then(
        // Out of the promise, so that the agent's callbacks and errors behave as after a real read.
        (value) => process.nextTick(() => port.enter(() => this.#arrive(asInput(value)))),
        (error) => this.destroy(error),
      );
    }
  }

  /** The last key comes with the line's step, since the agent may stop reading after it. */
  #typeAhead(): void {
    const next = this.isRaw && !this.#readers.editor ? this.#readers.port.peek(STDIN) : undefined;
    const key = next === undefined ? undefined : keysOf(asInput(next)).slice(0, -1)[this.#typed];
    if (key === undefined) return;
    this.#typed++;
    this.push(Buffer.from(key));
  }

  #arrive(first: Input): void {
    const typed = this.#typed;
    this.#typed = 0;
    this.#wait = undefined;
    if (this.#next === "prompted") this.#readers.prompted = false;
    this.#readers.changed();
    const inputs = this.#oneRead(first);
    if (!this.isRaw) this.#pushBytes([...inputs]);
    else if (!this.#readers.editor) this.#pushKeys([...inputs].flatMap(keysOf), typed);
    else for (const input of inputs) typeInto(this.#readers.editor, this, input);
  }

  *#oneRead(first: Input): Generator<Input> {
    this.#next = this.#nextTiming();
    yield first;
    while (this.#next === "joined") {
      this.#next = this.#nextTiming();
      yield asInput(this.#readers.port.invoke({ ...STDIN, input: null }, () => null));
    }
  }

  #pushBytes(inputs: Input[]): void {
    const bytes = Buffer.concat(inputs.map(inputBytes));
    // A session may come from a stranger, so we print none of its control codes.
    const echo = bytes.toString().replace(HIDDEN, "").replace(CONTROL_CODES, "");
    if (this.#echoes) outsideRuns(() => process.stdout.write(echo));
    this.#hasRoom = false;
    this.push(inputs[0] === null ? null : bytes);
  }

  /** The agent deals with each key before the next, and all of them come before the next recorded event. */
  #pushKeys(keys: string[], index = 0): void {
    const key = keys[index];
    this.#delivering = key !== undefined;
    if (key === undefined) return void this.#readers.changed();
    const pushNext = () => this.#pushKeys(keys, index + 1);
    if (index < keys.length - 1) afterPasses(PASSES_BETWEEN_KEYS, pushNext);
    else queueMicrotask(() => process.nextTick(pushNext));
    this.#hasRoom = false;
    this.push(Buffer.from(key));
  }

  #nextTiming(): Timing {
    return remembered<Timing>(this.#readers.port, "timing", "none");
  }
}

/** A pending immediate holds the next recorded event back. */
function afterPasses(count: number, work: () => void): void {
  real.setImmediate(() => (count > 1 ? afterPasses(count - 1, work) : work()));
}

/** The keys that give `input` in raw mode, one for each read. */
function keysOf(input: Input): string[] {
  const { text, end, keys } = fragmentOf(input);
  return keys ?? [...text.replaceAll("\n", "\r"), ...(end ? [end] : [])];
}

/** Types into readline all at once, as lines that were pasted together must come with nothing between them. */
function typeInto(editor: Interface | undefined, stream: Readable, input: Input): void {
  // An earlier line of the same read may have closed the interface.
  if (!editor) return;
  const { text, end, keys } = fragmentOf(input);
  for (const key of keys ?? [...keepWhatFits(editor, text), ...(end ? [end] : [])]) {
    // Readline would wait half a second to see whether a sequence follows, and take the next key for one.
    if (key === ESCAPE) {
      stream.emit("keypress", undefined, { sequence: key, name: "escape", ctrl: false, meta: true, shift: false });
    } else if (key === "\t" && !keys && key !== end) {
      // Part of the line, so not a request for completion.
      Object.assign(editor, { line: editor.line + key, cursor: editor.cursor + 1 });
    } else stream.emit("data", stream.readableEncoding ? key : Buffer.from(key));
  }
}

/** The line may hold something already, such as a default. Returns the text that is still to be typed. */
function keepWhatFits(editor: Interface, text: string): string {
  if (editor.cursor < editor.line.length) editor.write(null, { ctrl: true, name: "e" });
  if (text.startsWith(editor.line)) return text.slice(editor.line.length);
  editor.write(null, { ctrl: true, name: "u" });
  return text;
}

function fragmentOf(input: Input): Fragment {
  if (input === null) return { text: "", end: CTRL_D };
  if (Buffer.isBuffer(input)) return { text: input.toString() };
  return typeof input === "string" ? { text: input, end: "\r" } : input;
}
