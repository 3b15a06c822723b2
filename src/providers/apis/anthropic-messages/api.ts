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
  parseRequest,
  parseResponse: (bytes) => fromAnthropicResponse(readJsonOrStream(bytes, SSE, assembleMessage)),
  editRequest,
  renderRequest,
  renderResponse,
};
