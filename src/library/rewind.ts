import { openStore } from "../../exporters/stores/open-store.js";
import type { Store } from "../../exporters/stores/store.js";
import { installBoundaries } from "../boundaries/list.js";
import { type ListFilter, listSessions } from "../catalog/listing.js";
import { openSession } from "../catalog/locate.js";
import type { PackResult } from "../catalog/packing.js";
import { isReplayProcess } from "../engine/scope.js";
import { diffSessions, type SessionDiff } from "../inspect/diff/diff-sessions.js";
import { diffSteps, type StepDiff } from "../inspect/diff/diff-steps.js";
import { type Entropy, type EntropyChoice, entropyDraw } from "../inspect/entropy.js";
import { type StepChoice, selectStep } from "../inspect/select-step.js";
import { type PromptContext, promptContext } from "../inspect/step-detail.js";
import { type SessionSummary, summarize } from "../inspect/summary.js";
import { type Timeline, type TimelineFilter, timelineOf } from "../inspect/timeline.js";
import { type ToolCall, type ToolChoice, toolCall } from "../inspect/tool-call.js";
import { type Verification, verifySession } from "../inspect/verification.js";
import { APIS } from "../providers/registry.js";
import { type RecordedRun, recordRun } from "../runners/function/record-run.js";
import { type RunOptions, runSettings } from "../runners/function/work.js";
import type { Tags } from "../runners/turns.js";
import { readSession, refuseAltered, type Session } from "../session/session.js";
import { bindHarness } from "./harness/bind.js";
import { defineTools, type Runnable, type Tools } from "./harness/define.js";
import type { ModelSource } from "./presets/model-source.js";
import type { AnyModel } from "./presets/model-types.js";
import { Replay, type ReplayHost } from "./replay.js";

export interface RewindOptions<T extends Tools> extends RunOptions {
  /** Default: `$REWIND_STORE`, else `.rewind`. */
  store?: string;
  /** For every harness that this runs. */
  tools?: T;
}

export interface RecordRunOptions<Input> {
  /** Default: the date and time. An id in use is an error. */
  id?: string;
  /** Stored with the run, and given to the harness as `ctx.input`. */
  input?: Input;
  /** For finding the session again, as in `list --where`. */
  tags?: Tags;
  /** Store every payload whole. Default: false. */
  plain?: boolean;
}

/** Records and replays harnesses. Each `session` is a selector, as on the command line: an id, `latest`, a path. */
export class Rewind<T extends Tools = Tools, Model = AnyModel> {
  readonly #store: Store;
  readonly #host: ReplayHost;

  constructor(options: RewindOptions<T>, models: ModelSource) {
    this.#store = openStore(options.store);
    this.#host = {
      store: this.#store,
      settings: runSettings(options),
      models,
      tools: options.tools && defineTools(options.tools),
    };
    installBoundaries("always");
  }

  /** Runs the harness live and saves a session. If the harness throws, so does this, and the session is still saved. */
  async recordRun<Result, Input = undefined>(
    options: RecordRunOptions<Input>,
    harness: Runnable<T, Model, Result, Input>,
  ): Promise<RecordedRun<Awaited<Result>>> {
    const { models, tools, settings } = this.#host;
    const work = bindHarness(harness, { client: await models(!isReplayProcess()), tools, recording: true });
    return (await recordRun({ ...options, store: this.#store }, work, settings)) as RecordedRun<Awaited<Result>>;
  }

  /** Runs the harness offline and gives its result. Throws a `DriftError` if it does not do what was recorded. */
  async replayRun<Result, Input = unknown>(
    session: string,
    harness: Runnable<T, Model, Result, Input>,
  ): Promise<Awaited<Result>> {
    return (await this.replay(session)).run(harness);
  }

  /** Opens and verifies a session, to run or fork it any number of times. */
  async replay(session: string): Promise<Replay<T, Model>> {
    return new Replay(await this.#trusted(session), this.#host);
  }

  async summary(session: string): Promise<SessionSummary> {
    return summarize(await this.#open(session));
  }

  async listSessionSummaries(filter?: ListFilter): Promise<SessionSummary[]> {
    return (await listSessions(this.#store, filter)).sessions;
  }

  async timeline(session: string, filter?: TimelineFilter): Promise<Timeline> {
    return timelineOf(await this.#open(session), filter);
  }

  async promptContext(session: string, choice?: StepChoice): Promise<PromptContext> {
    return promptContext(await this.#trusted(session), choice);
  }

  async toolCall(session: string, choice?: ToolChoice): Promise<ToolCall> {
    return toolCall(await this.#trusted(session), choice);
  }

  async entropyDraw(session: string, choice?: EntropyChoice): Promise<Entropy> {
    return entropyDraw(await this.#trusted(session), choice);
  }

  /** Two runs, aligned. */
  diff(session: string, other: string): Promise<SessionDiff>;
  /** Two steps of one run. */
  diff(session: string, step: number, otherStep: number): Promise<StepDiff>;
  async diff(session: string, other: string | number, otherStep?: number): Promise<SessionDiff | StepDiff> {
    const first = await this.#trusted(session);
    if (typeof other === "string") return diffSessions(first, await this.#trusted(other));
    return diffSteps(selectStep(first, { step: other }), selectStep(first, { step: otherStep }));
  }

  async verify(session: string): Promise<Verification> {
    return verifySession(await this.#open(session));
  }

  async pack(session: string, file: string): Promise<PackResult> {
    const { packSession } = await import("../catalog/packing.js");
    return packSession(await this.#open(session), file, { rules: this.#host.settings.rules });
  }

  async unpack(file: string, { id }: { id?: string } = {}): Promise<SessionSummary> {
    const { unpackSession } = await import("../catalog/packing.js");
    return summarize(await unpackSession(file, this.#store, id));
  }

  async #open(selector: string): Promise<Session> {
    const session = await openSession(selector, this.#store);
    const { apis } = this.#host.settings;
    return apis.length > APIS.length ? readSession(session.files, apis) : session;
  }

  /** For results that have no field in which to say that the session was altered. */
  async #trusted(selector: string): Promise<Session> {
    const session = await this.#open(selector);
    refuseAltered(session);
    return session;
  }
}
