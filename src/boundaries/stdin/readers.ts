import type { Interface } from "node:readline";
import type { Readable, Writable } from "node:stream";
import type { Port } from "../../engine/port.js";
import { type Input, STDIN } from "../../session/stdin.js";
import { type BoundaryHost, observe } from "../boundary.js";
import { remembered, rememberedFlag, type Timing } from "./remembered.js";

/** Who is reading stdin. Record and replay both ask here, so that input comes at the same points in both. */
export class Readers {
  /** Set by a prompt or a new listener, and cleared by whoever answers it. A tool's own do not count. */
  prompted = false;
  private readonly interfaces = new Map<Interface, Port>();
  private latest: Port;
  private changing = false;
  /** Who got the last step of the read that is being recorded. */
  private sameRead: Port | undefined;

  /** `onChange` is called soon after anything that may have started or stopped the reading. */
  constructor(
    private readonly host: BoundaryHost,
    private readonly stream: Readable,
    private readonly outer: Port,
    private readonly onChange: () => void,
  ) {
    this.latest = outer;
    const watchListeners = observe(([event]) => {
      if (event === "data" || event === "readable") this.asked(event === "data");
    });
    const watchFlow = observe(() => this.changed());
    for (const name of ["on", "addListener"] as const) host.patch(stream, name, watchListeners);
    for (const name of ["resume", "pause", "_read", "destroy"] as const) host.patch(stream, name, watchFlow);
    this.watchReadline();
  }

  get listening(): boolean {
    const { stream } = this;
    return !stream.destroyed && (stream.readableFlowing !== false || stream.listenerCount("readable") > 0);
  }

  /** The readline interface that is editing a line, if there is one. */
  get editor(): Interface | undefined {
    return [...this.interfaces.keys()].findLast(({ terminal }) => terminal);
  }

  /** Marks where one read of the real stream ends and the next begins. */
  nextRead(): void {
    this.sameRead = undefined;
  }

  /** Makes a step of what the real stream gave. Returns the port of the reader that it belongs to. */
  record(input: Input): Port {
    const port = this.take(typeof input === "string");
    const joined = this.sameRead !== undefined && port.tool === this.sameRead.tool;
    this.sameRead = port;

    remembered<Timing>(port, "timing", joined ? "joined" : this.prompted ? "prompted" : "unprompted");
    if (!port.tool && !joined) this.prompted = false;
    port.invoke({ ...STDIN, input: null, arrived: !joined }, () => input);
    return port;
  }

  /**
   * Whose input comes next. Replay does not run a tool, so what a tool reads must be inside it. Of an interface that
   * the tool only borrows, it gets just the answer to its question.
   */
  private take(isLine: boolean): Port {
    const { latest, outer } = this;
    if (!latest.tool || latest.tool.ended) return outer;
    const borrowed = [...this.interfaces.values()].some(({ tool }) => !tool);
    if (!borrowed) return latest;
    if (isLine) this.latest = outer;
    return isLine ? latest : outer;
  }

  changed(): void {
    if (this.changing) return;
    this.changing = true;
    process.nextTick(() => {
      this.changing = false;
      this.onChange();
    });
  }

  private asked(isPrompt: boolean): void {
    const port = this.host.port();
    this.latest = port?.isSameRun(this.outer) ? port : this.outer;
    if (isPrompt && !this.latest.tool) this.prompted = true;
    this.changed();
  }

  /** `readline` and `readline/promises` share a base class, whose constructor calls `setPrompt` once it has its input. */
  private watchReadline(): void {
    const base: Interface = Object.getPrototypeOf(process.getBuiltinModule("node:readline").Interface.prototype);
    const seen = new WeakSet<Interface>();
    const watchPrompt = observe(() => this.asked(true));
    const watchConstruction = observe((_, reader: Interface) => {
      if (Reflect.get(reader, "input") !== this.stream || seen.has(reader)) return;
      seen.add(reader);
      this.asked(true);
      this.interfaces.set(reader, this.latest);
      keepTerminalMode(this.host, reader, this.latest, () => this.host.patch(reader, "prompt", watchPrompt));
      reader.once("close", () => this.interfaces.delete(reader));
    });
    this.host.patch(base, "setPrompt", watchConstruction);
  }
}

/**
 * Readline edits lines, and knows Ctrl-C, only if its output is a terminal. Replay's output may be another kind, so
 * an interface that is being constructed is given the mode that it had.
 */
function keepTerminalMode(host: BoundaryHost, reader: Interface, port: Port, onKnown: () => void): void {
  host.patch(reader, "terminal", {
    set(live: boolean) {
      const value = rememberedFlag(port, "readline", live);
      Object.defineProperty(reader, "terminal", { value, writable: true, enumerable: true, configurable: true });
      if (value && !live) drawPlainly(reader);
      onKnown();
    },
  });
}

/** A log or a pipe gets the prompt and the line as the user saw them, without the codes that move the cursor. */
function drawPlainly(reader: Interface): void {
  const output: Writable | undefined = Reflect.get(reader, "output");
  Object.assign(reader, {
    prompt() {
      reader.resume();
      output?.write(reader.getPrompt() + reader.line);
    },
    clearLine() {
      output?.write("\n");
      Object.assign(reader, { line: "", cursor: 0 });
    },
  });
}
