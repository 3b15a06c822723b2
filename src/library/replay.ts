import type { Store } from "../../exporters/stores/store.js";
import type { BlameFile } from "../explore/blame/blame-file.js";
import type { SearchFile } from "../explore/search/search-file.js";
import { eventsOf, type RunEvent } from "../inspect/events.js";
import { replayRun } from "../runners/function/replay-run.js";
import type { RunSettings } from "../runners/function/work.js";
import type { Session } from "../session/session.js";
import { type BlameOptions, blameSession } from "./blame-session.js";
import { type ForkOptions, type ForkResult, forkSession } from "./fork-session.js";
import { bindHarness } from "./harness/bind.js";
import type { Runnable, Tools } from "./harness/define.js";
import type { ModelSource } from "./presets/model-source.js";
import type { AnyModel } from "./presets/model-types.js";
import { type SearchOptions, searchSession } from "./search-session.js";

/** What a `Rewind` lends to the sessions that it opens. */
export interface ReplayHost {
  store: Store;
  settings: RunSettings;
  models: ModelSource;
  tools: Tools | undefined;
}

export interface ReplayRunOptions {
  /** Keep the recorded pace. Default: no waiting. */
  realtime?: boolean;
  /** In a fork, accept an edited request only as it was sent, which shows that the fix is in the code. Default: false. */
  sentOnly?: boolean;
}

/** A verified session. */
export class Replay<T extends Tools = Tools, Model = AnyModel> {
  readonly id: string;
  readonly #session: Session;
  readonly #host: ReplayHost;

  constructor(session: Session, host: ReplayHost) {
    this.id = session.id;
    this.#session = session;
    this.#host = host;
  }

  events(): RunEvent[] {
    return eventsOf(this.#session.steps, this.#host.settings.serializers);
  }

  /** Runs the harness offline, once for each recorded turn, and gives its last result. */
  async run<Result, Input = unknown>(
    harness: Runnable<T, Model, Result, Input>,
    options?: ReplayRunOptions,
  ): Promise<Awaited<Result>> {
    const { models, tools, settings } = this.#host;
    const work = bindHarness(harness, { client: await models(false), tools, recording: false });
    return (await replayRun(this.#session, work, settings, options)) as Awaited<Result>;
  }

  /** Serves the past, applies `overrides` at one step, and lets the harness run on live. Saves a child session. */
  async fork<Result = undefined, Input = unknown>(
    options: ForkOptions<Runnable<T, Model, Result, Input>>,
  ): Promise<ForkResult<Awaited<Result>>> {
    return (await forkSession(this.#session, options, this.#host)) as ForkResult<Awaited<Result>>;
  }

  /** Forks many times, with each of `actions`, and ranks them by their scores. Every rollout is a child session. */
  search<Result = undefined, Input = unknown>(
    options: SearchOptions<Runnable<T, Model, Result, Input>, NoInfer<Awaited<Result>>>,
  ): Promise<SearchFile> {
    return searchSession(this.#session, options, this.#host);
  }

  /** Asks the model again from some of the steps, and names the last one from which the goal was within reach. */
  blame<Result, Input = unknown>(
    options: BlameOptions<Runnable<T, Model, Result, Input>, NoInfer<Awaited<Result>>>,
  ): Promise<BlameFile> {
    return blameSession(this.#session, options, this.#host);
  }
}
