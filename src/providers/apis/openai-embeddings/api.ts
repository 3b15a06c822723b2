import { asLabel, asNumber, asObject, definedFields, parseJson } from "../../../base/json.js";
import { readJsonOrStream, SSE } from "../../framing.js";
import type { Message } from "../../messages.js";
import { neutralResponse } from "../../parsing.js";
import { textParts } from "../../parts.js";
import { keyFinder } from "../../peek-body.js";
import type { ModelRequest, ModelResponse } from "../../provider.js";
import { type ApiRequest, pathMatcher, type WireApi } from "../../wire-api.js";

const hasInput = keyFinder("input");

export const openaiEmbeddings: WireApi = {
  id: "openai-embeddings",
  kind: "embedding",
  operation: "embeddings",
  defaultVendor: "openai",
  match: pathMatcher("POST", "/embeddings"),
  claims: ({ body, model }) => model !== undefined && hasInput(body),
  parseRequest,
  parseResponse,
};

/** Each input is one user message. */
function parseRequest({ body }: ApiRequest): ModelRequest {
  const { model, input = [] } = asObject(parseJson(body));
  // A flat list of numbers is one input, given as tokens.
  const inputs: unknown[] = Array.isArray(input) && typeof input[0] !== "number" ? input : [input];
  return definedFields({ model: asLabel(model), stream: false, messages: inputs.map(inputMessage), tools: [] });
}

function inputMessage(input: unknown): Message {
  if (typeof input === "string") return { role: "user", parts: textParts(input) };
  return { role: "user", parts: [{ type: "other", name: Array.isArray(input) ? "tokens" : "input", value: input }] };
}

function parseResponse(bytes: Uint8Array): ModelResponse {
  const response = readJsonOrStream(bytes, SSE, () => ({}));
  const usage = asObject(response.usage);
  // Voyage gives only the total, which is all input.
  const inputTokens = asNumber(usage.prompt_tokens ?? usage.total_tokens);
  return neutralResponse(response, [], definedFields({ inputTokens }));
}
