import { firstDifference, type JsonDifference } from "../../base/json-difference.js";
import type { ToolDefinition } from "../../providers/messages.js";
import type { ModelRequest } from "../../providers/provider.js";
import type { Rebuilt } from "../../session/step.js";
import type { Ignore } from "../matching/ignore.js";
import { comparablePrompt } from "./comparable-prompt.js";

type Kept = Rebuilt["kept"];

/** A span may lack these, and then they are unknown. An absent message, call or result is a real difference. */
const MAY_BE_LOST = new Set([
  "id",
  "arguments",
  "result",
  "model",
  "temperature",
  "maxTokens",
  "previousResponseId",
  "description",
  "parameters",
]);
/** Frameworks add and remove these between their own form of a schema, which spans hold, and the wire. */
const SCHEMA_NOISE = new Set(["$schema", "additionalProperties", "strict"]);
/** Spans often name the dated model that answered, where the request named its alias. */
const DATE_SUFFIX = /-(\d{4}-\d\d-\d\d|\d{8})$/;

/** Where a live request first differs from what third-party spans kept of the recorded one. */
export function requestDifference(
  recorded: ModelRequest,
  kept: Kept,
  live: ModelRequest,
  ignore: Ignore,
): JsonDifference | undefined {
  const expected = compared(recorded, kept);
  const actual = compared(live, kept);
  const keptMedia = expected.messages?.some(({ media }) => media.length > 0);
  const hasJoins = comparablePrompt(live.messages).joined || comparablePrompt(recorded.messages).joined;
  return firstDifference(expected, actual, (difference) => {
    const { path } = difference;
    const key = String(path.at(-1));
    const inValue = path
      .slice(0, -1)
      .some((part) => part === "arguments" || part === "result" || part === "parameters");
    if (difference.expected === undefined && !inValue && MAY_BE_LOST.has(key)) return true;
    if (path[2] === "media" && !keptMedia) return true;
    if (path[0] === "tools" && inValue && SCHEMA_NOISE.has(key)) return true;
    // Frameworks leave out a setting that a model does not take after their span has noted it.
    if (path.length === 1 && key === "temperature" && difference.actual === undefined) return true;
    // They also add a thinking budget to the limit.
    if (path.length === 1 && key === "maxTokens") return !(Number(difference.actual) < Number(difference.expected));
    if (path.length === 1 && key === "model") return isAlias(String(difference.actual), String(difference.expected));
    return ignore.tolerates(difference) || (hasJoins && differsOnlyInJoins(difference));
  });
}

function compared({ model, messages, tools, temperature, maxTokens, previousResponseId }: ModelRequest, kept: Kept) {
  const prompt = comparablePrompt(messages);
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
  return recorded.replace(DATE_SUFFIX, "") === live;
}

/** Instrumentations join a message's text blocks with nothing, or with one line break or two. */
function differsOnlyInJoins({ path, expected, actual }: JsonDifference): boolean {
  const isText = path.at(-1) === "content" || path.at(-1) === "system";
  if (!isText || path.length > 3 || typeof expected !== "string" || typeof actual !== "string") return false;
  return expected.replaceAll("\n", "") === actual.replaceAll("\n", "");
}
