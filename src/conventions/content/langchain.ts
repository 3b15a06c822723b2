import { asLabel, asObject, asObjects, definedFields, isObject, type JsonObject } from "../../base/json.js";
import type { Message } from "../../providers/messages.js";
import type { KeptAnswer, ToolReport } from "../convention.js";
import { usageIn } from "../usage.js";
import { readAnswers, readMessages } from "./messages.js";

/** A model's input, which is a batch of one: `{messages: [[…]]}`, or `{prompts: […]}` for a text completion. */
export function langChainInput({ messages, prompts }: JsonObject): Message[] | undefined {
  const [batch, ...more] = [messages ?? prompts].flat();
  if (more.length > 0) return undefined;
  if (prompts && typeof batch === "string") return readMessages([{ content: batch }]);
  return Array.isArray(batch) && batch.every(isMessage) ? readMessages(batch.map(plainMessage)) : undefined;
}

export function langChainOutput(output: JsonObject): KeptAnswer | undefined {
  const generations = Array.isArray(output.generations) ? asObjects(output.generations.flat()) : [];
  // A text completion has no message.
  const messages = generations.map(({ message, text }) => message ?? { type: "ai", content: text });
  if (messages.length === 0 || !messages.every(isMessage)) return undefined;
  const fields = fieldsOf(messages[0] ?? {});
  const metadata = asObject(fields.response_metadata);
  return definedFields({
    answers: readAnswers(messages.map(plainMessage)),
    responseId: asLabel(metadata.id ?? fields.id),
    responseModel: asLabel(metadata.model_name),
    finishReason: asLabel(asObject(generations[0]?.generation_info ?? generations[0]?.generationInfo).finish_reason),
    usage: usageIn(fields.usage_metadata),
  });
}

/** A tool's output, when it is a `ToolMessage`. The content stays text, which is what the model was sent. */
export function langChainToolResult(output: unknown): Partial<ToolReport> | undefined {
  if (!isMessage(output)) return undefined;
  const { name, tool_call_id: id, content, status } = fieldsOf(output);
  const error = status === "error" ? (asLabel(content) ?? "error") : undefined;
  return id ? definedFields({ name: asLabel(name), callId: asLabel(id), result: content, error }) : undefined;
}

/** A message is written as an `lc` object, as `{type, data}`, or as its own fields. */
export function fieldsOf(message: JsonObject): JsonObject {
  return asObject(message.kwargs ?? message.data ?? message);
}

function isMessage(value: unknown): value is JsonObject {
  return isObject(value) && /^(system|human|ai|tool|function|chat)$/i.test(classOf(value));
}

/** As in `Human`, `AI` or `Tool`. */
function classOf({ lc, id, type }: JsonObject): string {
  return (asLabel(lc && Array.isArray(id) ? id.at(-1) : type) ?? "").replace(/Message(Chunk)?$/, "");
}

function plainMessage(message: JsonObject): JsonObject {
  const fields = fieldsOf(message);
  const { finish_reason, stop_reason } = asObject(fields.response_metadata);
  // These are in the provider's own form, with the arguments' exact text and the calls that LangChain could not parse.
  const { tool_calls: sent, ...others } = asObject(fields.additional_kwargs);
  const parsed = [...asObjects(fields.tool_calls), ...asObjects(fields.invalid_tool_calls)];
  return {
    ...Object.fromEntries(Object.entries(others).filter(([key]) => !key.startsWith("__"))),
    role: fields.role ?? classOf(message),
    content: fields.content,
    tool_call_id: fields.tool_call_id,
    tool_calls: asObjects(sent).length > 0 ? sent : parsed,
    // Gemini's models repeat the last call here.
    function_call: parsed.length > 0 ? undefined : others.function_call,
    finish_reason: finish_reason ?? stop_reason,
  };
}
