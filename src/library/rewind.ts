import { openStore } from "../../exporters/stores/open-store.js";
import { assertOneOf } from "../base/assertions.js";
import type { Deleted } from "../catalog/erasing/plan-deletion.js";
import type { ListedSession } from "../catalog/findings.js";
import type { ListFilter } from "../catalog/list-filter.js";
import type { PackResult } from "../catalog/packing.js";
import { isReplayProcess } from "../engine/scope.js";
import type { BudgetLimits } from "../explore/budget.js";
import type { Edits } from "../explore/edits.js";
import type { ExperimentEstimate, ExperimentFile, ExperimentProgress } from "../explore/experiment/experiment-file.js";
import type { Goal } from "../explore/goals.js";
import type { Scorer } from "../explore/scorers/scorer.js";
import type { SessionDiff } from "../inspect/diff/diff-sessions.js";
import type { StepDiff } from "../inspect/diff/diff-steps.js";
import type { Entropy, EntropyChoice } from "../inspect/entropy.js";
import type { Finding } from "../inspect/findings/detect.js";
import type { StepChoice } from "../inspect/select-step.js";
import type { PromptContext, ToolCall, ToolChoice } from "../inspect/step-detail.js";
import type { SessionSummary } from "../inspect/summary.js";
import type { Timeline, TimelineFilter } from "../inspect/timeline.js";
import type { Verification } from "../inspect/verification.js";
import { openSelected } from "../operations/open-session.js";
import { type Operation, type OperationContext, runOperation } from "../operations/operation.js";
import type { Triage } from "../operations/triage.js";
import { APIS } from "../providers/registry.js";
import { type RecordedRun, recordRun } from "../runners/function/record-run.js";
import type { Tags } from "../runners/turns.js";
import { refuseAltered } from "../session/session.js";
import { type GoLiveOptions, liveContextOf, liveInputOf, type ReplayHost } from "./go-live.js";
import { bindHarness } from "./harness/context.js";
import { defineTools, type Runnable, type Tools } from "./harness/define.js";
import type { ModelSource } from "./presets/model-source.js";
import type { AnyModel } from "./presets/model-types.js";
import { Replay } from "./replay.js";
import { type RunOptions, runSettings } from "./run-options.js";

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

export interface ExperimentOptions<Harness, Result = unknown> extends GoLiveOptions<Harness>, ListFilter {
  /** Default: all that pass the filter, and are no forks. */
  sessions?: readonly string[];
  /** With none, the change is whatever `harness` does otherwise than it was recorded. */
  overrides?: Edits;
  /** Where the overrides are made. Default: from the first call of the main agent, or to its model. */
  atStep?: number;
  site?: string;
  goal?: Goal;
  score?: Scorer<Result>;
  /** Default: no limit, for up to 200 forks, one at a time. */
  budget?: BudgetLimits;
  /** How often each session is run. Default: 1. */
  repeat?: number;
  /** The id of an experiment to go on with. Nothing that it has paid for is asked again. */
  resume?: string;
  signal?: AbortSignal;
  onProgress?(progress: ExperimentProgress): void;
}

/** For results that have no field in which to say that the session was altered. */
const UNALTERED = { refuseAltered: true };

/** Records and replays harnesses. Each `session` is a selector, as on the command line: an id, `latest`, a path. */
export class Rewind<T extends Tools = Tools, Model = AnyModel> {
  readonly #host: ReplayHost;

  constructor(options: RewindOptions<T>, models: ModelSource) {
    const tools = options.tools && defineTools(options.tools);
    this.#host = { store: openStore(options.store), settings: runSettings(options), models, tools };
  }

  /** Runs the harness live and saves a session. If the harness throws, so does this, and the session is still saved. */
  async recordRun<Result, Input = undefined>(
    options: RecordRunOptions<Input>,
    harness: Runnable<T, Model, Result, Input>,
  ): Promise<RecordedRun<Awaited<Result>>> {
    const { store, models, tools, settings } = this.#host;
    const work = bindHarness(harness, await models(!isReplayProcess()), tools, "recording");
    return (await recordRun({ ...options, store }, work, settings)) as RecordedRun<Awaited<Result>>;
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
    const opened = await openSelected(session, this.#context);
    refuseAltered(opened);
    return new Replay(opened, this.#host);
  }

  async summary(session: string): Promise<SessionSummary> {
    return this.#run((await import("../operations/inspect.js")).summary, { session });
  }

  async listSessionSummaries(filter: ListFilter = {}): Promise<ListedSession[]> {
    return this.#run((await import("../operations/list.js")).list, filter);
  }

  /** Groups what went wrong in the sessions that pass the filter. */
  async triage(filter: ListFilter = {}): Promise<Triage> {
    return this.#run((await import("../operations/triage.js")).triage, filter);
  }

  /** Tries one change on many sessions, and judges each before and after. A dry run only estimates what that costs. */
  experiment<Result = undefined, Input = unknown>(
    options: ExperimentOptions<Runnable<T, Model, Result, Input>, NoInfer<Awaited<Result>>> & { dryRun: true },
  ): Promise<ExperimentEstimate>;
  experiment<Result = undefined, Input = unknown>(
    options: ExperimentOptions<Runnable<T, Model, Result, Input>, NoInfer<Awaited<Result>>>,
  ): Promise<ExperimentFile>;
  async experiment(options: ExperimentOptions<unknown, never>): Promise<ExperimentFile | ExperimentEstimate> {
    // A saved goal is never used here, because a `RegExp` in it was saved as text.
    const {
      harness,
      client,
      score,
      signal,
      onProgress,
      overrides: edits,
      atStep: step,
      goal = null,
      ...others
    } = options;
    const input = { edits, step, goal, ...liveInputOf(this.#host, options), ...others };
    const { experiment, EXPERIMENT_FIELDS } = await import("../operations/experiment.js");
    // A misspelt filter that was left out would choose more sessions to pay for.
    for (const name of Object.keys(others)) assertOneOf("option", name, EXPERIMENT_FIELDS);
    return this.#run(experiment, input, { ...(await liveContextOf(this.#host, options)), apis: this.#context.apis });
  }

  async timeline(session: string, filter?: TimelineFilter): Promise<Timeline & { findings: Finding[] }> {
    return this.#run((await import("../operations/inspect.js")).timeline, { ...filter, session });
  }

  async promptContext(session: string, choice?: StepChoice): Promise<PromptContext> {
    return this.#run((await import("../operations/steps.js")).prompt, { ...choice, session }, UNALTERED);
  }

  async toolCall(session: string, choice?: ToolChoice): Promise<ToolCall> {
    return this.#run((await import("../operations/steps.js")).tool, { ...choice, session }, UNALTERED);
  }

  async entropyDraw(session: string, choice?: EntropyChoice): Promise<Entropy> {
    return this.#run((await import("../operations/steps.js")).entropy, { ...choice, session }, UNALTERED);
  }

  /** Two runs, aligned. */
  diff(session: string, other: string): Promise<SessionDiff>;
  /** Two steps of one run. */
  diff(session: string, step: number, otherStep: number): Promise<StepDiff>;
  async diff(session: string, other: string | number, otherStep?: number): Promise<SessionDiff | StepDiff> {
    const input = typeof other === "string" ? { session, other } : { session, step: other, otherStep };
    return this.#run((await import("../operations/diff.js")).diff, input, UNALTERED);
  }

  /** Writes the project's files as they stood after a step, the last by default, into a new or empty folder. */
  async checkout(session: string, options: StepChoice & { out: string; project?: string }) {
    return this.#run((await import("../operations/checkout.js")).checkout, { ...options, session });
  }

  async verify(session: string): Promise<Verification> {
    return this.#run((await import("../operations/inspect.js")).verify, { session });
  }

  async pack(session: string, file: string): Promise<PackResult> {
    const { patterns: redact, keys: redactKey, env: redactEnv, presets: redactPreset } = this.#host.settings.rules;
    return this.#run((await import("../operations/pack.js")).pack, {
      session,
      file,
      redact,
      redactKey,
      redactEnv,
      redactPreset,
    });
  }

  async unpack(file: string, { id }: { id?: string } = {}): Promise<SessionSummary> {
    return this.#run((await import("../operations/pack.js")).unpack, { file, id });
  }

  /** Erases the sessions that have these ids or pass this filter, with their forks and results. See `kept` in the result. */
  async delete(
    what: string | readonly string[] | (ListFilter & { sessions?: readonly string[]; dryRun?: boolean }),
  ): Promise<Deleted> {
    const input = typeof what === "string" || Array.isArray(what) ? { sessions: [what].flat() } : (what as ListFilter);
    return this.#run((await import("../operations/delete.js")).deleteSessions, input);
  }

  /** A library prints nothing, so warnings are dropped. The results say the same in their fields. */
  get #context(): OperationContext {
    const { store, settings } = this.#host;
    const apis = settings.apis.length > APIS.length ? settings.apis : undefined;
    return { store, env: process.env, apis, onEvent() {} };
  }

  /** Each method imports its operation when it is called, so that importing the library does not load zod. */
  #run<Input, Result>(operation: Operation<Input, Result>, input: NoInfer<Input>, more = {}): Promise<Result> {
    return runOperation(operation, input, { ...this.#context, ...more });
  }
}
