import { geminiGenerate } from "../apis/gemini/api.js";
import { type Vendor, withHeader } from "../vendor.js";

const KEYS = ["GEMINI_API_KEY", "GOOGLE_API_KEY", "GOOGLE_GENERATIVE_AI_API_KEY"];
const VERSION = /\/v\d\w*(\/|$)/;

/** Google's SDKs add the version, and on Vertex AI the project, to a base URL that has none. `usual` is that part. */
export function googleAddress(base: string, path: string, usual: string, made = ""): string {
  if (VERSION.test(new URL(base).pathname)) return base + path;
  const own = /\/v\d\w*(\/.*)?(?=\/(models|tunedModels|endpoints)\/)/.exec(URL.parse(made)?.pathname ?? "")?.[0];
  return base + (own?.replace(/\/publishers\/anthropic$/, "") ?? usual) + path;
}

export const gemini: Vendor<"gemini"> = {
  name: "gemini",
  spanName: "gcp.gemini",
  apis: [geminiGenerate],
  hosts: [/(^|\.)generativelanguage\.googleapis\.com$/],
  keyVariables: KEYS,
  missingKey: (env) => (KEYS.some((name) => env[name]) ? undefined : KEYS[0]),
  urlVariables: ["GOOGLE_GEMINI_BASE_URL"],
  defaultUrl: () => "https://generativelanguage.googleapis.com",
  address: (base, path, _, made) => googleAddress(base, path, "/v1beta", made),
  authorize: async (request, env) =>
    withHeader(request, "x-goog-api-key", KEYS.map((name) => env[name]).find(Boolean) ?? ""),
  proxy: {
    claims: (path, headers) =>
      /:(streamG|g)enerateContent$/.test(path) || headers.some(([name]) => name === "x-goog-api-key"),
    wholePath: true,
    errorBody: (message) => ({ error: { code: 400, message, status: "FAILED_PRECONDITION" } }),
  },
};
