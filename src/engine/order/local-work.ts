/** Work that is done again on replay and takes its own time, such as file calls. It races with the recorded events. */
import type { LocalState } from "../../session/journal.js";
import { real } from "../real-clock.js";

interface FileCall {
  deliver?: () => void;
}

/** A stream whose work is on the thread pool, where Node does not list it. */
interface Worker {
  destroyed: boolean;
}

const FILE_REQUEST = /^(FSReq|CloseReq|FileHandleCloseReq)/;

const fileCalls = new Set<FileCall>();
const workers = new Set<Worker>();
const gates = new Set<() => boolean>();
let running = 0;
let delivered = 0;
let isPumping = false;
let isTracked = false;

/**
 * The thread pool finishes file calls in any order, and handing them over in the order they began makes runs repeat. This
 * takes a place in the queue. The result is called when the call has finished, with what hands it to the agent.
 */
export function inCallOrder(): (deliver: () => void) => void {
  const call: FileCall = {};
  fileCalls.add(call);
  running++;
  return (deliver) => {
    if (!call.deliver) running--;
    call.deliver = deliver;
    resumeFileCalls();
  };
}

/** File calls wait while `isShut`. Call `resumeFileCalls` when that may have changed. Returns the function that ends it. */
export function gateFileCalls(isShut: () => boolean): () => void {
  gates.add(isShut);
  return () => {
    gates.delete(isShut);
    resumeFileCalls();
  };
}

export function resumeFileCalls(): void {
  const [next] = fileCalls;
  if (isPumping || !next?.deliver || [...gates].some((isShut) => isShut())) return;
  isPumping = true;
  real.setImmediate(deliverNext);
}

/** One for each pass of the event loop, so that a recorded event can come between any two. */
function deliverNext(): void {
  isPumping = false;
  const [next] = fileCalls;
  if (!next || [...gates].some((isShut) => isShut())) return;
  fileCalls.delete(next);
  delivered++;
  resumeFileCalls();
  next.deliver?.();
}

export function fileCallsDelivered(): number {
  return delivered;
}

/** Starts to track local work, which tells something only when the whole process is the agent's. */
export function trackLocalWork(): (worker: Worker, isBusy: boolean) => void {
  isTracked = true;
  return (worker, isBusy) => void (isBusy ? workers.add(worker) : workers.delete(worker));
}

export function localState(): LocalState | undefined {
  if (!isTracked) return undefined;
  for (const worker of workers) if (worker.destroyed) workers.delete(worker);
  let [fileRequests, immediates] = [0, 0];
  for (const resource of process.getActiveResourcesInfo()) {
    if (resource === "Immediate") immediates++;
    else if (FILE_REQUEST.test(resource)) fileRequests++;
  }
  const pending =
    (fileCalls.size > 0 ? "f" : "") +
    // The file requests that are not the agent's own calls are the module loader's.
    (fileRequests > running ? "m" : "") +
    (immediates > Number(isPumping) ? "i" : "") +
    (workers.size > 0 ? "z" : "");
  return { fileCalls: delivered, pending };
}
