import { pathMatcher } from "../api-path.js";
import { keyFinder } from "../peek-body.js";
import type { Provider } from "../provider.js";
import { editRequest } from "./edit.js";
import { renderResponse } from "./render.js";
import { renderRequest } from "./render-request.js";
import { parseRequest } from "./request.js";
import { parseResponse } from "./response.js";

const hasMessages = keyFinder("messages");

export const openaiChat: Provider = {
  api: "openai-chat",
  kind: "model",
  operation: "chat",
  vendor: "openai",
  apiPath: pathMatcher("POST", "/chat/completions"),
  // A server that hosts one model, such as llama.cpp, needs no model in the request.
  claims: ({ body }) => hasMessages(body),
  parseRequest,
  parseResponse,
  renderResponse,
  editRequest,
  renderRequest,
};
