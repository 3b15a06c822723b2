import { type DrawApi, type DrawPlace, drawKey } from "../../session/draws.js";
import type { DrawValue } from "../../session/journal.js";
import { real } from "../real-clock.js";
import type { Run } from "../run.js";
import type { Scope } from "../scope.js";
import type { LineExists } from "./draw-queues.js";
import type { TimerRequest } from "./virtual-timer.js";

/** Who is asking, as the stack tells it. */
export interface CallSite extends Pick<DrawPlace, "packageName" | "lines"> {
  lineExists: LineExists;
}

/** Clocks, random values and timers: what an agent takes from its surroundings. These are not steps. */
export class EntropyLog {
  /** The user's files in which replay met a draw that the recording does not have. */
  readonly unrecorded = new Set<string>();
  /** How far each replayed clock is from the real one, so that a reading that was not recorded carries on from there. */
  private readonly offsets = new Map<DrawApi, number>();
  private nextTimer = 0;

  constructor(private readonly run: Run) {
    const startMs = run.player?.startMs;
    if (startMs !== undefined) this.offsets.set("date", Math.round(startMs) - real.dateNow());
  }

  /** The value that the agent gets. When recording, it is always `live` itself. */
  draw<Value extends DrawValue>(api: DrawApi, asker: CallSite, scope: Scope, live: Value): Value {
    const recorded = this.recorded(api, asker, scope);
    const usable = typeof recorded === typeof live ? (recorded as Value) : undefined;
    if (usable === undefined && this.run.player?.hasJournal && !this.run.fork && !asker.packageName && asker.lines[0]) {
      this.unrecorded.add(asker.lines[0].file);
    }
    const value = isClock(api) ? (this.onClock(api, usable, live) as Value) : (usable ?? live);
    this.note(api, asker, scope, value);
    return value;
  }

  /** Starts a timer whose firings are part of the recorded order. `startReal` is used unless replay knows the timer. */
  timer(request: TimerRequest, asker: CallSite, scope: Scope, startReal: (callback: () => void) => unknown): unknown {
    const { player, recorder } = this.run;
    const id = this.nextTimer++;
    const recordedId = this.recorded("timer", asker, scope);
    this.note("timer", asker, scope, id);

    const source = timerSource(id, scope.tool?.recording?.seq);
    const callback = () => {
      if (!this.run.ended) recorder?.noteEvent(source);
      request.callback();
    };
    const virtual =
      recordedId === undefined
        ? undefined
        : player?.order.timer(timerSource(recordedId, reenteredSeq(scope)), { ...request, callback });
    return virtual ?? startReal(callback);
  }

  private recorded(api: DrawApi, asker: CallSite, scope: Scope): DrawValue | undefined {
    const within = reenteredSeq(scope);
    if (scope.tool && within === undefined) return undefined;
    return this.run.player?.draws.take(
      { api, packageName: asker.packageName, lines: asker.lines, within },
      asker.lineExists,
    );
  }

  private note(api: DrawApi, { packageName, lines }: CallSite, scope: Scope, value: DrawValue): void {
    if (this.run.ended) return;
    this.run.recorder?.noteDraw(drawKey({ api, packageName, lines, within: scope.tool?.recording?.seq }), value);
  }

  private onClock(api: DrawApi, recorded: DrawValue | undefined, live: DrawValue): DrawValue {
    if (recorded !== undefined) {
      this.offsets.set(api, Number(recorded) - Number(live));
      return recorded;
    }
    const offset = this.offsets.get(api) ?? 0;
    return typeof live === "number" ? live + offset : String(BigInt(live) + BigInt(offset));
  }
}

function isClock(api: DrawApi): boolean {
  return api === "date" || api === "perf" || api === "hrtime";
}

/** The tool is part of the name, so that replay can leave out the timers of a tool that it serves. */
function timerSource(id: DrawValue, tool?: number): string {
  return tool === undefined ? `t${id}` : `t${id}@${tool}`;
}

function reenteredSeq({ tool }: Scope): number | undefined {
  return tool?.answer.from === "live" ? tool.answer.reentered?.seq : undefined;
}
