/** Reads the tool choice and the JSON format of a request. */
import { asLabel, asObject, definedFields } from "../base/json.js";
import type { JsonFormat, ToolChoice } from "./provider.js";

/** Reads the spelling of any of the APIs. A choice of a built-in tool has no neutral form. */
export function readToolChoice(value: unknown): ToolChoice | undefined {
  const choice = asObject(value);
  const mode = choice.type ?? value;
  if (mode === "auto" || mode === "none") return mode;
  if (mode === "required" || mode === "any") return "required";
  const name = asLabel(asObject(choice.function ?? choice.custom ?? choice).name);
  return name ? { name } : undefined;
}

export function readJsonFormat(value: unknown): JsonFormat | undefined {
  const format = asObject(value);
  if (format.type === "json_object") return {};
  if (format.type !== "json_schema") return undefined;
  const { name, schema, strict } = asObject(format.json_schema ?? format);
  return definedFields({ name: asLabel(name), schema, strict: typeof strict === "boolean" ? strict : undefined });
}
