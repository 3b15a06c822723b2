import type { Body } from "../../exporters/body.js";
import type { Redactor } from "../../exporters/redaction/redactor.js";
import { type Journal, type OrderEvent, readJournal } from "../session/journal.js";
import type { Session } from "../session/session.js";
import { describeCall, type Step } from "../session/step.js";
import type { Track } from "../session/tracks.js";
import { hasTrait, isUpkeep } from "../session/traits.js";
import type { Call } from "./call.js";
import type { DriftDetail } from "./drift.js";
import { DrawQueues } from "./entropy/draw-queues.js";
import { insideAny, isOptional, servableSteps } from "./expected-steps.js";
import { copyDraws, copySteps } from "./fork/copy-step.js";
import type { MatchRules } from "./matching/ignore.js";
import { Matcher } from "./matching/matcher.js";
import { type OrderOptions, ReplayOrder } from "./order/replay-order.js";
import type { RecordingStep, TrackRecorder } from "./track-recorder.js";

export interface PlayerOptions extends OrderOptions {
  /** Absent for a process that the recording does not know: any call that it makes is drift. */
  track?: Track;
  /** Asked before a step is served. False when the track has turned out to be another process's. */
  confirm?(): boolean;
  /** The number of steps in the whole session. */
  stepCount: number;
  ignore?: MatchRules;
  /** Accept an edited request only as it was sent, and not as the agent made it. */
  sentOnly?: boolean;
  /** The tools that a fork runs again, so that the calls inside them are served one by one. */
  reentered?: Step[];
  /** Set when timers are not part of the run, so that their events are left out of the order. */
  realTimers?: boolean;
  /** Set for the code around a handler's turns, such as its imports. A server ran that before any turn was recorded. */
  isStartUp?: boolean;
  runEffects?: boolean;
  onServe?(step: Step, call: Call): void;
  onDrift(drift: DriftDetail): void;
}

/**
 * `held` is a call that was still in flight when the recording was killed: it is never answered. `unrecordedTool` is
 * one that spans from the app's own pipeline could not have seen. `excused` is no part of what was recorded.
 */
export type Lookup =
  | { found: Step }
  | { drift: DriftDetail }
  | { held: DriftDetail }
  | { unrecordedTool: true }
  | { excused: "run" | "skip" };

export function unusedDrift(unused: Step[], due = unused[0]): DriftDetail | undefined {
  return due && { reason: "unused", step: due.step, expected: describeCall(due), count: unused.length };
}

/** Serves one track: the step for each call, the draws, and the recorded order. */
export class TrackPlayer {
  readonly order: ReplayOrder;
  readonly draws: DrawQueues;
  readonly hasJournal: boolean;
  readonly startMs: number | undefined;
  private readonly matcher: Matcher;
  private readonly journal: Journal;
  private readonly toolNames: Set<string>;
  /** How many calls had begun and not ended when the recording was killed, as far as gaps in the numbering show. */
  private inFlight: number;

  constructor(
    private readonly options: PlayerOptions,
    redactor: Redactor,
  ) {
    const { track, ignore } = options;
    const entered = new Set(options.reentered?.filter((tool) => tool.track === track?.id).map(({ seq }) => seq));
    const steps = track ? servableSteps(track, entered) : [];
    this.toolNames = new Set(steps.flatMap(({ kind, name }) => (kind === "tool" ? [name] : [])));
    this.journal = readJournal(track?.spans ?? []);
    this.matcher = new Matcher(steps, ignore, options.sentOnly, redactor);
    this.draws = new DrawQueues(this.journal.draws);
    this.hasJournal = track !== undefined && !track.outsideRun;
    this.startMs = track?.startMs;
    this.inFlight = (track?.steps.at(-1)?.seq ?? -1) + 1 - (track?.steps.length ?? 0);
    const missingCall = (source: string) => {
      const { unused } = this.matcher;
      const due = unused.find((step) => String(step.seq) === source);
      const memory = steps.filter((step) => hasTrait(step, "memory"));
      if (!due || !memory.includes(due) || !memory.every((step) => unused.includes(step)))
        return due && unusedDrift(unused, due);
      // The memory has not been used at all: see `unusedSteps`.
      for (const { seq } of memory) this.order.scheduler.forget(String(seq));
      return undefined;
    };
    const awaited = steps.filter((step) => !isOptional(track, step));
    const events = eventsToCome(this.journal.order, awaited, entered, options.realTimers);
    this.order = new ReplayOrder(track, events, { ...options, missingCall });
  }

  get unused(): Step[] {
    return this.matcher.unused;
  }

  expectsBody(body: Body): boolean {
    return this.matcher.expectsBody(body);
  }

  get dueStep(): number {
    return this.due?.step ?? this.options.stepCount;
  }

  /** The first step that the agent has yet to use. */
  get due(): Step | undefined {
    return this.matcher.unused.find((step) => !isOptional(this.options.track, step));
  }

  lookUp(call: Call): Lookup {
    if (this.options.confirm?.() === false) return { drift: this.pastTheEnd(call, false) };
    const { track } = this.options;
    if (track?.outsideRun && call.kind === "tool" && !this.toolNames.has(call.name)) return { unrecordedTool: true };
    const step = this.matcher.take(call);
    if (step?.problem)
      return { drift: { reason: "unservable", step: step.step, expected: describeCall(step), problem: step.problem } };
    if (step) {
      if (track?.outsideRun && step.kind === "tool" && !this.options.reentered?.some((tool) => tool.step === step.step))
        this.matcher.drop(insideAny(track, new Set([step.step])));
      this.options.onServe?.(step, call);
      return { found: step };
    }

    if (this.options.isStartUp && call.empty) return this.atStartUp(call);
    // One that takes the place of a recorded one, such as another `SET search_path`, is a difference.
    if (isOptional(track, call) && !this.unused.some(({ name }) => name === call.name))
      return { excused: hasTrait(call, "private") ? "run" : "skip" };

    const mismatch = this.matcher.explainMiss(call);
    if (track?.ended !== false) return { drift: mismatch ?? this.pastTheEnd(call) };
    if (mismatch && this.inFlight-- <= 0) return { drift: mismatch };
    return this.order.scheduler.next() ? { held: this.pastTheEnd(call) } : { drift: this.pastTheEnd(call) };
  }

  /** Calls `arrive` when the next step with this kind and name is due. Returns the function that stops waiting. */
  awaitArrival(call: Pick<Call, "kind" | "name">, arrive: () => void): () => void {
    const step = this.matcher.unused.find(({ kind, name }) => kind === call.kind && name === call.name);
    if (!step) return this.order.hold(this.pastTheEnd(call));
    this.order.scheduler.wait(String(step.seq), { release: arrive });
    return () => this.order.scheduler.withdraw(String(step.seq));
  }

  /** Takes a step out without serving it. False when it is not among the unused. */
  drop({ step: number }: Step): boolean {
    const isUnused = this.unused.some(({ step }) => step === number);
    this.matcher.drop(({ step }) => step === number);
    return isUnused;
  }

  /** Copies the steps inside a served tool to a fork's session, so that it is complete and can be forked there. */
  copyInside(tool: Step, recorder: TrackRecorder, copy: RecordingStep, session?: Session): void {
    const { track } = this.options;
    if (tool.kind === "process") copyTracksInside(tool, copy, recorder, session);
    if (!track || tool.kind !== "tool" || tool.seq < 0) return;
    const copies = new Map([[tool.seq, copy]]);
    copyWithCommands(track.steps.filter(insideAny(track, new Set([tool.step]))), recorder, copies, session);
    copyDraws(this.journal.draws, recorder, copies);
  }

  reportAbandoned(step: Step): void {
    if (this.order.stopped) return;
    this.options.onDrift({ reason: "abandoned", step: step.step, expected: describeCall(step) });
  }

  /** What the app writes as it starts can go nowhere. What it reads for itself, nothing can stand in for. */
  private atStartUp(call: Call): Lookup {
    if (hasTrait(call, "private")) return { excused: "run" };
    if (isUpkeep(call) || hasTrait(call, "write")) return { excused: "skip" };
    if (this.options.runEffects) return { excused: "run" };
    const why = "the handler's module makes it outside any turn, where nothing was recorded";
    return { drift: { reason: "effect", step: 0, actual: describeCall(call), why } };
  }

  /** The drift of a call that comes after all the recorded ones. */
  private pastTheEnd(call: Pick<Call, "kind" | "name">, wasCutOff = this.options.track?.ended === false): DriftDetail {
    return { reason: wasCutOff ? "ended" : "extra", step: this.options.stepCount, actual: describeCall(call) };
  }
}

function copyWithCommands(
  steps: Step[],
  recorder: TrackRecorder,
  copies: Map<number, RecordingStep>,
  session?: Session,
): void {
  for (const step of steps) {
    copySteps([step], recorder, copies);
    const copy = copies.get(step.seq);
    if (copy && step.kind === "process") copyTracksInside(step, copy, recorder, session);
  }
}

/** The calls of the processes under a command become steps within its copy. */
function copyTracksInside(
  { step: number }: Step,
  copy: RecordingStep,
  recorder: TrackRecorder,
  session?: Session,
): void {
  const command = session?.steps[number];
  for (const { facts, steps } of session?.tracks ?? []) {
    const isInside =
      facts.insideStep && facts.insideStep.track === command?.track && facts.insideStep.seq === command.seq;
    // Only later steps count, which rules out a cycle.
    const later = isInside ? steps.filter(({ step }) => step > number) : [];
    copyWithCommands(later, recorder, new Map([[-1, copy]]), session);
  }
}

/** The events that replay will see. The time that the others took goes to the next one that is kept. */
function eventsToCome(events: OrderEvent[], steps: Step[], entered: Set<number>, realTimers = false): OrderEvent[] {
  const served = new Set(steps.filter(({ seq }) => !entered.has(seq)).map(({ seq }) => String(seq)));
  let skippedMs = 0;
  return events.flatMap(({ source, gapMs, local }) => {
    skippedMs += gapMs;
    const [name = "", tool] = source.split("@");
    const isTimerOrSignal =
      !realTimers && /^(t\d+|!SIG(INT|TERM|HUP))$/.test(name) && (!tool || entered.has(Number(tool)));
    if (!served.has(source) && !isTimerOrSignal) return [];
    const event = { source, gapMs: skippedMs, local };
    skippedMs = 0;
    return [event];
  });
}
