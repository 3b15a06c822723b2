import { placeholder } from "../../exporters/redaction/placeholder.js";
import type { Redactor } from "../../exporters/redaction/redactor.js";
import { withFlags } from "../base/advice.js";
import type { WireApi } from "../providers/wire-api.js";
import type { Facts } from "../session/facts.js";
import type { Session } from "../session/session.js";
import type { Serializer } from "../session/values/serializer.js";
import type { Call } from "./call.js";
import { type CallScope, parentSpanOf, type RunCore } from "./call-scope.js";
import { type Drift, type DriftDetail, DriftError } from "./drift.js";
import type { CommandConfig, EffectsConfig } from "./effects.js";
import { EntropyLog } from "./entropy/entropy.js";
import { RunFiles } from "./files/run-files.js";
import type { Fork } from "./fork/fork.js";
import { stubStep } from "./fork/made-steps.js";
import { exchange } from "./http/exchange.js";
import type { SendLive, WireRequest, WireResponse } from "./http/wire.js";
import { type Answer, OpenCall } from "./open-call.js";
import { state } from "./shared-state.js";
import { type PlayerOptions, TrackPlayer } from "./track-player.js";
import type { TrackRecorder } from "./track-recorder.js";
import { invoke } from "./values/invoke.js";
import type { Invocation } from "./values/value-log.js";
import { Project } from "./workspace/project.js";

const LATE_CALL =
  "a call began after its turn had ended, and was not stored in it. Await the work inside withSession, or return its " +
  "stream. If a queue runs the work, wrap each job in AsyncResource.bind.";

export interface RunConfig {
  session: string;
  /** The session's folder, where a program may ask for it. */
  location?: string;
  /** The store that holds the session which is being written. */
  store?: string;
  serializers?: readonly Serializer[];
  redactor: Redactor;
  apis: readonly WireApi[];
  /** Set when the run writes a session. */
  recorder?: TrackRecorder;
  /** Why it can write no more of it, once that is so. */
  storageFailure?(): string | undefined;
  /** Set when the run is answered from one. */
  replay?: Omit<PlayerOptions, "onDrift">;
  /** Set, with both of the above, when the run is a fork. */
  fork?: Fork;
  /** Whether clocks, random values and timers are part of the run. Default: false. */
  entropy?: boolean;
  /** See `Facts`. */
  shortSites?: boolean;
  fullCapture?: boolean;
  effects?: EffectsConfig;
  /** For a run with no `effects`: it reads today's files, and what it writes goes to an overlay. */
  overlay?: EffectsConfig;
  /** Set with `fullCapture` or `effects`. It is asked only for a command, since it looks at the disk. */
  commands?(): CommandConfig;
  /** The session that the run is answered from. */
  from?: Session;
  /** Let what cannot be served run for real. */
  runEffects?: boolean;
  /** Hosts, with or without a port, whose traffic is not a step. */
  ignoreHosts?: readonly string[];
  /** Hosts, with or without a port, that a replay may connect to. */
  allowHosts?: readonly string[];
  /** Set when the run stands for this whole process, or for one of a launched handler's turns. Default: false. */
  isProcess?: boolean;
  /** Set for one turn of a server's session. Default: false. */
  isTurn?: boolean;
  /** Called at once, since an SDK would retry a thrown miss and then report only "Connection error". */
  onDrift?(drift: Drift): void;
  onWarning?(message: string): void;
  /** The agent was kept from an address. It may have caught the error, and gone on in another way. */
  onBlocked?(address: string): void;
}

/** One track being recorded or replayed. Every step, from whichever boundary, starts at `begin`. */
export class Run implements RunCore {
  readonly session: string;
  readonly location: string;
  readonly isTurn: boolean;
  readonly serializers: readonly Serializer[];
  readonly redactor: Redactor;
  readonly apis: readonly WireApi[];
  readonly recorder: TrackRecorder | undefined;
  readonly player: TrackPlayer | undefined;
  readonly fork: Fork | undefined;
  readonly journal: EntropyLog;
  /** The journal, if the global clocks, random sources and timers are part of the run. */
  readonly entropy: EntropyLog | undefined;
  /** Both are set when the run has `effects`, and the first also with an `overlay`. */
  readonly files: RunFiles | undefined;
  readonly project: Project | undefined;
  /** Once set it stays set, so that an agent which catches the error still fails. */
  drift: DriftError | undefined;
  /** Responses that the agent has not begun to read. */
  readonly unread = new Set<OpenCall>();
  /** See `Port.beforeEachStep`. */
  beforeCall: (() => void) | undefined;
  private readonly open = new Set<OpenCall>();
  private readonly secretEnv = new Set<string>();
  private readonly warnings = new Set<string>();
  private isClaimed = false;
  ended = false;

  constructor(readonly options: RunConfig) {
    const { redactor, apis, recorder, replay } = options;
    this.session = options.session;
    this.location = options.location ?? "";
    this.isTurn = options.isTurn ?? false;
    this.serializers = options.serializers ?? [];
    this.redactor = redactor;
    this.apis = apis;
    this.recorder = recorder;
    this.fork = options.fork;
    const onDrift = (drift: DriftDetail) =>
      this.fork?.forkAtDrift(drift) ? this.player?.order.stop() : this.stop(drift);
    this.player = replay && new TrackPlayer({ ...replay, onDrift, reentered: this.fork?.reentered }, redactor);
    if (this.fork?.hasForked) this.player?.order.stop();
    this.fork?.beginTrack(replay?.track);
    this.journal = new EntropyLog(this);
    this.entropy = options.entropy ? this.journal : undefined;
    this.project = options.effects && new Project(this, options.effects);
    const files = options.effects ?? options.overlay;
    this.files = files && new RunFiles(this, files, this.project);
    this.refreshSecrets();
  }

  /** Give `described` for a request that no agent made, such as a recorded one that is sent again. */
  exchange(request: WireRequest, scope: CallScope, sendLive: SendLive, described?: Call): Promise<WireResponse> {
    return exchange(request, scope, sendLive, described);
  }

  invoke(invocation: Invocation, scope: CallScope, body: () => unknown): unknown {
    return invoke(invocation, scope, body);
  }

  /** Begins a call, or throws the drift. `describe` must redact. */
  begin(describe: () => Call, scope: CallScope): OpenCall {
    this.beforeCall?.();
    if (this.drift) throw this.drift;
    this.project?.beforeStep();
    const { player } = this;
    const [recorder, turn] = [this.ended ? undefined : this.recorder, scope.turn].map((one) =>
      this.unlessClosed(one, scope),
    );
    if (this.recorder && this.ended)
      this.options.onWarning?.(`A call was made after run "${this.session}" had ended, and was not recorded.`);
    const described = () => {
      this.refreshSecrets();
      return { site: scope.site, ...describe() };
    };
    const call = player ? described() : recorder?.safely(described);
    const answer = this.decide(call);
    const { provenance = answer.from === "live" ? "live" : "recorded" } = answer;
    const record = () =>
      call && recorder?.begin(answer.call ?? call, provenance, scope.tool?.recording, parentSpanOf(scope));
    const recording = answer.isNoStep ? undefined : recorder?.safely(record);
    if (recorder && recording && answer.from === "recording" && provenance === "recorded")
      recorder.safely(() => player?.copyInside(answer.step, recorder, recording, this.options.from));
    if (call && call.kind !== "process" && call.kind !== "input") this.claimProcess();

    const overtaken = [...this.unread];
    const open: OpenCall = new OpenCall(answer, recording, this, () => this.closed(open, overtaken));
    this.open.add(open);
    const { fork } = this;
    if (fork && call && !scope.tool) open.onResult = (result) => fork.noteResult(call, result);
    const step = call && turn?.safely(() => turn.begin(call, provenance, scope.tool?.copy?.step));
    open.copy = turn && step && { recorder: turn, step };
    if (!scope.tool) this.files?.stepBegan(open, call?.kind, call?.body.data);
    if (call) this.project?.stepBegan(open, call);
    return open;
  }

  /** Tells the user once, and keeps the warning with the session. */
  warn(text: string): void {
    const message = this.redactor.text(text);
    if (this.warnings.has(message)) return;
    this.warnings.add(message);
    this.recorder?.addFacts({ warnings: [withFlags(message)] });
    this.options.onWarning?.(message);
  }

  /** Whether a redacted text of this run is the recorded one, as far as its hidden values show. */
  isSameText(recorded: string, live: string | undefined): boolean {
    return live !== undefined && (this.options.replay?.ignore?.hidden?.same(recorded, live) ?? recorded === live);
  }

  /** Says what the run did that its session will not hold. */
  gap(text: string): void {
    this.recorder?.addFacts({ gaps: [withFlags(this.redactor.text(text))] });
  }

  /** Writes all that is known so far, for when the process may be stopped with no warning. */
  flush(): void {
    for (const call of this.unread) call.checkpoint();
    this.unread.clear();
    this.recorder?.flush();
  }

  /** Writes the calls that are still open as unfinished, and ends the track. */
  end(facts?: Facts): void {
    if (this.ended) return;
    for (const call of this.open) call.beforeRunEnds?.();
    this.ended = true;
    for (const call of this.open) call.end(call.partial);
    this.files?.end();
    this.project?.end();
    this.refreshSecrets();
    this.recorder?.end(facts);
    this.player?.order.stop();
  }

  /** The one place that chooses between the real thing and the recording. */
  private decide(call: Call | undefined): Answer {
    const failure = this.fork && this.options.storageFailure?.();
    if (failure) {
      const message = `The fork cannot be stored, so it was stopped before it paid for more: ${failure}`;
      throw this.stop({ reason: "cannotGoLive", step: this.player?.dueStep ?? 0, message });
    }
    if (!this.player || !call || call.mustBeLive) return { from: "live" };
    if (this.fork) {
      const decision = this.fork.decide(call, this.player, this.redactor);
      if ("stop" in decision) throw this.stop(decision.stop);
      return decision;
    }
    const lookup = this.player.lookUp(call);
    if ("found" in lookup) return { from: "recording", step: lookup.found };
    if ("excused" in lookup)
      return lookup.excused === "run" ? { from: "live" } : { from: "recording", step: stubStep(call) };
    if ("held" in lookup) return { from: "nobody", drift: lookup.held };
    if ("drift" in lookup && this.mayRunUnserved(call, lookup.drift)) return { from: "live" };
    if ("drift" in lookup) throw this.stop(lookup.drift);
    this.warn(`The session has no span for the tool ${call.name}, so its code runs again.`);
    return { from: "live" };
  }

  /** A queue or a timer that a turn set going runs other conversations' work in that turn's context. */
  private unlessClosed(recorder: TrackRecorder | undefined, { tool }: CallScope): TrackRecorder | undefined {
    if (!recorder?.isClosed) return recorder;
    this.options.onWarning?.(LATE_CALL);
    // A tool is served whole, so its session does not need the calls inside it.
    if (!tool?.recording) recorder.missCall();
    return undefined;
  }

  private mayRunUnserved(call: Call, drift: DriftDetail): boolean {
    const { from, runEffects, replay } = this.options;
    const step = drift.reason === "unservable" && call.kind === "process" ? from?.steps[drift.step] : undefined;
    if (!step || !runEffects || !step.payload?.hasRequestBody(call.body)) return false;
    this.player?.order.scheduler.forget(String(step.seq));
    replay?.onServe?.(step, call);
    return true;
  }

  /** A process that makes calls of its own is part of the agent, and not a command of the process that started it. */
  private claimProcess(): void {
    const self = this.options.isProcess && !this.isClaimed ? state.process : undefined;
    if (self?.lineage && !self.insideTool) self.mustRunAgain(self.lineage);
    this.isClaimed = true;
  }

  /** Keeps the first drift, and fails every call that is open or still to come. */
  stop(detail: DriftDetail): DriftError {
    if (this.drift) return this.drift;
    this.drift = new DriftError({ session: this.options.session, ...detail });
    this.options.onDrift?.(this.drift.drift);
    for (const call of this.open) call.interrupt(this.drift);
    this.player?.order.stop();
    return this.drift;
  }

  /** Also writes the earlier responses that are still unread: the agent has moved on, and may never read them. */
  private closed(call: OpenCall, overtaken: OpenCall[]): void {
    this.open.delete(call);
    this.unread.delete(call);
    this.files?.stepEnded(call);
    for (const earlier of overtaken) {
      if (this.unread.delete(earlier) && !this.ended) earlier.checkpoint();
    }
  }

  /** Checked at each call, because dotenv and its like set keys after the run has begun. */
  private refreshSecrets(): void {
    const added = this.redactor.refreshEnv().filter((name) => !this.secretEnv.has(name));
    for (const name of added) this.secretEnv.add(name);
    if (added.length === 0) return;
    const shared = Object.entries(this.redactor.envPlaceholders()).filter(([name, text]) => text !== placeholder(name));
    const sharedSecrets = shared.length > 0 ? Object.fromEntries(shared) : undefined;
    this.recorder?.addFacts({ secretEnv: added, sharedSecrets });
  }
}
