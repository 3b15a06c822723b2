import type { CommandConfig, EffectsConfig } from "../effects.js";
import type { OpenCall } from "../open-call.js";
import { real } from "../real-clock.js";
import type { Run } from "../run.js";
import type { Scope } from "../scope.js";
import { outsideRuns } from "../shared-state.js";
import type { AgentEvent, ChildEvent } from "./events.js";
import type { Likeness } from "./likeness.js";
import { Playback } from "./playback.js";
import { Relocation } from "./relocation.js";
import { type CommandRequest, commandName, describeCommand, likenessIn } from "./request.js";
import { readTranscript, type Start, Transcript } from "./transcript.js";

const UNCAPTURED =
  "A command wrote straight to the terminal, so replay does not show that output. To keep it, record with the output piped.";

/**
 * One child process, as one step. The boundary tells it what the agent does and, if it is live, what the real child
 * does. The agent hears of a live child and of a served one in the same way, through `listen` or `wait`.
 */
export class Command {
  readonly isLive: boolean;
  /** Set for a live command in a fork or a replay. */
  readonly relocation: Relocation | undefined;
  /** The streams that the agent reads. The step ends once the child has exited and these have ended. */
  readonly reading: Set<string>;
  isAwaited = true;
  private readonly run: Run;
  private readonly call: OpenCall;
  private readonly likeness: Likeness;
  private readonly transcript = new Transcript();
  private readonly recorded: ReturnType<typeof readTranscript> | undefined;
  private readonly heard: ChildEvent[] = [];
  private playback: Playback | undefined;
  private listener: (event: ChildEvent) => void = () => {};
  private hasExited = false;

  constructor(request: CommandRequest, reading: string[], scope: Scope, config: CommandConfig) {
    const { run } = scope;
    const { from, effects, fullCapture } = run.options;
    this.run = run;
    this.reading = new Set(reading);
    this.likeness = likenessIn(run, config);
    if (from && !from.facts.roots && !fullCapture && !run.fork?.isLive) {
      const actual = `the command ${commandName(request, run)}`;
      const why = "the session was recorded without its commands";
      throw run.stop({ reason: "effect", step: run.player?.dueStep ?? 0, actual, why });
    }
    (effects ? scope.turn : run.recorder)?.addFacts({ folders: config.roots.recorded });
    this.call = run.begin(() => describeCommand(request, run, config, this.likeness), scope);
    const { answer } = this.call;
    this.call.partial = () => this.transcript.result(run.redactor);
    this.call.noteEvent();
    this.isLive = answer.from === "live";
    if (answer.from === "recording") {
      this.recorded = readTranscript(answer.step, this.isMadeUp, reading);
      this.transcript.start = { ...this.recorded.start };
    }
    if (!this.isLive) return;
    run.project?.beforeProcess();
    if (run.player && effects) this.relocation = this.relocate(request, effects);
  }

  /** The process id, or why the child did not start. The boundary fills it in for a live one. */
  get start(): Start {
    return this.transcript.start;
  }

  /** The step's place in the session that is being written. */
  get place(): { track: string; seq: number } | undefined {
    const { recorder } = this.run;
    return recorder && this.call.recording && { track: recorder.track, seq: this.call.recording.seq };
  }

  /** Starts the flow of events, each in a pass of the event loop of its own. */
  listen(listener: (event: ChildEvent) => void): void {
    const { run, call, recorded, likeness, isMadeUp } = this;
    const { player } = run;
    this.listener = listener;
    if (call.answer.from === "nobody") void call.hold(call.answer.drift);
    if (this.start.error) this.end();
    else if (call.answer.from === "recording" && recorded && player) {
      this.playback = new Playback(call.answer.step, recorded.events, this, { run, player, likeness, isMadeUp });
      call.beforeRunEnds = () => this.playback?.stop();
    }
  }

  /** For a call that waits for the child: all that it did, at once. */
  wait(runLive: () => ChildEvent[]): ChildEvent[] {
    const { answer } = this.call;
    if (answer.from === "nobody") throw this.run.stop(answer.drift);
    const served = (this.recorded?.events ?? []).flatMap((event): ChildEvent[] => {
      if (event.type === "out") return [{ ...event, bytes: this.likeness.withNewNames(event.bytes) }];
      return event.type === "exit" ? [event] : [];
    });
    try {
      const events = this.isLive ? runLive().flatMap((event) => this.asAgentSees(event)) : served;
      for (const event of events) this.transcript.add(event);
      return events;
    } finally {
      this.end();
    }
  }

  /** Takes what the real child did. */
  hear(event: ChildEvent): void {
    const wasIdle = this.heard.length === 0;
    this.heard.push(...this.asAgentSees(event));
    if (wasIdle && this.heard.length > 0) real.setImmediate(() => this.deliverHeard());
  }

  /** The same, for a boundary that keeps events apart by itself. Gives the events as the agent is to get them. */
  hearAtOnce(event: ChildEvent): ChildEvent[] {
    const events = this.asAgentSees(event);
    for (const one of events) this.deliver(one);
    return events;
  }

  /** Takes what the agent does. */
  say(event: AgentEvent): void {
    if (this.call.ended || this.hasExited) return;
    if (this.run.recorder) this.transcript.add(event);
    this.playback?.take(event);
  }

  /** The agent has closed its end of a stream. */
  stopReading(stream: string): void {
    if (this.reading.delete(stream) && this.hasExited && this.reading.size === 0) this.end();
  }

  /** For a child that outlives the agent: `hearRest` may tell of its last output, which no one is left to listen to. */
  beforeRunEnds(hearRest: () => void): void {
    this.call.beforeRunEnds = () => {
      hearRest();
      for (const event of this.heard)
        if (event.type === "out" && !this.reading.has(event.stream)) this.transcript.add(event);
    };
  }

  /** Says why replay will not be able to serve this step. */
  spoil(problem: string): void {
    this.transcript.problem = problem;
  }

  /** The child has turned out to be no command, so no step is written. Its events still reach the agent. */
  discard(): void {
    this.call.discard();
  }

  /** Asked just before the step is written. */
  discardIf(test: () => boolean): void {
    this.call.isUnwanted = test;
  }

  deliver(event: ChildEvent): void {
    if (this.run.recorder && !this.call.ended) this.transcript.add(event);
    this.call.noteEvent();
    if (event.type === "out-end") this.reading.delete(event.stream);
    this.hasExited ||= event.type === "exit";
    // First, so that what the command changed is in place before the agent hears that it is over.
    if (this.hasExited && this.reading.size === 0) this.end();
    this.listener(event);
  }

  private get isMadeUp(): boolean {
    const { answer } = this.call;
    // A fork's child stores such an answer as the events that it gave.
    return answer.provenance === "edited" || answer.provenance === "stub";
  }

  private deliverHeard(): void {
    const event = this.heard.shift();
    if (this.heard.length > 0) real.setImmediate(() => this.deliverHeard());
    if (event) this.deliver(event);
  }

  private asAgentSees(event: ChildEvent): ChildEvent[] {
    if (!this.relocation || (event.type !== "out" && event.type !== "out-end")) return [event];
    const { stream } = event;
    const bytes = this.relocation.outward(stream, event.type === "out" ? event.bytes : undefined);
    const out: ChildEvent[] = bytes.length > 0 ? [{ type: "out", stream, bytes }] : [];
    return event.type === "out" ? out : [...out, event];
  }

  private end(): void {
    this.playback?.stop();
    if (this.isLive && this.start.uncaptured && !this.call.ended && !this.call.isUnwanted?.())
      this.run.warn(UNCAPTURED);
    this.call.end(this.call.partial);
  }

  private relocate(request: CommandRequest, { roots }: EffectsConfig): Relocation {
    const { fork, project, files } = this.run;
    const workspace = fork?.hasForked ? project?.workspace("commands") : undefined;
    if (!fork?.hasForked || workspace) return outsideRuns(() => new Relocation(roots, files, workspace, request.cwd));
    const line = commandName(request, this.run);
    const message = `The fork did not run the command ${line}, as it has no workspace to run it in. ${project?.problem ?? ""}`;
    throw this.run.stop({ reason: "cannotGoLive", step: fork.forkedAt ?? 0, message: message.trim() });
  }
}
