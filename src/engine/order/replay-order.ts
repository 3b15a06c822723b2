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

/** The calls and timers that a replay holds back. It resolves every standstill, so that a replay never hangs. */
export class ReplayOrder {
  readonly scheduler: Scheduler;
  /** Calls that wait for what the recording does not have. They are drift unless the agent ends or aborts them. */
  private readonly holds = new Set<DriftDetail>();
  private readonly timers = new Set<VirtualTimer>();
  /** Timers that lost their place in the log because they were not there in time. */
  private readonly skipped = new Set<string>();
  stopped = false;

  constructor(
    track: Track | undefined,
    events: OrderEvent[],
    private readonly options: OrderOptions & OrderHooks,
  ) {
    const last = track?.spans.at(-1);
    const lifeMs = track && last ? nanosToMillis(last.end) - track.startMs : 0;
    const eventsMs = events.reduce((sum, { gapMs }) => sum + gapMs, 0);
    const tailMs = Math.max(0, lifeMs - eventsMs);
    this.scheduler = new Scheduler(events, { ...options, tailMs, onStandstill: (how) => this.atStandstill(how) });
  }

  /** Returns the function that ends the hold. */
  hold(drift: DriftDetail): () => void {
    this.holds.add(drift);
    this.scheduler.wake();
    return () => this.holds.delete(drift);
  }

  timer(source: string, request: TimerRequest): VirtualTimer | undefined {
    if (this.stopped || this.skipped.has(source)) return undefined;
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

  /**
   * What to do when the replay is not moving. The first row that applies wins.
   *
   * | situation                                                        | action                               |
   * |------------------------------------------------------------------|--------------------------------------|
   * | A recorded signal is due                                         | send it, or skip it if nobody can    |
   * | An unrecorded timer has expired, and no call is queued           | make it real: the agent is polling   |
   * | The agent may still move by itself (see `isStuck`)               | wait                                 |
   * | The due event is a timer or a body that the agent no longer uses | skip it, since it changes no answer  |
   * | A call is held, or the due event is a call that was never made   | drift                                |
   * | Only timers are left                                             | make them real                       |
   */
  atStandstill(how: Standstill): void {
    const { scheduler, options } = this;
    const event = scheduler.next();
    if (event?.source.startsWith("!")) {
      if (options.sendSignal) options.sendSignal(event.source.slice(1), how);
      else scheduler.advance(event);
      return;
    }

    const timers = [...this.timers].filter((timer) => timer.hasRef());
    // A timeout that never fired when recording must not fire because a socket or a process is slower now.
    const expired = timers.filter(
      ({ source, dueAt, mayPoll }) => !scheduler.expects(source) && dueAt <= real.now() && (mayPoll || how !== "slow"),
    );
    if (!scheduler.holdsCall && expired.length > 0) {
      for (const timer of expired) timer.goReal();
      return;
    }

    const missingCall = event && options.missingCall(event.source);
    if (!this.isStuck(how, timers.length > 0, missingCall !== undefined)) return;

    const [drift = missingCall] = this.holds;
    if (event && !missingCall) {
      this.skipped.add(event.source);
      scheduler.forget(event.source);
    } else if (drift) options.onDrift(drift);
    else for (const timer of timers) timer.goReal();
  }

  /**
   * | the agent waits for    | slow | quiet                | drained | overdue                        |
   * |------------------------|------|----------------------|---------|--------------------------------|
   * | a call                 | no   | yes                  | yes     | yes                            |
   * | only timers            | no   | unless a call is due | yes     | yes                            |
   * | nothing that we manage | no   | no                   | no      | unless it shares its process   |
   */
  private isStuck(how: Standstill, hasTimers: boolean, isCallDue: boolean): boolean {
    if (how === "slow") return false;
    if (this.holds.size > 0 || this.scheduler.holdsCall) return true;
    // A quiet server may only be waiting for the client whose request leads to the due call.
    if (hasTimers) return how !== "quiet" || !isCallDue;
    return how === "overdue" && !this.options.sharesProcess;
  }
}
