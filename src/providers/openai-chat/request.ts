import { asLabel, asNumber, asObject, asObjects, definedFields, parseJson } from "../../base/json.js";
import { readJsonFormat, readToolChoice } from "../answer-constraints.js";
import type { ModelRequest } from "../provider.js";
import { toolDefinition } from "../tool-calls.js";
import { fromChatMessages } from "./messages.js";

export function parseRequest(body: string): ModelRequest {
  const request = asObject(parseJson(body));
  const stream = request.stream === true;
  const tools = asObjects(request.tools).map((tool) => asObject(tool.function ?? tool.custom ?? tool));
  return definedFields({
    model: asLabel(request.model),
    stream,
    streamUsage: stream ? asObject(request.stream_options).include_usage === true : undefined,
    messages: fromChatMessages(request.messages),
    tools: [...tools, ...asObjects(request.functions)].map((tool) => toolDefinition(tool, tool.parameters)),
    maxTokens: asNumber(request.max_completion_tokens ?? request.max_tokens),
    temperature: asNumber(request.temperature),
    toolChoice: readToolChoice(request.tool_choice),
    jsonFormat: readJsonFormat(request.response_format),
  });
}
