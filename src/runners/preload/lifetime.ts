import { isMainThread } from "node:worker_threads";
import type { Exit } from "../../session/facts.js";

export const ENDING_SIGNALS = ["SIGINT", "SIGTERM", "SIGHUP"] as const;
type EndingSignal = (typeof ENDING_SIGNALS)[number];

export interface LifetimeHooks {
  /** A signal arrived, whether or not the agent handles it. Only one watcher may ask for this. */
  onSignal?(signal: EndingSignal): void;
  /** An error that nothing handles is about to end the process. */
  onCrash?(error: Error): void;
  /** The last moment at which code runs. May be called more than once. */
  onEnd(exit: Exit): void;
}

/** Watches the process end, by exit or by signal, without changing how or whether it does. */
export function watchLifetime({ onSignal, onCrash, onEnd }: LifetimeHooks): void {
  // Around `emit`, not a listener, so that it comes after the agent's own exit handlers.
  const emit = process.emit as (...args: unknown[]) => boolean;
  process.emit = function (this: unknown, ...args: unknown[]) {
    const [event, error] = args;
    if (event === "uncaughtException" && error instanceof Error && process.listenerCount(event) === 0) onCrash?.(error);
    try {
      return emit.apply(this, args);
    } finally {
      if (event === "exit") onEnd({ code: Number(process.exitCode ?? args[1] ?? 0), signal: null });
    }
  } as typeof process.emit;
  if (!isMainThread) return;

  const kill = process.kill.bind(process);
  process.kill = (pid, signal = "SIGTERM") => {
    const ending = ENDING_SIGNALS.find((name) => name === signal);
    if (pid === process.pid && ending && process.listenerCount(ending) === 0) onEnd({ code: null, signal: ending });
    return kill(pid, signal);
  };

  if (!onSignal) return;
  for (const signal of ENDING_SIGNALS) {
    // `once` takes the listener away while the others run: libraries such as signal-exit act only when they are alone.
    const listen = () =>
      process.prependOnceListener(signal, () => {
        onSignal(signal);
        if (process.listenerCount(signal) > 0) process.nextTick(listen);
        else process.kill(process.pid, signal);
      });
    listen();
  }
}
