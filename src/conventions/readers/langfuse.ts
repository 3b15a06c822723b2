import type { Attributes } from "../../../exporters/span.js";
import { asLabel, asObject, asObjects, definedFields, isObject, type JsonObject } from "../../base/json.js";
import { itemParts } from "../../providers/apis/openai-responses/parse.js";
import { toolCallsOf } from "../../providers/messages.js";
import { parseOpenaiUsage } from "../../providers/openai-usage.js";
import type { Usage } from "../../providers/provider.js";
import { firstNumber, isListWith, structured } from "../attribute-values.js";
import { langChainToolResult } from "../content/langchain.js";
import { readAnswers, readMessages, readTools, withSystem } from "../content/messages.js";
import { readItems, readKeptRequest, readKeptResponse, requestSettings } from "../content/wire-bodies.js";
import type { Convention, KeptRequest, ModelReport, ToolReport } from "../convention.js";

type Answer = Pick<ModelReport, "answers" | "callsLost" | "verbatim" | "responseId" | "unread">;
type Observation = ReturnType<typeof observationOf>;

/** What the SDKs put in place of media, and of a value that they could not keep. */
const PLACEHOLDER =
  /@@@langfuseMedia:|^<(failed to serialize|truncated due to|fully masked due to|NoneType response).*>$/;

/** Langfuse's observations. Their input and output are free in form, and text is stored without quotes. */
export const langfuse: Convention = {
  name: "Langfuse",
  claims: ({ attributes }) => "langfuse.observation.type" in attributes,
  read({ name, attributes }) {
    const observation = observationOf(attributes);
    const { field } = observation;
    const type = field("type");
    const error = field("level") === "ERROR" ? (asLabel(field("status_message")) ?? "error") : undefined;
    if (type === "tool") return { ...toolOf(observation), name, error };
    if (type !== "generation" && type !== "embedding") return undefined;
    return { ...modelOf(observation), kind: type === "embedding" ? "embedding" : "model", error };
  },
  contentSetting: () => "give the observation its input and output, and do not mask them",
};

function observationOf(attributes: Attributes) {
  const field = (name: string): unknown => attributes[`langfuse.observation.${name}`];
  // Newer SDKs write metadata as JSON, text included.
  const metadata = (name: string) => structured(field(`metadata.${name}`));
  const parameters = asObject(structured(field("model.parameters")));
  // The OpenAI wrappers copy these from a Responses response.
  const isResponses = metadata("status") !== undefined || metadata("instructions") !== undefined;
  // JavaScript's wrapper always blanks this, and moves the format to the metadata.
  const isJsChat = parameters.response_format === "";
  return { field, metadata, parameters, isResponses, isJsChat, output: structured(field("output")) };
}

function toolOf({ field, metadata, output }: Observation): Omit<ToolReport, "name"> {
  // Python's LangChain handler keeps a `ToolMessage` as its fields.
  const { type, tool_call_id, content } = asObject(output);
  const result = type === "tool" && tool_call_id ? content : output;
  const callId = asLabel(metadata("tool_call_id"));
  return { kind: "tool", callId, arguments: structured(field("input")), result, ...langChainToolResult(output) };
}

function modelOf(observation: Observation): Omit<ModelReport, "kind"> {
  const { field, metadata, parameters: kept } = observation;
  const given = Object.entries({ ...kept, response_format: metadata("response_format") ?? kept.response_format });
  // Python's wrapper writes an absent limit as "Infinity".
  const parameters = definedFields(
    Object.fromEntries(given.filter(([, value]) => value !== "" && value !== "Infinity")),
  );
  const reason = asObject(metadata("incomplete_details")).reason ?? metadata("finish_reason") ?? kept.finishReason;
  const answer = answerOf(observation);
  return {
    request: { ...requestSettings(parameters), parameters, ...requestOf(observation) },
    // The response's name for the model overwrites the requested one.
    responseModel: asLabel(field("model.name")),
    finishReason: asLabel(reason),
    ...answer,
    ...lossesOf(answer, observation, reason),
    usage: usageOf(asObject(structured(field("usage_details")))),
  };
}

function requestOf(observation: Observation): KeptRequest {
  const { field, isResponses, isJsChat, output } = observation;
  const input = structured(field("input"));
  if (input === undefined) return {};
  const body = asObject(input);
  const whole = readKeptRequest({ ...body, messages: asObjects(body.messages).map(plainMessage) });
  // Others than the wrapper also keep messages in an object, and leave the tools out.
  if (whole) return { ...whole, body, tools: isJsChat || body.model || whole.tools?.length ? whole.tools : undefined };
  if (isResponses || outputItems(output)) return responsesRequest(observation, input);
  const list = [input].flat();
  if (!isListWith(list, "role")) return { messages: readMessages([{ content: field("input") }]), approximate: true };
  // Python's LangChain handler lists each tool's definition as a message.
  const tools = list.filter(({ role, content, tool_call_id }) => role === "tool" && isObject(content) && !tool_call_id);
  const messages = readMessages(list.filter((message) => !tools.includes(message)).map(plainMessage));
  return {
    messages,
    tools: tools.length > 0 ? readTools(tools.map(({ content }) => content)) : undefined,
    // A bare list cannot hold a system prompt that the API takes apart.
    systemUnknown: !messages.some(({ role }) => role === "system"),
  };
}

/** JavaScript's wrapper keeps the input alone. Python's puts the instructions in it, and wraps it when there are tools. */
function responsesRequest({ field, metadata, isResponses }: Observation, input: unknown): KeptRequest {
  const { input: wrapped, tools } = asObject(input);
  const items = tools ? wrapped : isListWith(input, "role", "type") ? input : field("input");
  const instructions = asLabel(metadata("instructions")) ?? field("metadata.instructions");
  const messages = withSystem(readItems(items), instructions);
  return {
    messages,
    tools: readTools(tools ?? metadata("tools")),
    previousResponseId: asLabel(metadata("previous_response_id")),
    systemUnknown: !isResponses && !messages.some(({ role }) => role === "system"),
  };
}

/** The LangChain handlers keep some of a message apart. JavaScript's gives a tool's result the tool's name as its role. */
function plainMessage({ additional_kwargs: extra, invalid_tool_calls: invalid, ...message }: JsonObject): JsonObject {
  const isResult = extra !== undefined && !/^(system|developer|user|assistant)$/.test(String(message.role));
  const fields = { ...asObject(extra), ...message };
  const calls = [...asObjects(structured(fields.tool_calls)), ...asObjects(invalid)];
  return { ...fields, tool_calls: calls.map(plainCall), role: isResult ? "tool" : message.role };
}

/** The server keeps the AI SDK's calls in that SDK's spelling. */
function plainCall(call: JsonObject): JsonObject {
  return call.toolCallId ? { id: call.toolCallId, name: call.toolName, arguments: call.input ?? call.args } : call;
}

function answerOf(observation: Observation): Answer {
  const { field, parameters, isResponses, output } = observation;
  const items = outputItems(output);
  if (items) return { answers: [{ role: "assistant", parts: items.flatMap(itemParts) }], verbatim: true };
  if (isObject(output) && Object.keys(output).join() === "tool_calls") {
    // A chat stream's calls are run together into one, without ids and without the text that came with them.
    const calls = asObjects(output.tool_calls).map((call) => ({ name: asObject(call.function).name }));
    return { answers: readAnswers([{ tool_calls: calls }]), callsLost: "surely" };
  }
  if (typeof output !== "object" || isModelsJson(observation)) {
    // Of a Responses answer that has text, only the text is kept.
    return { answers: readAnswers([{ content: field("output") }]), callsLost: isResponses ? "possibly" : undefined };
  }
  const body = readKeptResponse(asObject(output));
  if (body) return { answers: body.messages, responseId: body.id, verbatim: true };
  if (isListWith(output, "toolCallId")) return { answers: readAnswers([{ tool_calls: output.map(plainCall) }]) };
  const choices = asObjects([output].flat());
  const areChoices = choices.length === 1 || choices.length === firstNumber(parameters, "n");
  if (areChoices && choices.every(({ role }) => role === "assistant"))
    return { answers: readAnswers(choices.map(plainMessage)) };
  return { answers: [], unread: output === null ? undefined : "its output has a shape that is not known" };
}

function lossesOf({ answers, verbatim }: Answer, { field, parameters }: Observation, reason: unknown): Partial<Answer> {
  if (PLACEHOLDER.test(asLabel(field("output")) ?? "")) return { unread: "its output has a placeholder from Langfuse" };
  // The wrappers keep the first choice, or run a stream's choices together.
  const choices = firstNumber(parameters, "n") ?? 1;
  if (answers.length > 0 && answers.length < choices) return { unread: `its output lacks some of ${choices} choices` };
  // The server takes another instrumentation's output from one attribute, which may lack the calls or their arguments.
  const isConverted = field("metadata.attributes") !== undefined;
  const hasArguments = answers.flatMap(toolCallsOf).some((call) => JSON.stringify(call.arguments) !== "{}");
  return isConverted && !verbatim && !reason && !hasArguments ? { callsLost: "possibly" } : {};
}

/** JSON is taken for the model's own words only where one of Langfuse's OpenAI wrappers is known to keep bare text. */
function isModelsJson({ metadata, parameters, isResponses, isJsChat, output }: Observation): boolean {
  if (isResponses) return "parallel_tool_calls" in parameters;
  if (isJsChat) return parameters.stream === true;
  // Python's always sets the penalty, notes a reason only for a stream, and keeps a message only if that has calls.
  const { role, tool_calls, function_call } = asObject(output);
  const hasCalls = role === "assistant" && (tool_calls ?? function_call) !== undefined;
  return "presence_penalty" in parameters && metadata("finish_reason") !== undefined && !hasCalls;
}

/** The items of a Responses answer, as opposed to a model's own JSON that happens to have a `type`. */
function outputItems(output: unknown): JsonObject[] | undefined {
  const items = [output].flat();
  // Anthropic's response is also a `message` with an id.
  const isItem = ({ type, id, stop_reason }: JsonObject) =>
    typeof id === "string" &&
    stop_reason === undefined &&
    /^(message|reasoning|compaction|mcp_\w+|\w+_call)$/.test(String(type));
  return isListWith(items, "type") && items.some(isItem) ? items : undefined;
}

function usageOf(details: JsonObject): Usage {
  // Python's wrapper passes the provider's own usage on.
  if ("prompt_tokens" in details) return parseOpenaiUsage({ usage: details }, "prompt_tokens", "completion_tokens");
  if ("input_tokens_details" in details) return parseOpenaiUsage({ usage: details }, "input_tokens", "output_tokens");
  const sum = (pattern: RegExp) => {
    // LangChain's counts by service tier repeat the others.
    const keys = Object.keys(details).filter((key) => pattern.test(key) && !key.includes("_priority"));
    const counts = keys.flatMap((key) => firstNumber(details, key) ?? []);
    return counts.length > 0 ? counts.reduce((total, count) => total + count) : undefined;
  };
  // Otherwise each detail, such as `input_cached_tokens`, has been taken out of its main count.
  return definedFields({
    inputTokens: sum("input" in details ? /^(?!input_tokens$).*input/ : /input/),
    outputTokens: sum("output" in details ? /^(?!output_tokens$).*output/ : /output/),
    cacheReadTokens: sum(/^(input_cached_tokens|input_cache_read|cache_read_input_tokens|prompt_details\.cache_read)$/),
    cacheWriteTokens: sum(/^(input_cache_creation|cache_creation_input_tokens)/),
    reasoningTokens: sum(/^(output_reasoning(_tokens)?|completion_details\.reasoning)$/),
  });
}
