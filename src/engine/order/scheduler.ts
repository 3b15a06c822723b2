import type { OrderEvent } from "../../session/journal.js";
import { real } from "../shared-state.js";
import { localWorkPending } from "./activity.js";
import { Watchdog } from "./watchdog.js";

/** How long past its recorded time an event may be late, when the process looks busy, before replay gives up. */
const DEFAULT_PATIENCE_MS = 10_000;

export interface Waiter {
  release(): void;
  /** For a timer: when it would really fire. Until then it lets the agent's local work finish first, as it did live. */
  dueAt?: number;
}

export interface SchedulerOptions {
  /** Keep the recorded gaps between events. */
  realtime?: boolean;
  patienceMs?: number;
  /** Whether something outside the scheduler waits for ever, so that being stuck matters. */
  holding(): boolean;
  /** Nothing moves. `next` is the event that is due, if the log has not run out. */
  onStuck(next: OrderEvent | undefined, why: "idle" | "overdue"): void;
}

/**
 * Lets events reach the agent in their recorded order: one for each turn of the event loop, so that all that follows
 * from one has happened before the next, and with no waiting.
 */
export class Scheduler {
  private position = 0;
  private readonly waiters = new Map<string, Waiter>();
  /** How many events each source has left in the log. */
  private readonly remaining = new Map<string, number>();
  private readonly watchdog: Watchdog;
  private pumping = false;
  private lastReleaseMs = real.now();

  constructor(
    private readonly events: OrderEvent[],
    private readonly options: SchedulerOptions,
  ) {
    for (const { source } of events) this.remaining.set(source, (this.remaining.get(source) ?? 0) + 1);
    this.watchdog = new Watchdog((why) => options.onStuck(this.next(), why));
  }

  expects(source: string): boolean {
    return this.remaining.has(source);
  }

  /** A source with nothing left in the log is released at once. */
  wait(source: string, waiter: Waiter): void {
    if (!this.expects(source)) real.setImmediate(() => waiter.release());
    else this.waiters.set(source, waiter);
    this.wake();
  }

  /** Stops waiting for a source, but keeps its place in the log: a timer that was cleared may be refreshed. */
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
    while (this.position < this.events.length && !this.expects((this.events[this.position] as OrderEvent).source)) {
      this.position++;
    }
    return this.events[this.position];
  }

  wake(): void {
    if (this.pumping) return;
    this.pumping = true;
    real.setImmediate(() => this.pump());
  }

  /** Drops the log, and lets go of all who wait. */
  abandon(): void {
    this.remaining.clear();
    this.watchdog.stop();
    for (const waiter of this.waiters.values()) real.setImmediate(() => waiter.release());
    this.waiters.clear();
  }

  private pump(): void {
    this.pumping = false;
    const event = this.next();
    const waiter = event && this.waiters.get(event.source);
    if (!event || !waiter) {
      const patienceMs = (event?.gapMs ?? 0) + (this.options.patienceMs ?? DEFAULT_PATIENCE_MS);
      if (this.waiters.size > 0 || this.options.holding()) this.watchdog.watch(patienceMs);
      else this.watchdog.stop();
      return;
    }

    this.watchdog.stop();
    const delayMs = this.delayBefore(event, waiter);
    if (delayMs > 0) {
      this.pumping = true;
      real.setTimeout(() => this.pump(), Math.min(delayMs, 50));
      return;
    }
    this.advance(event);
    this.wake();
    waiter.release();
  }

  private delayBefore(event: OrderEvent, { dueAt }: Waiter): number {
    const now = real.now();
    const recordedPace = this.options.realtime ? this.lastReleaseMs + event.gapMs - now : 0;
    if (recordedPace > 0) return recordedPace;
    return dueAt !== undefined && now < dueAt && localWorkPending() ? 1 : 0;
  }

  private advance({ source, gapMs }: OrderEvent): void {
    const left = (this.remaining.get(source) ?? 0) - 1;
    if (left > 0) this.remaining.set(source, left);
    else this.remaining.delete(source);
    this.waiters.delete(source);
    this.position++;
    this.lastReleaseMs += gapMs;
  }
}
