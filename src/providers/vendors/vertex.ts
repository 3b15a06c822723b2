import { geminiGenerate } from "../apis/gemini/api.js";
import { vertexAnthropic } from "../apis/hosted-models/vertex-anthropic.js";
import { type Vendor, withHeader } from "../vendor.js";
import { googleAddress } from "./gemini.js";

/** Vertex AI: with a token for a project, or with the key of its express mode, which has none. */
export const vertex: Vendor<"vertex"> = {
  name: "vertex",
  spanName: "gcp.vertex_ai",
  apis: [geminiGenerate, vertexAnthropic],
  hosts: [/(^|[.-])aiplatform\.googleapis\.com$/],
  keyVariables: ["GOOGLE_VERTEX_API_KEY"],
  missingKey(env) {
    if (env.GOOGLE_VERTEX_API_KEY) return undefined;
    return ["CLOUDSDK_AUTH_ACCESS_TOKEN", "GOOGLE_CLOUD_PROJECT"].find((name) => !env[name]);
  },
  urlVariables: ["GOOGLE_VERTEX_BASE_URL"],
  defaultUrl: ({ GOOGLE_CLOUD_LOCATION: location = "global" }) =>
    `https://${/^[a-z]+-[a-z]+\d+$/.test(location) ? `${location}-` : ""}aiplatform.googleapis.com`,
  address(base, path, { GOOGLE_CLOUD_PROJECT: project, GOOGLE_CLOUD_LOCATION: location = "global" }, made) {
    const place = project ? `/projects/${project}/locations/${location}` : "";
    return googleAddress(base, path, `/v1${place}${path.startsWith("/models/") ? "/publishers/google" : ""}`, made);
  },
  authorize: async (request, { GOOGLE_VERTEX_API_KEY: key, CLOUDSDK_AUTH_ACCESS_TOKEN: token }) =>
    key ? withHeader(request, "x-goog-api-key", key) : withHeader(request, "authorization", `Bearer ${token}`),
};
