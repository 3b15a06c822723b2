import { pathMatcher } from "../api-path.js";
import { keyFinder } from "../peek-body.js";
import type { Provider } from "../provider.js";

const hasInput = keyFinder("input");

export const openaiEmbeddings: Provider = {
  api: "openai-embeddings",
  kind: "embedding",
  operation: "embeddings",
  vendor: "openai",
  apiPath: pathMatcher("POST", "/embeddings"),
  claims: ({ body, model }) => model !== undefined && hasInput(body),
  parseRequest: () => ({ stream: false, messages: [], tools: [] }),
  parseResponse: () => ({ messages: [], usage: {} }),
};
