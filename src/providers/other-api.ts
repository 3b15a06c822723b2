/** What a request means beyond its neutral form, and must keep meaning when another API is asked. */
import { RewindError } from "../base/errors.js";
import { asLabel, asObject, asObjects, parseJson } from "../base/json.js";
import { readToolChoice } from "./answer-constraints.js";
import type { Message } from "./messages.js";
import type { ModelRequest, ModelResponse } from "./provider.js";

/** What to ask another API. `request` is the neutral form of `body`. */
export function forOtherApi(request: ModelRequest, body: string): ModelRequest {
  const wire = asObject(parseJson(body));
  if (asObject(wire.prompt).id !== undefined) {
    throw new RewindError("BAD_INPUT", "The provider keeps this request's prompt, so no other API can take it.", {
      next: "Fork with the agent's own provider, or put the prompt's text in the request.",
    });
  }
  const choice = asObject(wire.tool_choice);
  if (choice.type !== "allowed_tools") return { ...request, stream: false };
  const { mode, tools } = asObject(choice.allowed_tools ?? choice);
  const names = asObjects(tools).map((tool) => asObject(tool.function ?? tool.custom ?? tool).name);
  const allowed = request.tools.filter(({ name }) => names.includes(name));
  return { ...request, stream: false, tools: allowed, toolChoice: readToolChoice(mode) };
}

/**
 * Ends each answer at the first of the stop sequences in `body`. They are not sent on: Responses and reasoning models
 * take none, Chat Completions at most four, and Anthropic none that is only white space.
 */
export function cutAtStop(response: ModelResponse, body: string): ModelResponse {
  const wire = asObject(parseJson(body));
  const stops = [wire.stop ?? wire.stop_sequences].flat().flatMap((stop) => asLabel(stop) ?? []);
  return { ...response, messages: response.messages.map((message) => cutMessage(message, stops)) };
}

function cutMessage(message: Message, stops: string[]): Message {
  for (const [index, part] of message.parts.entries()) {
    if (part.type !== "text") continue;
    const found = stops.map((stop) => part.content.indexOf(stop)).filter((at) => at >= 0);
    if (found.length === 0) continue;
    const last = { ...part, content: part.content.slice(0, Math.min(...found)) };
    return { ...message, parts: [...message.parts.slice(0, index), last], finish_reason: "stop" };
  }
  return message;
}
