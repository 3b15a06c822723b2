/** The older form of the GenAI conventions, which has a span event or a log record for each message. */
import type { SpanEvent, StoredSpan } from "../../../exporters/span.js";
import { asObject, asObjects, isObject, type JsonObject } from "../../base/json.js";
import type { Message } from "../../providers/messages.js";
import { firstText, structured } from "../attribute-values.js";
import { readAnswers, readMessages } from "../content/messages.js";
import { isBlockList } from "../content/parts.js";

const MESSAGE_EVENT = /^gen_ai\.(system|user|assistant|tool)\.message$/;

export function eventMessages(span: StoredSpan): Message[] | undefined {
  const messages = (span.events ?? []).flatMap((event) => {
    const role = MESSAGE_EVENT.exec(nameOf(event))?.[1];
    if (!role) return [];
    const fields = fieldsOf(event);
    return [geminiMessage(fields.content) ?? { ...fields, role, content: contentOf(fields.content, event) }];
  });
  return messages.length > 0 ? readMessages(messages) : undefined;
}

export function eventAnswers(span: StoredSpan): Message[] {
  const choices = eventsNamed(span, "gen_ai.choice").map((event) => {
    const { content, message = content, finish_reason, tool_calls } = fieldsOf(event);
    return { tool_calls, ...(isObject(message) ? message : { content: contentOf(message, event) }), finish_reason };
  });
  return readAnswers(choices);
}

/** On a tool's span, Strands puts the arguments in a tool message and the result in a choice. */
export function eventToolContent(span: StoredSpan): { arguments: unknown; result: unknown } {
  const [asked] = eventsNamed(span, "gen_ai.tool.message").map(fieldsOf);
  const [answered] = eventsNamed(span, "gen_ai.choice").map(fieldsOf);
  const result = structured(answered?.message);
  const [block, ...more] = asObjects(result);
  return {
    arguments: structured(asked?.content),
    result: more.length > 0 ? result : (block?.text ?? block?.json ?? result),
  };
}

export function hasContentEvents(span: StoredSpan): boolean {
  return span.events?.some((event) => nameOf(event).startsWith("gen_ai.")) ?? false;
}

function eventsNamed(span: StoredSpan, name: string): SpanEvent[] {
  return (span.events ?? []).filter((event) => nameOf(event) === name);
}

function nameOf({ name, attributes }: SpanEvent): string {
  return firstText(attributes, "event.name") ?? name;
}

function fieldsOf({ body, attributes }: SpanEvent): JsonObject {
  return asObject(structured(body ?? attributes["gen_ai.event.content"]) ?? attributes);
}

/** An attribute cannot hold a list of blocks, so there they are JSON text. In a body, text is only ever text. */
function contentOf(value: unknown, { body }: SpanEvent): unknown {
  const parsed = body === undefined ? structured(value) : value;
  return isBlockList(parsed) ? parsed : value;
}

/** Google's instrumentations put a whole message where its content belongs, and call each one the user's. */
function geminiMessage(content: unknown): JsonObject | undefined {
  return isObject(content) && Array.isArray(content.parts) ? content : undefined;
}
