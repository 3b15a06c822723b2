import type { Attributes, StoredSpan } from "../../../exporters/span.js";
import { asObject, type JsonObject } from "../../base/json.js";
import {
  firstNumber,
  firstText,
  flattenedList,
  hasKey,
  isListWith,
  structured,
  unwrapped,
} from "../attribute-values.js";
import { keptAnswer, withFreeForm } from "../content/free-form.js";
import { langChainInput, langChainToolResult } from "../content/langchain.js";
import { readAnswers, readMessages, readTools, withSystem } from "../content/messages.js";
import { readItems, readKeptRequest, requestSettings } from "../content/wire-bodies.js";
import type { Convention, KeptRequest, ModelReport, ToolReport } from "../convention.js";
import { includingCache, usageUnder } from "../usage.js";

const KIND = "openinference.span.kind";
/** What the `OPENINFERENCE_HIDE_*` settings leave in place of a value. */
const HIDDEN = "__REDACTED__";

/** Arize's vocabulary. Whole bodies in `input.value` and `output.value` are preferred to the flattened `llm.*` keys. */
export const openInference: Convention = {
  name: "OpenInference",
  // Python's SDK drops the oldest attributes at its cap, and the kind may be among them.
  claims: ({ attributes }) => KIND in attributes || hasKey(attributes, /^llm\.(in|out)put_messages\./),
  read(span) {
    const kind = firstText(span.attributes, KIND)?.toUpperCase() ?? "LLM";
    if (kind === "TOOL") return readTool(span);
    if (kind === "LLM") return readModel(span.attributes, "model");
    return kind === "EMBEDDING" ? readModel(span.attributes, "embedding") : undefined;
  },
  contentSetting: () => "unset the OPENINFERENCE_HIDE_* variables",
};

function readModel(attributes: Attributes, kind: ModelReport["kind"]): ModelReport {
  const parameters = asObject(structured(attributes["llm.invocation_parameters"]));
  const output = structured(attributes["output.value"]);
  // With a plain-text type, it is the model's own words, however much they look like a response.
  const answer = attributes["output.mime_type"] === "text/plain" ? undefined : keptAnswer(output);
  const report: ModelReport = {
    kind,
    vendor: firstText(attributes, "llm.provider", "llm.system"),
    request: { ...requestOf(attributes, parameters, asObject(output)), keepsTools: true },
    responseModel: firstText(attributes, "llm.model_name", "embedding.model_name"),
    finishReason: firstText(attributes, "llm.finish_reason"),
    ...(answer ?? { answers: flattenedAnswers(attributes, parameters) }),
    usage: { ...includingCache(usageUnder(attributes, "llm.token_count.")), ...answer?.usage },
  };
  if (report.request.messages) return report;
  // With no messages on either side, as in a text completion, the two values may be the prompt and the answer.
  const input = attributes["input.value"] ?? attributes["llm.prompts.0.prompt.text"];
  const isText = attributes["output.mime_type"] === "text/plain" && report.answers.length === 0;
  return withFreeForm(report, structured(input), isText ? attributes["output.value"] : undefined);
}

function requestOf(attributes: Attributes, parameters: JsonObject, output: JsonObject): KeptRequest {
  const input = structured(attributes["input.value"]);
  const schemas = flattenedList(attributes, "llm.tools").map((tool) => tool["tool.json_schema"]);
  const tools = readTools(schemas.length > 0 ? schemas : parameters.tools);
  // The Agents SDK's "parameters" are the response's echo of them, with the model's full name and the defaults.
  const settings = parameters.id === undefined ? { ...requestSettings(parameters), parameters } : {};
  const body = readKeptRequest(asObject(input));
  if (body) return { ...settings, ...body, tools: body.tools?.length ? body.tools : (tools ?? body.tools) };
  if (output.object === "response" && isListWith(input, "role", "type")) {
    const { previousResponseId } = requestSettings(output);
    return { ...settings, previousResponseId, tools, messages: readItems(input, output.instructions) };
  }
  const flattened = flattenedMessages(attributes, "llm.input_messages");
  const messages = langChainInput(asObject(input)) ?? (flattened && readMessages(flattened));
  return { ...settings, tools, messages: messages && withSystem(messages, parameters.system) };
}

function flattenedAnswers(attributes: Attributes, parameters: JsonObject): ModelReport["answers"] {
  const choices = firstNumber(parameters, "n") ?? 1;
  const texts = flattenedList(attributes, "llm.choices").map((choice) => ({ content: choice["completion.text"] }));
  return readAnswers(flattenedMessages(attributes, "llm.output_messages") ?? texts, choices === 1);
}

function flattenedMessages(attributes: Attributes, prefix: string): JsonObject[] | undefined {
  const messages = flattenedList(attributes, prefix);
  if (messages.length === 0 || messages.some((fields) => Object.values(fields).includes(HIDDEN))) return undefined;
  return messages.map((fields) => {
    const blocks = flattenedList(fields, "message.contents").flatMap(contentBlocks);
    const name = fields["message.function_call_name"];
    return {
      role: fields["message.role"],
      content: blocks.length > 0 ? blocks : fields["message.content"],
      tool_call_id: fields["message.tool_call_id"],
      tool_calls: flattenedList(fields, "message.tool_calls").map((call) => ({
        id: call["tool_call.id"],
        name: call["tool_call.function.name"],
        arguments: call["tool_call.function.arguments"],
      })),
      function_call: name && { name, arguments: fields["message.function_call_arguments_json"] },
    };
  });
}

function contentBlocks(fields: JsonObject): JsonObject[] {
  const field = (name: string) => fields[`message_content.${name}`];
  const type = field("type") ?? "text";
  // Calls are listed again under `tool_calls`.
  if (type === "tool_use") return [];
  if (type === "image") return [{ type: "image_url", image_url: field("image.image.url") }];
  return [{ type: type === "thinking" ? "reasoning" : type, text: field("text"), signature: field("signature") }];
}

function readTool({ name, attributes, scope }: StoredSpan): ToolReport {
  const output = structured(attributes["output.value"]);
  // LangChain's tracer and Google's ADK wrap what a tool returned.
  const inner = scope.name.includes("google_adk") ? (asObject(output).response ?? output) : output;
  // Phoenix keeps no scope.
  const isLangChain = scope.name.includes("langchain") || langChainToolResult(unwrapped(output, "output"));
  const result = isLangChain ? unwrapped(output, "output") : inner;
  return {
    kind: "tool",
    callId: firstText(attributes, "tool_call.id", "tool.id"),
    arguments: structured(attributes["input.value"]),
    result,
    ...langChainToolResult(result),
    name: firstText(attributes, "tool.name") ?? name,
  };
}
