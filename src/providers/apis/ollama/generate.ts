import { RewindError } from "../../../base/errors.js";
import { asLabel, asObject, type JsonObject, parseJson } from "../../../base/json.js";
import { requestEditor } from "../../editing.js";
import type { Message } from "../../messages.js";
import { pathMatcher, type WireApi } from "../../wire-api.js";
import { layout, requestReader } from "./request.js";
import { isWhole, messageParts, parseResponse, responseRenderer } from "./response.js";

type Entry = { role: Message["role"]; content: unknown };

const FIELD =
  /^(model|prompt|suffix|system|template|context|images|format|options|stream|raw|keep_alive|think|\w*logprobs)$/;

/** One prompt, with no history. */
export const ollamaGenerate: WireApi = {
  id: "ollama-generate",
  kind: "model",
  operation: "text_completion",
  defaultVendor: "ollama",
  match: pathMatcher("POST", "/api/generate"),
  // Other services have a route of this name. With no prompt, the call only loads a model.
  claims({ body, model }) {
    const request = model === undefined ? {} : asObject(parseJson(body));
    return asLabel(request.prompt) !== undefined && Object.keys(request).every((key) => FIELD.test(key));
  },
  parseRequest: requestReader((request) =>
    readEntries(request).map(({ role, content }) => ({
      role,
      parts: messageParts({ content, images: role === "user" && request.images }),
    })),
  ),
  parseResponse,
  isWhole,
  layout,
  editRequest: requestEditor<Entry>({
    readEntries,
    writeEntries(request, entries) {
      const textOf = (role: string) => entries.flatMap((one) => (one.role === role ? [one.content] : [])).join("\n\n");
      if (request.raw && textOf("system"))
        throw new RewindError("BAD_INPUT", "The prompt is raw, so the model would not be shown a system prompt.");
      Object.assign(request, { system: textOf("system") || undefined, prompt: textOf("user") });
    },
    newEntry: (role, content) => ({ role, content }),
    withText: ({ role }, content) => ({ role, content }),
    maxTokensKey: () => "options.num_predict",
  }),
  renderResponse: responseRenderer(({ content, thinking }) => ({ response: content, thinking })),
};

function readEntries({ system, prompt }: JsonObject): Entry[] {
  return [...(system ? [{ role: "system" as const, content: system }] : []), { role: "user", content: prompt }];
}
