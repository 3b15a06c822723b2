/** Converts a call to another API, through the neutral messages, and its answer back. */
import { isDeepStrictEqual } from "node:util";
import { option } from "../base/advice.js";
import { RewindError } from "../base/errors.js";
import { asLabel, asNumber, asObject, asObjects, type JsonObject, parseJson } from "../base/json.js";
import { keysOf, setAt, unsetAt, valueAt } from "../base/json-path.js";
import { rewriteJson } from "./editing.js";
import { type Overrides, withSettings } from "./fitting.js";
import { closedSchema, hasOpenMap, hasOptional } from "./json-schema.js";
import type { Message, Part, ToolDefinition } from "./messages.js";
import { traitsOf } from "./models.js";
import { refuseServerHistory } from "./portable-history.js";
import type { ModelRequest, ModelResponse } from "./provider.js";
import { CONVERSION, type Note, pathOf, settingOf, settingsIn, unknownPaths } from "./settings.js";
import { type ApiRequest, flawOf, type WireApi, type WireBody } from "./wire-api.js";

export interface Conversion {
  /** Its `url` is only the API's own path. */
  request: ApiRequest;
  /** The other API's response, and the same in the agent's own. A stream comes all at once. */
  convertResponse(bytes: Uint8Array, failed: boolean): { response: ModelResponse; body: WireBody };
}

/** Throws when converting would ask another question. The overrides are made in the converted request. */
export function convertRequest(from: WireApi, to: WireApi, given: ApiRequest, overrides: Overrides[], note: Note) {
  const { renderResponse } = from;
  if (!renderResponse) throw unsupported(from, "renderResponse", `An answer in the ${to.id} API cannot be served`);
  if (!to.renderRequest) throw unsupported(to, "renderRequest", "The request cannot be converted");
  note(CONVERSION, `converted from ${from.id} to ${to.id}`);

  const { request, rest } = withUnsetFirst(from, given, overrides);
  const asked = from.parseRequest(request);
  const wire = asObject(parseJson(request.body));
  const portable = portableRequest(from, asked, wire, note);
  const tools = portable.tools.map((tool) =>
    tool.strict && hasOptional(tool.parameters) ? { ...tool, strict: undefined } : tool,
  );
  const { path, body } = to.renderRequest({ ...portable, tools, stream: false });
  const rendered = { method: "POST", url: path, body: withOtherSettings(from, wire, to, body, note) };
  noteLosses(portable, to, to.parseRequest(rendered), note);
  // Responses and reasoning models take no stop sequence, Chat Completions four, and Anthropic none that is white space.
  // A user's own provider has no layout, so the usual names are tried.
  const stop = from.layout ? settingOf(from.layout, "stop", wire) : (wire.stop ?? wire.stop_sequences);
  const stops = [stop].flat().flatMap((one) => asLabel(one) ?? []);
  if (stops.length > 0) note("stop", "not sent; the answer is cut at the first stop sequence once it has come");

  const conversion: Conversion = {
    request: withSettings(to, rendered, rest, asked.model, note),
    convertResponse(bytes, failed) {
      const read = to.parseResponse(bytes);
      const flaw = failed ? Buffer.from(bytes).toString().slice(0, 500) : flawOf(to, bytes, read);
      const error = read.error ?? (flaw === undefined ? undefined : { message: flaw });
      const messages = error ? [] : read.messages.map((message) => unsigned(cutAtStop(message, stops)));
      const response = { ...read, messages, error };
      return { response, body: renderResponse(response, asked) };
    },
  };
  return conversion;
}

/** The error for something that needs a function which the API lacks. */
export function unsupported({ id }: WireApi, member: keyof WireApi, consequence: string): RewindError {
  const message = `${consequence}, since the ${id} API has no ${member} function.`;
  return new RewindError("BAD_INPUT", message, { next: `Add ${member} to that provider.` });
}

/** What the agent's own request has is unset there, which is how a user gets past something that cannot be converted. */
function withUnsetFirst(from: WireApi, given: ApiRequest, overrides: Overrides[]) {
  let rest = overrides;
  const body = rewriteJson(given.body, (json) => {
    const isLeft = (path: string) => !unsetAt(json, pathOf(from.layout, path, json) ?? path);
    rest = overrides.map(({ set, unset }) => ({ set, unset: unset?.filter(isLeft) }));
  });
  return { request: { ...given, body }, rest };
}

const refusal = (message: string, next: string) => new RewindError("BAD_INPUT", message, { next });

function portableRequest(from: WireApi, asked: ModelRequest, wire: JsonObject, note: Note): ModelRequest {
  refuseUnportable(asked);
  refuseServerHistory(asked);
  const stored = from.layout?.stored?.find((path) => valueAt(wire, path));
  if (stored) {
    const message = `The provider keeps this request's ${keysOf(stored)[0]}, so no other API can take it.`;
    throw refusal(message, "Fork with the agent's own provider, or put that text in the request.");
  }
  const { model, allowedTools, jsonFormat } = asked;
  const tools = asked.tools.filter(({ name }) => allowedTools?.includes(name) ?? true);
  if (tools.length < asked.tools.length) note("tools", "only those that the tool choice allows are sent");
  const builtIn = tools.find((tool) => tool.builtIn);
  if (builtIn) {
    const message = `The request has a tool (${builtIn.name}) that only the ${from.id} API defines.`;
    throw refusal(
      message,
      `Fork in that API, or leave the tool out with ${option("unset", toolPath(from, wire, builtIn))}.`,
    );
  }

  const { jsonSchema } = jsonFormat?.schema === undefined ? {} : traitsOf(model);
  if (!jsonSchema) return { ...asked, tools };
  if (jsonSchema === "none" || hasOpenMap(jsonFormat?.schema))
    throw refusal(`The answer must fit a JSON schema that ${model} cannot be held to.`, "Choose another model.");
  const schema = closedSchema(jsonFormat?.schema);
  const { $schema: _, ...before } = asObject(jsonFormat?.schema);
  if (!isDeepStrictEqual(schema, before))
    note("JSON format", `objects are closed, and constraints that ${model} does not take are only described`);
  return { ...asked, tools, jsonFormat: { ...jsonFormat, schema } };
}

/** Where a request has a built-in tool: as an entry of its list, or as a field beside other tools. */
function toolPath({ layout }: WireApi, wire: JsonObject, { name, builtIn }: ToolDefinition): string {
  const path = layout?.content.find((one) => keysOf(one).at(-1) === "tools") ?? "tools";
  const list = valueAt(wire, path);
  if (!Array.isArray(list)) return `${path}.${name}`;
  const own = list.findIndex((entry) => isDeepStrictEqual(entry, builtIn));
  return own >= 0 ? `${path}.${own}` : `${path}.${list.findIndex((entry) => name in asObject(entry))}.${name}`;
}

/** What the model is meant to read, but has no neutral form: uploaded files, compacted turns, built-in tools' results. */
const INPUT_PART = /^((input_)?(file|image)|document|search_result|container_upload|compaction|\w+_call_output)$/;

/** The parts of the messages, with those inside tool results. */
function partsOf({ messages }: ModelRequest): JsonObject[] {
  return messages
    .flatMap((message) => message.parts)
    .flatMap((part): JsonObject[] => (part.type === "tool_call_response" ? asObjects(part.response) : [{ ...part }]));
}

/** For a request that is about to be written out and sent. Leaving such a part out would ask another question. */
export function refuseUnportable(request: ModelRequest): void {
  const found = partsOf(request).find(({ type, name }) => type === "other" && INPUT_PART.test(String(name)));
  if (!found) return;
  const next = "Fork with the agent's own command and provider, or from a step before that part was added.";
  throw refusal(`The request has a part (${found.name}) that would be lost in rewriting it.`, next);
}

/** Copies the settings that the neutral request does not hold, where the target has them. */
function withOtherSettings(from: WireApi, wire: JsonObject, to: WireApi, body: string, note: Note): string {
  const leaveOut = (path: string) => note(path, `left out, since the ${to.id} API has no such setting`);
  if (from.layout) unknownPaths(from.layout, wire).forEach(leaveOut);
  from.layout?.inMessages?.(wire).forEach(leaveOut);
  return rewriteJson(body, (json) => {
    for (const [name] of settingsIn(from.layout)) {
      const value = settingOf(from.layout, name, wire);
      if (value === undefined || ["max_tokens", "temperature", "stop"].includes(name)) continue;
      if ((name === "n" && value === 1) || (name === "parallel_tool_calls" && (value === true || !json.tools)))
        continue;
      const path = pathOf(to.layout, name, json);
      if (path) setAt(json, path, value);
      else if (name !== "n") leaveOut(pathOf(from.layout, name, wire) ?? name);
      else
        throw refusal(
          `The request asks for ${asNumber(value)} answers, and ${to.id} gives one.`,
          "Fork in its own API.",
        );
    }
  });
}

/** Reading the converted request back shows what its API had no place for, whichever API that is. */
function noteLosses(asked: ModelRequest, { id }: WireApi, sent: ModelRequest, note: Note): void {
  const { toolChoice = "auto", jsonFormat } = asked;
  const lost = `left out, since the ${id} API has no place for it`;
  const keepsChoice = isDeepStrictEqual(toolChoice, sent.toolChoice ?? "auto") || asked.tools.length === 0;
  if (!keepsChoice && sent.tools.length > 0)
    throw refusal(
      `The ${id} API has no tool choice like this request's.`,
      "Unset the tool choice, or fork in its own API.",
    );
  if (!keepsChoice) note("tools", "left out, since the model is not to call any");
  if (jsonFormat && !sent.jsonFormat) note("JSON format", `${lost}, so only the prompt asks for JSON`);
  const strictTools = (request: ModelRequest) => request.tools.filter(({ strict }) => strict).length;
  if (strictTools(asked) > strictTools(sent)) note("strict", "left out of the tools, so their arguments may not fit");
  if (asked.maxTokens === undefined && sent.maxTokens !== undefined)
    note("max_tokens", `set to ${sent.maxTokens}, since the ${id} API needs a limit`);

  const hasLateSystem = ({ messages }: ModelRequest) =>
    messages.some(({ role }, at) => role === "system" && at > 0 && messages[at - 1]?.role !== "system");
  if (hasLateSystem(asked) && !hasLateSystem(sent)) note("messages", "later system messages join the system prompt");
  const media = (request: ModelRequest) => partsOf(request).filter(({ type }) => type === "blob" || type === "uri");
  if (media(sent).length < media(asked).length)
    throw refusal(`The request has media in a place where the ${id} API takes none.`, "Fork in its own API.");
  for (const { type, name } of partsOf(asked)) {
    if (type === "reasoning") note("messages", "earlier reasoning is left out, since only its own API can carry it");
    if (type === "other") note("messages", `an earlier ${name} part is ${lost}`);
  }
}

/** A signature or an item's id means nothing to the agent's own provider, to which the agent may send it back. */
function unsigned(message: Message): Message {
  const parts = message.parts.flatMap((part): Part[] => {
    if (part.type === "reasoning") return part.content ? [{ type: "reasoning", content: part.content }] : [];
    if (part.type === "other") return [];
    return [{ ...part, wire: { ...part.wire, signature: undefined, itemId: undefined } }];
  });
  return { ...message, parts };
}

function cutAtStop(message: Message, stops: string[]): Message {
  for (const [index, part] of message.parts.entries()) {
    if (part.type !== "text") continue;
    const found = stops.map((stop) => part.content.indexOf(stop)).filter((at) => at >= 0);
    if (found.length === 0) continue;
    const last = { ...part, content: part.content.slice(0, Math.min(...found)) };
    return { ...message, parts: [...message.parts.slice(0, index), last], finish_reason: "stop" };
  }
  return message;
}
