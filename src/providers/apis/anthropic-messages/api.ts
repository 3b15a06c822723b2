import type { JsonObject } from "../../../base/json.js";
import { eachObject, plainContent, withoutDefaults, withoutDialect } from "../../canonical.js";
import { readJsonOrStream, SSE } from "../../framing.js";
import { keyFinder } from "../../peek-body.js";
import { pathMatcher, type WireApi } from "../../wire-api.js";
import { assembleMessage } from "./assemble.js";
import { fromAnthropicResponse, parseRequest } from "./parse.js";
import { renderResponse } from "./render.js";
import { editRequest, renderRequest } from "./render-request.js";

const hasMessages = keyFinder("messages");

export const anthropicMessages: WireApi = {
  id: "anthropic-messages",
  kind: "model",
  operation: "chat",
  defaultVendor: "anthropic",
  match: pathMatcher("POST", "/messages"),
  claims: ({ body, model }) => model !== undefined && hasMessages(body),
  featureHeaders: ["anthropic-beta"],
  varyingPaths: ["$.metadata.user_id"],
  canonical,
  parseRequest,
  parseResponse: (bytes) => fromAnthropicResponse(readJsonOrStream(bytes, SSE, assembleMessage)),
  editRequest,
  renderRequest,
  renderResponse,
};

function canonical(body: JsonObject): JsonObject {
  const block = (part: JsonObject) =>
    withoutDefaults({ ...part, content: plainContent(part.content) }, { is_error: false });
  const messages = eachObject(body.messages, (one) => ({ ...one, content: plainContent(one.content, block) }));
  const tools = eachObject(body.tools ?? null, (tool) =>
    withoutDefaults(withoutDialect(tool, "input_schema"), { type: "custom" }),
  );
  const defaults = { stream: false, tool_choice: { type: "auto" } };
  return withoutDefaults({ ...body, system: plainContent(body.system), messages, tools }, defaults);
}
