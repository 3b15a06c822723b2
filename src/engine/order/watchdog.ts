import { real } from "../real-clock.js";

const CHECK_MS = 50;
/** With a server open the event loop never drains, so this much quiet stands in for `beforeExit`. */
const QUIET_MS = 250;

/**
 * How a replay is standing still. `drained`: the event loop has nothing left. `quiet`: it has only listening handles.
 * `slow`: the agent has local work under way. `overdue`: for far longer than it took when recording.
 */
export type Standstill = "drained" | "quiet" | "slow" | "overdue";

/** Handles that may stay open for ever without anything being about to happen. */
const LISTENING = ["TCPServerWrap", "TTYWrap", "PipeWrap", "FSEventWrap", "StatWatcher", "UDPWrap", "SignalWrap"];
/** What keeps the loop turning, without being work that the agent waits for. */
const PACING = ["Timeout", "Immediate"];

/** True while the agent waits for something that replay does not control: a file, a child process, a socket. */
export function localWorkPending(): boolean {
  return process
    .getActiveResourcesInfo()
    .some((resource) => !LISTENING.includes(resource) && !PACING.includes(resource));
}

/**
 * True when only listening handles keep the process alive. With no handle at all it is not known to be idle: work on
 * the thread pool is not listed, and `beforeExit` will tell.
 */
function onlyListening(): boolean {
  const resources = process.getActiveResourcesInfo();
  return resources.length > 0 && resources.every((resource) => LISTENING.includes(resource));
}

const watching = new Set<Watchdog>();

function onBeforeExit(): void {
  for (const watchdog of [...watching]) watchdog.onStandstill("drained");
}

/** Reports, again and again, that a replay is not moving. It never keeps the process alive. */
export class Watchdog {
  private timer: NodeJS.Timeout | undefined;
  // Both are counted in checks, not read from a clock: time spent at a breakpoint or in a long computation is not waiting.
  private stillMs = 0;
  private quietMs = 0;
  private patienceMs = 0;

  constructor(readonly onStandstill: (how: Standstill) => void) {}

  /** Starts, or starts counting again. */
  watch(patienceMs: number): void {
    this.stillMs = 0;
    this.quietMs = 0;
    this.patienceMs = patienceMs;
    if (watching.has(this)) return;
    if (watching.size === 0) process.prependListener("beforeExit", onBeforeExit);
    watching.add(this);
    this.timer = real.setInterval(() => this.check(), CHECK_MS).unref();
  }

  stop(): void {
    if (!watching.delete(this)) return;
    if (watching.size === 0) process.off("beforeExit", onBeforeExit);
    real.clearInterval(this.timer);
  }

  private check(): void {
    this.stillMs += CHECK_MS;
    this.quietMs = onlyListening() ? this.quietMs + CHECK_MS : 0;
    if (this.stillMs >= this.patienceMs) this.onStandstill("overdue");
    else if (this.quietMs >= QUIET_MS) this.onStandstill("quiet");
    else if (this.stillMs >= QUIET_MS) this.onStandstill("slow");
  }
}
