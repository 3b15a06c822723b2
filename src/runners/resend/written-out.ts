import { bodyOf } from "../../../exporters/body.js";
import { RewindError } from "../../base/errors.js";
import type { Call } from "../../engine/call.js";
import { renderedPayload, valuePayload } from "../../engine/made-payload.js";
import { refuseUnportable } from "../../providers/conversion.js";
import { usualApiOf } from "../../providers/registry.js";
import type { Payload, Step } from "../../session/step.js";
import { encodeValue } from "../../session/values/encode.js";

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
  const request = {
    messages: [],
    tools: [],
    ...step.modelRequest(),
    model: step.modelRequest()?.model ?? name,
    stream: false,
  };
  const { path = "", body = "" } = api.renderRequest?.(request) ?? {};
  const http = { method: "POST", url: `http://rebuilt.invalid/v1${path}`, headers: [], api: api.id };
  const call: Call = { kind, name, http, body: bodyOf(body) };
  const rendered = api.renderResponse?.({ messages: [], ...step.modelResponse(), usage: step.usage }, request);
  return {
    ...step,
    api,
    payload: rendered ? renderedPayload(call, rendered) : valuePayload(call, bodyOf("")),
  };
}

/** Sending what is left of a prompt would give an answer to another question. */
export function refuseUnsendable(step: Step): void {
  const { rebuilt, payload } = step;
  const toWriteOut = payload ? undefined : step.modelRequest();
  if (toWriteOut) refuseUnportable(toWriteOut);
  const lacksPrompt = rebuilt ? !rebuilt.kept.input || toWriteOut?.previousResponseId : step.problem?.includes("cut");
  if (!lacksPrompt) return;
  throw new RewindError(
    "DRIFT",
    `The session does not hold the whole request of step ${step.step}, so it cannot be sent again.`,
    {
      next: "Give the agent's command after --, and it will make the request itself.",
    },
  );
}
