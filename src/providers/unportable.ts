import { RewindError } from "../base/errors.js";
import { asObjects, type JsonObject } from "../base/json.js";
import type { ModelRequest } from "./provider.js";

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

/** Sending only the part of a history that we hold would get a wrong answer quietly. */
export function refuseServerHistory(request: ModelRequest): void {
  if (request.previousResponseId || request.conversationId) {
    throw new RewindError("BAD_INPUT", "The provider keeps this request's earlier turns, so no other API can take it.");
  }
}
