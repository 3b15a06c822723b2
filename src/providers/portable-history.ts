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
  | { role: "tool"; content: Content[]; callId: string; isError: boolean };

/** The characters that Anthropic allows, and the length that OpenAI does. */
const VALID_ID = /^[\w-]{1,40}$/;

/** Every call has a valid id of its own, and its result follows it. Messages with nothing portable are left out. */
export function portableHistory(request: ModelRequest): PortableMessage[] {
  const history: PortableMessage[] = [];
  const idFor = idChooser(request.messages);
  const waiting: { givenId?: string; id: string; place: PortableMessage }[] = [];

  for (const message of request.messages) {
    const { role, parts } = message;
    for (const part of parts.filter((candidate) => candidate.type === "tool_call_response")) {
      const content = resultContent(part.response);
      const result = { role: "tool", content, isError: part.wire?.isError === true } as const;
      const sameId = waiting.findIndex(({ givenId }) => givenId === part.id);
      const index = sameId >= 0 ? sameId : waiting.findIndex(({ givenId }) => !givenId || !part.id);
      const [answered] = index >= 0 ? waiting.splice(index, 1) : [];
      if (answered) history.splice(endOfResults(history, answered.place), 0, { ...result, callId: answered.id });
      else if (part.id && continuesOnServer(request)) history.push({ ...result, callId: part.id });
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

/** Sending only the part of a history that we hold would get a wrong answer quietly. */
export function refuseServerHistory(request: ModelRequest): void {
  if (!continuesOnServer(request)) return;
  const message = "The earlier turns of this conversation are kept by the provider, and are not in the session.";
  throw new RewindError("BAD_INPUT", message, { next: "Fork from the conversation's first step." });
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
