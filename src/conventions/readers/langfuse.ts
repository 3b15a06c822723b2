import type { Attributes } from "../../../exporters/span.js";
import { asLabel, asObject, asObjects, definedFields, isObject, type JsonObject } from "../../base/json.js";
import { toolCallsOf } from "../../providers/messages.js";
import type { Usage } from "../../providers/provider.js";
import { firstNumber, isListWith, structured } from "../attribute-values.js";
import { keptAnswer, textRequest } from "../content/free-form.js";
import { langChainToolResult } from "../content/langchain.js";
import { readAnswers, readMessages, readTools, withSystem } from "../content/messages.js";
import { readItems, readKeptRequest, requestSettings } from "../content/wire-bodies.js";
import type { Convention, KeptAnswer, KeptRequest, ModelReport, ToolReport } from "../convention.js";
import { usageIn } from "../usage.js";

type Answer = KeptAnswer & Pick<ModelReport, "callsLost">;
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
  const callId = asLabel(metadata("tool_call_id"));
  return {
    kind: "tool",
    callId,
    arguments: structured(field("input")),
    result: output,
    ...langChainToolResult(output),
  };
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
    request: { ...requestSettings(parameters), parameters, ...definedFields(requestOf(observation)) },
    ...answer,
    // The response's name for the model overwrites the requested one.
    responseModel: asLabel(field("model.name")) ?? answer.responseModel,
    finishReason: asLabel(reason) ?? answer.finishReason,
    ...lossesOf(answer, observation, reason),
    usage: { ...answer.usage, ...usageOf(asObject(structured(field("usage_details")))) },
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
  if (!isListWith(list, "role")) return textRequest(field("input"));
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
  const sent = Object.entries(asObject(extra)).filter(([key]) => !key.startsWith("__"));
  const fields = { ...Object.fromEntries(sent), ...message };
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
  if (items) return { answers: [], ...keptAnswer({ object: "response", output: items }), verbatim: true };
  if (isObject(output) && Object.keys(output).join() === "tool_calls") {
    // A chat stream's calls are run together into one, without ids and without the text that came with them.
    const calls = asObjects(output.tool_calls).map((call) => ({ name: asObject(call.function).name }));
    return { answers: readAnswers([{ tool_calls: calls }]), callsLost: "surely" };
  }
  if (typeof output !== "object" || isModelsJson(observation)) {
    // Of a Responses answer that has text, only the text is kept.
    return { answers: readAnswers([{ content: field("output") }]), callsLost: isResponses ? "possibly" : undefined };
  }
  if (isListWith(output, "toolCallId")) return { answers: readAnswers([{ tool_calls: output.map(plainCall) }]) };
  const messages = [output].flat();
  // Several messages are choices only if as many were asked for. Otherwise they may be a whole conversation.
  const isOneAnswer = messages.length === 1 || messages.length === firstNumber(parameters, "n");
  const isMessages = isListWith(messages, "role") && !messages.some(({ type }) => type === "message");
  const answer = isOneAnswer ? keptAnswer(isMessages ? messages.map(plainMessage) : output) : undefined;
  return answer ?? { answers: [], unread: output === null ? undefined : "its output has a shape that is not known" };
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

/** Each detail, such as `input_cached_tokens`, has been taken out of its main count, unless that is the provider's own. */
function usageOf(details: JsonObject): Usage {
  const sum = (pattern: RegExp) => {
    // LangChain's counts by service tier repeat the others.
    const keys = Object.keys(details).filter((key) => pattern.test(key) && !key.includes("_priority"));
    const counts = keys.flatMap((key) => firstNumber(details, key) ?? []);
    return counts.length > 0 ? counts.reduce((total, count) => total + count) : undefined;
  };
  const sums = definedFields({
    inputTokens: sum("input" in details ? /^(?!input_tokens$).*input/ : /input/),
    outputTokens: sum("output" in details ? /^(?!output_tokens$).*output/ : /output/),
    cacheWriteTokens: sum(/^(input_cache_creation|cache_creation_input_tokens)/),
  });
  // LiteLLM has Anthropic's cache counts beside OpenAI's, which include them.
  return { ...usageIn(details), ...("prompt_tokens" in details ? {} : sums) };
}
