/** Converts a call to another API, through the neutral messages, and its answer back. */
import { RewindError } from "../base/errors.js";
import { asLabel, asObject, asObjects, type JsonObject, parseJson } from "../base/json.js";
import type { Message } from "./messages.js";
import { readToolChoice, toolFields } from "./parsing.js";
import { refuseServerHistory } from "./portable-history.js";
import type { ModelRequest, RenderedRequest } from "./provider.js";
import type { Vendor } from "./vendor.js";
import type { ApiRequest, WireApi, WireBody } from "./wire-api.js";

export interface Conversion extends RenderedRequest {
  /** The other API's response in the agent's own. A stream comes all at once. */
  convertResponse(bytes: Uint8Array, failed: boolean): WireBody;
}

/**
 * What to send to `vendor`, or nothing when it serves the request's own API. Throws when converting would ask another
 * question. `withEarlierTurns` adds the turns that the request only refers to.
 */
export function convertRequest(
  from: WireApi,
  request: ApiRequest,
  vendor: Vendor,
  withEarlierTurns = (asked: ModelRequest) => asked,
): Conversion | undefined {
  if (vendor.apis.includes(from)) return undefined;
  const [to] = vendor.apis;
  const { renderResponse } = from;
  if (!renderResponse) throw unsupported(from, "renderResponse", `An answer from ${vendor.name} cannot be served`);
  if (!to.renderRequest) throw unsupported(to, "renderRequest", `The request cannot be sent to ${vendor.name}`);

  const asked = from.parseRequest(request);
  const whole = withEarlierTurns(asked);
  refuseUnportable(whole);
  refuseServerHistory(whole);
  const wire = asObject(parseJson(request.body));
  // Stop sequences are applied here and not sent on: Responses and reasoning models take none, Chat Completions at most
  // four, and Anthropic none that is only white space.
  const stops = [wire.stop ?? wire.stop_sequences].flat().flatMap((stop) => asLabel(stop) ?? []);
  return {
    ...to.renderRequest({ ...withWireSettings(whole, wire), stream: false }),
    convertResponse(bytes, failed) {
      const response = to.parseResponse(bytes);
      const messages = response.messages.map((message) => cutAtStop(message, stops));
      if (!failed) return renderResponse({ ...response, messages }, asked);
      const error = response.error ?? { message: Buffer.from(bytes).toString().slice(0, 500) };
      return renderResponse({ messages: [], usage: {}, error }, asked);
    },
  };
}

/** The error for something that needs a function which the API lacks. */
export function unsupported({ id }: WireApi, member: keyof WireApi, consequence: string): RewindError {
  const message = `${consequence}, since the ${id} API has no ${member} function.`;
  return new RewindError("BAD_INPUT", message, { next: `Add ${member} to that provider.` });
}

/** What the model is meant to read, but has no neutral form: uploaded files, compacted turns, built-in tools' results. */
const INPUT_PART = /^((input_)?(file|image)|document|search_result|container_upload|compaction|\w+_call_output)$/;

/** For a request that is about to be written out and sent. Leaving such a part out would ask another question. */
export function refuseUnportable({ messages }: ModelRequest): void {
  const parts = messages
    .flatMap((message) => message.parts)
    .flatMap((part): JsonObject[] => (part.type === "tool_call_response" ? asObjects(part.response) : [{ ...part }]));
  const found = parts.find(({ type, name }) => type === "other" && INPUT_PART.test(String(name)));
  if (!found) return;
  throw new RewindError("BAD_INPUT", `The request has a part (${found.name}) that would be lost in rewriting it.`, {
    next: "Fork with the agent's own command and provider, or from a step before that part was added.",
  });
}

/** Applies what the body says beyond its neutral form. */
function withWireSettings(request: ModelRequest, wire: JsonObject): ModelRequest {
  if (asObject(wire.prompt).id !== undefined) {
    throw new RewindError("BAD_INPUT", "The provider keeps this request's prompt, so no other API can take it.", {
      next: "Fork with the agent's own provider, or put the prompt's text in the request.",
    });
  }
  const choice = asObject(wire.tool_choice);
  if (choice.type !== "allowed_tools") return request;
  const { mode, tools } = asObject(choice.allowed_tools ?? choice);
  const names = asObjects(tools).map((tool) => toolFields(tool).name);
  const allowed = request.tools.filter(({ name }) => names.includes(name));
  return { ...request, tools: allowed, toolChoice: readToolChoice(mode) };
}

function cutAtStop(message: Message, stops: string[]): Message {
  for (const [index, part] of message.parts.entries()) {
    if (part.type !== "text") continue;
    const found = stops.map((stop) => part.content.indexOf(stop)).filter((at) => at >= 0);
    if (found.length === 0) continue;
    const last = { ...part, content: part.content.slice(0, Math.min(...found)) };
    return { ...message, parts: [...message.parts.slice(0, index), last], finish_reason: "stop" };
  }
  return message;
}
