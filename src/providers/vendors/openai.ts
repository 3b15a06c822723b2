import { openaiChat } from "../apis/openai-chat/api.js";
import { openaiCompletions } from "../apis/openai-completions/api.js";
import { openaiEmbeddings } from "../apis/openai-embeddings/api.js";
import { openaiResponses } from "../apis/openai-responses/api.js";
import { bearerToken, type Vendor } from "../vendor.js";

export const openai: Vendor<"openai"> = {
  name: "openai",
  apis: [openaiChat, openaiResponses, openaiEmbeddings, openaiCompletions],
  hosts: [/(^|\.)openai\.com$/],
  keyVariables: ["OPENAI_API_KEY"],
  urlVariables: ["OPENAI_BASE_URL", "OPENAI_API_BASE"],
  defaultUrl: () => "https://api.openai.com/v1",
  authorize: bearerToken("OPENAI_API_KEY"),
  proxy: { errorBody: (message, code) => ({ error: { type: "invalid_request_error", message, param: null, code } }) },
};
