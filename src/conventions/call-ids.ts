/** The ids by which two spans are known to report one call, and who reported them. */
import type { StoredSpan } from "../../exporters/span.js";
import { type Message, toolCallsOf } from "../providers/messages.js";

const MIN_UNIQUE_LENGTH = 12;

/** Local servers and mocks number their ids (`call_0`, `chatcmpl-512`), so other calls may have the same. */
export function isUniqueId(id: string): boolean {
  return id.length >= MIN_UNIQUE_LENGTH && !/[-_:.]\d{1,4}$/.test(id);
}

/** The ids that a provider made for one answer: its own, and those of its tool calls that no other answer has. */
export function answerIds(responseId: string | undefined, answer: Message | undefined): string[] {
  const callIds = answer ? toolCallsOf(answer).flatMap(({ id, name }) => uniqueCallId(id, name)) : [];
  return responseId ? [responseId, ...callIds] : callIds;
}

/** Where an API has no ids for tool calls, some clients use the tool's name. */
export function uniqueCallId(id: string | undefined, name: string): string[] {
  return id !== undefined && id !== name && isUniqueId(id) ? [id] : [];
}

/** Which instrumentation made a span. Some backends' downloads have no scope, and then only the spans' names tell. */
export function reporterOf({ scope, name }: StoredSpan): string {
  return scope.name || name;
}
