import { unescape as unescaped } from "node:querystring";
import {
  asLabel,
  asNumber,
  asObject,
  asObjects,
  asString,
  definedFields,
  inIndexOrder,
  isObject,
  type JsonObject,
  parseJson,
} from "../../../base/json.js";
import { type BlockReader, type Entry, splitAtResults } from "../../block-messages.js";
import { answerMessage } from "../../finish-reason.js";
import { SSE } from "../../framing.js";
import { fromOpenApi } from "../../json-schema.js";
import type { Message, Part, ToolDefinition } from "../../messages.js";
import { areFinished } from "../../messages.js";
import { errorOf, tierOf } from "../../parsing.js";
import { blobPart, modalityOf, reasoningPart, textParts, toolResultMessage, withWire } from "../../parts.js";
import type { ModelRequest, ModelResponse, Usage } from "../../provider.js";
import { toolCallPart } from "../../tool-calls.js";
import type { ApiRequest } from "../../wire-api.js";
import { CALL, field, listOf } from "./fields.js";

export const BLOCKS: BlockReader = { isResult: (part) => isObject(field(part, "functionResponse")), partsOf };

export function parseRequest({ url, body }: ApiRequest): ModelRequest {
  const request = asObject(parseJson(body));
  const config = (name: string) => field(request, "generationConfig", name);
  const [, model, method] = CALL.exec(url) ?? [];
  const stream = method === "streamG";
  const schema = config("responseJsonSchema") ?? fromOpenApi(config("responseSchema"));
  return definedFields({
    model: model && unescaped(model),
    stream,
    streamAsList: (stream && !/[?&]alt=sse\b/.test(url)) || undefined,
    messages: readEntries(request).map(neutralMessage),
    tools: listOf(request.tools).flatMap(toolsOf),
    maxTokens: asNumber(config("maxOutputTokens")),
    temperature: asNumber(config("temperature")),
    ...toolChoiceOf(field(request, "toolConfig", "functionCallingConfig")),
    jsonFormat: schema || config("responseMimeType") === "application/json" ? definedFields({ schema }) : undefined,
  });
}

export function readEntries(request: JsonObject): Entry[] {
  const system = listOf(field(request, "systemInstruction", "parts"));
  const entries = listOf(request.contents).flatMap((message) =>
    splitAtResults(
      { role: message.role === "model" ? "assistant" : "user", content: listOf(message.parts), message },
      BLOCKS,
    ),
  );
  return system.length > 0 ? [{ role: "system", content: system }, ...entries] : entries;
}

function neutralMessage({ role, content }: Entry): Message {
  const result = field(asObjects(content).find(BLOCKS.isResult), "functionResponse");
  if (!isObject(result)) return { role, parts: asObjects(content).flatMap(partsOf) };
  // A result is always an object, and these two keys are the documented ways to wrap a text in one.
  const { output, error, ...others } = asObject(result.response);
  const wrapped = Object.keys(others).length === 0 && !(output && error) ? asString(output ?? error) : undefined;
  const parts = [...textParts(wrapped ?? JSON.stringify(result.response)), ...listOf(result.parts).flatMap(partsOf)];
  const wire = { toolName: asLabel(result.name), isError: Boolean(error) || undefined };
  return toolResultMessage(asLabel(result.id), parts, wire);
}

function partsOf(part: JsonObject): Part[] {
  const signature = asLabel(field(part, "thoughtSignature"));
  if (part.thought === true && !field(part, "inlineData")) return [reasoningPart(asString(part.text) ?? "", signature)];
  return unsignedParts(part).map((one) => withWire(one, { signature }));
}

function unsignedParts(part: JsonObject): Part[] {
  const call = field(part, "functionCall");
  if (isObject(call)) return [toolCallPart(call.id, call.name, call.args)];
  const media = field(part, "inlineData") ?? field(part, "fileData");
  const type = asLabel(field(media, "mimeType"));
  const [data, uri] = ["data", "fileUri"].map((name) => asString(field(media, name)));
  // Python's SDK writes base64 in its form for URLs.
  if (data !== undefined) return [blobPart(modalityOf(type), type, data.replaceAll("-", "+").replaceAll("_", "/"))];
  if (uri && /^https?:\/\/(?![^/]*googleapis\.com)/.test(uri))
    return [definedFields({ type: "uri", modality: modalityOf(type), mime_type: type, uri })];
  const name = uri ? "file" : Object.keys(part).find((key) => !/^(text|thought)/.test(key));
  return name && part.text === undefined ? [{ type: "other", name, value: part }] : textParts(part.text);
}

function toolsOf(tool: JsonObject): ToolDefinition[] {
  return Object.entries(tool).flatMap(([name, value]): ToolDefinition[] => {
    if (!/^function_?declarations$/i.test(name)) return value ? [{ name, builtIn: { [name]: value } }] : [];
    return listOf(value).map((declared) =>
      definedFields({
        name: asString(declared.name) ?? "",
        description: asLabel(declared.description),
        parameters: field(declared, "parametersJsonSchema") ?? fromOpenApi(field(declared, "parameters")),
      }),
    );
  });
}

function toolChoiceOf(config: unknown): Pick<ModelRequest, "toolChoice" | "allowedTools"> {
  const names = [field(config, "allowedFunctionNames")].flat().flatMap((name) => asLabel(name) ?? []);
  const allowedTools = names.length > 0 ? names : undefined;
  const mode = asString(field(config, "mode"))?.toLowerCase();
  if (mode !== "any") return { toolChoice: mode === "auto" || mode === "none" ? mode : undefined, allowedTools };
  return names.length === 1 ? { toolChoice: { name: names[0] as string } } : { toolChoice: "required", allowedTools };
}

/** A stream is server-sent events or one list, and a plain response is like a stream of one event. */
function eventsOf(bytes: Uint8Array): JsonObject[] {
  const whole = parseJson(new TextDecoder().decode(bytes));
  return whole === undefined ? SSE.decode(bytes) : listOf(whole);
}

export function isWhole(bytes: Uint8Array): boolean {
  return areFinished(parseResponse(bytes).messages);
}

export function parseResponse(bytes: Uint8Array): ModelResponse {
  const events = eventsOf(bytes);
  const last = (...names: string[]) => events.map((event) => field(event, ...names)).findLast(Boolean);
  const candidates = new Map<number, { parts: JsonObject[]; reason?: unknown }>();
  for (const piece of events.flatMap((event) => listOf(event.candidates))) {
    const index = asNumber(piece.index) ?? 0;
    const { parts, reason } = candidates.get(index) ?? { parts: [] };
    for (const part of listOf(field(piece, "content", "parts"))) addPart(parts, part);
    candidates.set(index, { parts, reason: field(piece, "finishReason") ?? reason });
  }
  if (last("promptFeedback", "blockReason")) candidates.set(0, { parts: [], reason: "content_filter" });
  const failure = last("error");
  const error = errorOf({ error: isObject(failure) ? { type: failure.status, ...failure } : failure });
  return definedFields({
    id: asLabel(last("responseId")),
    model: asLabel(last("modelVersion")),
    messages: inIndexOrder(candidates).map(({ parts, reason }) =>
      answerMessage(parts.flatMap(partsOf), error ? "error" : reason),
    ),
    usage: parseUsage(last("usageMetadata")),
    error,
  });
}

/** Each event has the next piece of a text, and the signature may come with an empty last one. */
function addPart(parts: JsonObject[], part: JsonObject): void {
  const last = parts.at(-1);
  const continues = typeof last?.text === "string" && typeof part.text === "string" && !last.thought === !part.thought;
  if (continues) parts[parts.length - 1] = { ...last, ...part, text: `${last.text}${part.text}` };
  else parts.push(part);
}

/** Thoughts are not in the count of the answer, nor what built-in tools brought in that of the prompt. A 0 is left out. */
function parseUsage(usage: unknown): Usage {
  const count = (name: string) => asNumber(field(usage, name));
  const share = (list: string, modality: string) =>
    asNumber(
      field(
        listOf(field(usage, list)).find((one) => one.modality === modality),
        "tokenCount",
      ),
    );
  const prompt = count("promptTokenCount");
  if (prompt === undefined) return {};
  return definedFields({
    inputTokens: prompt + (count("toolUsePromptTokenCount") ?? 0),
    outputTokens: (count("candidatesTokenCount") ?? 0) + (count("thoughtsTokenCount") ?? 0),
    cacheReadTokens: count("cachedContentTokenCount"),
    reasoningTokens: count("thoughtsTokenCount"),
    audioInputTokens: share("promptTokensDetails", "AUDIO"),
    audioCacheReadTokens: share("cacheTokensDetails", "AUDIO"),
    audioOutputTokens: share("candidatesTokensDetails", "AUDIO"),
    imageOutputTokens: share("candidatesTokensDetails", "IMAGE"),
    serviceTier: tierOf(field(usage, "serviceTier") ?? field(usage, "trafficType")),
  });
}
