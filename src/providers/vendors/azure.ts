import { openaiChat } from "../apis/openai-chat/api.js";
import { openaiCompletions } from "../apis/openai-completions/api.js";
import { openaiEmbeddings } from "../apis/openai-embeddings/api.js";
import { openaiResponses } from "../apis/openai-responses/api.js";
import { type Vendor, withHeader } from "../vendor.js";

/** Azure OpenAI. A model is named by its deployment. */
export const azure: Vendor<"azure"> = {
  name: "azure",
  spanName: "azure.ai.openai",
  apis: [openaiChat, openaiResponses, openaiEmbeddings, openaiCompletions],
  hosts: [/\.((openai|cognitiveservices)\.azure|api\.cognitive\.microsoft)\.com$/],
  keyVariables: ["AZURE_OPENAI_API_KEY", "AZURE_OPENAI_AD_TOKEN"],
  missingKey: (env) => (env.AZURE_OPENAI_API_KEY || env.AZURE_OPENAI_AD_TOKEN ? undefined : "AZURE_OPENAI_API_KEY"),
  urlVariables: ["AZURE_OPENAI_ENDPOINT"],
  address(base, path) {
    const endpoint = base.replace(/\/openai(\/v1)?$/, "");
    // That is the base URL of a gateway which has OpenAI's own paths.
    if (endpoint.endsWith("/v1")) return base + path;
    // A path with a dated version belongs to the older API. The `v1` one needs none, and takes the deployment in the body.
    return `${endpoint}/openai${/^\/deployments\/|api-version=\d/.test(path) ? "" : "/v1"}${path}`;
  },
  authorize: async (request, { AZURE_OPENAI_API_KEY: key, AZURE_OPENAI_AD_TOKEN: token }) =>
    key ? withHeader(request, "api-key", key) : withHeader(request, "authorization", `Bearer ${token}`),
};
