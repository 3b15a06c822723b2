import { option } from "../../base/advice.js";
import { describeCall, type Step } from "../../session/step.js";
import type { DriftDetail } from "../drift.js";
import { real } from "../real-clock.js";
import type { Run } from "../run.js";
import type { TrackPlayer } from "../track-player.js";
import { type AgentEvent, type ChildEvent, type CommandEvent, isFromAgent } from "./events.js";
import { ExpectedInput } from "./expected-input.js";
import type { Likeness } from "./likeness.js";

const PATIENCE_MS = 250;

export interface Audience {
  deliver(event: ChildEvent): void;
  /** The streams that the agent still reads. */
  readonly reading: ReadonlySet<string>;
  /** Whether a real child would keep the agent's process alive. */
  readonly isAwaited: boolean;
}

/** The playbacks that wait for the agent. They share one listener, as Node warns of many. */
const waiting = new Set<() => void>();
const onDrained = () => {
  for (const tell of [...waiting]) tell();
};

/** Plays what a child did. Each event waits for its place in the order, and for all that the agent did before it. */
export class Playback {
  private position = 0;
  private readonly inputs = new Map<string, ExpectedInput>();
  /** How many bytes of each input lie before `position`. */
  private readonly passed = new Map<string, number>();
  private readonly outputs = new Map<string, { whole: Buffer; offset: number }>();
  /** How many signals the agent has sent that no recorded one has been matched with. */
  private signals = 0;
  private isQueued = false;
  private isStopped = false;
  private endHold: (() => void) | undefined;

  constructor(
    private readonly step: Step,
    private readonly events: CommandEvent[],
    private readonly audience: Audience,
    private readonly context: { run: Run; player: TrackPlayer; likeness: Likeness; isMadeUp: boolean },
  ) {
    // The start has a place in the order too, so that no later event overtakes a command that local work leads to.
    this.inTurn(() => {});
  }

  take(event: AgentEvent): void {
    if (this.context.isMadeUp) return;
    if (event.type === "kill") this.kill(event.signal);
    else {
      const input = this.inputOf(event.stream);
      if (event.type === "in") input.add(event.bytes);
      else input.ended = true;
      if (input.isWrong && input.ended) this.reportWrongInput();
    }
    this.advance();
  }

  /** The step is over, or the run is. */
  stop(): void {
    this.isStopped = true;
    this.stopWaiting();
    this.reportWrongInput();
  }

  private kill(signal: string): void {
    this.signals++;
    const has = (type: string) => this.events.some((event) => event.type === type);
    const { run, player } = this.context;
    if (has("exit")) {
      if (!has("kill") && !has("timeout")) player.reportAbandoned(this.step);
    } else if (!has("kill") || run.fork?.hasForked) {
      // It outlived the recorded agent, but this one goes on and must hear of the exit.
      const ends = [...this.audience.reading].map((stream): ChildEvent => ({ type: "out-end", stream }));
      this.events.push(...ends, { type: "exit", exit: { code: null, signal } });
    }
  }

  private advance(): void {
    if (this.isQueued || this.isStopped) return;
    this.stopWaiting();
    let event = this.events[this.position];
    while (event && isFromAgent(event) && this.hasHappened(event)) event = this.events[++this.position];
    // Other input would have had another answer.
    const isWrong = this.wrongInput() !== undefined;
    if (event && !isFromAgent(event) && !isWrong) this.play(event);
    else {
      if (isWrong) this.hold();
      if (waiting.size === 0) process.on("beforeExit", onDrained);
      waiting.add(this.whenDrained);
    }
  }

  private play(event: ChildEvent): void {
    this.position++;
    this.inTurn(() =>
      this.audience.deliver(event.type === "out" ? { ...event, bytes: this.nextOutput(event) } : event),
    );
  }

  private nextOutput({ stream, bytes }: { stream: string; bytes: Buffer }): Buffer {
    const chunks = () =>
      this.events.flatMap((event) => (event.type === "out" && event.stream === stream ? event.bytes : []));
    const { whole, offset } = this.outputs.get(stream) ?? { whole: Buffer.concat(chunks()), offset: 0 };
    this.outputs.set(stream, { whole, offset: offset + bytes.length });
    return this.context.likeness.withNewNames(whole, offset, offset + bytes.length);
  }

  private inTurn(work: () => void): void {
    this.isQueued = true;
    const release = () => {
      this.isQueued = false;
      if (this.isStopped) return;
      try {
        work();
      } finally {
        this.advance();
      }
    };
    if (this.context.isMadeUp) real.setImmediate(release);
    else this.context.player.order.scheduler.wait(String(this.step.seq), { release });
  }

  private hasHappened(event: AgentEvent): boolean {
    if (event.type === "kill") return this.signals > 0 && this.signals-- > 0;
    const input = this.inputOf(event.stream);
    if (event.type === "in-end") return input.ended;
    const end = (this.passed.get(event.stream) ?? 0) + event.bytes.length;
    if (input.reached >= end) this.passed.set(event.stream, end);
    return input.reached >= end;
  }

  private inputOf(stream: string): ExpectedInput {
    let input = this.inputs.get(stream);
    if (input) return input;
    const own = this.events.filter((event) => "stream" in event && event.stream === stream);
    const writes = own.flatMap((event) => (event.type === "in" ? [event.bytes] : []));
    const exited = this.events.some(({ type }) => type === "exit") && !this.events.some(({ type }) => type === "kill");
    const allowsMore = exited && writes.length > 0 && !own.some(({ type }) => type === "in-end");
    input = new ExpectedInput(writes, allowsMore, this.context.likeness, this.context.run.redactor);
    this.inputs.set(stream, input);
    return input;
  }

  private wrongInput(): ExpectedInput | undefined {
    return [...this.inputs.values()].find(({ isWrong }) => isWrong);
  }

  private reportWrongInput(): void {
    if (this.wrongInput()) this.context.run.stop(this.drift());
  }

  private readonly whenDrained = () => {
    // A hold may itself have become the place of a fork, after which the order no longer reports it.
    const isReported = this.endHold !== undefined && !this.context.player.order.stopped;
    if (this.audience.isAwaited && !isReported) this.hold();
  };

  private hold(): void {
    const { player, run } = this.context;
    this.endHold?.();
    if (player.order.stopped) {
      // After a fork nothing watches for a standstill. The rest of a line gets a moment to come.
      const timer = real.setTimeout(() => run.stop(this.drift()), PATIENCE_MS);
      this.endHold = () => real.clearTimeout(timer);
    } else this.endHold = player.order.hold(this.drift());
  }

  private stopWaiting(): void {
    this.endHold?.();
    this.endHold = undefined;
    waiting.delete(this.whenDrained);
    if (waiting.size === 0) process.off("beforeExit", onDrained);
  }

  /** Why the playback cannot go on. */
  private drift(): DriftDetail {
    const { step, outcome } = this.step;
    const expected = describeCall(this.step);
    const next = this.events[this.position];
    const input = this.wrongInput() ?? (next?.type === "in" ? this.inputOf(next.stream) : undefined);
    if (input && this.context.run.fork?.hasForked) {
      const message = `The fork stopped, as the agent wrote new input to ${expected}, which was served from step ${step} and so is not running.`;
      const advice = `Fork at that step or an earlier one, with ${option("toolMiss", "live")}.`;
      return { reason: "cannotGoLive", step, message, next: advice };
    }
    if (input) return { reason: "mismatch", step, expected, actual: expected, difference: input.difference() };
    return { reason: "partial", step, expected, outcome: next ? "ended by the agent" : outcome };
  }
}
