/** What the library's calls that go live from sessions give their operations. */
import type { Store } from "../../exporters/stores/store.js";
import { assertConfig } from "../base/assertions.js";
import { tellUser } from "../base/tell-user.js";
import type { LiveOptions } from "../explore/edits.js";
import type { Scorer } from "../explore/scorers/scorer.js";
import { stepsInside } from "../inspect/nesting.js";
import type { OperationEvent } from "../operations/operation.js";
import { functionRunner } from "../runners/function/function-runner.js";
import type { Runner } from "../runners/runner.js";
import type { Session } from "../session/session.js";
import { bindHarness } from "./harness/context.js";
import type { Tools } from "./harness/define.js";
import { clientSource, envOfClient, type ModelSource } from "./presets/model-source.js";
import type { RunSettings } from "./run-options.js";

export interface GoLiveOptions<Harness> extends LiveOptions {
  /** Runs on from the fork step. With none, only that one call is sent again. */
  harness?: Harness;
  /** Another SDK client for the live calls. */
  client?: object;
}

type LiveRunOptions = GoLiveOptions<unknown> & { score?: Scorer<never>; signal?: AbortSignal; onProgress?: unknown };

/** What a `Rewind` lends to the sessions that it opens. */
export interface ReplayHost {
  store: Store;
  settings: RunSettings;
  models: ModelSource;
  tools: Tools | undefined;
}

export function liveInputOf({ settings }: ReplayHost, { toolMiss, baseUrl, callTimeout }: GoLiveOptions<unknown>) {
  const { ignore, allowHosts: allowHost, ignoreHosts: ignoreHost, runEffects } = settings;
  const matching = { ignore: ignore.paths, ignorePattern: ignore.patterns, ignoreHeader: ignore.headers };
  return { ...matching, allowHost, ignoreHost, runEffects, toolMiss, baseUrl, callTimeout };
}

/** The past needs no key, so a missing one is found only when a call is about to go live. */
export async function liveContextOf(host: ReplayHost, options: LiveRunOptions, opened?: Session) {
  const { harness, score, signal } = options;
  if (harness !== undefined && opened) refuseCommands(opened);
  const { store, settings, tools } = host;
  const models = options.client ? clientSource(options.client) : host.models;
  const client = await models(false);
  const runner =
    harness === undefined
      ? (await import("../runners/resend/resend-runner.js")).resendRunner(process.env, envOfClient(client))
      : refusingCommands(functionRunner(bindHarness(harness, client, tools), settings));
  const scorer = score && { name: "a function", score: score as Scorer };
  const hooks = { scorer, onProgress: options.onProgress, judgeClient: () => models(true) };
  const onEvent = ({ message }: OperationEvent) => tellUser(message);
  return { ...settings, ...hooks, store, env: process.env, opened, runner, signal, onEvent };
}

function refusingCommands(runner: Runner): Runner {
  return {
    async run(plan) {
      if ("from" in plan.mode) refuseCommands(plan.mode.from);
      return runner.run(plan);
    },
  };
}

/** A whole process's commands go with its files, and a run inside this process is not served those. */
export function refuseCommands(session: Session): void {
  if (!session.facts.process) return;
  const command = stepsInside(session, undefined).find(({ kind }) => kind === "process");
  const problem = `Step ${command?.step} of "${session.id}" is a command, which only the command line can serve.`;
  assertConfig(!command, problem, "Run it again there, with its command or with --handler, or promote it to a test.");
}
