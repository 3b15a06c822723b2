import { anthropicMessages } from "../apis/anthropic-messages/api.js";
import type { Vendor } from "../vendor.js";

export const anthropic: Vendor<"anthropic"> = {
  name: "anthropic",
  apis: [anthropicMessages],
  hosts: [/(^|\.)anthropic\.com$/],
  keyVariables: ["ANTHROPIC_API_KEY"],
  urlVariables: ["ANTHROPIC_BASE_URL"],
  defaultUrl: () => "https://api.anthropic.com",
  versionPath: "/v1",
  authorize: async (request, env) => ({
    ...request,
    headers: [...request.headers, ["x-api-key", env.ANTHROPIC_API_KEY ?? ""], ["anthropic-version", "2023-06-01"]],
  }),
  proxy: {
    claims: (path, headers) =>
      path.startsWith("/messages") || headers.some(([name]) => /^anthropic-version$/i.test(name)),
    errorBody: (message) => ({ type: "error", error: { type: "invalid_request_error", message } }),
  },
};
