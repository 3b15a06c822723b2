import { AsyncResource } from "node:async_hooks";
import type { Scheduler } from "../order/scheduler.js";
import { real } from "../real-clock.js";

export interface TimerRequest {
  callback(): void;
  delayMs: number;
  repeats: boolean;
  /** For events that no clock brings. In place of a real timer, it is given what to call for each real one. */
  listen?(fire: () => void): unknown;
}

/** What a real and a virtual timer have in common. */
export interface TimerHandle {
  refresh(): unknown;
  close(): unknown;
  unref(): TimerHandle;
}

const KEY = Symbol.for("rewind-otel.timers");
const globals = globalThis as { [KEY]?: { nextId: number; byId: Map<number, VirtualTimer> } };
// The ids begin far above those of Node's own timers, and all copies of the package share them.
globals[KEY] ??= { nextId: 2 ** 40, byId: new Map() };
const timers = globals[KEY];

/** `clearTimeout` for both real and virtual timers, by handle or by id. Another copy of the package may have made the timer. */
export function clearTimer(handle: Parameters<typeof clearTimeout>[0]): void {
  const virtual = typeof handle === "object" ? handle : timers.byId.get(Number(handle));
  if (virtual && "goReal" in virtual) virtual.close();
  else real.clearTimeout(handle);
}

/**
 * Stands in for a `Timeout` on replay. It fires where the order log says, and holds no handle, so a replay that is
 * stuck drains the event loop. With no firing left in the log it lies dormant, until `goReal` if ever.
 */
export class VirtualTimer {
  private readonly id = timers.nextId++;
  private readonly callback: () => void;
  private referenced = true;
  private cleared = false;
  private realTimer: NodeJS.Timeout | undefined;
  dueAt = 0;
  /** Whether it fires again and again, so that the agent may be using it to look for something. */
  mayPoll: boolean;

  constructor(
    readonly source: string,
    private readonly request: TimerRequest,
    private readonly scheduler: Scheduler,
    /** The timers that are armed and not real, which this one joins and leaves. */
    private readonly pending: Set<VirtualTimer>,
  ) {
    // Not `AsyncResource.bind`, which is slow on Node 20, and SDKs start a timer for every request.
    const resource = new AsyncResource("Timeout");
    this.callback = () => resource.runInAsyncScope(request.callback, this);
    this.mayPoll = request.repeats;
    this.arm();
  }

  goReal(): void {
    this.pending.delete(this);
    this.scheduler.forget(this.source);
    const { delayMs, listen } = this.request;
    if (listen) {
      listen(this.callback);
      return;
    }
    this.realTimer = real.setTimeout(() => this.fire(), Math.min(delayMs, Math.max(0, this.dueAt - real.now())));
    if (!this.referenced) this.realTimer.unref();
  }

  ref(): this {
    this.referenced = true;
    this.realTimer?.ref();
    return this;
  }

  unref(): this {
    this.referenced = false;
    this.realTimer?.unref();
    return this;
  }

  hasRef(): boolean {
    return this.referenced;
  }

  refresh(): this {
    if (!this.cleared) this.arm();
    return this;
  }

  close(): this {
    this.cleared = true;
    real.clearTimeout(this.realTimer);
    this.pending.delete(this);
    this.scheduler.forget(this.source);
    timers.byId.delete(this.id);
    return this;
  }

  [Symbol.dispose](): void {
    this.close();
  }

  [Symbol.toPrimitive](): number {
    timers.byId.set(this.id, this);
    return this.id;
  }

  private arm(): void {
    this.dueAt = real.now() + this.request.delayMs;
    if (this.realTimer) {
      real.clearTimeout(this.realTimer);
      this.goReal();
      return;
    }
    this.pending.add(this);
    if (this.scheduler.expects(this.source))
      this.scheduler.wait(this.source, { release: () => this.fire(), dueAt: this.dueAt });
    else this.scheduler.wake();
  }

  private fire(): void {
    if (this.cleared) return;
    this.mayPoll = true;
    this.pending.delete(this);
    if (this.request.repeats) this.arm();
    this.callback();
  }
}
