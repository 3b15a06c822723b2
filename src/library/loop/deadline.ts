import { real } from "../../engine/real-clock.js";
import { currentScope } from "../../engine/scope.js";

const loopCounts = new WeakMap<object, number>();

/** Tells a run's loops apart. They are counted within each tool, since replay does not enter a tool that it serves. */
export function nextLoopNumber(): number {
  const scope = currentScope();
  const owner = scope?.tool ?? scope?.run;
  if (!owner) return 0;
  const number = loopCounts.get(owner) ?? 0;
  loopCounts.set(owner, number + 1);
  return number;
}

/**
 * A timer whose firing is a `note` step of the run. Replay answers at once, so a plain timer would let an attempt that
 * had timed out finish, and perhaps win. Returns the function that cancels it.
 */
export function startDeadline(name: string, delayMs: number, onExpiry: () => void): () => void {
  const scope = currentScope();
  const callback = () => {
    try {
      scope?.run.invoke({ kind: "note", name, input: null, arrived: true }, scope, () => name);
    } catch (error) {
      // The run has latched it.
      if (error !== scope?.run.drift) throw error;
    }
    onExpiry();
  };

  const player = scope?.run.player;
  const recorded = player?.unused.find((step) => step.kind === "note" && step.name === name);
  const inOrder = recorded && player?.order.timer(String(recorded.seq), { callback, delayMs, repeats: false });
  if (inOrder) return () => inOrder.close();

  const timer = real.setTimeout(callback, delayMs);
  // A replay that is stuck is found by its empty event loop.
  if (player && !scope?.run.fork) timer.unref();
  return () => real.clearTimeout(timer);
}
