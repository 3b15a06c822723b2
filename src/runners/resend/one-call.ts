import { placeholder } from "../../../exporters/redaction/placeholder.js";
import { Redactor } from "../../../exporters/redaction/redactor.js";
import { RewindError } from "../../base/errors.js";
import { parseJson } from "../../base/json.js";
import type { Call } from "../../engine/call.js";
import { callOf } from "../../engine/fork/copy-step.js";
import { EditedCalls, type TransformRequest } from "../../engine/fork/edited-calls.js";
import { liveBase, liveTarget } from "../../engine/fork/live-target.js";
import type { ForkSettings } from "../../engine/fork/settings.js";
import { speaks, VENDORS, type VendorName } from "../../providers/live-vendors.js";
import { forOtherApi } from "../../providers/other-api.js";
import type { Provider } from "../../providers/provider.js";
import { providerFor } from "../../providers/registry.js";
import { refuseUnportable } from "../../providers/unportable.js";
import type { Session } from "../../session/session.js";
import { describeCall, type Step } from "../../session/step.js";
import { refuseUnsendable, writtenOut } from "./written-out.js";

/** A recorded call as it would be made now, with no agent: to the user's own base URL, never the session's. */
export function callAgain(step: Step, { request, answer, baseUrl }: ForkSettings, env: NodeJS.ProcessEnv): Call {
  const replaced = Object.values(answer).some((value) => value !== undefined);
  const call = callOf(step, writtenOut(step).payload);
  if (replaced) return { ...call, wire: call.http && { ...call.http, body: call.body.data } };
  if (!call.http || !call.model || call.kind !== "model" || call.http.method !== "POST") {
    throw new RewindError(
      "BAD_INPUT",
      `Step ${step.step} is ${describeCall(step)}, and only a model call can be sent again on its own.`,
      {
        next: "Give the agent's command after --, or replace the step's answer.",
      },
    );
  }
  refuseUnsendable(step);

  const vendor = request.provider ?? vendorFor(step, call.model.provider, env, baseUrl);
  const path = call.model.provider.apiPath("POST", new URL(call.http.url))?.replace(/^\/v1/, "");
  const key = env[VENDORS[vendor].keyVariable];
  const target = key ? liveTarget(vendor, env, baseUrl) : undefined;
  const headers = target?.headers ?? [["authorization", placeholder(VENDORS[vendor].keyVariable)]];
  const betas = call.http.headers.filter(([name]) => name === "anthropic-beta");
  return {
    ...call,
    wire: {
      method: "POST",
      url: `${liveBase(vendor, env, baseUrl)}${path}`,
      headers: [...headers, ...betas],
      body: call.body.data,
    },
  };
}

/** A session chooses only among the vendors that the user has set up. */
function vendorFor(
  { vendor }: Step,
  { api }: Provider,
  env: NodeJS.ProcessEnv,
  baseUrl: string | undefined,
): VendorName {
  if (vendor === "openrouter") return vendor;
  if (api === VENDORS.anthropic.api) return "anthropic";
  const hasCompatible = Boolean(env.COMPATIBLE_API_KEY);
  if (vendor === "openai") return hasCompatible && !env.OPENAI_API_KEY ? "openai-compatible" : "openai";
  return !hasCompatible && (baseUrl || env.OPENAI_BASE_URL) ? "openai" : "openai-compatible";
}

export interface DryRun {
  dryRun: true;
  parent: { id: string; step: number };
  call: string;
  /** Null when the answer is replaced, or the step is no model call. */
  provider: VendorName | null;
  request: unknown;
  answer: string | null;
}

/** What a fork would send at its step. It needs no key, and makes no call. */
export function dryRun(parent: Session, step: Step, settings: ForkSettings, transform?: TransformRequest): DryRun {
  const { response, toolResult, input } = settings.answer;
  const answer = response ?? toolResult ?? input ?? null;
  const recorded = callOf(step, writtenOut(step).payload);
  const call = { ...recorded, wire: recorded.http && { ...recorded.http, body: recorded.body.data } };
  const { body, vendor } = call.model
    ? new EditedCalls().apply(call, new Redactor(parent.facts.rules), [settings.request], transform)
    : { body: call.body.data, vendor: undefined };
  const from = answer === null && call.kind === "model" ? call.model?.provider : undefined;
  const provider = from ? (vendor ?? vendorFor(step, from, process.env, settings.baseUrl)) : null;
  const to = from && vendor && !speaks(vendor, from) ? providerFor(VENDORS[vendor].api) : undefined;
  const asked = to && from?.parseRequest(body);
  if (asked) refuseUnportable(asked);
  const sent = (asked && to.renderRequest?.(forOtherApi(asked, body)).body) ?? body;
  return {
    dryRun: true,
    parent: { id: parent.id, step: step.step },
    call: describeCall(step),
    provider,
    request: parseJson(sent) ?? sent,
    answer,
  };
}
