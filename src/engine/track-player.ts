import type { Provider } from "../providers/provider.js";
import { readJournal } from "../session/journal.js";
import { describeCall, type Step } from "../session/step.js";
import type { Track } from "../session/tracks.js";
import type { Call } from "./call.js";
import type { DriftDetail } from "./drift.js";
import { Matcher } from "./matching/matcher.js";
import { Scheduler } from "./order/scheduler.js";

export interface PlayerOptions {
  /** Absent for a process that the recording does not know: any call that it makes is drift. */
  track?: Track;
  /** Asked before a step is served. False when the track has turned out to be another process's. */
  confirm?(): boolean;
  /** The number of steps in the whole session. */
  stepCount: number;
  providers?: readonly Provider[];
  realtime?: boolean;
  onServe?(step: Step, call: Call): void;
  onDrift(drift: DriftDetail): void;
}

/** `held` is a call that was still in flight when the recording was killed: it is never answered. */
export type Lookup = { found: Step } | { drift: DriftDetail } | { held: DriftDetail };

/** The steps that a replay of `track` must use. Calls made inside a tool are served with it. */
export function expectedSteps(track: Track): Step[] {
  return track.facts.insideTool ? [] : track.steps.filter((step) => step.within === undefined);
}

export function unusedDrift(unused: Step[], due = unused[0]): DriftDetail | undefined {
  return due && { reason: "unused", step: due.step, expected: describeCall(due), count: unused.length };
}

/** Serves one track: finds the step for a call, and keeps the recorded order. */
export class TrackPlayer {
  readonly scheduler: Scheduler;
  private readonly matcher: Matcher;
  /** Calls that wait for what the recording does not have. They are drift unless the agent ends or aborts them. */
  private readonly holds = new Set<DriftDetail>();
  private inFlight: number;

  constructor(private readonly options: PlayerOptions) {
    const { track, providers, realtime } = options;
    const steps = track?.steps.filter((step) => step.within === undefined) ?? [];
    const journal = readJournal(track?.spans ?? []);
    const served = new Set(steps.map((step) => String(step.seq)));
    this.matcher = new Matcher(steps, providers);
    this.inFlight = (track?.steps.at(-1)?.seq ?? -1) + 1 - (track?.steps.length ?? 0);
    this.scheduler = new Scheduler(
      journal.order.filter(({ source }) => served.has(source)),
      { realtime, holding: () => this.holds.size > 0, onStuck: (next) => this.stuck(next?.source) },
    );
  }

  lookUp(call: Call): Lookup {
    const beyond = { step: this.options.stepCount, actual: describeCall(call) };
    if (this.options.confirm?.() === false) return { drift: { reason: "extra", ...beyond } };
    const step = this.matcher.take(call);
    if (step?.problem) {
      return { drift: { reason: "unservable", step: step.step, expected: describeCall(step), problem: step.problem } };
    }
    if (step) {
      this.options.onServe?.(step, call);
      return { found: step };
    }

    const mismatch = this.matcher.explainMiss(call);
    if (this.options.track?.ended !== false) return { drift: mismatch ?? { reason: "extra", ...beyond } };
    if (mismatch && this.inFlight-- <= 0) return { drift: mismatch };
    return this.scheduler.next() ? { held: { reason: "ended", ...beyond } } : { drift: { reason: "ended", ...beyond } };
  }

  /** Returns the function that ends the hold. */
  hold(drift: DriftDetail): () => void {
    this.holds.add(drift);
    this.scheduler.wake();
    return () => this.holds.delete(drift);
  }

  private stuck(source: string | undefined): void {
    const unused = this.matcher.unused;
    const missing = unused.find((step) => String(step.seq) === source);
    const [drift = missing && unusedDrift(unused, missing)] = this.holds;
    // The agent no longer reads a body that it read before. That changes no answer.
    if (source !== undefined && !missing) this.scheduler.forget(source);
    else if (drift) this.options.onDrift(drift);
  }
}
