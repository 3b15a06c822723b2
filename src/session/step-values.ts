/** Reads the arguments and results of calls that are not HTTP, and describes them as text. */
import { isObject, parseJson } from "../base/json.js";
import { asInput, describeInput } from "./stdin.js";
import type { Step } from "./step.js";
import { describeValue } from "./values/describe.js";
import { TAG } from "./values/serializer.js";

/** What went into a call that is not HTTP, and what came out. They stay encoded, and so are always JSON. */
export interface StepValues {
  input: unknown;
  /** For an iterable, the list of what it yielded. Absent when nothing came out. */
  output?: unknown;
  iterable: boolean;
  thrown?: unknown;
}

export function stepValues({ payload, rebuilt }: Step): StepValues | undefined {
  if (rebuilt?.tool) return { input: rebuilt.tool.arguments, output: rebuilt.tool.result, iterable: false };
  if (!payload || payload.http) return undefined;
  const iterable = payload.returns.endsWith("iterable");
  const { data } = payload.responseBody();
  const input = parsed(payload.requestBody().data);
  const output = iterable ? data.split("\n").filter(Boolean).map(parsed) : parsed(data);
  return { input, output, iterable, thrown: parsed(payload.error() ?? "") };
}

/** A payload that was cut on its way here is no longer JSON, and is shown as the text that it is. */
function parsed(json: string): unknown {
  if (json === "") return undefined;
  const value = parseJson(json);
  return value === undefined ? json : value;
}

/** A text for each argument. An input step, such as a typed line, has none. */
export function describeArguments(kind: Step["kind"], { input }: StepValues, indent = ""): string[] {
  if (kind === "input" || input === undefined || (input === null && kind !== "tool")) return [];
  const list = isObject(input) && Array.isArray(input.$arguments) ? input.$arguments : [input];
  return list.map((value) => describeValue(value, indent));
}

/** A text for the result, or for each value that was yielded. */
export function describeResults(kind: Step["kind"], { output, iterable }: StepValues, indent = ""): string[] {
  if (output === undefined) return [];
  if (iterable && Array.isArray(output)) return output.map((value) => describeValue(value));
  if (kind === "input" && !(isObject(output) && TAG in output)) return [describeInput(asInput(output))];
  return [typeof output === "string" && output.trim() !== "" ? output : describeValue(output, indent)];
}
