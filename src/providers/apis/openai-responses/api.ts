import { asObject, asObjects, type JsonObject } from "../../../base/json.js";
import { unsetAt } from "../../../base/json-path.js";
import { eachObject, plainContent, withoutDefaults, withoutDialect } from "../../canonical.js";
import { endsWith, readJsonOrStream, SSE } from "../../framing.js";
import type { ModelTraits } from "../../models.js";
import { unheldFields } from "../../parts.js";
import { keyFinder } from "../../peek-body.js";
import type { BodyLayout, Note } from "../../settings.js";
import { pathMatcher, type WireApi } from "../../wire-api.js";
import { assembleResponse } from "./assemble.js";
import { fromResponse, parseRequest } from "./parse.js";
import { renderResponse } from "./render.js";
import { editRequest, renderRequest } from "./render-request.js";
import { StoredItems } from "./stored-items.js";

const createPath = pathMatcher("POST", "/responses(?:/compact)?");
// A background response delivers its answer and its usage only to a later GET, so that is a model call too.
const retrievePath = pathMatcher("GET", "/responses/resp_[^/]+");

const hasInput = keyFinder("input", "instructions", "prompt", "previous_response_id", "conversation");
// A stored prompt brings its own model.
const STORED_PROMPT = /"id"\s*:\s*"pmpt_/;

const layout: BodyLayout = {
  settings: {
    max_tokens: "max_output_tokens",
    temperature: "temperature",
    top_p: "top_p",
    parallel_tool_calls: "parallel_tool_calls",
    reasoning_effort: "reasoning.effort",
    verbosity: "text.verbosity",
  },
  content: ["model", "instructions", "input", "tools", "tool_choice", "text.format", "previous_response_id"],
  inMessages: ({ input }) => unheldFields(input),
  inert: ["stream", "stream_options", "store", "metadata", "user", "safety_identifier", "prompt_cache_key", "include"],
  stored: ["prompt.id"],
};

export const openaiResponses: WireApi = {
  id: "openai-responses",
  kind: "model",
  operation: "chat",
  defaultVendor: "openai",
  match: (method, url) => createPath(method, url) ?? retrievePath(method, url),
  claims: ({ method, body, model }) =>
    method === "GET" || (model === undefined ? STORED_PROMPT.test(body) : hasInput(body)),
  keepsHistory: { urls: /\/(conversations\b|responses(\/resp_[^/]+)?\/?(\?|$))/, start: () => new StoredItems() },
  varyingPaths: ["$.user", "$.safety_identifier", "$.prompt_cache_key"],
  canonical,
  parseRequest,
  parseResponse: (bytes) => fromResponse(readJsonOrStream(bytes, SSE, assembleResponse)),
  isWhole: endsWith(SSE, ({ type }) => /^response\.(completed|incomplete|failed|cancelled)$/.test(String(type))),
  layout,
  repairHistory: withoutReasoning,
  editRequest,
  renderRequest,
  renderResponse,
};

/** A call that keeps its id must keep the reasoning that led to it, so the ids go too. */
function withoutReasoning(body: JsonObject, { traits }: { traits: ModelTraits }, note: Note): void {
  if (traits.reasoning !== "none") return;
  const why = "left out, since the model does not reason";
  const included = [body.include].flat().indexOf("reasoning.encrypted_content");
  if (included >= 0 && unsetAt(body, `include.${included}`)) note("include", `reasoning is ${why}`);
  if (asObject(body.reasoning).summary && unsetAt(body, "reasoning.summary")) note("reasoning.summary", why);
  const items = asObjects(body.input);
  if (!items.some(({ type }) => type === "reasoning")) return;
  const hasOwnId = ({ type }: JsonObject) => type === "message" || type === "function_call";
  body.input = items.flatMap((item) =>
    item.type === "reasoning" ? [] : hasOwnId(item) ? { ...item, id: undefined } : item,
  );
  note("input", `earlier reasoning is ${why}`);
}

/** Here a tool with no `strict` is strict, so that field stays. */
function canonical(body: JsonObject): JsonObject {
  const input = eachObject(body.input ?? null, (item) =>
    withoutDefaults({ ...item, content: plainContent(item.content) }, { type: "message" }),
  );
  const tools = eachObject(body.tools ?? null, (tool) => withoutDefaults(withoutDialect(tool, "parameters")));
  return withoutDefaults({ ...body, input, tools }, { stream: false, tool_choice: "auto", parallel_tool_calls: true });
}
