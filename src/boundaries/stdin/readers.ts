import type { Interface } from "node:readline";
import type { Readable, Writable } from "node:stream";
import { type Port, packageSite } from "../../engine/port.js";
import type { DrawValue } from "../../session/journal.js";
import { type Input, STDIN, STDIN_NOTES } from "../../session/stdin.js";
import { type BoundaryHost, observe, plainProperty } from "../boundary.js";

/**
 * When a step came: after the agent had prompted for it, with no such prompt, or in one read with the step before.
 * `none` is what replay finds after the last.
 */
export type Timing = "prompted" | "unprompted" | "joined" | "none";

/** Gives `live` when recording, and on replay what was live then. Such facts are not steps, so they are kept as draws. */
export function remembered<Value extends DrawValue>(port: Port, topic: string, live: Value): Value {
  return port.draw("id", packageSite(STDIN_NOTES + topic), live);
}

export function rememberedFlag(port: Port, topic: string, live: boolean): boolean {
  return remembered(port, topic, Number(live)) === 1;
}

/** A line is one step, but a program that draws its own screen acts on each key. So each has a place in the order. */
export function keyEvents(port: Port, onKey: () => void): ReturnType<Port["events"]> {
  return port.events(packageSite(`${STDIN_NOTES}keys`), onKey);
}

/** Who is reading stdin. Record and replay both ask here, so that input comes at the same points in both. */
export class Readers {
  /** Set by a prompt or a new listener, and cleared by whoever answers it. A tool's own do not count. */
  prompted = false;
  private readonly interfaces = new Map<Interface, Port>();
  private latest: Port;
  private changing = false;
  /** Who got the last step of the read that is being recorded. It is cleared between reads of the real stream. */
  sameRead: Port | undefined;

  /** `onChange` is called soon after anything that may have started or stopped the reading. */
  constructor(
    readonly host: BoundaryHost,
    private readonly stream: Readable,
    readonly port: Port,
    private readonly onChange: () => void,
  ) {
    this.latest = port;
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

  /** Makes a step of what the real stream gave. Returns the port of the reader that it belongs to. */
  record(input: Input): Port {
    const port = this.ownerOfNext(typeof input === "string");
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
  private ownerOfNext(isLine: boolean): Port {
    const { latest, port: outer } = this;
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
    this.latest = port?.isSameRun(this.port) ? port : this.port;
    if (isPrompt && !this.latest.tool) this.prompted = true;
    this.changed();
  }

  /** `readline` and `readline/promises` share a base class, whose constructor calls `setPrompt` once it has its input. */
  private watchReadline(): void {
    const base: Interface = Object.getPrototypeOf(process.getBuiltinModule("node:readline").Interface.prototype);
    const seen = new WeakSet<Interface>();
    const watchConstruction = observe((_, reader: Interface) => {
      if (Reflect.get(reader, "input") !== this.stream || seen.has(reader)) return;
      seen.add(reader);
      this.asked(true);
      this.interfaces.set(reader, this.latest);
      this.keepTerminalMode(reader, this.latest);
      reader.once("close", () => this.interfaces.delete(reader));
    });
    this.host.patch(base, "setPrompt", watchConstruction);
  }

  /** Readline edits lines, and knows Ctrl-C, only if its output is a terminal. So replay gives it the mode that it had. */
  private keepTerminalMode(reader: Interface, port: Port): void {
    const watchPrompt = observe(() => this.asked(true));
    const set = (live: boolean) => {
      const terminal = rememberedFlag(port, "readline", live);
      Object.defineProperty(reader, "terminal", plainProperty(terminal));
      if (terminal && !live) drawPlainly(reader);
      this.host.patch(reader, "prompt", watchPrompt);
    };
    this.host.patch(reader, "terminal", { set });
  }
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
