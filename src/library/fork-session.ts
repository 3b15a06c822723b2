import { openStore } from "../../exporters/stores/open-store.js";
import { RewindError } from "../base/errors.js";
import { type Edits, forkSettings, forkStepOf, type LiveOptions } from "../explore/edits.js";
import { type Forked, type ForkRequest, fork, type RunAgent, type Stopped } from "../explore/fork.js";
import { type Goal, goalTest } from "../explore/goals.js";
import type { Trace } from "../explore/trace.js";
import { VENDORS } from "../providers/live-vendors.js";
import { forkRun } from "../runners/function/fork-run.js";
import { resend } from "../runners/resend/resend.js";
import type { Session } from "../session/session.js";
import { bindHarness } from "./harness/bind.js";
import { modelSource } from "./presets/model-source.js";
import { providerOfClient } from "./presets/provider-client.js";
import type { ReplayHost } from "./replay.js";

/** What every call that goes live from a session takes. */
export interface GoLiveOptions<Harness> extends LiveOptions {
  /** Runs on from the fork step. With none, only that one call is sent again. */
  harness?: Harness;
  /** Another SDK client for the live calls. */
  client?: object;
}

export interface ForkOptions<Harness> extends GoLiveOptions<Harness> {
  atStep?: number;
  site?: string;
  overrides?: Edits;
  goal?: Goal;
  /** The child's id. Default: the date and time. */
  id?: string;
  /** Where the child is saved. Default: the preset's store. */
  store?: string;
}

export interface ForkResult<Result> {
  sessionId: string;
  path: string;
  /** The harness's result. Undefined with no harness, or when the fork was stopped. */
  result: Result | undefined;
  /** Null when no goal was given. */
  reachedGoal: boolean | null;
  tokensSpent: number;
  costUsd: number | null;
  divergedAtStep: number | null;
  /** Set when it stopped at a tool or HTTP call that the parent did not make. */
  stopped: Stopped | null;
  trace: Trace;
}

export async function forkSession(
  session: Session,
  options: ForkOptions<unknown>,
  host: ReplayHost,
): Promise<ForkResult<unknown>> {
  const { atStep, site, overrides = {}, id } = options;
  const test = options.goal && goalTest(options.goal);
  const step = forkStepOf(session, { step: atStep, site }, overrides);
  const settings = forkSettings(step, overrides, options, host.settings.serializers);
  const request = { ...forkRequestOf(host), settings, id, ...(options.store && { store: openStore(options.store) }) };
  const forked = await fork(session, request, await agentFor(options, overrides, host));
  refuseFailed(forked);

  const { child, trace, tokensSpent, costUsd, divergedAtStep, stopped = null } = forked;
  const reachedGoal = (await test?.(trace)) ?? null;
  return {
    sessionId: child.id,
    path: child.location,
    result: trace.result,
    reachedGoal,
    tokensSpent,
    costUsd,
    divergedAtStep,
    stopped,
    trace,
  };
}

export function forkRequestOf({ store, settings }: ReplayHost): Omit<ForkRequest, "settings"> & Pick<Session, "apis"> {
  const { rules, apis, serializers } = settings;
  return { store, rules, apis, serializers };
}

/** The past needs no key, so a missing one is found only when a call is about to go live. */
export async function agentFor(
  { harness, client }: GoLiveOptions<unknown>,
  { transformRequest }: Edits,
  host: ReplayHost,
): Promise<RunAgent> {
  const models = client ? modelSource(providerOfClient(client) ?? "openai", { client }) : host.models;
  const live = await models(false);
  if (harness !== undefined)
    return forkRun(
      bindHarness(harness, { client: live, tools: host.tools, recording: false }),
      host.settings,
      transformRequest,
    );

  const { apiKey, baseURL } = (live ?? {}) as { apiKey?: string; baseURL?: string };
  const vendors = Object.values(VENDORS).filter(
    ({ api }) => (api === VENDORS.anthropic.api) === (providerOfClient(live) === "anthropic"),
  );
  const given = live
    ? vendors.flatMap(({ keyVariable, urlVariable }) => [
        [keyVariable, apiKey],
        [urlVariable, baseURL],
      ])
    : [];
  // With another provider named, the preset's key is not the one to send.
  return (launch) =>
    resend({
      transform: transformRequest,
      env: { ...process.env, ...(!launch.settings.request.provider && Object.fromEntries(given)) },
    })(launch);
}

/** The child is saved either way. What the harness threw comes out as it is, as from `recordRun`. */
function refuseFailed({ stopped, run, child }: Forked): void {
  if (stopped?.reason === "tool-miss") return;
  if (run.thrown && !run.drift) throw run.thrown.error;
  if (stopped)
    throw new RewindError(
      stopped.reason === "drift" ? "DRIFT" : "PROVIDER_ERROR",
      `${stopped.message} What it had is in "${child.id}".`,
    );
}
