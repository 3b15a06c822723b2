/** The `timeout` option. Node's own timer would fire by the clock of the replay, and not where it did in the recording. */
import childProcess, { type ChildProcess } from "node:child_process";
import { promisify } from "node:util";
import { isObject } from "../../base/json.js";
import { real } from "../../engine/port.js";
import type { AnyFunction, BoundaryHost } from "../boundary.js";
import { commandOf, onTimeout } from "./stand-in.js";

interface Limit {
  timeout?: unknown;
  killSignal?: NodeJS.Signals;
}

/** For `spawn`, which reads `options.timeout` only after the child has started. */
export function takeOverTimeout(child: ChildProcess, options: Limit & { file: string }): void {
  if (!hasLimit(options)) return;
  limitTime(child, options.timeout, "exit", () => child.kill(options.killSignal));
  Object.assign(options, { timeout: 0 });
}

/** `exec` calls `execFile` through the module, but the promise form of `execFile` does not. */
export function captureExecTimeouts(host: BoundaryHost): void {
  const limited = (original: AnyFunction, childOf: (result: unknown) => ChildProcess) =>
    function execFile(this: unknown, ...args: unknown[]): unknown {
      const options = args.slice(1, 3).find(isObject) as Limit | undefined;
      if (!options || !hasLimit(options) || !host.port()) return original.apply(this, args);
      const result = original.apply(
        this,
        args.map((arg) => (arg === options ? { ...options, timeout: 0 } : arg)),
      );
      const child = childOf(result);
      limitTime(child, options.timeout, "close", () => {
        child.stdout?.destroy();
        child.stderr?.destroy();
        Object.assign(child, { killed: true }).kill(options.killSignal);
      });
      return result;
    };
  host.patch(childProcess, "execFile", (original) => {
    const promised = limited(promisify(original) as AnyFunction, (result) => (result as { child: ChildProcess }).child);
    const execFile = limited(original as AnyFunction, (child) => child as ChildProcess);
    return Object.defineProperty(execFile, promisify.custom, { value: promised }) as unknown as typeof original;
  });
}

function hasLimit(options: Limit): options is Limit & { timeout: number } {
  return Number.isInteger(options.timeout) && Number(options.timeout) > 0;
}

/** For a command, the end of its time is one of its events. */
function limitTime(child: ChildProcess, timeoutMs: number, until: "exit" | "close", expire: () => void): void {
  const command = commandOf(child);
  let isOver = child.pid === undefined;
  onTimeout(child, () => isOver || expire());
  if (isOver || command?.isLive === false) return;
  const timer = real.setTimeout(() => (command ? command.hear({ type: "timeout" }) : expire()), timeoutMs);
  child.once(until, () => {
    isOver = true;
    real.clearTimeout(timer);
  });
}
