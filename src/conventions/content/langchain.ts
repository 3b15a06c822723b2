import { asLabel, asObject, asObjects, isObject, type JsonObject } from "../../base/json.js";
import type { Message } from "../../providers/messages.js";
import type { ModelReport, ToolReport } from "../convention.js";
import { readAnswers, readMessages } from "./messages.js";

/** A chat model's input, `{messages: [[…]]}`, whose messages are serialised `lc` objects. */
export function langChainInput(input: JsonObject): Message[] | undefined {
  const [batch] = Array.isArray(input.messages) ? input.messages : [];
  if (!Array.isArray(batch) || !batch.every(isSerialised)) return undefined;
  return readMessages(batch.map(plainMessage));
}

export function langChainOutput(output: JsonObject): Pick<ModelReport, "answers" | "responseId"> | undefined {
  const [batch] = Array.isArray(output.generations) ? output.generations : [];
  const messages = asObjects(batch).map(({ message }) => message);
  if (messages.length === 0 || !messages.every(isSerialised)) return undefined;
  const fields = asObject(messages[0]?.kwargs);
  const id = asLabel(asObject(fields.response_metadata).id ?? fields.id);
  // LangChain makes an id up when the provider gave none.
  const responseId = id && !/^(lc_)?run-/.test(id) ? id : undefined;
  return { answers: readAnswers(messages.map(plainMessage)), responseId };
}

/** A tool's output, when it is a `ToolMessage`. The content stays text, which is what the model was sent. */
export function langChainToolResult(output: unknown): Partial<ToolReport> | undefined {
  if (!isSerialised(output) || classOf(output) !== "Tool") return undefined;
  const { name, tool_call_id: id, content, status } = asObject(output.kwargs);
  const error = status === "error" ? (asLabel(content) ?? "error") : undefined;
  return { name: asLabel(name), callId: asLabel(id), result: content, error };
}

function isSerialised(value: unknown): value is JsonObject {
  return isObject(value) && value.lc === 1 && isObject(value.kwargs);
}

/** As in `Human`, `AI` or `Tool`. */
function classOf({ id }: JsonObject): string {
  return (Array.isArray(id) ? (asLabel(id.at(-1)) ?? "") : "").replace(/Message(Chunk)?$/, "");
}

function plainMessage(message: JsonObject): JsonObject {
  const fields = asObject(message.kwargs);
  const { finish_reason, stop_reason } = asObject(fields.response_metadata);
  // The provider's own form has the arguments' exact text, and the calls that LangChain could not parse.
  const sent = asObjects(asObject(fields.additional_kwargs).tool_calls);
  const parsed = [...asObjects(fields.tool_calls), ...asObjects(fields.invalid_tool_calls)];
  return {
    role: fields.role ?? classOf(message),
    content: fields.content,
    tool_call_id: fields.tool_call_id,
    tool_calls: sent.length > 0 ? sent : parsed,
    finish_reason: finish_reason ?? stop_reason,
  };
}
