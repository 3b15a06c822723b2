import { nanosToMillis } from "../../../exporters/span.js";
import type { OrderEvent } from "../../session/journal.js";
import type { Track } from "../../session/tracks.js";
import type { DriftDetail } from "../drift.js";
import { type TimerRequest, VirtualTimer } from "../entropy/virtual-timer.js";
import { real } from "../real-clock.js";
import { Scheduler } from "./scheduler.js";
import type { Standstill } from "./watchdog.js";

export interface OrderOptions {
  realtime?: boolean;
  patienceMs?: number;
  /** Set for a run inside a larger program, which may be slow for reasons of its own while nothing is held back. */
  sharesProcess?: boolean;
  /** A recorded signal is due, and the agent is standing still. Asked until `signalArrived` is called. */
  sendSignal?(signal: string, how: Standstill): void;
}

export interface OrderHooks {
  /** The drift to report when `source` is a recorded call that the agent has not made. */
  missingCall(source: string): DriftDetail | undefined;
  onDrift(drift: DriftDetail): void;
}

/** All that a replay keeps waiting, and what to do when nothing moves: replay never hangs. */
export class ReplayOrder {
  readonly scheduler: Scheduler;
  /** Calls that wait for what the recording does not have. They are drift unless the agent ends or aborts them. */
  private readonly holds = new Set<DriftDetail>();
  private readonly timers = new Set<VirtualTimer>();
  /** Timers that lost their place in the log because they were not there in time. */
  private readonly passedOver = new Set<string>();
  stopped = false;

  constructor(
    track: Track | undefined,
    events: OrderEvent[],
    private readonly options: OrderOptions & OrderHooks,
  ) {
    const last = track?.spans.at(-1);
    const lifeMs = track && last ? nanosToMillis(last.end) - track.startMs : 0;
    const tailMs = Math.max(
      0,
      events.reduce((left, { gapMs }) => left - gapMs, lifeMs),
    );
    this.scheduler = new Scheduler(events, { ...options, tailMs, onStandstill: (how) => this.atStandstill(how) });
  }

  /** Returns the function that ends the hold. */
  hold(drift: DriftDetail): () => void {
    this.holds.add(drift);
    this.scheduler.wake();
    return () => this.holds.delete(drift);
  }

  timer(source: string, request: TimerRequest): VirtualTimer | undefined {
    if (this.stopped || this.passedOver.has(source)) return undefined;
    return new VirtualTimer(source, request, this.scheduler, this.timers);
  }

  signalArrived(signal: string): void {
    const event = this.scheduler.next();
    if (event?.source === `!${signal}`) this.scheduler.advance(event);
    else this.scheduler.forget(`!${signal}`);
  }

  /** Drops the log. Timers that are pending become real ones. */
  stop(): void {
    if (this.stopped) return;
    this.stopped = true;
    this.scheduler.stop();
    for (const timer of [...this.timers]) timer.goReal();
  }

  private atStandstill(how: Standstill): void {
    const event = this.scheduler.next();
    if (event?.source.startsWith("!")) {
      if (!this.options.sendSignal) this.scheduler.advance(event);
      else this.options.sendSignal(event.source.slice(1), how);
      return;
    }

    const timers = [...this.timers].filter((timer) => timer.hasRef());
    const callWaits = this.holds.size > 0 || this.scheduler.holdsCall;
    // Local work is taking longer than it did, and the agent may be polling for it.
    const polling = timers.filter(({ source, dueAt }) => !this.scheduler.expects(source) && dueAt <= real.now());
    if (!this.scheduler.holdsCall && polling.length > 0) return void polling.map((timer) => timer.goReal());

    if (this.options.sharesProcess && !callWaits && timers.length === 0) return;
    const missing = event && this.options.missingCall(event.source);
    // A server with no call held back may only be waiting for its client.
    const stuck =
      how === "overdue" || (how !== "slow" && (callWaits || (timers.length > 0 && (how === "drained" || !missing))));
    if (!stuck) return;

    const [drift = missing] = this.holds;
    if (event && !missing) this.passOver(event.source);
    else if (drift) this.options.onDrift(drift);
    else for (const timer of timers) timer.goReal();
  }

  /** The agent no longer starts a timer, or reads a body, that it did before. That changes no answer. */
  private passOver(source: string): void {
    this.passedOver.add(source);
    this.scheduler.forget(source);
  }
}
