import type { Attributes, StoredSpan } from "../../../exporters/span.js";
import { asObject } from "../../base/json.js";
import { firstText, structured } from "../attribute-values.js";
import { withFreeForm } from "../content/free-form.js";
import type { Convention, ModelReport, Relatives, ToolReport } from "../convention.js";
import { includingCache, usageUnder } from "../usage.js";
import { genAiMetadata } from "./gen-ai.js";

/** Claude Code's spans. Content is in log records, which belong to the span around the calls and name each by an id. */
export const claudeCode: Convention = {
  name: "Claude Code",
  claims: ({ name }) => name.startsWith("claude_code."),
  read(span, relatives) {
    if (span.name === "claude_code.tool") return readTool(span, relatives);
    return span.name === "claude_code.llm_request" ? readModel(span, relatives) : undefined;
  },
  contentSetting: () => "set OTEL_LOG_RAW_API_BODIES=1, and export logs as well as traces",
};

function readModel(span: StoredSpan, relatives?: Relatives): ModelReport {
  const standard = genAiMetadata(span, "model");
  // A gateway may give no request id, and older releases note no message id.
  const { request_id: requestId } = span.attributes;
  const [key, id] = requestId === undefined ? ["message.id", standard.responseId] : ["request_id", requestId];
  const response = recordOf(span, relatives, "api_response_body", key, id);
  const request = recordOf(span, relatives, "api_request_body", "request_body_id", response.request_body_id);
  // Its own counts have no prefix, and are Anthropic's, which leave cached tokens out of the input.
  const usage = { ...standard.usage, ...includingCache(usageUnder(span.attributes, ""), true) };
  const error = span.attributes.success === false ? (firstText(span.attributes, "error") ?? "error") : undefined;
  const model = standard.request.model ?? firstText(span.attributes, "model");
  // A long body is cut, and is then no JSON.
  const [input, output] = [request, response].map(({ body }) => asObject(structured(body)));
  return withFreeForm({ ...standard, request: { ...standard.request, model }, usage, error }, input, output);
}

/** The result is not read: what is logged is a summary, and not what the model was sent. */
function readTool(span: StoredSpan, relatives?: Relatives): ToolReport {
  const callId = firstText(span.attributes, "tool_use_id");
  const failed = relatives?.children(span).find(({ attributes }) => attributes.success === false);
  return {
    kind: "tool",
    name: firstText(span.attributes, "tool_name") ?? span.name,
    callId,
    arguments: structured(recordOf(span, relatives, "tool_result", "tool_use_id", callId).tool_input),
    result: undefined,
    error: failed && (firstText(failed.attributes, "error") ?? "error"),
  };
}

function recordOf(
  span: StoredSpan,
  relatives: Relatives | undefined,
  name: string,
  key: string,
  id: unknown,
): Attributes {
  const isIt = ({ attributes }: { attributes: Attributes }) =>
    attributes["event.name"] === name && attributes[key] === id;
  return (id === undefined ? undefined : relatives?.parent(span)?.events?.find(isIt)?.attributes) ?? {};
}
