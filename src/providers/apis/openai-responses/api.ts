import {
  asLabel,
  asNumber,
  asObject,
  asObjects,
  definedFields,
  type JsonObject,
  parseJson,
} from "../../../base/json.js";
import { pathMatcher } from "../../api-path.js";
import { answerMessage } from "../../finish-reason.js";
import { readJsonOrStream, SSE } from "../../framing.js";
import { parseOpenaiUsage, RESPONSES_USAGE } from "../../openai-usage.js";
import { keyFinder } from "../../peek-body.js";
import type { ModelRequest, ModelResponse } from "../../provider.js";
import { readCommonSettings, readJsonFormat } from "../../request-settings.js";
import { errorOf } from "../../response-error.js";
import { toolDefinition } from "../../tool-calls.js";
import type { ApiRequest, WireApi } from "../../wire-api.js";
import { assembleResponse } from "./assemble.js";
import { fromResponsesInput, fromResponsesOutput } from "./messages.js";
import { renderResponse } from "./render.js";
import { editRequest, renderRequest } from "./render-request.js";

const createPath = pathMatcher("POST", "/responses(?:/compact)?");
// A background response delivers its answer and its usage only to a later GET, so that is a model call too.
const retrievePath = pathMatcher("GET", "/responses/resp_[^/]+");

const hasInput = keyFinder("input", "instructions", "prompt", "previous_response_id", "conversation");
// A stored prompt brings its own model.
const STORED_PROMPT = /"id"\s*:\s*"pmpt_/;

export const openaiResponses: WireApi = {
  id: "openai-responses",
  kind: "model",
  operation: "chat",
  defaultVendor: "openai",
  match: (method, url) => createPath(method, url) ?? retrievePath(method, url),
  claims: ({ method, body, model }) =>
    method === "GET" || (model === undefined ? STORED_PROMPT.test(body) : hasInput(body)),
  keepsHistory: { inline: inlineHistory },
  parseRequest,
  parseResponse: (bytes) => fromResponse(readJsonOrStream(bytes, SSE, assembleResponse)),
  editRequest,
  renderRequest,
  renderResponse,
};

function parseRequest({ body }: ApiRequest): ModelRequest {
  const request = asObject(parseJson(body));
  return definedFields({
    ...readCommonSettings(request),
    messages: fromResponsesInput(request.input, request.instructions),
    tools: asObjects(request.tools).map((tool) => toolDefinition(tool, tool.parameters)),
    maxTokens: asNumber(request.max_output_tokens),
    jsonFormat: readJsonFormat(asObject(request.text).format),
    previousResponseId: asLabel(request.previous_response_id),
    conversationId: asLabel(request.conversation) ?? asLabel(asObject(request.conversation).id),
  });
}

export function fromResponse(response: JsonObject): ModelResponse {
  const error = errorOf(response);
  const parts = fromResponsesOutput(response.output);
  const reason = error ? "error" : endingOf(response);
  // A response that is queued, or failed before its first word, has no answer.
  const hasAnswer = parts.length > 0 || (reason !== undefined && !error);
  return definedFields({
    id: asLabel(response.id),
    model: asLabel(response.model),
    messages: hasAnswer ? [answerMessage(parts, reason)] : [],
    usage: parseOpenaiUsage(response.usage, RESPONSES_USAGE),
    error,
  });
}

function endingOf(response: JsonObject): string | undefined {
  const status = asLabel(response.status);
  if (status === "queued" || status === "in_progress") return undefined;
  return status === "incomplete" ? (asLabel(asObject(response.incomplete_details).reason) ?? "length") : status;
}

function inlineHistory(request: ApiRequest, whole: ModelRequest): ApiRequest {
  const { input, instructions } = JSON.parse(renderRequest(whole).body);
  const body = { ...JSON.parse(request.body), input, instructions, previous_response_id: undefined };
  return { ...request, body: JSON.stringify(body) };
}
