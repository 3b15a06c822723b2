/** What the JSON APIs share in reading a body: they spell most settings alike, or nearly so. */
import {
  asLabel,
  asNumber,
  asObject,
  asObjects,
  asString,
  definedFields,
  isObject,
  type JsonObject,
  parseJson,
} from "../base/json.js";
import type { Message, ToolDefinition } from "./messages.js";
import type { JsonFormat, ModelRequest, ModelResponse, ToolChoice, Usage } from "./provider.js";

/** Makes a `WireApi.parseRequest`. `readRest` gives the messages, and the settings that only this API has. */
export function requestParser(readRest: (request: JsonObject) => Omit<ModelRequest, "stream" | "tools">) {
  return ({ body }: { body: string }): ModelRequest => {
    const request = asObject(parseJson(body));
    const tools = [request.tools, request.functions].flatMap(asObjects).map(toolDefinition);
    return definedFields({ ...readSettings(request), ...readRest(request), tools });
  };
}

export function readSettings(request: JsonObject) {
  const format = request.response_format ?? asObject(request.text ?? request.output_config).format;
  const choice = asObject(request.tool_choice);
  const allowed = choice.type === "allowed_tools" ? asObject(choice.allowed_tools ?? choice) : undefined;
  return {
    model: asLabel(request.model),
    stream: request.stream === true,
    maxTokens: asNumber(request.max_completion_tokens ?? request.max_output_tokens ?? request.max_tokens),
    temperature: asNumber(request.temperature),
    toolChoice: readToolChoice(allowed?.mode ?? request.tool_choice),
    allowedTools: allowed && asObjects(allowed.tools).map((tool) => toolDefinition(tool).name),
    jsonFormat: readJsonFormat(asObject(format ?? request.output_format)),
  };
}

/** A choice of a built-in tool has no neutral form. */
function readToolChoice(value: unknown): ToolChoice | undefined {
  const choice = asObject(value);
  const mode = choice.type ?? value;
  if (mode === "auto" || mode === "none") return mode;
  if (mode === "required" || mode === "any") return "required";
  const name = asLabel(toolFields(choice).name);
  return name ? { name } : undefined;
}

function readJsonFormat(format: JsonObject): JsonFormat | undefined {
  if (format.type === "json_object") return {};
  if (format.type !== "json_schema") return undefined;
  const { name, schema, strict } = asObject(format.json_schema ?? format);
  return definedFields({ name: asLabel(name), schema, strict: typeof strict === "boolean" ? strict : undefined });
}

/** Chat Completions nests a tool's fields under its type. */
function toolFields(tool: JsonObject): JsonObject {
  return asObject(tool.function ?? tool.custom ?? tool);
}

/** A built-in tool has no name, and goes by its type. */
export function toolDefinition(tool: JsonObject): ToolDefinition {
  const { name, type, description, parameters, input_schema, inputSchema, strict } = toolFields(tool);
  const schema = parameters ?? input_schema ?? inputSchema ?? undefined;
  // `custom` is a function to Anthropic, and a tool that takes free text to OpenAI.
  const isFunction =
    (tool.type ?? "function") === "function" || (/^(custom|tool)$/.test(String(tool.type)) && schema !== undefined);
  return definedFields({
    name: asLabel(name) ?? asString(type) ?? "",
    description: asLabel(description),
    parameters: schema,
    strict: strict === true || undefined,
    builtIn: isFunction ? undefined : tool,
  });
}

/** For `Usage.serviceTier`. */
export function tierOf(given: unknown): string | undefined {
  const tier = asLabel(given)
    ?.toLowerCase()
    .replace(/^on_demand_?/, "");
  return !tier || /^(default|standard|auto)$|unspecified$/.test(tier) ? undefined : tier;
}

export function neutralResponse(body: JsonObject, messages: Message[], usage: Usage, error = errorOf(body)) {
  return definedFields<ModelResponse>({ id: asLabel(body.id), model: asLabel(body.model), messages, usage, error });
}

/** The error in a body or an event. Mistral, gateways and the Responses `error` event do not nest it under `error`. */
export function errorOf(body: JsonObject): ModelResponse["error"] {
  if (typeof body.error === "string" && body.error !== "") return { message: body.error };
  const error = isObject(body.error) ? body.error : body;
  const message = asString(error.message) ?? asString(error.detail);
  if (message === undefined && error === body && body.object !== "error") return undefined;
  const type = error.type === "error" ? undefined : asLabel(error.type);
  return definedFields({
    type: type ?? asLabel(error.code) ?? asNumber(error.code)?.toString(),
    message: message ?? JSON.stringify(error),
  });
}
