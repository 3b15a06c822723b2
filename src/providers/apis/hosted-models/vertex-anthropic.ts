import { requestEditor } from "../../editing.js";
import { modelPath } from "../../model-path.js";
import type { WireApi } from "../../wire-api.js";
import { anthropicMessages } from "../anthropic-messages/api.js";
import { EDITING, renderRequest } from "../anthropic-messages/render-request.js";

const path = modelPath("/publishers/anthropic/models/", ":rawPredict", ":streamRawPredict");

/** Anthropic's own bodies and stream on Vertex AI, with the model in the URL. */
export const vertexAnthropic: WireApi = {
  ...anthropicMessages,
  id: "vertex-anthropic",
  defaultVendor: "gcp.vertex_ai",
  match: path.match,
  claims: (call) => call.model !== "count-tokens" && anthropicMessages.claims?.(call) === true,
  suits: (model) => model.startsWith("claude"),
  parseRequest: (request) => path.parseRequest(request, anthropicMessages.parseRequest),
  editRequest: requestEditor({ ...EDITING, ...path.editing }),
  renderRequest({ model = "", ...request }) {
    const body = { anthropic_version: "vertex-2023-10-16", ...JSON.parse(renderRequest(request).body) };
    return { path: path.to(model, request.stream), body: JSON.stringify(body) };
  },
};
