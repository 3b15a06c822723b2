import type { Interface } from "node:readline";
import type { Writable } from "node:stream";
import type { Scope } from "../../engine/scope.js";
import { rememberedFlag } from "./remembered.js";

/**
 * Readline edits lines, and knows Ctrl-C, only if its output is a terminal. Replay's output may be another kind, so
 * an interface that is being constructed is given the mode that it had.
 */
export function keepTerminalMode(reader: Interface, scope: Scope, onKnown: () => void): void {
  Object.defineProperty(reader, "terminal", {
    configurable: true,
    set(live: boolean) {
      const value = rememberedFlag(scope, "readline", live);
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
