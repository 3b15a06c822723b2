import { asObject, parseJson } from "../../base/json.js";
import { firstDifference, type JsonDifference } from "../../base/json-difference.js";
import { type Message, type Part, type ToolDefinition, textOf } from "../../providers/messages.js";
import type { ModelRequest } from "../../providers/provider.js";
import type { Rebuilt } from "../../session/step.js";
import type { Ignore } from "../matching/ignore.js";

type Kept = Rebuilt["kept"];

/** A span may lack these, and then they are unknown. An absent message, call or result is a real difference. */
const MAY_BE_LOST = /^(id|arguments|result|model|temperature|maxTokens|previousResponseId|description|parameters)$/;
/** What lies below these is the app's own data. */
const VALUE_KEYS = new Set<unknown>(["arguments", "result", "parameters"]);
/** Frameworks add and remove these between their own form of a schema, which spans hold, and the wire. */
const SCHEMA_NOISE = new Set(["$schema", "additionalProperties", "strict"]);
/** Spans often name the dated model that answered, where the request named its alias. */
const DATE_SUFFIX = /-(\d{4}-\d\d-\d\d|\d{8})$/;

/** Where a live request first differs from what third-party spans kept of the recorded one. */
export function requestDifference(recorded: ModelRequest, kept: Kept, live: ModelRequest, ignore: Ignore) {
  const [recordedPrompt, livePrompt] = [comparablePrompt(recorded.messages), comparablePrompt(live.messages)];
  const expected = compared(recorded, recordedPrompt, kept);
  const actual = compared(live, livePrompt, kept);
  const keptMedia = expected.messages?.some(({ media }) => media.length > 0);
  const hasJoins = recordedPrompt.joined || livePrompt.joined;
  const found = firstDifference(expected, actual, (difference) => {
    const { path } = difference;
    const key = String(path.at(-1));
    const inValue = path.slice(0, -1).some((part) => VALUE_KEYS.has(part));
    if (difference.expected === undefined && !inValue && MAY_BE_LOST.test(key)) return true;
    if (path[2] === "media" && !keptMedia) return true;
    if (path[0] === "tools" && inValue && SCHEMA_NOISE.has(key)) return true;
    // Frameworks leave out a setting that a model does not take after their span has noted it.
    if (path.length === 1 && key === "temperature" && difference.actual === undefined) return true;
    // They also add a thinking budget to the limit.
    if (path.length === 1 && key === "maxTokens") return !(Number(difference.actual) < Number(difference.expected));
    if (path.length === 1 && key === "model") return isAlias(String(difference.actual), String(difference.expected));
    return ignore.tolerates(difference) || (hasJoins && differsOnlyInJoins(difference));
  });
  return found ?? (kept.input ? undefined : looseDifference(recorded.messages, live.messages, ignore));
}

/** A span's plain text may be the question alone, or all the messages run together. Either way, one holds the other. */
function looseDifference(recorded: Message[], live: Message[], ignore: Ignore): JsonDifference | undefined {
  const expected = recorded.map(textOf).join("\n");
  const actual =
    live
      .filter(({ role }) => role === "user")
      .map(textOf)
      .findLast(Boolean) ?? "";
  const words = (text: string) => text.replace(/\s+/g, "");
  if (words(expected).includes(words(actual)) || words(live.map(textOf).join("")).includes(words(expected)))
    return undefined;
  return firstDifference({ prompt: expected }, { prompt: actual }, (difference) => ignore.tolerates(difference));
}

function compared(request: ModelRequest, prompt: ReturnType<typeof comparablePrompt>, kept: Kept) {
  const { model, tools, temperature, maxTokens, previousResponseId } = request;
  return {
    system: kept.system ? prompt.system : undefined,
    messages: kept.input ? prompt.messages : undefined,
    tools: kept.tools ? Object.fromEntries(tools.map(comparedTool)) : undefined,
    model,
    temperature: temperature === undefined ? undefined : Math.fround(temperature),
    maxTokens,
    previousResponseId,
  };
}

function comparedTool({ name, description, parameters }: ToolDefinition) {
  return [name, { description: description || undefined, parameters }] as const;
}

function isAlias(live: string, recorded: string): boolean {
  // Frameworks that route to several vendors put the vendor's name in front.
  return [recorded, recorded.replace(DATE_SUFFIX, "")].some((name) => name === live || name.endsWith(`/${live}`));
}

/** Instrumentations join a message's text blocks with nothing, or with one line break or two. */
function differsOnlyInJoins({ path, expected, actual }: JsonDifference): boolean {
  const isText = path.at(-1) === "content" || path.at(-1) === "system";
  if (!isText || path.length > 3 || typeof expected !== "string" || typeof actual !== "string") return false;
  return expected.replaceAll("\n", "") === actual.replaceAll("\n", "");
}

/** One message, with all that APIs and instrumentations spell differently taken out. */
interface ComparableMessage {
  role: Message["role"];
  content: string;
  toolCalls: { id?: string; name: string; arguments: unknown }[];
  toolResults: { id?: string; result: unknown }[];
  media: string[];
}

/** Neighbours with one role are merged: where a turn is split into messages depends on the API. Reasoning is left out. */
function comparablePrompt(messages: readonly Message[]) {
  const system: string[] = [];
  const merged: ComparableMessage[] = [];
  // Whether any text was joined from several blocks.
  let joined = false;
  for (const { role, parts } of messages) {
    for (const part of parts) {
      const isModelsOwn = part.type === "reasoning" || (part.type === "other" && role !== "user");
      if (isModelsOwn || (part.type === "text" && part.content === "")) continue;
      if (role === "system" && part.type === "text") {
        system.push(part.content);
        continue;
      }
      const partRole = part.type === "tool_call_response" ? "tool" : role;
      const empty: ComparableMessage = { role: partRole, content: "", toolCalls: [], toolResults: [], media: [] };
      if (merged.at(-1)?.role !== partRole) merged.push(empty);
      const message = merged.at(-1) ?? empty;
      joined ||= part.type === "text" && message.content !== "";
      addPart(message, part);
    }
  }
  return { system: system.join("\n"), messages: merged, joined: joined || system.length > 1 };
}

function addPart(message: ComparableMessage, part: Part): void {
  const { toolCalls: calls, toolResults: results, media } = message;
  if (part.type === "text") message.content += (message.content ? "\n" : "") + part.content;
  if (part.type === "tool_call") calls.push({ id: part.id, name: part.name, arguments: plainValue(part.arguments) });
  if (part.type === "tool_call_response") results.push({ id: part.id, result: plainValue(part.response) });
  if (part.type === "blob") media.push(part.content);
  if (part.type === "uri") media.push(part.uri);
  if (part.type === "other") media.push(longestText(part.value));
}

/** A block that we do not know is spelled differently in a span and on the wire. Its data or its file's id is the same. */
function longestText(value: unknown): string {
  if (typeof value !== "object" || value === null) return typeof value === "string" ? value : "";
  const texts = Object.entries(value).map(([key, inner]) => (/type|modality/i.test(key) ? "" : longestText(inner)));
  return texts.reduce((longest, text) => (text.length > longest.length ? text : longest), "");
}

/** A value may have been written as JSON text, more than once, or wrapped in text parts, on its way into a span. */
export function plainValue(value: unknown): unknown {
  if (typeof value === "string") {
    const parsed = parseJson(value);
    return parsed === undefined ? value : plainValue(parsed);
  }
  const parts = [value].flat().map(asObject);
  const texts = parts.map(({ type, text, content }) => (type === "text" ? (text ?? content) : undefined));
  return texts.length > 0 && texts.every((text) => typeof text === "string") ? plainValue(texts.join("")) : value;
}
