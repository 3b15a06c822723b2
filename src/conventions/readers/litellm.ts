import type { StoredSpan } from "../../../exporters/span.js";
import { definedFields, parseJson } from "../../base/json.js";
import type { Usage } from "../../providers/provider.js";
import { flattenedList, hasKey } from "../attribute-values.js";
import { readTools } from "../content/messages.js";
import type { Convention } from "../convention.js";
import { GenAi } from "../gen-ai-attributes.js";
import { usageIn } from "../usage.js";
import { genAi } from "./gen-ai.js";
import { openLlmetry } from "./open-llmetry.js";

/** LiteLLM's `otel` callback, in both versions: the GenAI conventions, with tools in attributes of an older form. */
export const liteLlm: Convention = {
  name: "LiteLLM",
  claims: ({ scope, attributes }) =>
    scope.name === "litellm" || ("litellm.call_id" in attributes && GenAi.requestModel in attributes),
  read(span, relatives) {
    // Older releases have the messages in OpenLLMetry's indexed attributes.
    const report = (hasKey(span.attributes, /^gen_ai\.prompt\.\d/) ? openLlmetry : genAi).read(span);
    if (report?.kind !== "model") return report;
    const functions = flattenedList(span.attributes, "llm.request.functions");
    // The first version lists an answer's calls apart from it, without their ids.
    const hasCallsApart = hasKey(span.attributes, /^gen_ai\.completion\.\d+\.function_call\./);
    return {
      ...report,
      request: { tools: readTools(functions), ...definedFields(report.request), keepsTools: true },
      callsLost: hasCallsApart ? "surely" : undefined,
      usage: Object.assign({}, ...(relatives?.children(span).map(rawUsage) ?? []), report.usage),
    };
  },
  contentSetting: () =>
    "set OTEL_INSTRUMENTATION_GENAI_CAPTURE_MESSAGE_CONTENT=SPAN_ONLY, and do not set LiteLLM's turn_off_message_logging",
};

/** In the first version, cached and reasoning tokens are only on a span inside, as the text of a Python dict. */
function rawUsage({ attributes }: StoredSpan): Usage {
  const key = Object.keys(attributes).find((name) => /^llm\.[^.]+\.usage$/.test(name)) ?? "";
  return usageIn(parseJson(String(attributes[key]).replaceAll("'", '"').replaceAll("None", "null")));
}
