import type { StoredSpan } from "../../../exporters/span.js";
import { asObject, definedFields, isObject, type JsonObject, parseJson } from "../../base/json.js";
import { type Message, type Part, textOf, toolCallsOf } from "../../providers/messages.js";
import { firstText, flattenedList, hasKey, isListWith, structured } from "../attribute-values.js";
import { langChainToolResult } from "../content/langchain.js";
import { readAnswers, readMessages, readTools } from "../content/messages.js";
import { isBlockList, readParts } from "../content/parts.js";
import { withMessages, withoutIds } from "../content/stand-ins.js";
import { readItems } from "../content/wire-bodies.js";
import type { Convention, ModelReport, ToolReport } from "../convention.js";
import { GenAi } from "../gen-ai-attributes.js";
import { includingCache } from "../usage.js";
import { genAiKind, genAiModel, genAiTool, genAiUsage } from "./gen-ai.js";

const OWN_KEY =
  /^(traceloop\.(span\.kind|workflow\.name)|llm\.request\.type|gen_ai\.is_streaming|gen_ai\.(prompt|completion)\.\d+\..+)$/;

/** Traceloop's instrumentations: the GenAI conventions with losses of their own, or the older indexed attributes. */
export const openLlmetry: Convention = {
  name: "OpenLLMetry",
  claims: ({ scope, attributes }) =>
    scope.name.startsWith("@traceloop/") ||
    hasKey(attributes, OWN_KEY) ||
    // Phoenix keeps no scope. The total is no part of the conventions, and is the only sign of these instrumentations.
    (scope.name === "" && "gen_ai.usage.total_tokens" in attributes && GenAi.outputMessages in attributes),
  read(span) {
    const kind = span.attributes["traceloop.span.kind"] === "tool" ? "tool" : genAiKind(span);
    return kind === "tool" ? readTool(span) : kind && readModel(span, kind);
  },
  contentSetting: () => "set TRACELOOP_TRACE_CONTENT=true, or traceContent: true",
};

function readModel(span: StoredSpan, kind: ModelReport["kind"]): ModelReport {
  const report = withIndexed(genAiModel(span, kind), span);
  switch (span.scope.name) {
    case "@traceloop/instrumentation-openai":
      return withResponsesLosses(report);
    case "@traceloop/instrumentation-anthropic":
      return { ...withoutEmptiedArguments(report), usage: includingCache(genAiUsage(span.attributes), true) };
    case "@traceloop/instrumentation-langchain":
      return withLangChainLosses(report);
    case "opentelemetry.instrumentation.langchain":
      return withMessages(report, withoutRepeatedCalls);
    case "opentelemetry.instrumentation.openai.v1":
      return report.responseId?.startsWith("resp_") ? withoutIds(report, isCallOrResult) : report;
    case "": {
      // It may be any of the three. Those for LangChain and for Responses keep neither tools nor calls.
      if (report.answers.some((answer) => toolCallsOf(answer).length > 0)) return withoutEmptiedArguments(report);
      return report.request.tools ? report : withLangChainLosses(withResponsesLosses(report));
    }
    default:
      return report;
  }
}

function withIndexed(report: ModelReport, { attributes }: StoredSpan): ModelReport {
  const prompts = flattenedList(attributes, "gen_ai.prompt").map(indexedMessage);
  const completions = flattenedList(attributes, "gen_ai.completion").map(indexedMessage);
  const functions = flattenedList(attributes, "llm.request.functions");
  const indexed = definedFields({
    messages: prompts.length > 0 ? readMessages(prompts) : undefined,
    tools: functions.length > 0 ? readTools(functions) : undefined,
  });
  // Only OpenAI's chat has choices. Elsewhere the entries are pieces of one answer.
  const isChoices = completions.every(({ role, finish_reason }) => role === "assistant" && finish_reason);
  const answers = completions.length > 0 ? readAnswers(completions, !isChoices) : report.answers;
  return { ...report, request: { ...report.request, ...indexed }, answers };
}

function indexedMessage(fields: JsonObject): JsonObject {
  const { role, content, tool_call_id, finish_reason } = fields;
  const parsed = structured(content);
  const isBlocks = isBlockList(parsed) || isListWith(parsed, "tool_use_id") || hasToolUse(parsed);
  const name = fields["function_call.name"];
  return {
    role,
    content: role === "thinking" ? [{ type: "reasoning", content }] : isBlocks ? parsed : content,
    tool_call_id,
    finish_reason,
    tool_calls: flattenedList(fields, "tool_calls"),
    function_call: name && { name, arguments: fields["function_call.arguments"] },
  };
}

function hasToolUse(value: unknown): boolean {
  return isListWith(value, "type") && value.some(({ type }) => type === "tool_use" || type === "tool_result");
}

/** On Responses, the whole input is the text of one user message, and instructions and tool calls are left out. */
function withResponsesLosses(report: ModelReport): ModelReport {
  const [only, ...more] = report.request.messages ?? [];
  const isChat = report.responseId?.startsWith("chatcmpl") || report.request.tools || more.length > 0;
  if (isChat || only?.role !== "user") return report;
  const items = parseJson(textOf(only));
  const messages = isListWith(items, "role", "type") ? readItems(items) : [only];
  return { ...report, request: { ...report.request, messages, systemUnknown: true }, callsLost: "possibly" };
}

/** A stream's span, known by its lack of a finish reason, has each call as it began: with `{}` for arguments. */
function withoutEmptiedArguments(report: ModelReport): ModelReport {
  const [answer] = report.answers;
  if (!answer || answer.finish_reason || report.finishReason || toolCallsOf(answer).length === 0) return report;
  const unknownIfEmpty = (part: Part): Part =>
    part.type === "tool_call" && JSON.stringify(part.arguments) === "{}" ? { ...part, arguments: undefined } : part;
  return { ...report, answers: [{ ...answer, parts: answer.parts.map(unknownIfEmpty) }] };
}

function withLangChainLosses(report: ModelReport): ModelReport {
  const messages = report.request.messages?.map(withBlocksParsed);
  return { ...report, request: { ...report.request, messages }, callsLost: "possibly" };
}

/** Content that was a list of blocks is that list's JSON text. */
function withBlocksParsed(message: Message): Message {
  const blocks = parseJson(textOf(message));
  return isBlockList(blocks) ? { ...message, parts: readParts(blocks) } : message;
}

/** Python gives a block that is no text as a text of its JSON. Calls are listed again after those. */
function withoutRepeatedCalls(message: Message): Message {
  const parts = message.parts.flatMap((part) => {
    const block = part.type === "text" && message.role === "assistant" ? asObject(parseJson(part.content)) : {};
    if (block.type === "tool_use" || block.type === "function_call")
      return toolCallsOf(message).length > 0 ? [] : [part];
    return /^(reasoning|(redacted_)?thinking)$/.test(String(block.type)) ? readParts(block) : [part];
  });
  return { ...message, parts };
}

/** On Responses, Python gives a call its item's id and a result its call's, so nothing pairs them. */
function isCallOrResult({ type }: Part): boolean {
  return type === "tool_call" || type === "tool_call_response";
}

function readTool(span: StoredSpan): ToolReport {
  const standard = genAiTool(span);
  const output = structured(span.attributes["traceloop.entity.output"]);
  return {
    ...standard,
    name: firstText(span.attributes, GenAi.toolName, "traceloop.entity.name") ?? standard.name,
    arguments: entityArguments(structured(span.attributes["traceloop.entity.input"])) ?? standard.arguments,
    result: standard.result === undefined ? output : standard.result,
    ...(langChainToolResult(output) ?? langChainToolResult(asObject(output).output)),
  };
}

/** A function's input is `{args, kwargs}`. */
function entityArguments(input: unknown): unknown {
  if (!isObject(input) || !Array.isArray(input.args)) return asObject(input).inputs ?? input;
  if (input.args.length === 0) return input.kwargs;
  const isSingle = input.args.length === 1 && Object.keys(asObject(input.kwargs)).length === 0;
  return isSingle ? structured(input.args[0]) : input;
}
