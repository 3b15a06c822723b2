import { asLabel, asString, definedFields, isObject, type JsonObject, parseJson } from "../base/json.js";
import type { Part, ToolCall } from "./messages.js";
import { withWire } from "./parts.js";

/** `given` is the arguments' JSON text, or the value itself where a server sends that. */
export function toolCallPart(id: unknown, name: unknown, given: unknown): Part {
  const value = typeof given === "string" ? parseArguments(given) : (given ?? {});
  const call: Part = { type: "tool_call", id: asLabel(id), name: asString(name) ?? "", arguments: value };
  const argumentsText = typeof given === "string" && writeArguments(value) !== given ? given : undefined;
  return withWire(definedFields(call), { argumentsText });
}

/** A custom tool's input is free text, even when it looks like JSON. */
export function customToolCallPart(id: unknown, name: unknown, input: unknown): Part {
  const call = { id: asLabel(id), name: asString(name) ?? "", arguments: asString(input) ?? "" };
  return definedFields({ type: "tool_call", ...call, wire: { callStyle: "custom" } });
}

/** The arguments as they came, unless they have been edited since. */
export function argumentsTextOf(call: ToolCall): string {
  if (call.wire?.callStyle === "custom" && typeof call.arguments === "string") return call.arguments;
  const written = writeArguments(call.arguments);
  const original = call.wire?.argumentsText;
  return original !== undefined && writeArguments(parseArguments(original)) === written ? original : written;
}

/** For a request's history, where servers refuse arguments that are not an object. */
export function argumentsObjectOf({ arguments: given }: ToolCall): JsonObject {
  if (isObject(given)) return given;
  return given === undefined || given === null ? {} : { input: given };
}

export function argumentsJsonOf(call: ToolCall): string {
  return isObject(call.arguments) ? argumentsTextOf(call) : JSON.stringify(argumentsObjectOf(call));
}

export function parseArguments(text: string): unknown {
  // Some servers send nothing at all for a tool without parameters.
  if (text === "") return {};
  const value = parseJson(text);
  return value === undefined ? text : value;
}

function writeArguments(value: unknown): string {
  const isUnparsedText = typeof value === "string" && parseArguments(value) === value;
  return isUnparsedText ? value : JSON.stringify(value === undefined ? {} : value);
}
