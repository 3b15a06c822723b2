import { asObjects, type JsonObject } from "../../../base/json.js";
import { contentWithText, resultWithText } from "../../content-text.js";
import { type EditDialect, requestEditor, type Turn } from "../../editing.js";
import { neutralRole } from "../../parts.js";
import { fromAnthropicContent } from "./messages.js";

interface AnthropicTurn extends Turn {
  content: unknown;
  /** The message that holds it, which a tool result shares with others. None for the `system` field. */
  message?: JsonObject;
}

const dialect: EditDialect<AnthropicTurn> = {
  readTurns({ system, messages }) {
    const turns = asObjects(messages).flatMap(turnsOf);
    return fromAnthropicContent(system).length > 0 ? [{ role: "system", content: system }, ...turns] : turns;
  },
  writeTurns(request, turns) {
    request.system = turns.find(({ message }) => !message)?.content || undefined;
    const messages: JsonObject[] = [];
    for (const [index, { message, content }] of turns.entries()) {
      const last = messages.at(-1);
      if (!message) continue;
      if (last && turns[index - 1]?.message === message) last.content = [last.content, content].flatMap(asObjects);
      else messages.push({ ...message, content });
    }
    request.messages = messages;
  },
  newTurn: (role, content) => ({ role, content, message: role === "user" ? { role } : undefined }),
  withText(turn, text) {
    if (turn.role !== "tool") return { ...turn, content: contentWithText(turn.content, text, "text") };
    return { ...turn, content: asObjects(turn.content).map((block) => withResult(block, text)) };
  },
  maxTokensKey: () => "max_tokens",
};

export const editRequest = requestEditor(dialect);

function turnsOf(message: JsonObject): AnthropicTurn[] {
  const role = neutralRole(message.role);
  const blocks = asObjects(message.content);
  if (!blocks.some(isResult)) return [{ role, message, content: message.content }];

  const turns: (AnthropicTurn & { content: JsonObject[] })[] = [];
  for (const block of blocks) {
    const last = turns.at(-1);
    if (isResult(block)) turns.push({ role: "tool", message, content: [block] });
    else if (last?.role === role) last.content.push(block);
    else if (fromAnthropicContent([block]).length > 0) turns.push({ role, message, content: [block] });
  }
  return turns;
}

function isResult(block: JsonObject): boolean {
  return block.type === "tool_result";
}

/** A new result is no longer the failure that the old one was. */
function withResult(block: JsonObject, text: string): JsonObject {
  const content = resultWithText(block.content, text, "text");
  if (content === block.content) return block;
  return { ...block, content, is_error: block.is_error === true ? undefined : block.is_error };
}
