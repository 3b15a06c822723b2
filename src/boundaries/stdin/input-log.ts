import type { Scope } from "../../engine/scope.js";
import { type Input, STDIN } from "../../session/stdin.js";
import type { Readers } from "./readers.js";
import { remembered, type Timing } from "./remembered.js";

/** Makes steps of what the real stream gives. */
export class InputLog {
  /** Who got the last step of the read that is being handled. */
  private sameRead: Scope | undefined;

  constructor(private readonly readers: Readers) {}

  /** Marks where one read ends and the next begins. */
  nextRead(): void {
    this.sameRead = undefined;
  }

  /** Returns the scope that the input belongs to. */
  add(input: Input): Scope {
    const { readers } = this;
    const scope = readers.take(typeof input === "string");
    const joined = scope === this.sameRead;
    this.sameRead = scope;

    remembered<Timing>(scope, "timing", joined ? "joined" : readers.prompted ? "prompted" : "unprompted");
    if (!scope.tool && !joined) readers.prompted = false;
    scope.run.invoke({ ...STDIN, input: null, arrived: !joined }, scope, () => input);
    return scope;
  }
}
