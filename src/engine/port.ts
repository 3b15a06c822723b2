/** All that a boundary may use of the engine. */

import type { Redactor } from "../../exporters/redaction/redactor.js";
import { withFlags } from "../base/advice.js";
import type { DrawApi, DrawValue } from "../session/journal.js";
import type { NoteKind } from "../session/notes.js";
import type { Step } from "../session/step.js";
import { Command } from "./commands/command.js";
import { type CommandRequest, recordedCommand } from "./commands/request.js";
import type { CommandConfig, EffectsConfig } from "./effects.js";
import type { CallSite, StartRealTimer } from "./entropy/entropy.js";
import type { TimerHandle, TimerRequest } from "./entropy/virtual-timer.js";
import type { RunFiles } from "./files/run-files.js";
import { DEFAULT_CALL_TIMEOUT } from "./fork/settings.js";
import type { SendLive, WireRequest, WireResponse } from "./http/wire.js";
import { endpointOf } from "./matching/endpoint.js";
import { currentScope, inScope, type Scope, scopeForCall } from "./scope.js";
import { type AgentProcess, state } from "./shared-state.js";
import type { TrackRecorder } from "./track-recorder.js";
import { Conversation, Incoming, type Opening } from "./values/conversation.js";
import { type Arrival, invoke, peekArrival, receive } from "./values/invoke.js";
import { type Invocation, ValueLog } from "./values/value-log.js";

export type { ChildEvent } from "./commands/events.js";
export { MAX_BYTES as MAX_COMMAND_BYTES } from "./commands/transcript.js";
export { clearTimer } from "./entropy/virtual-timer.js";
export type { Access, PathUse } from "./files/access.js";
export { allowsBody, type BodyReader, READ_AHEAD, readerOfChunks, wholeBody } from "./http/wire.js";
export { isLoopback } from "./matching/endpoint.js";
export { inCallOrder, trackLocalWork } from "./order/local-work.js";
export { MAX_DELAY_MS, real } from "./real-clock.js";
export { installOnce, keepScope, outsideRuns, tryOutsideRuns } from "./scope.js";
export type {
  AgentProcess,
  CallSite,
  Command,
  CommandRequest,
  Conversation,
  Invocation,
  SendLive,
  TimerHandle,
  WireRequest,
  WireResponse,
};

/**
 * A boundary's handle on one place in a run. The boundary describes a call and says how to make it for real. The engine
 * decides whether to make it or to serve it, and records it, so a boundary has the same code for record, replay and fork.
 */
export class Port {
  constructor(private readonly scope: Scope) {}

  /** An HTTP request, as one step. */
  exchange(request: WireRequest, live: SendLive): Promise<WireResponse> {
    return this.scope.run.exchange(request, this.scope, live);
  }

  /** A function call, such as a tool or a file read, as one step. `live` may return a value, a promise or an iterable. */
  invoke<Result>(call: Invocation, live: () => Result): Result {
    return invoke(call, this.scope, live) as Result;
  }

  /** Waits for something that comes unasked, such as a typed line, as one step. */
  receive(arrival: Arrival, live: () => Promise<unknown>): Promise<unknown> {
    return receive(arrival, this.scope, live);
  }

  /** On replay, what `receive` will give next. */
  peek(arrival: Arrival): unknown {
    return peekArrival(arrival, this.scope);
  }

  /** Opens a two-way connection. The opening is a step, and so is each message after it. */
  converse<Opened, Message>(opening: Opening<Opened>, live: () => Opened): Conversation<Opened, Message> {
    return new Conversation(opening, this.scope, live);
  }

  /** The messages that come on a connection which has no opening step. `name` is theirs, and no other's in the run. */
  incoming<Message>(name: string, isLive: boolean): Incoming<Message> {
    return new Incoming({ kind: "input", name }, this.scope, isLive);
  }

  /** A child process, as one step. `reading` names the streams of it that the agent reads. The run must have `commands`. */
  command(request: CommandRequest, reading: string[]): Command {
    return new Command(request, reading, this.scope, this.commands as CommandConfig);
  }

  expectsCommand(request: CommandRequest): boolean {
    const { commands } = this;
    return commands !== undefined && recordedCommand(request, this.scope.run, commands) !== undefined;
  }

  /** Set when child processes are part of the run. */
  get commands(): CommandConfig | undefined {
    return this.scope.run.options.commands?.();
  }

  /** False for a session from before databases and sockets were steps. Such calls are then left to the guard. */
  get hasFullCapture(): boolean {
    return this.scope.run.options.fullCapture === true;
  }

  /** Whether a Python server stored its calls to this address. It knows no protocol on top of HTTP, such as MCP. */
  wasPlainHttp(url: string): boolean {
    const { facts, steps = [] } = this.scope.run.options.from ?? {};
    if (facts?.language !== "python") return false;
    const endpoint = endpointOf("POST", this.redactor.url(url));
    return steps.some(({ payload }) => payload?.http && endpointOf(payload.http.method, payload.http.url) === endpoint);
  }

  /** Whether a framework's tools ran, when the turn that is being served was recorded, without being steps. */
  get toolsWereUnhooked(): boolean {
    const { facts, outsideRun } = this.scope.run.options.replay?.track ?? {};
    return facts !== undefined && !facts.process && !outsideRun && (!facts.fullCapture || facts.unhooked === true);
  }

  /** Call it when a framework's tools are not steps. */
  noteUnhookedTools(): void {
    for (const recorder of this.recorders) recorder.addFacts({ unhooked: true });
  }

  /** On replay, the steps that the agent has yet to use, in their order. */
  get unusedSteps(): readonly Step[] {
    return this.scope.run.player?.unused ?? [];
  }

  /** Call it before starting a process that is no step, and whose file calls are not seen. */
  beforeProcess(): void {
    this.scope.run.project?.beforeProcess();
  }

  /** For an effect that is not captured: a recording says that it lacks it, and a replay stops before it. */
  cannotServe(actual: string, why: string): void {
    const { run } = this.scope;
    if (run.player && !this.runsEffects && !run.fork?.isLive)
      throw run.stop({ reason: "effect", step: run.player.dueStep, actual: run.redactor.text(actual), why });
    this.gap(`It lacks ${actual}, since ${why}.`);
  }

  /** Whether the user lets what cannot be served run for real. */
  get runsEffects(): boolean {
    return this.scope.run.options.runEffects === true;
  }

  /** Whether the recording has an unused step for exactly this call. */
  expects(call: Invocation): boolean {
    const { run } = this.scope;
    const named = run.player?.unused.filter(({ name }) => name === call.name) ?? [];
    const request = named.length > 0 ? new ValueLog(call, run).call().body.data : undefined;
    return named.some((step) => step.payload && this.scope.run.isSameText(step.payload.requestBody().data, request));
  }

  /** Whether `draw` and `timer` are recorded in this run. If not, they pass through. */
  get keepsEntropy(): boolean {
    return this.scope.run.entropy !== undefined;
  }

  /** See `Facts.shortSites`. */
  get hasShortSites(): boolean {
    return this.scope.run.options.shortSites === true;
  }

  /** Something small that is no step and no secret, such as a statement's columns: `live`, or on replay the recorded one. */
  fact(name: string, live: string): string {
    return this.scope.run.journal.draw("fact", packageSite(name), this.scope, live);
  }

  /** On replay, what `rememberStartUp` was given in the recorded process. */
  startUpAnswer(key: string): string | undefined {
    return this.scope.run.options.from?.facts.startUp?.[this.redactor.text(key)];
  }

  /** A clock reading or a random value: `live` when recording, and the recorded value on replay. It is not a step. */
  draw<Value extends DrawValue>(api: DrawApi, site: CallSite, live: Value): Value {
    return this.scope.run.entropy?.draw(api, site, this.scope, live) ?? live;
  }

  /** A timer that replay fires at its recorded place in the order of events, with no wait. */
  timer(request: TimerRequest, site: CallSite, startReal: StartRealTimer): TimerHandle {
    return this.scope.run.entropy?.timer(request, site, this.scope, startReal) ?? startReal(request.callback);
  }

  /**
   * Gives events that no clock brings a place in the recorded order. Call `fire` for each real one. `callback` is then
   * called at once, unless the event comes from the recording, in which case it is called at its place.
   */
  events(site: CallSite, callback: () => void): { fire(): void; close(): void } {
    let fireLive: (() => void) | undefined;
    const listen = (fire: () => void): TimerHandle => {
      fireLive = fire;
      const handle = { refresh() {}, close() {}, unref: () => handle };
      return handle;
    };
    const timer = this.timer({ callback, delayMs: 0, repeats: true, listen }, site, listen).unref();
    return { fire: () => fireLive?.(), close: () => void timer.close() };
  }

  /** What to do with traffic that is not a step. To swallow it is to report success and send nothing. */
  unrecorded(traffic: "connection" | "telemetry"): "allow" | "block" | "swallow" {
    const { player, fork } = this.scope.run;
    if (!player) return "allow";
    if (traffic === "telemetry") return "swallow";
    return fork?.isLive ? "allow" : "block";
  }

  /** Reports a blocked connection, which becomes the run's verdict. */
  blocked(address: string, message: string): void {
    this.warn(message);
    this.scope.run.options.onBlocked?.(address);
  }

  /** Tells the user once, and stores the warning with the session. */
  warn(message: string): void {
    this.scope.run.warn(message);
  }

  /** Says what the run did that its session will not hold, which makes the session `incomplete`. */
  gap(message: string): void {
    this.scope.run.gap(message);
    this.scope.turn?.addFacts({ gaps: [withFlags(this.redactor.text(message))] });
  }

  /** Stores something that is not a step, if the run writes a session. It must be redacted already. */
  note(kind: NoteKind, note: unknown): void {
    if (!this.scope.run.ended) this.scope.run.recorder?.note(kind, note);
  }

  /** Set, with `files`, when files, commands, variables and output are part of the run. */
  get effects(): EffectsConfig | undefined {
    return this.scope.run.options.effects;
  }

  get files(): RunFiles | undefined {
    const { files, ended, options } = this.scope.run;
    // What a library run left going, such as a logger, belongs to the app again.
    return ended && options.overlay ? undefined : files;
  }

  /** True in a replay and in a fork. It is for a boundary that must replace a whole device, as stdin does. */
  get isReplaying(): boolean {
    return this.scope.run.player !== undefined;
  }

  /** Whether a tool has begun and not ended, anywhere in a run that writes a session. */
  get isToolRunning(): boolean {
    return Boolean(this.scope.run.recorder?.runningTools);
  }

  get hasForked(): boolean {
    return this.scope.run.fork?.hasForked === true;
  }

  /** How many seconds a fork waits for a provider that sends nothing. */
  get callTimeout(): number {
    return this.scope.run.fork?.callTimeout ?? DEFAULT_CALL_TIMEOUT;
  }

  get allowHosts(): readonly string[] {
    return this.scope.run.options.allowHosts ?? [];
  }

  get ignoreHosts(): readonly string[] {
    return this.scope.run.options.ignoreHosts ?? [];
  }

  get redactor(): Redactor {
    return this.scope.run.redactor;
  }

  /** The tool whose body the code is in, if any. Replay serves a tool whole, and does not run its body. */
  get tool(): { readonly ended: boolean } | undefined {
    return this.scope.tool;
  }

  /** Set when the run stands for this whole process, and not for one function in it. */
  get process(): AgentProcess | undefined {
    return this.scope.run.options.isProcess ? state.process : undefined;
  }

  /** Whether this is a process that is being recorded, outside any of the turns that it may have. */
  get isShared(): boolean {
    return this.process !== undefined && !this.isReplaying && !this.scope.turn;
  }

  isSameRun(other: Port): boolean {
    return this.scope.run === other.scope.run;
  }

  /** Runs `work` at this port's place in the run, from wherever it is called. */
  enter<T>(work: () => T): T {
    return inScope(this.scope, work);
  }

  /** Calls `listener` just before each step begins: the last moment at which buffered input can be the earlier step. */
  beforeEachStep(listener: () => void): void {
    this.scope.run.beforeCall = listener;
  }

  /** A value that is made once for the run, or once for all the runs that stand for this process. */
  stateFor<T>(name: string, create: () => T): T {
    const owner = this.process ?? this.scope.run;
    const values = state.boundaryState.get(owner) ?? new Map<string, unknown>();
    if (!values.has(name)) state.boundaryState.set(owner, values.set(name, create()));
    return values.get(name) as T;
  }

  private get recorders(): TrackRecorder[] {
    return [this.scope.run.recorder, this.scope.turn].filter((recorder) => recorder !== undefined);
  }
}

/** Keeps an answer that the process will not ask for again, so that each later turn is stored with it. */
export function rememberStartUp(key: string, answer: string): void {
  state.startUp.set(key, answer);
}

/** Has `work` done before the next run begins. */
export function beforeNextRun(work: () => void): void {
  state.beforeRun.add(work);
}

/** The call site for a draw or a timer that a boundary makes itself, and that so has no line in the agent's code. */
export function packageSite(packageName: string): CallSite {
  return { packageName, lines: [], lineExists: () => true };
}

/** The port of the run that the calling code is in, if any. */
export function currentPort(): Port | undefined {
  const scope = currentScope();
  return scope && new Port(scope);
}

/** The same, but outside any run it gives the port of `RewindInstrumentation`, which records HTTP calls and tools. */
export function portForCall(): Port | undefined {
  const scope = scopeForCall();
  return scope && new Port(scope);
}

export function agentProcess(): AgentProcess | undefined {
  return state.process;
}

/** Whether the calling code is under `outsideRuns`, as opposed to being the app's own and in no run. */
export function isOwnCall(): boolean {
  return state.scopes.getStore() === null;
}
