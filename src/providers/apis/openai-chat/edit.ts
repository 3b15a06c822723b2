import { asObjects, asString, type JsonObject } from "../../../base/json.js";
import { contentWithText, resultWithText, textOfContent } from "../../content-text.js";
import { type EditDialect, requestEditor, type Turn } from "../../editing.js";
import { neutralRole } from "../../parts.js";
import { maxTokensKeyFor } from "./render-request.js";

interface ChatTurn extends Turn {
  message: JsonObject;
}

const dialect: EditDialect<ChatTurn> = {
  readTurns: (request) => asObjects(request.messages).map((message) => ({ role: neutralRole(message.role), message })),
  writeTurns(request, turns) {
    request.messages = turns.map(({ message }) => message);
  },
  newTurn: (role, content) => ({ role, message: { role, content } }),
  withText(turn, text) {
    const { role, message } = turn;
    if (role === "tool")
      return { role, message: { ...message, content: resultWithText(message.content, text, "text") } };
    if (textOfContent(message.content) + (asString(message.refusal) ?? "") === text) return turn;
    const content = contentWithText(message.content, text, "text") ?? text;
    return { role, message: { ...message, content, refusal: message.refusal ? null : message.refusal } };
  },
  maxTokensKey(request) {
    const inUse = ["max_completion_tokens", "max_tokens"].find((key) => typeof request[key] === "number");
    return inUse ?? maxTokensKeyFor(asString(request.model));
  },
};

export const editRequest = requestEditor(dialect);
