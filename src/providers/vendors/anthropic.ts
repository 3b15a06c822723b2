import { anthropicMessages } from "../apis/anthropic-messages/api.js";
import type { Vendor } from "../vendor.js";

export const anthropic: Vendor<"anthropic"> = {
  name: "anthropic",
  apis: [anthropicMessages],
  hosts: [/(^|\.)anthropic\.com$/],
  keyVariables: ["ANTHROPIC_API_KEY", "ANTHROPIC_AUTH_TOKEN", "CLAUDE_CODE_OAUTH_TOKEN"],
  missingKey: (env) => (env.ANTHROPIC_API_KEY || env.ANTHROPIC_AUTH_TOKEN ? undefined : "ANTHROPIC_API_KEY"),
  urlVariables: ["ANTHROPIC_BASE_URL"],
  defaultUrl: () => "https://api.anthropic.com",
  versionPath: "/v1",
  // A gateway takes a token in place of the key. As in the SDK, each one that is set is sent.
  async authorize(request, { ANTHROPIC_API_KEY: key, ANTHROPIC_AUTH_TOKEN: token }) {
    const headers = [...request.headers];
    if (key) headers.push(["x-api-key", key]);
    if (token) headers.push(["authorization", `Bearer ${token}`]);
    return { ...request, headers: [...headers, ["anthropic-version", "2023-06-01"]] };
  },
  proxy: {
    claims: (path, headers) =>
      path.startsWith("/messages") || headers.some(([name]) => /^anthropic-version$/i.test(name)),
    clientVariables: ["CLAUDE_CODE_ENTRYPOINT"],
    errorBody: (message) => ({ type: "error", error: { type: "invalid_request_error", message } }),
  },
};
