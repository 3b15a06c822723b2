import type { JsonObject } from "../../../base/json.js";
import { reasoningRepair } from "../../block-messages.js";
import { eachObject, plainContent, withoutDefaults, withoutDialect } from "../../canonical.js";
import { requestEditor } from "../../editing.js";
import { endsWith, readJsonOrStream, SSE } from "../../framing.js";
import { keyFinder } from "../../peek-body.js";
import type { BodyLayout } from "../../settings.js";
import { pathMatcher, type WireApi } from "../../wire-api.js";
import { assembleMessage } from "./assemble.js";
import { BLOCKS, fromAnthropicResponse, parseRequest } from "./parse.js";
import { renderResponse } from "./render.js";
import { EDITING, renderRequest } from "./render-request.js";

const hasMessages = keyFinder("messages");

const layout: BodyLayout = {
  settings: {
    max_tokens: "max_tokens",
    temperature: "temperature",
    top_p: "top_p",
    top_k: "top_k",
    stop: "stop_sequences",
    thinking: "thinking",
    effort: "output_config.effort",
  },
  content: [
    "model",
    "system",
    "messages",
    "tools",
    "tool_choice",
    "tool_choice.type",
    "tool_choice.name",
    "output_config.format",
    "output_format",
  ],
  inert: ["stream", "metadata", "cache_control", "anthropic_version"],
  stored: ["container", "mcp_servers.0"],
};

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
  isWhole: endsWith(SSE, ({ type }) => type === "message_stop"),
  layout,
  repairHistory: reasoningRepair(BLOCKS, layout),
  editRequest: requestEditor(EDITING),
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
