import { setMaxListeners } from "node:events";
import { ENDING_SIGNALS } from "../operations/for-setup.js";
import type { Cli } from "./cli.js";

export const INTERRUPTED_CODE = 130;
const SIGNALS = ["SIGINT", "SIGTERM"] as const;

/** The first Ctrl-C aborts `signal`, so that `work` can keep what it has. The next has its usual effect. */
export async function untilInterrupted<T>(cli: Cli, work: (signal: AbortSignal) => Promise<T>): Promise<T> {
  const controller = new AbortController();
  const stopListening = () => {
    for (const name of SIGNALS) process.off(name, interrupt);
  };
  const interrupt = () => {
    stopListening();
    controller.abort();
    cli.err.print("\nStopping. No more rollouts will start.");
  };
  // Each running agent has listeners of its own, and Node takes more than ten for a leak.
  setMaxListeners(0, process);
  for (const name of SIGNALS) process.on(name, interrupt);
  try {
    return await work(controller.signal);
  } finally {
    stopListening();
  }
}

/** For a server: resolves at the first signal, after which a second has its usual effect. */
export function endingSignal(): Promise<void> {
  return new Promise((resolve) => {
    const stop = () => {
      for (const name of ENDING_SIGNALS) process.off(name, stop);
      resolve();
    };
    for (const name of ENDING_SIGNALS) process.on(name, stop);
  });
}
