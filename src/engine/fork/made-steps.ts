/** Steps whose answer a fork makes up: one that the user gave, or a stub. */
import { bodyOf } from "../../../exporters/body.js";
import { unsupported } from "../../providers/conversion.js";
import { answerMessage } from "../../providers/finish-reason.js";
import { bytesOf } from "../../providers/wire-api.js";
import { apiRequestOf } from "../../session/exact-step.js";
import type { Payload, Step } from "../../session/step.js";
import type { Call } from "../call.js";
import { renderedPayload, valuePayload } from "../made-payload.js";
import { apiToEdit } from "./edited-calls.js";
import type { AnswerEdits } from "./settings.js";

export const STUB = { stub: true, message: "This call was not made." };

/** `step` with the answer that the user gave in place of its own. Nothing when they gave none. */
export function replacedAnswer(step: Step, call: Call, { response, toolResult, input }: AnswerEdits): Step | undefined {
  if (toolResult !== undefined) return withValue(step, call, toolResult);
  if (input !== undefined) return withValue(step, call, JSON.stringify(input));
  if (response === undefined) return undefined;
  const api = apiToEdit(call);
  if (!api.renderResponse) throw unsupported(api, "renderResponse", "The answer cannot be replaced");

  const request = api.parseRequest(apiRequestOf(call.http, call.body));
  const messages = [answerMessage([{ type: "text", content: response }], "stop")];
  const answer = { model: call.model?.requested, messages, usage: { inputTokens: 0, outputTokens: 0 } };
  const rendered = api.renderResponse(answer, request);
  const modelResponse = () => api.parseResponse(bytesOf(rendered));
  return { ...completed(step, renderedPayload(call, rendered)), usage: answer.usage, modelResponse };
}

/** Stands in for a call that the recording lacks. `like` is another call of the same tool, which shows its shape. */
export function stubStep(call: Call, like?: Step): Step {
  const step = { ...like, step: -1, seq: -1, kind: call.kind, name: call.name } as Step;
  if (!call.empty) return withValue(step, call, JSON.stringify(STUB));
  return completed(step, { ...valuePayload(call, bodyOf(call.empty.json)), returns: call.empty.returns });
}

function withValue(step: Step, call: Call, json: string): Step {
  if (call.http) return completed(step, renderedPayload(call, { contentType: "application/json", chunks: [json] }));
  return completed(step, {
    ...valuePayload(call, bodyOf(json)),
    returns: step.payload?.returns ?? call.returns ?? "promise",
  });
}

function completed(step: Step, payload: Payload): Step {
  return { ...step, payload, outcome: "complete", leftOpen: undefined, problem: undefined, failure: undefined };
}
