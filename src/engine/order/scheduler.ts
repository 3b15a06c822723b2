import type { OrderEvent } from "../../session/journal.js";
import { real } from "../real-clock.js";
import { LocalPace } from "./local-pace.js";
import { gateFileCalls, resumeFileCalls } from "./local-work.js";
import { localWorkPending, type Standstill, Watchdog } from "./watchdog.js";

/** An event is overdue after this many times its recorded gap, plus the patience: CI may be slower than a laptop. */
const SLOWDOWN = 3;
const DEFAULT_PATIENCE_MS = 10_000;
const MAX_SLEEP_MS = 50;

export interface Waiter {
  release(): void;
  /** For a timer: when it would really fire. Until then it lets the agent's local work finish first, as it did live. */
  dueAt?: number;
}

export interface SchedulerOptions {
  /** Keep the recorded gaps between events. */
  realtime?: boolean;
  patienceMs?: number;
  /** Set for a run inside a larger program, whose other work says nothing of the run's. */
  sharesProcess?: boolean;
  /** How long the track went on after its last event. */
  tailMs: number;
  onStandstill(how: Standstill): void;
}

/**
 * Lets events reach the agent in their recorded order: one for each pass of the event loop, so that all that follows
 * from one has happened before the next, and with no waiting.
 */
export class Scheduler {
  private position = 0;
  private readonly waiters = new Map<string, Waiter>();
  /** How many events each source has left in the log. */
  private readonly remaining = new Map<string, number>();
  private readonly watchdog: Watchdog;
  private readonly pace: LocalPace | undefined;
  private readonly removeGate: (() => void) | undefined;
  private pumping = false;
  private stopped = false;
  private readonly startedAt = real.now();
  private recordedMs = 0;

  constructor(
    private readonly events: OrderEvent[],
    private readonly options: SchedulerOptions,
  ) {
    for (const { source } of events) this.remaining.set(source, (this.remaining.get(source) ?? 0) + 1);
    this.watchdog = new Watchdog(options.onStandstill);
    if (!options.sharesProcess) {
      this.pace = new LocalPace();
      this.removeGate = gateFileCalls(() => this.isAheadOfFileCalls());
    }
    this.wake();
  }

  /** Whether a call, as opposed to a timer, is queued. */
  get holdsCall(): boolean {
    return [...this.waiters.values()].some(({ dueAt }) => dueAt === undefined);
  }

  expects(source: string): boolean {
    return this.remaining.has(source);
  }

  /** A source with nothing left in the log is released at once. */
  wait(source: string, waiter: Waiter): void {
    if (this.expects(source)) this.waiters.set(source, waiter);
    else real.setImmediate(() => waiter.release());
    this.wake();
  }

  /** Stops waiting for a source, but keeps its place in the log. */
  withdraw(source: string): void {
    this.waiters.delete(source);
  }

  /** Takes a source's remaining events out of the log. */
  forget(source: string): void {
    this.waiters.delete(source);
    if (this.remaining.delete(source)) this.wake();
  }

  /** The event that is due, if any. */
  next(): OrderEvent | undefined {
    for (let event = this.events[this.position]; event; event = this.events[++this.position]) {
      if (this.expects(event.source)) return event;
      this.recordedMs += event.gapMs;
    }
    return undefined;
  }

  /** Moves past the event that is due, for one that has no waiter. */
  advance(event: OrderEvent): void {
    const { source, gapMs } = event;
    this.pace?.passed(event);
    const left = (this.remaining.get(source) ?? 0) - 1;
    if (left > 0) this.remaining.set(source, left);
    else this.remaining.delete(source);
    this.waiters.delete(source);
    this.position++;
    this.recordedMs += gapMs;
    this.wake();
  }

  wake(): void {
    if (this.pumping || this.stopped) return;
    this.pumping = true;
    real.setImmediate(() => this.pump());
  }

  /** Drops the log, and lets go of the calls that wait. */
  stop(): void {
    this.stopped = true;
    this.remaining.clear();
    this.watchdog.stop();
    for (const waiter of this.waiters.values())
      if (waiter.dueAt === undefined) real.setImmediate(() => waiter.release());
    this.waiters.clear();
    this.removeGate?.();
  }

  private pump(): void {
    this.pumping = false;
    if (this.stopped) return;
    const event = this.next();
    const waiter = event && this.waiters.get(event.source);
    const { tailMs, patienceMs = DEFAULT_PATIENCE_MS } = this.options;
    const overdueMs = (event?.gapMs ?? tailMs) * SLOWDOWN + patienceMs;
    this.watchdog.watch(overdueMs);
    if (!event || !waiter) {
      resumeFileCalls();
      return;
    }

    const delayMs = this.pace?.isEarly(event, overdueMs) ? 1 : this.delayBefore(event, waiter);
    if (delayMs > 0) {
      resumeFileCalls();
      this.pumping = true;
      real.setTimeout(() => this.pump(), Math.min(delayMs, MAX_SLEEP_MS));
      return;
    }
    this.advance(event);
    waiter.release();
  }

  private isAheadOfFileCalls(): boolean {
    const event = this.next();
    return event !== undefined && this.waiters.has(event.source) && this.pace?.precedesFileCall(event) === true;
  }

  private delayBefore(event: OrderEvent, { dueAt }: Waiter): number {
    const now = real.now();
    const recordedPace = this.options.realtime ? this.startedAt + this.recordedMs + event.gapMs - now : 0;
    if (recordedPace > 0) return recordedPace;
    return dueAt !== undefined && now < dueAt && localWorkPending() ? 1 : 0;
  }
}
