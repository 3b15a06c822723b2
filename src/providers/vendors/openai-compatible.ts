import { openaiChat } from "../apis/openai-chat/api.js";
import { openaiCompletions } from "../apis/openai-completions/api.js";
import { bearerToken, type Vendor } from "../vendor.js";

/** Any other server that speaks Chat Completions. */
export const openaiCompatible: Vendor<"openai-compatible"> = {
  name: "openai-compatible",
  aliases: ["compatible"],
  apis: [openaiChat, openaiCompletions],
  hosts: [],
  keyVariables: ["COMPATIBLE_API_KEY"],
  urlVariables: ["COMPATIBLE_BASE_URL"],
  authorize: bearerToken("COMPATIBLE_API_KEY"),
};
