import { asLabel, asNumber, asObject, asObjects, definedFields, parseJson } from "../../base/json.js";
import { readJsonFormat, readToolChoice } from "../answer-constraints.js";
import type { ModelRequest } from "../provider.js";
import { toolDefinition } from "../tool-calls.js";
import { fromResponsesInput } from "./messages.js";

export function parseRequest(body: string): ModelRequest {
  const request = asObject(parseJson(body));
  return definedFields({
    model: asLabel(request.model),
    stream: request.stream === true,
    messages: fromResponsesInput(request.input, request.instructions),
    tools: asObjects(request.tools).map((tool) => toolDefinition(tool, tool.parameters)),
    maxTokens: asNumber(request.max_output_tokens),
    temperature: asNumber(request.temperature),
    toolChoice: readToolChoice(request.tool_choice),
    jsonFormat: readJsonFormat(asObject(request.text).format),
    previousResponseId: asLabel(request.previous_response_id),
    conversationId: asLabel(request.conversation) ?? asLabel(asObject(request.conversation).id),
  });
}
