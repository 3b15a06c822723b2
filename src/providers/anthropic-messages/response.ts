import { asLabel, definedFields } from "../../base/json.js";
import { answerMessage } from "../finish-reason.js";
import type { ModelResponse } from "../provider.js";
import { errorOf, readResponseBody } from "../response-body.js";
import { assembleMessage } from "./assemble.js";
import { fromAnthropicContent } from "./messages.js";
import { parseUsage } from "./usage.js";

export function parseResponse(body: string): ModelResponse {
  const message = readResponseBody(body, assembleMessage);
  const error = errorOf(message);
  const answer = answerMessage(fromAnthropicContent(message.content), error ? "error" : message.stop_reason);
  return definedFields({
    id: asLabel(message.id),
    model: asLabel(message.model),
    messages: Array.isArray(message.content) ? [answer] : [],
    usage: parseUsage(message.usage),
    error,
  });
}
