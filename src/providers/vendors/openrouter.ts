import { openaiChat } from "../apis/openai-chat/api.js";
import { openaiCompletions } from "../apis/openai-completions/api.js";
import { bearerToken, type Vendor } from "../vendor.js";

export const openrouter: Vendor<"openrouter"> = {
  name: "openrouter",
  apis: [openaiChat, openaiCompletions],
  hosts: [/(^|\.)openrouter\.ai$/],
  keyVariables: ["OPENROUTER_API_KEY"],
  urlVariables: ["OPENROUTER_BASE_URL"],
  defaultUrl: () => "https://openrouter.ai/api/v1",
  authorize: bearerToken("OPENROUTER_API_KEY"),
};
