import type { Redactor } from "../../../exporters/redaction/redactor.js";
import { option } from "../../base/advice.js";
import { RewindError } from "../../base/errors.js";
import { readProcessStep } from "../../session/process-step.js";
import { enclosingTools, type Session } from "../../session/session.js";
import { describeCall, type Step } from "../../session/step.js";
import { KINDS } from "../../session/step-kinds.js";
import type { Track } from "../../session/tracks.js";
import { hasTrait, isUpkeep } from "../../session/traits.js";
import type { Call, CallResult } from "../call.js";
import type { DriftDetail } from "../drift.js";
import type { IgnoreRules } from "../matching/ignore.js";
import type { Answer } from "../open-call.js";
import type { TrackPlayer } from "../track-player.js";
import { type EditedCall, EditedCalls, type TransformRequest } from "./edited-calls.js";
import type { LiveOptions } from "./live-address.js";
import { LiveModels } from "./live-model.js";
import { replacedAnswer, stubStep } from "./made-steps.js";
import { ModelHistory } from "./model-history.js";
import { NewHistory } from "./new-history.js";
import { PaidAnswers } from "./paid-answers.js";
import { type ForkFiles, isLastLook, ParentAnswers } from "./parent-answers.js";
import { type ForkSettings, hasAnswerEdits, hasRequestEdits, type RequestEdits } from "./settings.js";

export interface ForkConfig extends ForkSettings {
  transform?: TransformRequest;
  ignore?: IgnoreRules;
  /** The agent must make the parent's edits itself, so none of them carries on. */
  sentOnly?: boolean;
  /** Where keys and base URLs come from. Default: ours. */
  env?: NodeJS.ProcessEnv;
  /** Told when the run leaves its parent, and at which of the parent's steps. */
  onFork?(step: number): void;
  /** Whether another process of the run has left the parent. */
  forkedElsewhere?(): boolean;
  /** Told how long a call has waited for a busy provider. */
  onWait?(ms: number): void;
  /** The words on the agent's command line that came from the session alone. */
  suppliedWords?: readonly string[];
}

export type Decision = Answer | { stop: DriftDetail };

function stub(call: Call, like?: Step): Answer {
  return { from: "recording", step: stubStep(call, like), provenance: "stub", call };
}

/** Who answers each call of a fork: the parent before the fork step, and after it the model live and tools by policy. */
export class Fork {
  /** The parent's step at which this process left it. */
  forkedAt: number | undefined;
  private readonly edited = new EditedCalls();
  private readonly history: ModelHistory;
  private readonly models: LiveModels;
  private readonly answers: ParentAnswers;
  private readonly paid: PaidAnswers;
  private readonly newHistory = new NewHistory();
  /** Once a statement has changed a database, the parent's rows may no longer be true. */
  private hasWrittenLive = false;
  private isSupplied: LiveOptions["isSupplied"];
  private waitingEdits: RequestEdits[] = [];

  constructor(
    private readonly parent: Session,
    private readonly options: ForkConfig,
  ) {
    this.answers = new ParentAnswers(parent, options.ignore);
    this.paid = new PaidAnswers(options.paid ?? [], parent.apis);
    this.history = new ModelHistory(parent.steps);
    this.models = new LiveModels(this.history, options, parent.steps);
  }

  /** For a run whose files are part of it. `isSupplied` says whether the agent had a text only from the session. */
  useFiles(files: ForkFiles, isSupplied: (text: string) => boolean): void {
    this.answers.files = files;
    this.isSupplied = (text) => this.options.suppliedWords?.some((word) => word.includes(text)) || isSupplied(text);
  }

  /** One fork serves all the turns of a session, each as a track. */
  beginTrack(track: Track | undefined): void {
    this.edited.beginTurn();
    this.newHistory.beginTrack(track);
  }

  noteResult(call: Call, result: CallResult): void {
    this.newHistory.noteResult(call, result);
  }

  get hasForked(): boolean {
    return this.forkedAt !== undefined || this.options.forkedElsewhere?.() === true;
  }

  /** Whether the user has let new effects happen, those that we cannot capture among them. */
  get isLive(): boolean {
    return this.options.toolMiss === "live" && this.hasForked;
  }

  get callTimeout(): number | undefined {
    return this.options.callTimeout;
  }

  get needsWorkspace(): boolean {
    return this.options.needsWorkspace === true;
  }

  /** The tools that must run again, because the fork step is inside them. */
  get reentered(): Step[] {
    return enclosingTools(this.parent, this.parent.steps[this.options.at ?? -1]);
  }

  /** Whether the agent is to get another answer than the step's own. */
  replaces({ step }: Step): boolean {
    return step === this.options.at && hasAnswerEdits(this.options.answer);
  }

  decide(call: Call, player: TrackPlayer, redactor: Redactor): Decision {
    try {
      const decision = this.choose(call, player, redactor);
      const asksModelLive = "from" in decision && decision.from === "live" && !decision.reentered && call.model;
      // A live answer takes its own time, so the recorded order of events can no longer be kept.
      if (this.hasForked || asksModelLive) player.order.stop();
      if (!("from" in decision)) return decision;
      if (decision.from === "recording") this.history.addServed(decision.step, decision.provenance && decision.call);
      return decision.from === "live" && call.kind === "http"
        ? { ...decision, send: this.models.watcher(call) }
        : decision;
    } catch (error) {
      if (!(error instanceof RewindError)) throw error;
      const { message, next, code } = error;
      const isOverBudget = code === "LIMIT_EXCEEDED" || undefined;
      return { stop: { reason: "cannotGoLive", step: this.forkedAt ?? player.dueStep, message, next, isOverBudget } };
    }
  }

  /** With no fork step given, any drift is the fork. Returns false when `drift` must stop the run. */
  forkAtDrift({ step, reason }: DriftDetail): boolean {
    if (this.options.at !== undefined || reason === "partial") return false;
    this.leaveParent(step);
    return true;
  }

  /** The fork step itself. */
  private atFork(step: Step, call: Call, redactor: Redactor): Decision {
    this.leaveParent(step.step);
    const marked = { ...call, forkPoint: true };
    const replaced = replacedAnswer(step, marked, this.options.answer);
    if (!replaced) return this.after(marked, step, redactor);
    const edited = call.kind === "model" ? this.applyEdits(marked, redactor).call : marked;
    return { from: "recording", step: replaced, provenance: "edited", call: edited };
  }

  /**
   * The first row that fits decides. "Later rules" are those of `after`.
   *
   * | the call                                                            | is answered                    |
   * |---------------------------------------------------------------------|--------------------------------|
   * | asks a model, once the fork is made and every earlier step is used  | live                           |
   * | matches the fork step                                               | as the fork step               |
   * | matches a tool that encloses the fork step                          | by running the tool again      |
   * | matches a step before the fork                                      | by the parent                  |
   * | matches a step after the fork                                       | by the later rules             |
   * | is a tool that third-party spans could not see                      | live; later rules once forked  |
   * | is no part of what was recorded, such as a server's set-up          | by nobody; live if allowed     |
   * | differs from the fork step, which is due and of the same kind       | as the fork step               |
   * | matches nothing, once the fork is made                              | by the later rules             |
   * | matches nothing, and no fork step was given: the fork is made here  | by the later rules             |
   * | matches nothing, and was in flight when the recording was killed    | never                          |
   * | matches nothing                                                     | not at all: the run stops      |
   */
  private choose(call: Call, player: TrackPlayer, redactor: Redactor): Decision {
    const { at } = this.options;
    const pastIsUsed = this.hasForked && player.dueStep > (at ?? -1);
    if (pastIsUsed && call.kind === "model") return this.goLive(call, redactor);

    const lookup = player.lookUp(call);
    if ("found" in lookup) {
      const { found } = lookup;
      if (found.step === at) return this.atFork(found, call, redactor);
      if (this.reentered.some(({ step }) => step === found.step)) return { from: "live", reentered: found };
      const isPast = at === undefined ? !this.hasForked : found.step < at;
      return isPast ? this.inherit(found, call, redactor) : this.after(call, found, redactor);
    }
    if ("unrecordedTool" in lookup) return this.hasForked ? this.after(call, undefined, redactor) : { from: "live" };
    if ("excused" in lookup) {
      const isLive = lookup.excused === "run" || this.goesLive(call);
      return isLive ? { from: "live", isNoStep: hasTrait(call, "private") } : { ...stub(call), isNoStep: true };
    }

    const drift = "drift" in lookup ? lookup.drift : lookup.held;
    const target = this.parent.steps[at ?? -1];
    // The code may have changed at the very step that is to go live, or the step may be one that cannot be served.
    if (target && drift.step === at && target.kind === call.kind && player.drop(target)) {
      return this.atFork({ ...target, outcome: "unfinished" }, call, redactor);
    }
    if (this.hasForked) return this.after(call, undefined, redactor);
    if (this.forkAtDrift(drift)) return this.after({ ...call, forkPoint: true }, undefined, redactor);
    return "held" in lookup ? { from: "nobody", drift } : { stop: drift };
  }

  /** A step of the past. The edits that the parent made there carry on, unless the agent now makes them itself. */
  private inherit(step: Step, call: Call, redactor: Redactor): Decision {
    const original = step.payload?.originalBody?.();
    const carriesOn = !this.options.sentOnly && (step.matchedOriginal || (step.edits && !original));
    if (!step.payload || !carriesOn) return { from: "recording", step };
    const { call: edited } = this.edited.apply(call, redactor, step.edits as RequestEdits[] | undefined);
    const sent = { ...edited, body: step.payload.requestBody(), original: original && call.body, name: step.name };
    return { from: "recording", step, call: { ...sent, usage: () => step.usage } };
  }

  /** A call after the fork, by its row in `KINDS`. `found` is the unused step of the parent that it matches. */
  private after(call: Call, found: Step | undefined, redactor: Redactor): Decision {
    if (call.kind === "model") return this.goLive(call, redactor);
    const { afterFork } = KINDS[call.kind];
    if (afterFork === "live" || hasTrait(call, "private")) return { from: "live", call };
    const { toolMiss } = this.options;
    const isOutdated = this.hasWrittenLive && call.kind === "db" && !isUpkeep(call) && !hasTrait(call, "write");
    const reuse = isOutdated ? {} : this.answers.find(call, found, redactor);
    if ("step" in reuse) {
      // When a shell or a socket opens, nothing shows yet whether it will be asked what the parent's was.
      const mayBeNew = toolMiss === "live" && (hasTrait(call, "opening") || readProcessStep(reuse.step)?.isFedLater);
      if (mayBeNew) return { from: "live", call };
      const rewritten = this.newHistory.rewrite(reuse.step);
      const step = rewritten ?? reuse.step;
      if (!this.newHistory.isStale(step)) return { from: "recording", step, provenance: rewritten && "edited", call };
      if (toolMiss === "live") return { from: "live", call };
      const why = "its result quotes an answer that the fork has changed, in a form that cannot be replaced";
      const problem = `${why}. To make the call for real, add ${option("toolMiss", "live")}`;
      return { stop: { reason: "unservable", step: step.step, expected: describeCall(call), problem } };
    }
    this.newHistory.noteNewCall(call);
    if (hasTrait(call, "transaction") || (hasTrait(call, "memory") && hasTrait(call, "write"))) return stub(call);
    this.hasWrittenLive ||= toolMiss === "live" && hasTrait(call, "write");
    const { stale, paths = [] } = reuse;
    const mayLook = stale && isLastLook(this.parent, stale) && this.answers.files?.isSafeForGit();
    if (afterFork === "reuse" || toolMiss === "live" || mayLook) return { from: "live", call };
    const otherFiles = stale ? ` on other files (${paths[0] ?? "the git repository"} differs)` : "";
    const actual = describeCall(call) + otherFiles;
    if (toolMiss === "error") return { stop: { reason: "toolMiss", step: this.forkedAt ?? 0, actual } };
    const like = this.parent.steps.find(({ kind, name }) => kind === call.kind && name === call.name);
    return stub(call, like);
  }

  /** A memory never does: its database holds the customer's real conversation. */
  private goesLive(call: Call): boolean {
    return this.isLive && !hasTrait(call, "memory", "transaction");
  }

  private goLive(call: Call, redactor: Redactor): Decision {
    // With no agent the call has a new address, and the child holds that one.
    const { http, wire, authorizeAs } = call;
    const addressed = authorizeAs && http && wire ? { ...call, http: { ...http, url: redactor.url(wire.url) } } : call;
    const edited = this.applyEdits(addressed, redactor);
    this.history.endPast(this.forkedAt ?? this.options.at ?? 0);
    const paid = this.paid.take(edited.call);
    if (paid) return paid;
    const live = this.models.prepare(edited, redactor, { ...this.options, isSupplied: this.isSupplied });
    return { from: "live", ...live, provenance: edited.call.edits === call.edits ? "live" : "edited" };
  }

  /** The fork step may be a tool's, a typed line's or a poll's, so edits wait for the first model call that has a prompt. */
  private applyEdits(call: Call, redactor: Redactor): EditedCall {
    const added = call.http?.method === "GET" ? [] : this.waitingEdits.splice(0);
    return this.edited.apply(call, redactor, added, this.options.transform);
  }

  /** Marks the step at which the run leaves its parent. Only the first call counts. */
  leaveParent(step: number): void {
    if (this.forkedAt !== undefined) return;
    const { request, transform, onFork } = this.options;
    this.forkedAt = step;
    if (hasRequestEdits(request) || transform) this.waitingEdits = [request];
    this.answers.files?.leave(step);
    onFork?.(step);
  }
}
