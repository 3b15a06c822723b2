/** Amazon Bedrock's InvokeModel and its stream. The body is in the model's own form, so there is an API for each form. */

import { asObject, type JsonObject } from "../../../base/json.js";
import { type RequestLayout, requestEditor } from "../../editing.js";
import { EVENT_STREAM, exceptionIn } from "../../event-stream.js";
import { endsWith, readJsonOrStream, SSE } from "../../framing.js";
import type { Message } from "../../messages.js";
import { modelPath } from "../../model-path.js";
import { keyFinder } from "../../peek-body.js";
import type { ModelRequest, ModelResponse } from "../../provider.js";
import { jsonResponse, streamResponse } from "../../rendering.js";
import { bytesOf, type WireApi } from "../../wire-api.js";
import { anthropicMessages } from "../anthropic-messages/api.js";
import { assembleMessage } from "../anthropic-messages/assemble.js";
import { fromAnthropicResponse } from "../anthropic-messages/parse.js";
import { responseBody as anthropicBody } from "../anthropic-messages/render.js";
import { EDITING as ANTHROPIC_EDITING } from "../anthropic-messages/render-request.js";
import { bedrockConverse } from "../bedrock-converse/api.js";
import { assembleAnswer } from "../bedrock-converse/assemble.js";
import { fromConverse, readRequest } from "../bedrock-converse/parse.js";
import { responseBody as converseBody } from "../bedrock-converse/render.js";
import { EDITING as CONVERSE_EDITING } from "../bedrock-converse/render-request.js";
import { openaiChat } from "../openai-chat/api.js";
import { assembleCompletion } from "../openai-chat/assemble.js";
import { fromChatCompletion } from "../openai-chat/parse.js";
import { renderResponse as renderCompletion } from "../openai-chat/render.js";
import { EDITING as CHAT_EDITING } from "../openai-chat/render-request.js";
import * as text from "./text-prompts.js";

const path = modelPath("/model/", "/invoke", "/invoke-with-response-stream");
const hasVersion = keyFinder("anthropic_version");
const hasPrompt = keyFinder("prompt", "inputText");
const hasMessages = keyFinder("messages");
/** Bedrock adds this to the last event of any model. */
const METRICS = "amazon-bedrock-invocationMetrics";

interface BodyForm<Entry extends Pick<Message, "role">>
  extends Pick<WireApi, "parseRequest" | "layout" | "repairHistory"> {
  name: string;
  /** The models that take this form. */
  models: RegExp;
  /** Whether a call has this form. */
  claims: NonNullable<WireApi["claims"]>;
  assemble(events: JsonObject[]): JsonObject;
  read(response: JsonObject): ModelResponse;
  write(response: ModelResponse, request: ModelRequest): JsonObject | JsonObject[];
  editing: RequestLayout<Entry>;
}

function invokeModel<Entry extends Pick<Message, "role">>(form: BodyForm<Entry>): WireApi {
  const assemble = (events: JsonObject[]) => {
    const chunks = events.flatMap(({ chunk }) => (chunk ? [asObject(chunk)] : []));
    const whole = form.assemble(chunks);
    return { ...whole, error: exceptionIn(events) ?? whole.error, [METRICS]: chunks.at(-1)?.[METRICS] };
  };
  return {
    id: `bedrock-invoke-${form.name}`,
    kind: "model",
    operation: "chat",
    defaultVendor: "aws.bedrock",
    match: path.match,
    claims: form.claims,
    // An ARN does not say what its model is.
    suits: (model) => form.models.test(model) || model.startsWith("arn:"),
    parseRequest: (request) => path.parseRequest(request, form.parseRequest),
    parseResponse(bytes) {
      const body = readJsonOrStream(bytes, EVENT_STREAM, assemble);
      const response = form.read(body);
      const { inputTokenCount: inputTokens, outputTokenCount: outputTokens } = asObject(body[METRICS]);
      const hasOnlyMetrics = response.usage.inputTokens === undefined && typeof inputTokens === "number";
      return hasOnlyMetrics ? { ...response, usage: { inputTokens, outputTokens: Number(outputTokens) } } : response;
    },
    isWhole: endsWith(EVENT_STREAM, ({ chunk }) => METRICS in asObject(chunk)),
    binaryFraming: EVENT_STREAM,
    layout: form.layout,
    repairHistory: form.repairHistory,
    editRequest: requestEditor({ ...form.editing, ...path.editing }),
    renderResponse(response, request) {
      const body = form.write(response, request);
      if (!Array.isArray(body)) return jsonResponse(response.error ? { message: response.error.message } : body);
      const { inputTokens: inputTokenCount = 0, outputTokens: outputTokenCount = 0 } = response.usage;
      const chunks = body.with(-1, { ...body.at(-1), [METRICS]: { inputTokenCount, outputTokenCount } });
      return streamResponse(
        EVENT_STREAM,
        chunks.map((chunk) => ({ chunk })),
      );
    },
  };
}

/** A call has the first of these forms that claims it. */
export const bedrockInvoke: WireApi[] = [
  invokeModel({
    ...anthropicMessages,
    name: "anthropic",
    models: /anthropic\./,
    claims: ({ body, model = "" }) => hasMessages(body) && (hasVersion(body) || model.includes("anthropic.")),
    assemble: assembleMessage,
    read: fromAnthropicResponse,
    write: anthropicBody,
    editing: ANTHROPIC_EDITING,
  }),
  invokeModel({
    name: "nova",
    models: /amazon\.nova/,
    claims: ({ body, model = "" }) => hasMessages(body) && /amazon\.nova(?!-(canvas|reel))/.test(model),
    parseRequest: readRequest,
    layout: bedrockConverse.layout,
    assemble: assembleAnswer,
    read: fromConverse,
    write: converseBody,
    editing: CONVERSE_EDITING,
  }),
  invokeModel({
    ...openaiChat,
    name: "chat",
    models: /^(?!.*(anthropic|amazon|meta|cohere)\.)/,
    claims: ({ body, model = "" }) => hasMessages(body) && !model.startsWith("arn:"),
    assemble: assembleCompletion,
    read: fromChatCompletion,
    write(response, request) {
      const bytes = bytesOf(renderCompletion(response, request));
      return request.stream && response.messages.length > 0 ? SSE.decode(bytes) : JSON.parse(bytes.toString());
    },
    editing: CHAT_EDITING,
  }),
  invokeModel({
    ...text,
    name: "text",
    models: text.TEXT_MODELS,
    claims: ({ body, model = "" }) => text.TEXT_MODELS.test(model) && hasPrompt(body),
    editing: text.EDITING,
  }),
];
