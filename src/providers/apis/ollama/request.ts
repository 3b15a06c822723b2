/** What the requests of Ollama's two calls share. */
import {
  asLabel,
  asNumber,
  asObject,
  asObjects,
  definedFields,
  isObject,
  type JsonObject,
  parseJson,
} from "../../../base/json.js";
import type { Message } from "../../messages.js";
import { toolDefinition } from "../../parsing.js";
import type { ModelRequest } from "../../provider.js";
import type { BodyLayout, Setting } from "../../settings.js";

const OPTIONS: Setting[] = ["temperature", "top_p", "top_k", "seed", "stop", "frequency_penalty", "presence_penalty"];

export const layout: BodyLayout = {
  settings: {
    max_tokens: "options.num_predict",
    ...Object.fromEntries(OPTIONS.map((name) => [name, `options.${name}`])),
  },
  content: ["model", "messages", "system", "prompt", "images", "tools", "format"],
  inert: ["stream", "keep_alive"],
  stored: ["context.0", "raw", "template", "suffix"],
};

/** Makes a `WireApi.parseRequest`. */
export function requestReader(readMessages: (request: JsonObject) => Message[]) {
  return ({ body }: { body: string }): ModelRequest => {
    const request = asObject(parseJson(body));
    const { num_predict: limit, temperature } = asObject(request.options);
    const { format } = request;
    return definedFields({
      model: asLabel(request.model),
      stream: request.stream !== false,
      messages: readMessages(request),
      tools: asObjects(request.tools).map(toolDefinition),
      // A negative limit is none.
      maxTokens: Number(limit) > 0 ? asNumber(limit) : undefined,
      temperature: asNumber(temperature),
      jsonFormat: isObject(format) ? { schema: format } : format === "json" ? {} : undefined,
    });
  };
}
