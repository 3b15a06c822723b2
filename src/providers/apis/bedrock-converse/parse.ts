import {
  asLabel,
  asNumber,
  asObject,
  asObjects,
  asString,
  definedFields,
  isObject,
  type JsonObject,
  parseJson,
} from "../../../base/json.js";
import { valueAt } from "../../../base/json-path.js";
import { type BlockReader, type Entry, splitAtResults } from "../../block-messages.js";
import { answerMessage } from "../../finish-reason.js";
import type { Message, Part, ToolDefinition } from "../../messages.js";
import { errorOf, neutralResponse, tierOf, toolDefinition } from "../../parsing.js";
import { blobPart, neutralRole, reasoningPart, textParts, toolResultMessage, withWire } from "../../parts.js";
import type { ModelRequest, ModelResponse, ToolChoice, Usage } from "../../provider.js";
import { toolCallPart } from "../../tool-calls.js";

export const BLOCKS: BlockReader = { isResult: (block) => isObject(block.toolResult), partsOf };

/** The formats that are not the end of their MIME type. */
export const DOCUMENT_TYPES: Record<string, string> = {
  txt: "text/plain",
  md: "text/markdown",
  csv: "text/csv",
  html: "text/html",
};

/** The URL has the model, and says whether to stream. */
export function readRequest({ body }: { body: string }): ModelRequest {
  const request = asObject(parseJson(body));
  const { maxTokens, max_new_tokens, temperature } = asObject(request.inferenceConfig);
  const { tools, toolChoice } = asObject(request.toolConfig);
  const { name, schema } = asObject(valueAt(request, "outputConfig.textFormat.structure.jsonSchema"));
  return {
    stream: false,
    messages: readEntries(request).map(neutralMessage),
    tools: asObjects(tools).flatMap(toolsOf),
    maxTokens: asNumber(maxTokens ?? max_new_tokens),
    temperature: asNumber(temperature),
    toolChoice: toolChoiceOf(asObject(toolChoice)),
    jsonFormat:
      typeof schema === "string" ? definedFields({ name: asLabel(name), schema: parseJson(schema) }) : undefined,
  };
}

export function readEntries({ system, messages }: JsonObject): Entry[] {
  const entries = asObjects(messages).flatMap((message) =>
    splitAtResults({ role: neutralRole(message.role), content: message.content, message }, BLOCKS),
  );
  return asObjects(system).length > 0 ? [{ role: "system", content: system }, ...entries] : entries;
}

function neutralMessage({ role, content }: Entry): Message {
  const result = asObjects(content).find(BLOCKS.isResult)?.toolResult;
  if (!isObject(result)) return { role, parts: asObjects(content).flatMap(partsOf) };
  const wire = { isError: result.status === "error" || undefined };
  return toolResultMessage(asLabel(result.toolUseId), asObjects(result.content).flatMap(partsOf), wire);
}

/** A block has one field, which is named for its type. */
function partsOf(block: JsonObject): Part[] {
  const [[name, value] = ["cachePoint", {}]] = Object.entries(block);
  const fields = asObject(value);
  switch (name) {
    case "cachePoint":
      return [];
    case "text":
      return textParts(value);
    case "json":
      return textParts(JSON.stringify(value));
    case "guardContent":
      return fields.text ? textParts(asObject(fields.text).text) : partsOf(fields);
    case "citationsContent":
      return asObjects(fields.content).flatMap(partsOf);
    case "reasoningContent": {
      if (fields.redactedContent) return [withWire(reasoningPart("", fields.redactedContent), { redacted: true })];
      const { text, signature } = asObject(fields.reasoningText);
      return [reasoningPart(asString(text) ?? "", signature)];
    }
    case "toolUse":
      if (fields.type !== "server_tool_use") return [toolCallPart(fields.toolUseId, fields.name, fields.input)];
  }
  const bytes = asString(asObject(fields.source).bytes);
  const format = String(fields.format);
  const type = DOCUMENT_TYPES[format] ?? `${name === "document" ? "application" : name}/${format}`;
  if (bytes !== undefined) return [blobPart(name, type, bytes)];
  return [{ type: "other", name: fields.source ? "file" : name, value: block }];
}

function toolsOf(tool: JsonObject): ToolDefinition[] {
  const { toolSpec: spec, systemTool } = tool;
  if (isObject(spec)) return [toolDefinition({ ...spec, inputSchema: asObject(spec.inputSchema).json })];
  return isObject(systemTool) ? [{ name: String(systemTool.name), builtIn: tool }] : [];
}

function toolChoiceOf({ auto, any, tool }: JsonObject): ToolChoice | undefined {
  if (isObject(tool)) return { name: String(tool.name) };
  return any ? "required" : auto ? "auto" : undefined;
}

export function fromConverse(response: JsonObject): ModelResponse {
  const { message } = asObject(response.output);
  const error = errorOf({ message: response.Message, ...response });
  const parts = asObjects(asObject(message).content).flatMap(partsOf);
  const answers = isObject(message) ? [answerMessage(parts, error ? "error" : response.stopReason)] : [];
  const model = valueAt(response, "trace.promptRouter.invokedModelId");
  return neutralResponse({ model }, answers, parseUsage(response), error);
}

/** The input count leaves out what was read from the cache and what was written to it. */
function parseUsage(response: JsonObject): Usage {
  const usage = asObject(response.usage);
  const uncached = asNumber(usage.inputTokens);
  const cacheReadTokens = asNumber(usage.cacheReadInputTokens ?? usage.cacheReadInputTokenCount);
  const cacheWriteTokens = asNumber(usage.cacheWriteInputTokens ?? usage.cacheWriteInputTokenCount);
  return definedFields({
    inputTokens: uncached === undefined ? undefined : uncached + (cacheReadTokens ?? 0) + (cacheWriteTokens ?? 0),
    outputTokens: asNumber(usage.outputTokens),
    cacheReadTokens,
    cacheWriteTokens,
    cacheWriteHourTokens:
      asNumber(asObjects(usage.cacheDetails).find(({ ttl }) => ttl === "1h")?.inputTokens) || undefined,
    serviceTier: tierOf(asObject(response.serviceTier).type),
  });
}
