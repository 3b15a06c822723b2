import { pathMatcher } from "../api-path.js";
import { keyFinder } from "../peek-body.js";
import type { Provider } from "../provider.js";
import { editRequest } from "./edit.js";
import { renderResponse } from "./render.js";
import { renderRequest } from "./render-request.js";
import { parseRequest } from "./request.js";
import { parseResponse } from "./response.js";

const hasMessages = keyFinder("messages");

export const anthropicMessages: Provider = {
  api: "anthropic-messages",
  kind: "model",
  operation: "chat",
  vendor: "anthropic",
  apiPath: pathMatcher("POST", "/messages"),
  claims: ({ body, model }) => model !== undefined && hasMessages(body),
  parseRequest,
  parseResponse,
  renderResponse,
  editRequest,
  renderRequest,
};
