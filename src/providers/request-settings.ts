/** Reads the settings of a request that the APIs spell alike, or nearly so. */
import { asLabel, asNumber, asObject, definedFields, type JsonObject } from "../base/json.js";
import type { JsonFormat, ToolChoice } from "./provider.js";

export function readCommonSettings(request: JsonObject) {
  return {
    model: asLabel(request.model),
    stream: request.stream === true,
    temperature: asNumber(request.temperature),
    toolChoice: readToolChoice(request.tool_choice),
  };
}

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
