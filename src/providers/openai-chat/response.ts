import { asLabel, asObject, asObjects, definedFields } from "../../base/json.js";
import { answerMessage } from "../finish-reason.js";
import { CHAT_USAGE, parseOpenaiUsage } from "../openai-usage.js";
import type { ModelResponse } from "../provider.js";
import { errorOf, readResponseBody } from "../response-body.js";
import { assembleCompletion } from "./assemble.js";
import { chatMessageParts } from "./messages.js";

export function parseResponse(body: string): ModelResponse {
  const completion = readResponseBody(body, assembleCompletion);
  const choices = asObjects(completion.choices);
  // OpenRouter reports the failure of the model behind it inside the choice.
  const error = errorOf(completion) ?? errorOf({ error: choices.find((choice) => choice.error)?.error });
  return definedFields({
    id: asLabel(completion.id),
    model: asLabel(completion.model),
    messages: choices.map((choice) =>
      answerMessage(chatMessageParts(asObject(choice.message)), error ? "error" : choice.finish_reason),
    ),
    usage: parseOpenaiUsage(completion.usage, CHAT_USAGE),
    error,
  });
}
