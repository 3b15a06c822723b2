import type { Provenance, Step } from "../session/step.js";
import type { Call, CallResult } from "./call.js";
import type { DriftDetail } from "./drift.js";
import type { Sender } from "./fork/live-model.js";
import { real } from "./real-clock.js";
import type { TrackPlayer } from "./track-player.js";
import type { RecordingStep, TrackRecorder } from "./track-recorder.js";

/** Who answers a call. `reentered` is the parent's step for a tool that runs again, as the fork step is inside it. */
type Source =
  | { from: "live"; send?: Sender; reentered?: Step }
  | { from: "recording"; step: Step }
  | { from: "nobody"; drift: DriftDetail };

/**
 * `call` is what to record, when a fork has changed the call or added to it. `isNoStep` is for one that the parent's
 * recording could not hold and that has no effect, so that the child's steps keep the parent's numbers.
 */
export type Answer = Source & { call?: Call; provenance?: Provenance; isNoStep?: boolean };

/** A call between its beginning and its end, the same whether it is being recorded, served, or both. */
export class OpenCall {
  ended = false;
  /** What the call holds so far, for when the run ends first. */
  partial: () => CallResult = () => ({ outcome: "unfinished" });
  /** Called if the run ends while the call is open. */
  beforeRunEnds: (() => void) | undefined;
  /** Asked as the call ends. If it says so, no step is written. */
  isUnwanted: (() => boolean) | undefined;
  /** The same step in the session of the server's turn. See `CallScope.turn`. */
  copy: { recorder: TrackRecorder; step: RecordingStep } | undefined;
  /** Told how the call ended, if it is being recorded. */
  onResult: ((result: CallResult) => void) | undefined;
  private endHold: (() => void) | undefined;
  private fail: ((reason: unknown) => void) | undefined;
  private interruption: { reason: unknown } | undefined;

  constructor(
    readonly answer: Answer,
    readonly recording: RecordingStep | undefined,
    private readonly run: {
      recorder?: TrackRecorder;
      player?: TrackPlayer;
      project?: { afterStep(call: OpenCall): void };
    },
    private readonly onEnd: () => void,
  ) {}

  /**
   * Passes on what `pending` gives, at this call's place in the order of events. Each event gets its own pass of the event
   * loop, when recording too. Otherwise how two streams interleave would depend on the depth of their promise chains.
   */
  inOrder<T>(pending: Promise<T>): Promise<T> {
    return new Promise((resolve, reject) => {
      this.fail = reject;
      if (this.interruption) reject(this.interruption.reason);
      pending.then(
        (value) => this.deliverInOrder(() => resolve(value)),
        (error) => this.deliverInOrder(() => reject(error)),
      );
    });
  }

  /** Never settles. If the agent has nothing else to do, that is `drift`. */
  hold(drift: DriftDetail): Promise<never> {
    if (!this.ended) this.endHold = this.run.player?.order.hold(drift);
    return new Promise(() => {});
  }

  /** Rejects what the agent waits for, now or later. It does not wait for the recorded order, since the agent itself aborted. */
  interrupt(reason: unknown): void {
    this.interruption ??= { reason };
    this.fail?.(reason);
  }

  noteEvent(): void {
    if (!this.recording || this.ended) return;
    this.run.recorder?.noteEvent(String(this.recording.seq));
    this.copy?.recorder.noteEvent(String(this.copy.step.seq));
  }

  checkpoint(): void {
    this.run.recorder?.safely(() => this.recording?.checkpoint(this.partial()));
  }

  /** `result` is called only if the call is being recorded. Only the first end counts. */
  end(result: () => CallResult): void {
    if (this.ended) return;
    this.ended = true;
    this.endHold?.();
    if (this.answer.from === "recording") this.run.player?.order.scheduler.forget(String(this.answer.step.seq));
    this.run.project?.afterStep(this);
    const write = () => {
      const ended = result();
      this.recording?.end(ended);
      this.copy?.recorder.safely(() => this.copy?.step.end(ended));
      this.onResult?.(ended);
    };
    if (this.recording && !this.isUnwanted?.()) this.run.recorder?.safely(write);
    this.onEnd();
  }

  /** Ends a call that has turned out to be no step. */
  discard(): void {
    this.isUnwanted = () => true;
    this.end(this.partial);
  }

  /** The agent gave up on the call before any answer. If the recording has one, it has gone unused. */
  abandonUnanswered(): void {
    const step = this.answer.from === "recording" ? this.answer.step : undefined;
    if (step && (step.payload?.head() || step.outcome !== "aborted") && step.outcome !== "unfinished")
      this.run.player?.reportAbandoned(step);
  }

  private deliverInOrder(deliver: () => void): void {
    const { player } = this.run;
    const release = () => {
      this.noteEvent();
      deliver();
    };
    if (this.answer.from === "recording" && player)
      player.order.scheduler.wait(String(this.answer.step.seq), { release });
    else real.setImmediate(release);
  }
}
