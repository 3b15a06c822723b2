import { createParser } from "eventsource-parser";
import { type Body, bodyBytes } from "../../../exporters/body.js";
import { asObject, parseJson } from "../../base/json.js";
import { headerValue } from "../../session/exact-step.js";
import type { Payload, Step } from "../../session/step.js";
import { decodedResponseBody } from "../../session/step-content.js";
import { isModelCall } from "../../session/step-kinds.js";
import { stepValues } from "../../session/step-values.js";
import { decodeValue } from "../../session/values/decode.js";
import { encodeValue } from "../../session/values/encode.js";
import type { Serializer } from "../../session/values/serializer.js";
import type { AdapterEvent } from "./adapters.js";

/** What a call returned or threw, as the JSON text of an encoded value. */
export interface CallOutput {
  threw: boolean;
  json: string;
}

type RecordedCall = { inputJson: string; output: CallOutput };

const encoded = (value: unknown) => encodeValue(value).json;

/** Reduces a step to one input value and one output value, however it was captured. */
export function recordedCall(step: Step): RecordedCall {
  const { payload, rebuilt } = step;
  const values = stepValues(step);
  const call = (inputJson: string, json: string, error = payload?.error()) => ({
    inputJson,
    output: { threw: error !== undefined, json: error ?? json },
  });
  if (values) {
    const json = (value: unknown) => JSON.stringify(value) ?? encoded(undefined);
    return call(json(values.input), json(values.output));
  }
  if (payload) {
    const { status = 0, headers = [] } = payload.head() ?? {};
    const output = responseValue(step, status, decodedResponseBody(payload), headerValue(headers, "content-type"));
    return call(encoded(requestValue(step, payload)), encoded(output));
  }
  if (!rebuilt?.tool) return call(encoded(step.modelRequest()), encoded(step.modelResponse()));
  const { arguments: given, result, error } = rebuilt.tool;
  return call(encoded(given), encoded(result), error === undefined ? undefined : encoded(new Error(error)));
}

export function adapterEvent(step: Step, call: RecordedCall, serializers?: readonly Serializer[]): AdapterEvent {
  const decoded = decodeValue(call.inputJson, serializers);
  const listed = asObject(decoded).$arguments;
  const args = Array.isArray(listed) ? listed : undefined;
  return deepFreeze({
    step: step.step,
    kind: step.kind,
    name: step.name,
    site: step.site ?? null,
    input: args ?? decoded,
    args: args ?? [decoded],
    output: decodeValue(call.output.json, serializers),
    threw: call.output.threw,
  });
}

/** A model's response is its body alone, which is what its SDK returns. */
export function responseValue(step: Step, status: number, body: Body, contentType?: string | null): unknown {
  const value = bodyValue(body, contentType);
  return isModelCall(step) ? value : { status, body: value };
}

function requestValue(step: Step, payload: Payload): unknown {
  const body = bodyValue(payload.requestBody());
  if (isModelCall(step) && body !== null) return body;
  const headers = Object.fromEntries(payload.requestHeaders());
  return { method: payload.http?.method, url: payload.http?.url, headers, body };
}

function bodyValue(body: Body, contentType?: string | null): unknown {
  if (body.encoding === "base64") return bodyBytes(body);
  if (!contentType?.includes("text/event-stream")) return body.data === "" ? null : jsonOrText(body.data);
  const events: string[] = [];
  createParser({ onEvent: ({ data }) => events.push(data) }).feed(`${body.data}\n\n`);
  return events.filter((data) => data !== "[DONE]").map(jsonOrText);
}

export function jsonOrText(text: string): unknown {
  const value = parseJson(text);
  return value === undefined ? text : value;
}

/** Bytes cannot be frozen. They are a fresh copy like the rest, so changing them changes nothing else. */
function deepFreeze<T>(value: T): T {
  if (typeof value !== "object" || value === null || ArrayBuffer.isView(value) || Object.isFrozen(value)) return value;
  Object.freeze(value);
  const members = value instanceof Map || value instanceof Set ? [...value] : Object.values(value);
  for (const member of members) deepFreeze(member);
  return value;
}
