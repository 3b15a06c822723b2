/** A recorded call on its own, with no agent: rebuilt to be sent again, or shown as it would be sent. */

import { bodyOf } from "../../../exporters/body.js";
import { placeholdersIn } from "../../../exporters/redaction/placeholder.js";
import { Redactor } from "../../../exporters/redaction/redactor.js";
import { RewindError } from "../../base/errors.js";
import { parseJson } from "../../base/json.js";
import type { Call } from "../../engine/call.js";
import { callOf } from "../../engine/fork/copy-step.js";
import { EditedCalls, type TransformRequest } from "../../engine/fork/edited-calls.js";
import { liveBase } from "../../engine/fork/live-model.js";
import { type ForkSettings, hasAnswerEdits, hasRequestEdits } from "../../engine/fork/settings.js";
import { renderedPayload, valuePayload } from "../../engine/made-payload.js";
import { convertRequest, refuseUnportable } from "../../providers/conversion.js";
import { usualApiOf, vendorNamed, vendorToAskAgain } from "../../providers/registry.js";
import type { Session } from "../../session/session.js";
import { describeCall, type Payload, type Step } from "../../session/step.js";
import { encodeValue } from "../../session/values/encode.js";

/** A recorded call as it would be made now: to the user's own base URL, never the session's. It has no key yet. */
export function rebuildCall(step: Step, { request, answer, baseUrl }: ForkSettings, env: NodeJS.ProcessEnv): Call {
  const call = recordedCall(step);
  if (hasAnswerEdits(answer)) return call;
  const { model, wire } = call;
  const refusal = (why: string) =>
    new RewindError("BAD_INPUT", `Step ${step.step} is ${describeCall(step)}, and ${why}.`, {
      next: "Give the agent's command after --, or replace the step's answer.",
    });
  if (!model || call.kind !== "model" || wire?.method !== "POST") {
    throw refusal("only a model call can be sent again on its own");
  }
  refuseUnsendable(step);
  const vendor = vendorNamed(request.provider) ?? vendorToAskAgain(model.api, step.vendor, env, baseUrl);
  if (!vendor) throw refusal(`only the agent has the address and the key for the ${model.api.id} API`);

  const url = liveBase(vendor, env, baseUrl) + model.api.match("POST", new URL(wire.url))?.path;
  return { ...call, wire: { ...wire, url }, authorizeAs: vendor };
}

export interface DryRun {
  dryRun: true;
  parent: { id: string; step: number };
  call: string;
  /** Null when the answer is replaced, or the step is no model call. */
  provider: string | null;
  request: unknown;
  answer: string | null;
}

/** What a fork would send at its step. It needs no key, and makes no call. */
export function dryRun(
  parent: Session,
  step: Step,
  settings: ForkSettings,
  env: NodeJS.ProcessEnv,
  transform?: TransformRequest,
): DryRun {
  const { response, toolResult, input } = settings.answer;
  const answer = response ?? toolResult ?? input ?? null;
  const call = recordedCall(step);
  const edits = call.kind === "model" && (hasRequestEdits(settings.request) || transform) ? [settings.request] : [];
  const { request, vendor } = new EditedCalls().apply(call, new Redactor(parent.facts.rules), edits, transform);
  const api = answer === null && call.kind === "model" ? call.model?.api : undefined;
  const conversion = api && vendor && convertRequest(api, request, vendor);
  const { body } = conversion ?? (call.wire ? request : { body: call.body.data });
  return {
    dryRun: true,
    parent: { id: parent.id, step: step.step },
    call: describeCall(step),
    provider: (api && (vendor ?? vendorToAskAgain(api, step.vendor, env, settings.baseUrl))?.name) ?? null,
    request: parseJson(body) ?? body,
    answer,
  };
}

function recordedCall(step: Step): Call {
  const written = withPayload(step);
  const call = callOf(written, written.payload);
  const headers = call.http?.headers.filter(([, value]) => placeholdersIn(value).length === 0) ?? [];
  return { ...call, wire: call.http && { ...call.http, headers, body: call.body.data } };
}

/** A step with a payload. One from third-party spans is written out in its vendor's API, so that it can be copied or sent. */
export function withPayload(step: Step): Step & { payload: Payload } {
  const { payload, rebuilt, kind, name } = step;
  if (payload) return { ...step, payload };
  const tool = rebuilt?.tool;
  if (tool) {
    const call = { kind, name, body: bodyOf(encodeValue(tool.arguments).json) };
    return { ...step, payload: valuePayload(call, bodyOf(encodeValue(tool.result).json)) };
  }

  const api = usualApiOf(step.vendor);
  const asked = step.modelRequest();
  const request = { messages: [], tools: [], ...asked, model: asked?.model ?? name, stream: false };
  const { path = "", body = "" } = api.renderRequest?.(request) ?? {};
  const http = { method: "POST", url: `http://rebuilt.invalid/v1${path}`, headers: [], api: api.id };
  const call: Call = { kind, name, http, body: bodyOf(body) };
  const rendered = api.renderResponse?.({ messages: [], ...step.modelResponse(), usage: step.usage }, request);
  return { ...step, api, payload: rendered ? renderedPayload(call, rendered) : valuePayload(call, bodyOf("")) };
}

/** Sending what is left of a prompt would give an answer to another question. */
function refuseUnsendable(step: Step): void {
  const { rebuilt, payload } = step;
  const toWriteOut = payload ? undefined : step.modelRequest();
  if (toWriteOut) refuseUnportable(toWriteOut);
  const lacksPrompt = rebuilt ? !rebuilt.kept.input || toWriteOut?.previousResponseId : step.problem?.includes("cut");
  if (!lacksPrompt) return;
  const message = `The session does not hold the whole request of step ${step.step}, so it cannot be sent again.`;
  const next = "Give the agent's command after --, and it will make the request itself.";
  throw new RewindError("DRIFT", message, { next });
}
