import { type Attributes, SpanKind, type StoredSpan } from "../../../exporters/span.js";
import { asLabel, asObject, asObjects, asString, definedFields, isObject, type JsonObject } from "../../base/json.js";
import type { Message } from "../../providers/messages.js";
import { readSettings, tierOf } from "../../providers/parsing.js";
import type { JsonFormat, Usage } from "../../providers/provider.js";
import { firstNumber, firstText, hasKey, isListWith, structured } from "../attribute-values.js";
import { keptAnswer, withFreeForm } from "../content/free-form.js";
import { readAnswers, readMessages, readTools, withSystem } from "../content/messages.js";
import type { CallReport, Convention, KeptRequest, ModelReport, ToolReport } from "../convention.js";
import { GenAi } from "../gen-ai-attributes.js";
import { includingCache, usageUnder } from "../usage.js";
import { eventAnswers, eventMessages, eventToolContent, hasContentEvents } from "./gen-ai-events.js";

/** LiteLLM names an operation after its own function, which may be the async one. */
const MODEL_OPERATION =
  /^a?(chat(\.(streaming_)?completions)?|(text_)?completion|generate_content(_stream)?|responses|anthropic_messages)$/;
const OF_A_CALL = /^gen_ai\.(usage|response|prompt|completion|input|output)\b/;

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

export function genAiKind(span: StoredSpan): CallReport["kind"] | undefined {
  const { attributes } = span;
  const operation = firstText(attributes, GenAi.operation, "llm.request.type");
  if (operation === "execute_tool") return "tool";
  // A gateway may copy the model's name and the operation onto every span of a request.
  const showsCall = hasKey(attributes, OF_A_CALL) || hasContentEvents(span);
  if (hasKey(attributes, /^db\.system/) || (span.kind === SpanKind.server && !showsCall)) return undefined;
  if (operation && /^a?embeddings?$/.test(operation)) return "embedding";
  if (operation) return MODEL_OPERATION.test(operation) ? "model" : undefined;
  const model = firstText(attributes, GenAi.requestModel);
  // The AWS SDK's instrumentation names no operation for InvokeModel.
  const isClient = span.kind === SpanKind.client && !hasKey(attributes, /^http\.(request\.)?method$/);
  const asksProvider = isClient && firstText(attributes, GenAi.provider, "gen_ai.system");
  if (!model || attributes["gen_ai.agent.name"] !== undefined || !(showsCall || asksProvider)) return undefined;
  return /embed/i.test(model) ? "embedding" : "model";
}

export function genAiModel(span: StoredSpan, kind: ModelReport["kind"]): ModelReport {
  const report = genAiMetadata(span, kind);
  const [history, answers] = [historyOf(span), answersOf(span)];
  const [prompt] = history ? [] : [GenAi.inputMessages, "gen_ai.prompt"].flatMap((key) => valuesOf(span, key));
  const output =
    answers.length > 0 ? undefined : completionOf(span, typeof prompt === "string" || report.request.asksJson);
  return withFreeForm({ ...report, request: { ...report.request, ...history }, answers }, prompt, output);
}

/** The oldest form's answer is free in form. JSON there is the model's own only if the span gives reason to expect it. */
function completionOf(span: StoredSpan, mayBeModelsJson = false): unknown {
  const [parsed] = valuesOf(span, "gen_ai.completion");
  if (parsed === undefined || keptAnswer(parsed) || (typeof parsed === "object" && !mayBeModelsJson)) return parsed;
  return asString(span.attributes["gen_ai.completion"] ?? parsed) ?? JSON.stringify(parsed);
}

/** All but the messages. */
export function genAiMetadata(span: StoredSpan, kind: ModelReport["kind"]): ModelReport {
  const { attributes } = span;
  const tools = readTools(valuesOf(span, GenAi.toolDefinitions)[0]);
  return {
    kind,
    vendor: firstText(attributes, GenAi.provider, "gen_ai.system"),
    request: {
      model: firstText(attributes, GenAi.requestModel),
      maxTokens: firstNumber(attributes, GenAi.maxTokens),
      temperature: firstNumber(attributes, GenAi.temperature),
      previousResponseId: firstText(attributes, GenAi.previousResponseId),
      // Some list the tools without their schemas unless content is switched on, and no model can be given those.
      tools: tools?.length && tools.every(({ parameters, builtIn }) => !parameters && !builtIn) ? undefined : tools,
      jsonFormat: jsonFormatOf(span),
      parameters: parametersOf(span),
      asksJson: attributes[GenAi.outputType] === "json",
      isCompletion: String(attributes[GenAi.operation]).endsWith("text_completion"),
    },
    responseId: firstText(attributes, GenAi.responseId),
    responseModel: firstText(attributes, GenAi.responseModel),
    answers: [],
    finishReason: reasonsOf(span)[0] ?? firstText(attributes, "anthropic.message.stop_reason"),
    usage: includingCache(genAiUsage(attributes)),
  };
}

export function genAiUsage(attributes: Attributes): Usage {
  const tier = attributes["openai.response.service_tier"] ?? attributes["gen_ai.openai.response.service_tier"];
  return definedFields({ ...usageUnder(attributes, "gen_ai.usage.", "llm.usage."), serviceTier: tierOf(tier) });
}

function reasonsOf({ attributes }: StoredSpan): (string | undefined)[] {
  return [structured(attributes[GenAi.finishReasons] ?? attributes["gen_ai.response.finish_reason"])]
    .flat()
    .map(asLabel);
}

/** The settings that spans keep one by one, and their other names there. */
const PARAMETERS = Object.entries({
  top_p: [],
  top_k: ["llm.top_k"],
  seed: ["gen_ai.openai.request.seed"],
  frequency_penalty: ["llm.frequency_penalty"],
  presence_penalty: ["llm.presence_penalty"],
  reasoning_effort: ["gen_ai.request.reasoning.level", "llm.request.reasoning_effort"],
  tool_choice: [],
  stop: ["gen_ai.request.stop_sequences", "llm.chat.stop_sequences"],
  n: ["gen_ai.request.choice.count"],
}).map(([name, keys]) => ({ name, keys: [`gen_ai.request.${name}`, ...keys] }));

function parametersOf({ attributes }: StoredSpan): JsonObject {
  const found: JsonObject = {};
  for (const { name, keys } of PARAMETERS) {
    const key = keys.find((one) => attributes[one] !== undefined);
    if (key) found[name] = structured(attributes[key]);
  }
  const type = attributes["gen_ai.request.thinking_type"];
  if (type)
    found.thinking = definedFields({ type, budget_tokens: attributes["gen_ai.request.thinking.budget_tokens"] });
  return found;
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
  const given = first(GenAi.toolArguments, "tool_arguments");
  const result = first(GenAi.toolResult, "tool_response");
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

function historyOf(span: StoredSpan): KeptRequest | undefined {
  const [listed] = valuesOf(span, GenAi.inputMessages);
  const messages = asObjects(listed).some((item) => "role" in item) ? readMessages(listed) : eventMessages(span);
  const [prompt] = valuesOf(span, GenAi.systemInstructions);
  const isParts = isListWith(prompt, "type", "text");
  return (
    messages && {
      messages: withSystem(messages, isParts ? prompt : (span.attributes[GenAi.systemInstructions] ?? prompt)),
      // It was uploaded to other storage.
      systemUnknown: prompt === undefined && "gen_ai.system_instructions_ref" in span.attributes,
    }
  );
}

function answersOf(span: StoredSpan): Message[] {
  const lists = valuesOf(span, GenAi.outputMessages);
  // Responses has no choices, so several messages are the items of one answer.
  const isItems = lists.length > 1 || firstText(span.attributes, GenAi.responseId)?.startsWith("resp_");
  const listed = readAnswers(lists.flatMap(asObjects), isItems);
  const answers = listed.length > 0 ? listed : eventAnswers(span);
  // A message's own `finish_reason` is deprecated, in favour of a list on the span with one for each choice.
  const reasons = reasonsOf(span);
  if (answers.length < 2 || answers.length !== reasons.length) return answers;
  return answers.map((answer, index) => ({ finish_reason: reasons[index], ...answer }));
}
