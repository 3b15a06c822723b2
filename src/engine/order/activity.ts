/** Handles that may stay open for ever without anything being about to happen. */
const LISTENING = new Set([
  "TCPServerWrap",
  "TTYWrap",
  "PipeWrap",
  "FSEventWrap",
  "StatWatcher",
  "UDPWrap",
  "SignalWrap",
]);
/** What keeps the loop turning, without being work that the agent waits for. */
const PACING = new Set(["Timeout", "Immediate"]);

/** True while the agent waits for something that replay does not control: a file, a child process, a socket. */
export function localWorkPending(): boolean {
  return process.getActiveResourcesInfo().some((resource) => !LISTENING.has(resource) && !PACING.has(resource));
}

/**
 * True when only listening handles keep the process alive. With no handle at all it is not known to be idle: work on
 * the thread pool is not listed, and `beforeExit` will tell.
 */
export function onlyListening(): boolean {
  const resources = process.getActiveResourcesInfo();
  return resources.length > 0 && resources.every((resource) => LISTENING.has(resource));
}
