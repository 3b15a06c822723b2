import { unescape as unescaped } from "node:querystring";
import { keyFinder } from "../../peek-body.js";
import type { WireApi } from "../../wire-api.js";
import { CALL, layout } from "./fields.js";
import { isWhole, parseRequest, parseResponse } from "./parse.js";
import { renderResponse } from "./render.js";
import { editRequest, renderRequest, signCalls } from "./render-request.js";

const hasContents = keyFinder("contents");

/** `generateContent` and its stream, in the Gemini API and in Vertex AI. A project and a location belong to the base URL. */
export const geminiGenerate: WireApi = {
  id: "gemini-generate-content",
  kind: "model",
  operation: "generate_content",
  defaultVendor: "gcp.gemini",
  match(method, { pathname, search, searchParams }) {
    const [path, model] = (method === "POST" && CALL.exec(pathname)) || [];
    if (!path) return undefined;
    const portablePath = searchParams.get("alt") === "sse" ? `${path}?alt=sse` : path;
    const vendor = /\/(publishers|endpoints)\//.test(pathname) ? "gcp.vertex_ai" : undefined;
    return { path: path + search, portablePath, model: unescaped(model ?? ""), vendor };
  },
  claims: ({ body }) => hasContents(body),
  suits: (model) => !model.startsWith("claude"),
  parseRequest,
  parseResponse,
  isWhole,
  layout,
  repairHistory: signCalls,
  editRequest,
  renderRequest,
  renderResponse,
};
