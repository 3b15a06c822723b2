import { RewindError } from "../../../base/errors.js";
import {
  appendText,
  asNumber,
  asObject,
  asObjects,
  asString,
  inIndexOrder,
  type JsonObject,
  parseJson,
} from "../../../base/json.js";
import { requestEditor } from "../../editing.js";
import { answerMessage, reasonToRender } from "../../finish-reason.js";
import { readJsonOrStream, SSE } from "../../framing.js";
import { textOf } from "../../messages.js";
import { parseOpenaiUsage, renderOpenaiUsage } from "../../openai-usage.js";
import { errorOf, neutralResponse, requestParser } from "../../parsing.js";
import { textParts } from "../../parts.js";
import type { ModelRequest, ModelResponse, RenderedResponse } from "../../provider.js";
import { deltasOf, idMaker, jsonResponse, streamResponse } from "../../rendering.js";
import { pathMatcher, type WireApi } from "../../wire-api.js";
import { EDITING } from "../hosted-models/text-prompts.js";
import { openaiChat } from "../openai-chat/api.js";

const matchesPath = pathMatcher("POST", "/completions");

/** The older API, in which the model goes on with one text. Servers of open models still have it. */
export const openaiCompletions: WireApi = {
  id: "openai-completions",
  kind: "model",
  operation: "text_completion",
  defaultVendor: "openai",
  match: (method, url) => (openaiChat.match(method, url) ? undefined : matchesPath(method, url)),
  claims: ({ body, model }) => model !== undefined && promptOf(asObject(parseJson(body))) !== undefined,
  parseRequest: requestParser((request) => ({ messages: [{ role: "user", parts: textParts(promptOf(request)) }] })),
  parseResponse: (bytes) => fromTextCompletion(readJsonOrStream(bytes, SSE, assemble)),
  isWhole: openaiChat.isWhole,
  layout: openaiChat.layout && { ...openaiChat.layout, content: ["model", "prompt"] },
  editRequest: requestEditor({
    ...EDITING,
    readEntries: (request) => [{ role: "user" as const, text: promptOf(request) as unknown }],
    maxTokensKey: () => "max_tokens",
  }),
  renderRequest({ model, messages: [prompt, ...more], maxTokens, temperature }) {
    if (!prompt || more.length > 0) throw new RewindError("BAD_INPUT", "A text completion takes one text.");
    const body = { model, prompt: textOf(prompt), max_tokens: maxTokens, temperature };
    return { path: "/completions", body: JSON.stringify(body) };
  },
  renderResponse,
};

/** Nothing for a batch of prompts, or for tokens. */
export function promptOf({ prompt }: JsonObject): string | undefined {
  const [text, ...more] = [prompt].flat();
  return more.length === 0 ? asString(text) : undefined;
}

export function fromTextCompletion(completion: JsonObject): ModelResponse {
  const answers = asObjects(completion.choices).map((choice) =>
    answerMessage(textParts(choice.text), choice.finish_reason),
  );
  return neutralResponse(completion, answers, parseOpenaiUsage(completion, "prompt_tokens", "completion_tokens"));
}

function assemble(chunks: JsonObject[]): JsonObject {
  const choices = new Map<number, JsonObject>();
  for (const { index, text, finish_reason } of chunks.flatMap((chunk) => asObjects(chunk.choices))) {
    const choice = choices.get(asNumber(index) ?? 0) ?? {};
    choices.set(asNumber(index) ?? 0, choice);
    appendText(choice, "text", text);
    choice.finish_reason ||= finish_reason;
  }
  const usage = chunks.findLast((chunk) => chunk.usage)?.usage;
  return { ...chunks.at(-1), usage, error: chunks.map(errorOf).find(Boolean), choices: inIndexOrder(choices) };
}

function renderResponse(response: ModelResponse, request: ModelRequest): RenderedResponse {
  const id = response.id ?? idMaker(response, request)("cmpl-");
  const head = { id, object: "text_completion", created: 0, model: response.model ?? request.model ?? "" };
  const usage = renderOpenaiUsage(response.usage, "prompt_tokens", "completion_tokens");
  const choices = response.messages.map((answer, index) => ({
    index,
    text: textOf(answer),
    logprobs: null,
    finish_reason: reasonToRender(answer),
  }));
  if (!request.stream) return jsonResponse({ ...head, choices, usage, error: response.error });

  const events = choices.flatMap((choice) => [
    ...deltasOf(choice.text).map((text) => ({ ...head, choices: [{ ...choice, text, finish_reason: null }] })),
    { ...head, choices: [{ ...choice, text: "" }], usage },
  ]);
  const stream = streamResponse(SSE, events);
  stream.chunks.push(response.error ? SSE.encode({ error: response.error }) : "data: [DONE]\n\n");
  return stream;
}
