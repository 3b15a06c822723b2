import { asLabel, asNumber, asObject, asObjects, definedFields, isObject, type JsonObject } from "../../base/json.js";
import { itemParts } from "../../providers/apis/openai-responses/parse.js";
import type { Usage } from "../../providers/provider.js";
import { firstNumber, isListWith, structured } from "../attribute-values.js";
import { readAnswers, readMessages, readTools } from "../content/messages.js";
import { readItems, readKeptRequest, readKeptResponse, requestSettings } from "../content/wire-bodies.js";
import type { Convention, KeptRequest, ModelReport } from "../convention.js";

type Field = (name: string) => unknown;
type Answer = Pick<ModelReport, "answers" | "callsLost" | "verbatim" | "responseId">;

/** Langfuse's observations. Their input and output are free in form, and text is stored without quotes. */
export const langfuse: Convention = {
  name: "Langfuse",
  claims: ({ attributes }) => "langfuse.observation.type" in attributes,
  read({ name, attributes }) {
    const field: Field = (key) => attributes[`langfuse.observation.${key}`];
    const type = field("type");
    const error = field("level") === "ERROR" ? (asLabel(field("status_message")) ?? "error") : undefined;
    if (type === "tool") {
      return { kind: "tool", name, arguments: structured(field("input")), result: structured(field("output")), error };
    }
    if (type !== "generation" && type !== "embedding") return undefined;
    const parameters = asObject(structured(field("model.parameters")));
    // These are copied from a Responses response.
    const isResponses = field("metadata.status") !== undefined || field("metadata.instructions") !== undefined;
    return {
      kind: type === "embedding" ? "embedding" : "model",
      request: { ...requestSettings(parameters), parameters, ...requestOf(field, isResponses) },
      // The response's name for the model overwrites the requested one.
      responseModel: asLabel(field("model.name")),
      finishReason: asLabel(asObject(structured(field("metadata.incomplete_details"))).reason),
      ...answerOf(field("output"), isResponses),
      usage: usageOf(asObject(structured(field("usage_details")))),
      error,
    };
  },
  contentSetting: () => "give the observation its input and output, and do not mask them",
};

function requestOf(field: Field, isResponses: boolean): KeptRequest {
  const input = structured(field("input"));
  if (input === undefined) return {};
  const isList = isListWith(input, "role", "type");
  if (isResponses) {
    return {
      messages: readItems(isList ? input : field("input"), field("metadata.instructions")),
      tools: readTools(structured(field("metadata.tools"))),
      previousResponseId: asLabel(field("metadata.previous_response_id")),
    };
  }
  if (isListWith(input, "role")) {
    const messages = readMessages(input);
    // A bare list cannot hold a system prompt that the API takes apart.
    return { messages, systemUnknown: !messages.some(({ role }) => role === "system") };
  }
  const asText = { messages: readMessages([{ content: field("input") }]), approximate: true };
  return readKeptRequest(asObject(input)) ?? asText;
}

function answerOf(stored: unknown, isResponses: boolean): Answer {
  const output = structured(stored);
  const body = readKeptResponse(asObject(output));
  if (body) return { answers: body.messages, responseId: body.id, verbatim: true };
  const items = [output].flat();
  if (isResponses && isListWith(items, "type") && items.every(isOutputItem)) {
    return { answers: [{ role: "assistant", parts: items.flatMap(itemParts) }], verbatim: true };
  }
  if (isObject(output) && output.role === "assistant") return { answers: readAnswers([output]) };
  if (isObject(output) && Object.keys(output).join() === "tool_calls") {
    // A chat stream's calls are run together into one, without ids and without the text that came with them.
    const calls = asObjects(output.tool_calls).map((call) => ({ name: asObject(call.function).name }));
    return { answers: readAnswers([{ tool_calls: calls }]), callsLost: "surely" };
  }
  // Of a Responses answer that has text, only the text is kept.
  return { answers: readAnswers([{ content: stored }]), callsLost: isResponses ? "possibly" : undefined };
}

/** Tells the API's items from a model's own JSON that happens to have a `type`. */
function isOutputItem({ type, id }: JsonObject): boolean {
  return typeof id === "string" && /^(message|reasoning|mcp_\w+|\w+_call)$/.test(String(type));
}

/** Each detail, such as `input_cached_tokens`, has been taken out of its main count. */
function usageOf(details: JsonObject): Usage {
  const total = (main: string, ...whole: string[]) => {
    if (asNumber(details[main]) === undefined) return firstNumber(details, ...whole);
    const keys = Object.keys(details).filter((key) => key.includes(main) && !whole.includes(key));
    return keys.reduce((sum, key) => sum + (asNumber(details[key]) ?? 0), 0);
  };
  return definedFields({
    inputTokens: total("input", "input_tokens", "prompt_tokens"),
    outputTokens: total("output", "output_tokens", "completion_tokens"),
    cacheReadTokens: firstNumber(details, "input_cached_tokens", "input_cache_read", "cache_read_input_tokens"),
    cacheWriteTokens: firstNumber(details, "input_cache_creation", "cache_creation_input_tokens"),
    reasoningTokens: firstNumber(details, "output_reasoning_tokens", "output_reasoning"),
  });
}
