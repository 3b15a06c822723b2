import type { SpanEvent, StoredSpan } from "../../../exporters/span.js";
import { asLabel, asObject, asObjects, definedFields, isObject, type JsonObject } from "../../base/json.js";
import type { Message } from "../../providers/messages.js";
import { readSettings } from "../../providers/parsing.js";
import type { JsonFormat } from "../../providers/provider.js";
import { firstNumber, firstText, hasKey, isListWith, structured } from "../attribute-values.js";
import { readAnswers, readMessages, readTools, withSystem } from "../content/messages.js";
import { isBlockList } from "../content/parts.js";
import type { CallReport, Convention, KeptRequest, ModelReport, ToolReport } from "../convention.js";
import { GenAi } from "../gen-ai-attributes.js";
import { genAiUsage, includingCache } from "./gen-ai-usage.js";

const MODEL_OPERATION = /^(chat|text_completion|generate_content|completion|chat\.(streaming_)?completions)$/;

/** The OpenTelemetry GenAI conventions, with content in attributes, span events or log records. */
export const genAi: Convention = {
  name: "OpenTelemetry GenAI",
  claims: ({ attributes }) => hasKey(attributes, /^gen_ai\./),
  read(span) {
    const kind = genAiKind(span);
    return kind === "tool" ? genAiTool(span) : kind && genAiModel(span, kind);
  },
  contentSetting({ scope }) {
    if (scope.name.startsWith("com.anthropic.sdk")) return "set ANTHROPIC_OPEN_TELEMETRY_TRACES_CONTENT_MODE=content";
    if (scope.name === "gen_ai") return "leave recordInputs and recordOutputs on in the AI SDK's telemetry settings";
    return "set OTEL_INSTRUMENTATION_GENAI_CAPTURE_MESSAGE_CONTENT=true, and export logs as well as traces";
  },
};

export function genAiKind({ attributes }: StoredSpan): CallReport["kind"] | undefined {
  const operation = firstText(attributes, GenAi.operation, "llm.request.type");
  if (operation === "execute_tool") return "tool";
  if (operation === "embeddings" || operation === "embedding") return "embedding";
  if (operation) return MODEL_OPERATION.test(operation) ? "model" : undefined;
  const model = firstText(attributes, GenAi.requestModel);
  if (!model || attributes["gen_ai.agent.name"] !== undefined) return undefined;
  // The AWS SDK's instrumentation names no operation for InvokeModel.
  return /embed/i.test(model) ? "embedding" : "model";
}

export function genAiModel(span: StoredSpan, kind: ModelReport["kind"]): ModelReport {
  const { attributes } = span;
  const reasons = [structured(attributes[GenAi.finishReasons] ?? attributes["gen_ai.response.finish_reason"])].flat();
  return {
    kind,
    vendor: firstText(attributes, GenAi.provider, "gen_ai.system"),
    request: {
      model: firstText(attributes, GenAi.requestModel),
      maxTokens: firstNumber(attributes, GenAi.maxTokens),
      temperature: firstNumber(attributes, GenAi.temperature),
      previousResponseId: firstText(attributes, GenAi.previousResponseId),
      tools: readTools(valuesOf(span, GenAi.toolDefinitions)[0]),
      jsonFormat: jsonFormatOf(span),
      parameters: parametersOf(span),
      asksJson: attributes[GenAi.outputType] === "json",
      ...historyOf(span),
    },
    responseId: firstText(attributes, GenAi.responseId),
    responseModel: firstText(attributes, GenAi.responseModel),
    answers: withReasons(answersOf(span), reasons),
    finishReason: asLabel(reasons[0]) ?? firstText(attributes, "anthropic.message.stop_reason"),
    usage: includingCache(genAiUsage(attributes)),
  };
}

/** The settings that spans keep one by one, and their other names there. */
const PARAMETERS = {
  top_p: [],
  top_k: ["llm.top_k"],
  seed: ["gen_ai.openai.request.seed"],
  frequency_penalty: ["llm.frequency_penalty"],
  presence_penalty: ["llm.presence_penalty"],
  reasoning_effort: ["gen_ai.request.reasoning.level", "llm.request.reasoning_effort"],
  tool_choice: [],
  stop: ["gen_ai.request.stop_sequences", "llm.chat.stop_sequences"],
  n: ["gen_ai.request.choice.count"],
};

function parametersOf({ attributes }: StoredSpan): JsonObject {
  const first = (keys: string[]) => keys.map((key) => structured(attributes[key])).find((value) => value !== undefined);
  const found = Object.entries(PARAMETERS).map(([name, keys]) => [name, first([`gen_ai.request.${name}`, ...keys])]);
  const type = attributes["gen_ai.request.thinking_type"];
  const thinking = type && definedFields({ type, budget_tokens: attributes["gen_ai.request.thinking.budget_tokens"] });
  return definedFields({ ...Object.fromEntries(found), thinking });
}

/** OpenLLMetry keeps a response format's schema, or the whole format. */
function jsonFormatOf({ attributes }: StoredSpan): JsonFormat | undefined {
  const kept = structured(attributes["gen_ai.request.structured_output_schema"]);
  return isObject(kept)
    ? (readSettings({ response_format: kept }).jsonFormat ?? { schema: kept.schema ?? kept })
    : undefined;
}

export function genAiTool(span: StoredSpan): ToolReport {
  const { attributes } = span;
  const inEvents = eventToolContent(span);
  const first = (...keys: string[]) => keys.map((key) => attributes[key]).find((value) => value !== undefined);
  const given = first(GenAi.toolArguments, "tool_arguments", "gcp.vertex.agent.tool_call_args");
  const result = first(GenAi.toolResult, "tool_response", "gcp.vertex.agent.tool_response");
  return {
    kind: "tool",
    name: firstText(attributes, GenAi.toolName) ?? span.name.replace(/^execute_tool /, ""),
    callId: firstText(attributes, "gen_ai.tool.call.id"),
    arguments: structured(given) ?? inEvents.arguments,
    result: result === undefined ? inEvents.result : structured(result),
  };
}

/** The attributes may be on events instead of the span. A streamed answer then has an event for each item. */
function valuesOf({ attributes, events = [] }: StoredSpan, key: string): unknown[] {
  if (attributes[key] !== undefined) return [structured(attributes[key])];
  const values = events.map((event) => event.attributes[key] ?? asObject(event.body)[key]);
  return values.filter((value) => value !== undefined).map(structured);
}

function historyOf(span: StoredSpan): KeptRequest {
  const [listed] = valuesOf(span, GenAi.inputMessages);
  const messages = Array.isArray(listed) ? readMessages(listed) : eventMessages(span);
  if (messages) {
    const [prompt] = valuesOf(span, GenAi.systemInstructions);
    const isParts = isListWith(prompt, "type", "text");
    return {
      messages: withSystem(messages, isParts ? prompt : (span.attributes[GenAi.systemInstructions] ?? prompt)),
      // It was uploaded to other storage.
      systemUnknown: prompt === undefined && "gen_ai.system_instructions_ref" in span.attributes,
    };
  }
  const [prompt] = valuesOf(span, "gen_ai.prompt");
  if (isListWith(prompt, "role")) return { messages: readMessages(prompt) };
  // The oldest form may hold all the messages' texts run together.
  return typeof prompt === "string" ? { messages: readMessages([{ content: prompt }]), approximate: true } : {};
}

/** A message's own `finish_reason` is deprecated, in favour of a list on the span with one for each choice. */
function withReasons(answers: Message[], reasons: unknown[]): Message[] {
  if (answers.length < 2 || answers.length !== reasons.length) return answers;
  return answers.map((answer, index) => ({ finish_reason: asLabel(reasons[index]), ...answer }));
}

function answersOf(span: StoredSpan): Message[] {
  const lists = valuesOf(span, GenAi.outputMessages);
  const listed = lists.flatMap(asObjects);
  if (listed.length > 0) {
    // Responses has no choices, so several messages are the items of one answer.
    const isItems = lists.length > 1 || firstText(span.attributes, GenAi.responseId)?.startsWith("resp_");
    return readAnswers(listed, isItems);
  }
  const [completion] = valuesOf(span, "gen_ai.completion");
  if (completion === undefined) return eventAnswers(span);
  const content = span.attributes["gen_ai.completion"] ?? (asLabel(completion) || JSON.stringify(completion));
  return readAnswers(isListWith(completion, "role") ? completion : [{ content }]);
}

const MESSAGE_EVENT = /^gen_ai\.(system|user|assistant|tool)\.message$/;

/** The older form of the conventions has an event or a log record for each message. */
function eventMessages(span: StoredSpan): Message[] | undefined {
  const messages = (span.events ?? []).flatMap((event) => {
    const role = MESSAGE_EVENT.exec(nameOf(event))?.[1];
    if (!role) return [];
    const fields = fieldsOf(event);
    return [{ ...fields, role, content: contentOf(fields.content, event) }];
  });
  return messages.length > 0 ? readMessages(messages) : undefined;
}

function eventAnswers(span: StoredSpan): Message[] {
  const choices = eventsNamed(span, "gen_ai.choice").map((event) => {
    const { message, finish_reason, tool_calls } = fieldsOf(event);
    return { tool_calls, ...(isObject(message) ? message : { content: contentOf(message, event) }), finish_reason };
  });
  return readAnswers(choices);
}

/** On a tool's span, Strands puts the arguments in a tool message and the result in a choice. */
function eventToolContent(span: StoredSpan): { arguments: unknown; result: unknown } {
  const [asked] = eventsNamed(span, "gen_ai.tool.message").map(fieldsOf);
  const [answered] = eventsNamed(span, "gen_ai.choice").map(fieldsOf);
  const result = structured(answered?.message);
  const [block, ...more] = asObjects(result);
  return {
    arguments: structured(asked?.content),
    result: more.length > 0 ? result : (block?.text ?? block?.json ?? result),
  };
}

export function hasContentEvents(span: StoredSpan): boolean {
  return span.events?.some((event) => nameOf(event).startsWith("gen_ai.")) ?? false;
}

function eventsNamed(span: StoredSpan, name: string): SpanEvent[] {
  return (span.events ?? []).filter((event) => nameOf(event) === name);
}

function nameOf({ name, attributes }: SpanEvent): string {
  return firstText(attributes, "event.name") ?? name;
}

function fieldsOf({ body, attributes }: SpanEvent): JsonObject {
  return asObject(structured(body ?? attributes["gen_ai.event.content"]) ?? attributes);
}

/** An attribute cannot hold a list of blocks, so there they are JSON text. In a body, text is only ever text. */
function contentOf(value: unknown, { body }: SpanEvent): unknown {
  const parsed = body === undefined ? structured(value) : value;
  return isBlockList(parsed) ? parsed : value;
}
