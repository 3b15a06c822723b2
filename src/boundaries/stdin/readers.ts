import type { Interface } from "node:readline";
import type { Readable } from "node:stream";
import { currentScope, type Scope } from "../../engine/scope.js";
import { keepTerminalMode } from "./terminal-mode.js";
import { watchMethod } from "./watch-method.js";

/** Who is reading stdin. Record and replay both ask here, so that input comes at the same points in both. */
export class Readers {
  /** Set by a prompt or a new listener, and cleared by whoever answers it. A tool's own do not count. */
  prompted = false;
  private readonly interfaces = new Map<Interface, Scope>();
  private latest: Scope;
  private changing = false;

  /** `onChange` is called soon after anything that may have started or stopped the reading. */
  constructor(
    private readonly stream: Readable,
    private readonly outer: Scope,
    private readonly onChange: () => void,
  ) {
    this.latest = outer;
    for (const name of ["on", "addListener"] as const) {
      watchMethod(stream, name, (_, [event]) => {
        if (event === "data" || event === "readable") this.asked(event === "data");
      });
    }
    for (const name of ["resume", "pause", "_read", "destroy"] as const)
      watchMethod(stream, name, () => this.changed());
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

  /**
   * Whose input comes next. Replay does not run a tool, so what a tool reads must be inside it. Of an interface that
   * the tool only borrows, it gets just the answer to its question.
   */
  take(isLine: boolean): Scope {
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
    const scope = currentScope();
    this.latest = scope?.run === this.outer.run ? scope : this.outer;
    if (isPrompt && !this.latest.tool) this.prompted = true;
    this.changed();
  }

  /** `readline` and `readline/promises` share a base class, whose constructor calls `setPrompt` once it has its input. */
  private watchReadline(): void {
    const base: Interface = Object.getPrototypeOf(process.getBuiltinModule("node:readline").Interface.prototype);
    const seen = new WeakSet<Interface>();
    watchMethod(base, "setPrompt", (reader) => {
      if (Reflect.get(reader, "input") !== this.stream || seen.has(reader)) return;
      seen.add(reader);
      this.asked(true);
      this.interfaces.set(reader, this.latest);
      keepTerminalMode(reader, this.latest, () => watchMethod(reader, "prompt", () => this.asked(true)));
      reader.once("close", () => this.interfaces.delete(reader));
    });
  }
}
