import type { StoredSpan } from "../../../exporters/span.js";
import { asObject, asObjects, definedFields, type JsonObject } from "../../base/json.js";
import type { ToolChoice } from "../../providers/provider.js";
import { firstNumber, firstText, structured } from "../attribute-values.js";
import { readAnswers, readMessages, readTools } from "../content/messages.js";
import type { Convention, ModelReport, ToolReport } from "../convention.js";
import { includingCache, usageUnder } from "../usage.js";
import { genAiMetadata } from "./gen-ai.js";

/** The AI SDK's `ai.*` attributes. Its newer spans follow the GenAI conventions, and are read as those. */
export const vercelAi: Convention = {
  name: "Vercel AI SDK",
  claims: ({ attributes }) => "ai.operationId" in attributes,
  read(span) {
    const operation = firstText(span.attributes, "ai.operationId") ?? "";
    if (operation === "ai.toolCall") return readTool(span);
    if (operation.endsWith(".doEmbed")) return readModel(span, "embedding");
    // `ai.generateText` and its siblings only repeat what these spans inside them say.
    return /\.do(Generate|Stream)$/.test(operation) ? readModel(span, "model") : undefined;
  },
  contentSetting: () => "leave recordInputs and recordOutputs on in the AI SDK's telemetry settings",
};

function readModel(span: StoredSpan, kind: ModelReport["kind"]): ModelReport {
  const { attributes } = span;
  const standard = genAiMetadata(span, kind);
  const field = (name: string) => attributes[`ai.response.${name}`] ?? attributes[`ai.result.${name}`];
  const prompt = structured(attributes["ai.prompt.messages"]);
  const content = [
    ...(field("reasoning") ? [{ type: "reasoning", text: field("reasoning") }] : []),
    { type: "text", text: field("text") ?? field("object") },
    ...asObjects(structured(field("toolCalls"))).map((call) => ({ ...call, type: "tool-call" })),
  ];
  return {
    kind,
    // As in `openai.responses`.
    vendor: firstText(attributes, "ai.model.provider")?.split(".")[0],
    request: {
      ...standard.request,
      model: firstText(attributes, "ai.model.id") ?? standard.request.model,
      messages: Array.isArray(prompt) ? readMessages(prompt) : undefined,
      tools: readTools(structured(attributes["ai.prompt.tools"])),
      toolChoice: toolChoiceOf(asObject(structured(attributes["ai.prompt.toolChoice"]))),
      parameters: definedFields({ seed: attributes["ai.settings.seed"], ...standard.request.parameters }),
      asksJson: field("object") !== undefined,
      keepsTools: true,
    },
    responseId: firstText(attributes, "ai.response.id") ?? standard.responseId,
    responseModel: firstText(attributes, "ai.response.model") ?? standard.responseModel,
    answers: readAnswers([{ content }]),
    finishReason: firstText(attributes, "ai.response.finishReason") ?? standard.finishReason,
    usage: includingCache(
      definedFields({
        inputTokens: firstNumber(attributes, "ai.usage.tokens"),
        ...standard.usage,
        ...usageUnder(attributes, "ai.usage."),
      }),
    ),
  };
}

function toolChoiceOf({ type, toolName }: JsonObject): ToolChoice | undefined {
  if (type === "tool") return { name: String(toolName) };
  return type === "none" || type === "required" ? type : undefined;
}

function readTool({ name, attributes }: StoredSpan): ToolReport {
  return {
    kind: "tool",
    name: firstText(attributes, "ai.toolCall.name") ?? name,
    callId: firstText(attributes, "ai.toolCall.id"),
    arguments: structured(attributes["ai.toolCall.args"] ?? attributes["ai.toolCall.input"]),
    result: structured(attributes["ai.toolCall.result"] ?? attributes["ai.toolCall.output"]),
  };
}
