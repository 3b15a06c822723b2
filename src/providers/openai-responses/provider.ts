import { pathMatcher } from "../api-path.js";
import { keyFinder } from "../peek-body.js";
import type { Provider } from "../provider.js";
import { editRequest } from "./edit.js";
import { renderResponse } from "./render.js";
import { renderRequest } from "./render-request.js";
import { parseRequest } from "./request.js";
import { parseResponse } from "./response.js";

const createPath = pathMatcher("POST", "/responses(?:/compact)?");
// A background response delivers its answer and its usage only to a later GET, so that is a model call too.
const retrievePath = pathMatcher("GET", "/responses/resp_[^/]+");

const hasInput = keyFinder("input", "instructions", "prompt", "previous_response_id", "conversation");
// A stored prompt brings its own model.
const STORED_PROMPT = /"id"\s*:\s*"pmpt_/;

export const openaiResponses: Provider = {
  api: "openai-responses",
  kind: "model",
  operation: "chat",
  vendor: "openai",
  apiPath: (method, url) => createPath(method, url) ?? retrievePath(method, url),
  claims: ({ method, body, model }) =>
    method === "GET" || (model === undefined ? STORED_PROMPT.test(body) : hasInput(body)),
  parseRequest,
  parseResponse,
  renderResponse,
  editRequest,
  renderRequest,
};
