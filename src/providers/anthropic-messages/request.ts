import { asLabel, asNumber, asObject, asObjects, definedFields, parseJson } from "../../base/json.js";
import { readJsonFormat, readToolChoice } from "../answer-constraints.js";
import type { ModelRequest } from "../provider.js";
import { toolDefinition } from "../tool-calls.js";
import { fromAnthropicMessages } from "./messages.js";

export function parseRequest(body: string): ModelRequest {
  const request = asObject(parseJson(body));
  return definedFields({
    model: asLabel(request.model),
    stream: request.stream === true,
    messages: fromAnthropicMessages(request.messages, request.system),
    tools: asObjects(request.tools).map((tool) => toolDefinition(tool, tool.input_schema)),
    maxTokens: asNumber(request.max_tokens),
    temperature: asNumber(request.temperature),
    toolChoice: readToolChoice(request.tool_choice),
    jsonFormat: readJsonFormat(asObject(request.output_config).format ?? request.output_format),
  });
}
