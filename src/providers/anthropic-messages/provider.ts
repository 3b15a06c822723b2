import { pathMatcher } from "../api-path.js";
import { keyFinder } from "../peek-body.js";
import type { Provider } from "../provider.js";

const hasMessages = keyFinder("messages");

export const anthropicMessages: Provider = {
  api: "anthropic-messages",
  kind: "model",
  operation: "chat",
  vendor: "anthropic",
  apiPath: pathMatcher("POST", "/messages"),
  claims: ({ body, model }) => model !== undefined && hasMessages(body),
  parseRequest: () => ({ stream: false, messages: [], tools: [] }),
  parseResponse: () => ({ messages: [], usage: {} }),
};
