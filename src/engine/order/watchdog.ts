import os from "node:os";
import { real } from "../real-clock.js";

const CHECK_MS = 50;
/** With a server open the event loop never drains, so this much quiet stands in for `beforeExit`. */
const QUIET_MS = 250;
/** A process that uses more processor time than this in a quiet period is working, if only on a thread that is not listed. */
const IDLE_CPU_MICROS = 8000;
/** While the process works or the machine is overloaded, patience lasts up to this many times longer. */
const MAX_STRETCH = 10;

// Taken before they are patched, which spares a look at the stack in each check.
const { cpuUsage } = process;
const { loadavg, availableParallelism } = os;

/**
 * How a replay is standing still. `drained`: the event loop has nothing left. `quiet`: it has only listening handles.
 * `slow`: the agent waits for a socket or a process, or has worked for very long. `overdue`: for far longer than it took when recording.
 */
export type Standstill = "drained" | "quiet" | "slow" | "overdue";

/** Handles that may stay open for ever without anything being about to happen. */
const LISTENING = ["TCPServerWrap", "TTYWrap", "PipeWrap", "FSEventWrap", "StatWatcher", "UDPWrap", "SignalWrap"];
/** What keeps the loop turning, without being work that the agent waits for. */
const PACING = ["Timeout", "Immediate"];

/** What is known of the agent's own work. */
export interface AgentProbe {
  /** Set while it may be at a breakpoint, and we are not. */
  isPaused?: boolean;
  cpuMicros(): number;
  onlyListens(): boolean;
  hasLocalWork(): boolean;
}

let agent: AgentProbe = {
  cpuMicros() {
    const { user, system } = cpuUsage();
    return user + system;
  },
  onlyListens: onlyListening,
  hasLocalWork: () =>
    process.getActiveResourcesInfo().some((resource) => !LISTENING.includes(resource) && !PACING.includes(resource)),
};

/** For an agent that runs in another process than its engine. */
export function watchAgent(probe: AgentProbe): void {
  agent = probe;
}

/** True while the agent waits for something that replay does not control: a file, a child process, a socket. */
export function localWorkPending(): boolean {
  return agent.hasLocalWork();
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
  // These are counted in checks, not read from a clock: time spent at a breakpoint or in a long computation is not waiting.
  private stillMs = 0;
  private patienceUsedMs = 0;
  private quietMs = 0;
  private idleMs = 0;
  private cpuWhenIdle = 0;
  private patienceMs = 0;

  constructor(readonly onStandstill: (how: Standstill) => void) {}

  /** Starts, or starts counting again. */
  watch(patienceMs: number): void {
    this.stillMs = 0;
    this.patienceUsedMs = 0;
    this.quietMs = 0;
    this.idleMs = 0;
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
    if (agent.isPaused) return;
    const isWorking = this.isWorking();
    const overload = Math.max(1, (loadavg()[0] ?? 0) / availableParallelism());
    this.stillMs += CHECK_MS;
    this.patienceUsedMs += CHECK_MS / (isWorking ? MAX_STRETCH : Math.min(overload, MAX_STRETCH));
    this.quietMs = !isWorking && agent.onlyListens() ? this.quietMs + CHECK_MS : 0;
    if (this.patienceUsedMs >= this.patienceMs) this.onStandstill("overdue");
    else if (this.quietMs >= QUIET_MS) this.onStandstill("quiet");
    else if (this.idleMs >= QUIET_MS || this.stillMs >= this.patienceMs) this.onStandstill("slow");
  }

  private isWorking(): boolean {
    const cpuMicros = agent.cpuMicros();
    const isWorking = cpuMicros - this.cpuWhenIdle > IDLE_CPU_MICROS;
    this.idleMs = isWorking ? 0 : this.idleMs + CHECK_MS;
    if (this.idleMs % QUIET_MS === 0) this.cpuWhenIdle = cpuMicros;
    return isWorking;
  }
}
