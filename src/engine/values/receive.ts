import type { StepKind } from "../../session/step-kinds.js";
import { real } from "../real-clock.js";
import type { Scope } from "../scope.js";
import { invoke } from "./invoke.js";

/** Something that comes to the agent unasked, such as a typed line. */
export interface Arrival {
  kind: StepKind;
  name: string;
  /** Abort it when the agent stops listening. On replay the promise then never settles, and nothing is used up. */
  signal?: AbortSignal;
}

/**
 * Waits for the next arrival. Its step begins only when it comes, so the wait for one that never does leaves no trace.
 * On replay `waitLive` is not called. One wait at a time for each name.
 */
export function receive(arrival: Arrival, scope: Scope, waitLive: () => Promise<unknown>): Promise<unknown> {
  const { kind, name, signal } = arrival;
  const { player } = scope.run;
  return new Promise((resolve, reject) => {
    const arrive = (value?: unknown) => {
      try {
        resolve(invoke({ kind, name, input: null, arrived: true }, scope, () => value));
      } catch (error) {
        reject(error);
      }
    };
    if (!player) return void waitLive().then((value) => real.setImmediate(arrive, value), reject);

    const cancel = player.awaitArrival({ kind, name }, arrive);
    signal?.addEventListener("abort", cancel, { once: true });
  });
}
