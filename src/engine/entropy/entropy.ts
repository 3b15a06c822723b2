import { type DrawApi, type DrawValue, drawKey } from "../../session/journal.js";
import type { CallScope, RunCore } from "../call-scope.js";
import { real } from "../real-clock.js";
import type { TrackRecorder } from "../track-recorder.js";
import type { CallSite } from "./draw-queues.js";
import { Tokens } from "./tokens.js";
import type { TimerHandle, TimerRequest } from "./virtual-timer.js";

export type { CallSite };

const CLOCKS: DrawApi[] = ["date", "perf", "hrtime", "uptime"];

export type StartRealTimer = (fire: () => void) => TimerHandle;

/** Clocks, random values and timers: they are kept in the track's journal, and are not steps. */
export class EntropyLog {
  /** The user's files in which replay met a draw that the recording does not have. */
  readonly unrecorded = new Set<string>();
  /** How far each replayed clock is from the real one, so that a reading that was not recorded carries on from there. */
  private readonly offsets = new Map<DrawApi, number>();
  private readonly facts = new Map<string, DrawValue | undefined>();
  private readonly tokens = new WeakMap<object, Tokens>();
  private nextTimer = 0;

  constructor(private readonly run: RunCore) {
    const startMs = run.player?.startMs;
    if (startMs !== undefined) this.offsets.set("date", Math.round(startMs) - real.dateNow());
  }

  /** The value that the agent gets. When recording, it is always `live` itself. */
  draw<Value extends DrawValue>(api: DrawApi, site: CallSite, scope: CallScope, live: Value): Value {
    if (api === "token") return this.drawToken(site, scope, String(live)) as Value;
    const recorded = api === "fact" ? this.recordedFact(site, scope) : this.recorded(api, site, scope);
    const usable = typeof recorded === typeof live ? (recorded as Value) : undefined;
    if (usable === undefined && this.run.player?.hasJournal && !this.run.fork && !site.packageName && site.lines[0]) {
      this.unrecorded.add(site.lines[0].file);
    }
    const value = CLOCKS.includes(api) ? (this.onClock(api, usable, live) as Value) : (usable ?? live);
    this.note(api, site, scope, value);
    return value;
  }

  /** Starts a timer whose firings are part of the recorded order. `startReal` is used unless replay knows the timer. */
  timer(request: TimerRequest, site: CallSite, scope: CallScope, startReal: StartRealTimer): TimerHandle {
    const { player, recorder } = this.run;
    const id = this.nextTimer++;
    const recordedId = this.recorded("timer", site, scope);
    this.note("timer", site, scope, id);

    const source = timerSource(id, scope.tool?.recording?.seq);
    const callback = () => {
      if (!this.run.ended) recorder?.noteEvent(source);
      scope.turn?.noteEvent(timerSource(id, scope.tool?.copy?.step.seq));
      request.callback();
    };
    if (recordedId === undefined) return startReal(callback);
    const recordedSource = timerSource(recordedId, reenteredSeq(scope));
    return player?.order.timer(recordedSource, { ...request, callback }) ?? startReal(callback);
  }

  /** Bytes that may be a key, in base64. The journal gets a label in their place. */
  private drawToken(site: CallSite, scope: CallScope, live: string): string {
    const { player, recorder } = this.run;
    const tokensOf = (owner: object, writer: TrackRecorder | undefined) => {
      if (!this.tokens.has(owner)) this.tokens.set(owner, new Tokens(player?.draws.all("seen") ?? [], writer));
      return this.tokens.get(owner) as Tokens;
    };
    const tokens = tokensOf(this, recorder);
    const fresh = Buffer.from(live, "base64");
    // A fork that has gone live must not use a nonce again for other data.
    const bytes = player?.order.stopped ? fresh : tokens.restore(this.recorded("token", site, scope), fresh);
    const labelInTurn = scope.turn && tokensOf(scope.turn, scope.turn).watch(bytes, scope.tool?.copy?.step.seq);
    if (recorder) this.note("token", site, scope, tokens.watch(bytes, scope.tool?.recording?.seq), labelInTurn);
    return bytes.toString("base64");
  }

  /** A fact holds for the whole run, however often replay asks. */
  private recordedFact(site: CallSite, scope: CallScope): DrawValue | undefined {
    const fact = this.recorded("fact", site, scope) ?? this.facts.get(site.packageName);
    this.facts.set(site.packageName, fact);
    return fact;
  }

  private recorded(api: DrawApi, site: CallSite, scope: CallScope) {
    const within = reenteredSeq(scope);
    if (scope.tool && within === undefined) return undefined;
    return this.run.player?.draws.take(api, site, within);
  }

  private note(api: DrawApi, site: CallSite, { tool, turn }: CallScope, value: DrawValue, inTurn = value): void {
    if (this.run.ended) return;
    const { packageName, lines, points } = site;
    this.run.recorder?.noteDraw(drawKey({ api, packageName, lines, points, within: tool?.recording?.seq }), value);
    turn?.noteDraw(drawKey({ api, ...shortSite(site), within: tool?.copy?.step.seq }), inTurn);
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

/** A site without the user's code that led to it. See `Facts.shortSites`. */
function shortSite({ packageName, lines, points }: Pick<CallSite, "packageName" | "lines" | "points">) {
  return points?.length
    ? { packageName, lines: [], points: points.slice(0, 1) }
    : { packageName, lines: lines.slice(0, 1), points };
}

/** The tool is part of the name, so that replay can leave out the timers of a tool that it serves. */
function timerSource(id: DrawValue, tool?: number): string {
  return tool === undefined ? `t${id}` : `t${id}@${tool}`;
}

function reenteredSeq({ tool }: CallScope): number | undefined {
  return tool?.answer.from === "live" ? tool.answer.reentered?.seq : undefined;
}
