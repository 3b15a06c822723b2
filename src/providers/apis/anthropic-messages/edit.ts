import { asObjects, type JsonObject } from "../../../base/json.js";
import { contentWithText, resultWithText } from "../../content-text.js";
import { type Entry, type RequestLayout, requestEditor } from "../../editing.js";
import { fromAnthropicContent, splitAtResults } from "./messages.js";

interface AnthropicEntry extends Entry {
  content: unknown;
  /** The message that holds it, which a tool result shares with others. None for the `system` field. */
  message?: JsonObject;
}

const layout: RequestLayout<AnthropicEntry> = {
  readEntries({ system, messages }) {
    const entries = asObjects(messages).flatMap((message) =>
      splitAtResults(message).map((entry) => ({ ...entry, message })),
    );
    return fromAnthropicContent(system).length > 0 ? [{ role: "system", content: system }, ...entries] : entries;
  },
  writeEntries(request, entries) {
    request.system = entries.find(({ message }) => !message)?.content || undefined;
    const messages: JsonObject[] = [];
    for (const [index, { message, content }] of entries.entries()) {
      const last = messages.at(-1);
      if (!message) continue;
      if (last && entries[index - 1]?.message === message) last.content = [last.content, content].flatMap(asObjects);
      else messages.push({ ...message, content });
    }
    request.messages = messages;
  },
  newEntry: (role, content) => ({ role, content, message: role === "user" ? { role } : undefined }),
  withText(entry, text) {
    if (entry.role !== "tool") return { ...entry, content: contentWithText(entry.content, text, "text") };
    return { ...entry, content: asObjects(entry.content).map((block) => withResult(block, text)) };
  },
  maxTokensKey: () => "max_tokens",
};

export const editRequest = requestEditor(layout);

/** A new result is no longer the failure that the old one was. */
function withResult(block: JsonObject, text: string): JsonObject {
  const content = resultWithText(block.content, text, "text");
  if (content === block.content) return block;
  return { ...block, content, is_error: block.is_error === true ? undefined : block.is_error };
}
