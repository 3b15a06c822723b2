import { asLabel, asObject, definedFields, type JsonObject } from "../../base/json.js";
import { answerMessage } from "../finish-reason.js";
import { parseOpenaiUsage, RESPONSES_USAGE } from "../openai-usage.js";
import type { ModelResponse } from "../provider.js";
import { errorOf, readResponseBody } from "../response-body.js";
import { assembleResponse } from "./assemble.js";
import { fromResponsesOutput } from "./messages.js";

export function parseResponse(body: string): ModelResponse {
  const response = readResponseBody(body, assembleResponse);
  const error = errorOf(response);
  const parts = fromResponsesOutput(response.output);
  const reason = error ? "error" : endingOf(response);
  // A response that is queued, or failed before its first word, has no answer.
  const hasAnswer = parts.length > 0 || (reason !== undefined && !error);
  return definedFields({
    id: asLabel(response.id),
    model: asLabel(response.model),
    messages: hasAnswer ? [answerMessage(parts, reason)] : [],
    usage: parseOpenaiUsage(response.usage, RESPONSES_USAGE),
    error,
  });
}

function endingOf(response: JsonObject): string | undefined {
  const status = asLabel(response.status);
  if (status === "queued" || status === "in_progress") return undefined;
  return status === "incomplete" ? (asLabel(asObject(response.incomplete_details).reason) ?? "length") : status;
}
