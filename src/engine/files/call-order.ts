/** The thread pool finishes file calls in any order. Handing them over in the order they began makes runs repeat. */
import { real } from "../real-clock.js";

interface PendingCall {
  deliver?: () => void;
}

const queue = new Set<PendingCall>();
let undelivered = 0;

/** Takes a place in the queue. The result is called when the call has finished, with what hands it to the agent. */
export function inCallOrder(): (deliver: () => void) => void {
  const call: PendingCall = {};
  queue.add(call);
  undelivered++;
  return (deliver) => {
    call.deliver = deliver;
    for (const next of queue) {
      if (!next.deliver) break;
      queue.delete(next);
      real.setImmediate(() => {
        undelivered--;
        next.deliver?.();
      });
    }
  };
}

export function hasFileCalls(): boolean {
  return undelivered > 0;
}
