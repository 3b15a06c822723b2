/** The models on Bedrock that take one text and go on with it. Each family has its own names for the same few fields. */
import { RewindError } from "../../../base/errors.js";
import {
  appendText,
  asNumber,
  asObject,
  asString,
  definedFields,
  type JsonObject,
  parseJson,
} from "../../../base/json.js";
import { valueAt } from "../../../base/json-path.js";
import type { RequestLayout } from "../../editing.js";
import { answerMessage, reasonToRender } from "../../finish-reason.js";
import { type Message, textOf } from "../../messages.js";
import { errorOf, neutralResponse } from "../../parsing.js";
import { textParts } from "../../parts.js";
import type { ModelRequest, ModelResponse } from "../../provider.js";
import { type BodyLayout, settingOf } from "../../settings.js";

export const TEXT_MODELS = /meta\.llama|mistral\.|amazon\.titan-(text|tg1)|deepseek\.r1/;

export const layout: BodyLayout = {
  settings: {
    max_tokens: ["max_tokens", "max_gen_len", "textGenerationConfig.maxTokenCount"],
    temperature: ["temperature", "textGenerationConfig.temperature"],
    top_p: ["top_p", "textGenerationConfig.topP"],
  },
  content: ["prompt", "inputText"],
};

const promptKey = (request: JsonObject) => ("inputText" in request ? "inputText" : "prompt");

export function parseRequest({ body }: { body: string }): ModelRequest {
  const request = asObject(parseJson(body));
  const [maxTokens, temperature] = (["max_tokens", "temperature"] as const).map((name) =>
    asNumber(settingOf(layout, name, request)),
  );
  return {
    stream: false,
    messages: [{ role: "user", parts: textParts(request[promptKey(request)]) }],
    tools: [],
    maxTokens,
    temperature,
  };
}

export const EDITING: RequestLayout<{ role: Message["role"]; text: unknown }> = {
  readEntries: (request) => [{ role: "user", text: request[promptKey(request)] }],
  writeEntries: (request, [entry]) => Object.assign(request, { [promptKey(request)]: entry?.text }),
  newEntry() {
    const next = "Replace that text, which is message 0.";
    throw new RewindError("BAD_INPUT", "The model takes one text, with no system prompt or messages.", { next });
  },
  withText: ({ role }, text) => ({ role, text }),
  maxTokensKey(request, url) {
    if ("inputText" in request) return "textGenerationConfig.maxTokenCount";
    return url.includes("llama") ? "max_gen_len" : "max_tokens";
  },
};

/** A response, or one event of a stream, in Llama's names. */
function inOneSpelling(body: JsonObject): JsonObject {
  const inner = asObject(
    ["outputs.0", "results.0", "choices.0"].map((path) => valueAt(body, path)).find(Boolean) ?? body,
  );
  return definedFields({
    generation: inner.generation ?? inner.text ?? inner.outputText,
    stop_reason: inner.stop_reason ?? inner.completionReason ?? undefined,
    prompt_token_count: body.prompt_token_count ?? body.inputTextTokenCount ?? undefined,
    generation_token_count:
      body.generation_token_count ?? inner.tokenCount ?? body.totalOutputTextTokenCount ?? undefined,
  });
}

export function assemble(events: JsonObject[]): JsonObject {
  const whole: JsonObject = {};
  for (const { generation, ...others } of events.map(inOneSpelling))
    appendText(Object.assign(whole, others), "generation", generation);
  return whole;
}

export function read(body: JsonObject): ModelResponse {
  const {
    generation,
    stop_reason: reason,
    prompt_token_count: input,
    generation_token_count: output,
  } = inOneSpelling(body);
  const answer = answerMessage(textParts(generation), reason === "FINISH" ? "stop" : reason);
  const usage = definedFields({ inputTokens: asNumber(input), outputTokens: asNumber(output) });
  return neutralResponse({}, asString(generation) === undefined ? [] : [answer], usage, errorOf(body));
}

/** Each client reads only its own family's fields, so one body serves them all. */
export function write(
  { messages: [answer], usage }: ModelResponse,
  { stream }: ModelRequest,
): JsonObject | JsonObject[] {
  if (!answer) return {};
  const [text, stop_reason] = [textOf(answer), reasonToRender(answer) === "length" ? "length" : "stop"];
  const titan = { outputText: text, completionReason: stop_reason === "stop" ? "FINISH" : "LENGTH" };
  const counts = { prompt_token_count: usage.inputTokens, generation_token_count: usage.outputTokens };
  const listed = [{ text, stop_reason }];
  const body = {
    generation: text,
    stop_reason,
    ...counts,
    outputs: listed,
    choices: listed,
    results: [titan],
    ...titan,
  };
  return stream ? [body] : body;
}
