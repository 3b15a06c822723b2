import { asObjects, asString, type JsonObject } from "../../../base/json.js";
import { contentWithText, resultWithText, textOfContent } from "../../content-text.js";
import { type Entry, type RequestLayout, requestEditor } from "../../editing.js";
import { neutralRole } from "../../parts.js";
import { maxTokensKeyFor } from "./render-request.js";

interface ChatEntry extends Entry {
  message: JsonObject;
}

const layout: RequestLayout<ChatEntry> = {
  readEntries: (request) =>
    asObjects(request.messages).map((message) => ({ role: neutralRole(message.role), message })),
  writeEntries(request, entries) {
    request.messages = entries.map(({ message }) => message);
  },
  newEntry: (role, content) => ({ role, message: { role, content } }),
  withText(entry, text) {
    const { role, message } = entry;
    if (role === "tool")
      return { role, message: { ...message, content: resultWithText(message.content, text, "text") } };
    if (textOfContent(message.content) + (asString(message.refusal) ?? "") === text) return entry;
    const content = contentWithText(message.content, text, "text") ?? text;
    return { role, message: { ...message, content, refusal: message.refusal ? null : message.refusal } };
  },
  maxTokensKey(request) {
    const inUse = ["max_completion_tokens", "max_tokens"].find((key) => typeof request[key] === "number");
    return inUse ?? maxTokensKeyFor(asString(request.model));
  },
};

export const editRequest = requestEditor(layout);
