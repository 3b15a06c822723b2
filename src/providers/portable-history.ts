/** A neutral history in the form that every API can carry, for writing a request out. */
import { RewindError } from "../base/errors.js";
import { asObject } from "../base/json.js";
import { type Message, type Part, type ToolCall, toolCallsOf } from "./messages.js";
import { textParts } from "./parts.js";
import type { ModelRequest } from "./provider.js";

export type Content = Extract<Part, { type: "text" | "blob" | "uri" }>;

/** A message that every API can carry. */
export type PortableMessage =
  | { role: "system" | "user" | "assistant"; content: Content[]; calls: (ToolCall & { id: string })[] }
  | { role: "tool"; content: Content[]; callId: string; toolName?: string; isError: boolean };

/** The characters that Anthropic allows, and the length that OpenAI does. */
const VALID_ID = /^[\w-]{1,40}$/;

/** Every call has a valid id of its own, and its result follows it. Messages with nothing portable are left out. */
export function portableHistory(request: ModelRequest): PortableMessage[] {
  const history: PortableMessage[] = [];
  const idFor = idChooser(request.messages);
  const waiting: { givenId?: string; id: string; name: string; place: PortableMessage }[] = [];

  for (const message of request.messages) {
    const { role, parts } = message;
    for (const part of parts.filter((candidate) => candidate.type === "tool_call_response")) {
      const content = resultContent(part.response);
      const result = { role: "tool", content, isError: part.wire?.isError === true } as const;
      const sameId = waiting.findIndex(({ givenId }) => givenId && givenId === part.id);
      const mayBe = ({ givenId, name }: (typeof waiting)[number]) =>
        (!givenId || !part.id) && name === (part.wire?.toolName ?? name);
      const index = sameId >= 0 ? sameId : waiting.findIndex(mayBe);
      const [answered] = index >= 0 ? waiting.splice(index, 1) : [];
      if (answered) {
        const { id: callId, name: toolName, place } = answered;
        history.splice(endOfResults(history, place), 0, { ...result, callId, toolName });
      } else if (part.id && continuesOnServer(request)) history.push({ ...result, callId: part.id });
      // No API takes a result whose call is not there, but the model can still read it.
      else if (content.length > 0) history.push({ role: "user", content, calls: [] });
    }
    const content = parts.filter(isContent);
    const calls = toolCallsOf(message).map((call) => ({ ...call, givenId: call.id, id: idFor(call.id) }));
    if (content.length + calls.length === 0) continue;
    const place: PortableMessage = { role: role === "tool" ? "user" : role, content, calls };
    history.push(place);
    waiting.push(...calls.map((call) => ({ ...call, place })));
  }
  return history;
}

/** For an API whose tool results hold only text: their media follow the last of them, as the user's. */
export function withMediaAfterResults(history: PortableMessage[]): PortableMessage[] {
  const media: Content[] = [];
  return history.flatMap((message, index): PortableMessage[] => {
    if (message.role !== "tool") return [message];
    media.push(...message.content.filter(({ type }) => type !== "text"));
    const result = { ...message, content: message.content.filter(({ type }) => type === "text") };
    const isLast = history[index + 1]?.role !== "tool";
    return isLast && media.length > 0 ? [result, { role: "user", content: media.splice(0), calls: [] }] : [result];
  });
}

/** Sending only the part of a history that we hold would get a wrong answer quietly. */
export function refuseServerHistory(request: ModelRequest): void {
  if (!continuesOnServer(request)) return;
  const message = "The earlier turns of this conversation are kept by the provider, and are not in the session.";
  const next = "Record the conversation from its start. A step whose answer is replaced needs no call.";
  throw new RewindError("BAD_INPUT", message, { next });
}

function continuesOnServer({ previousResponseId, conversationId }: ModelRequest): boolean {
  return Boolean(previousResponseId ?? conversationId);
}

function endOfResults(history: PortableMessage[], asking: PortableMessage): number {
  let index = history.lastIndexOf(asking) + 1;
  while (history[index]?.role === "tool") index++;
  return index;
}

/** A call keeps its id if that is valid and not yet taken. Otherwise it gets one that no call has. */
function idChooser(messages: Message[]): (id: string | undefined) => string {
  const given = new Set(messages.flatMap(({ parts }) => parts.map((part) => ("id" in part ? part.id : undefined))));
  const used = new Set<string>();
  return (id) => {
    let chosen = id && VALID_ID.test(id) && !used.has(id) ? id : undefined;
    for (let number = used.size; chosen === undefined; number++) {
      if (!given.has(`call_${number}`) && !used.has(`call_${number}`)) chosen = `call_${number}`;
    }
    used.add(chosen);
    return chosen;
  };
}

function isContent(part: Part): part is Content {
  if (part.type === "other" && part.name === "item_reference") {
    throw new RewindError("BAD_INPUT", "The request refers to an earlier item that only the provider has.");
  }
  return part.type === "blob" || part.type === "uri" || (part.type === "text" && part.content !== "");
}

/** Third-party spans hold a result as any JSON value. */
function resultContent(response: unknown): Content[] {
  if (Array.isArray(response) && response.length > 0 && response.every(isPart)) return response.filter(isContent);
  return textParts(typeof response === "string" ? response : JSON.stringify(response)).filter(isContent);
}

function isPart(value: unknown): value is Part {
  const { type, content, uri } = asObject(value);
  if (type === "other") return "value" in asObject(value);
  return type === "uri" ? typeof uri === "string" : (type === "text" || type === "blob") && typeof content === "string";
}
