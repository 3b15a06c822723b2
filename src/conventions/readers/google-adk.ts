import type { StoredSpan } from "../../../exporters/span.js";
import { structured } from "../attribute-values.js";
import { withFreeForm } from "../content/free-form.js";
import type { Convention, ToolReport } from "../convention.js";
import { genAiKind, genAiMetadata, genAiModel, genAiTool } from "./gen-ai.js";

const PREFIX = "gcp.vertex.agent";

/** Google's Agent Development Kit. Its first schema has content in attributes of its own, and its second is the standard. */
export const googleAdk: Convention = {
  name: "Google ADK",
  claims: ({ scope, attributes }) => scope.name === PREFIX || `${PREFIX}.llm_request` in attributes,
  read(span, relatives) {
    const kind = genAiKind(span);
    // Tool spans have these two attributes as well, with nothing in them.
    const [request, response] = ["llm_request", "llm_response"].map((key) => contentOf(span, key));
    if (request || response) {
      const report = genAiMetadata(span, "model");
      // It names itself as the vendor. The span inside it, which older releases lack, names the true one.
      const isGemini = report.request.model?.startsWith("gemini") && !relatives?.children(span).some(genAiKind);
      return withFreeForm({ ...report, vendor: isGemini ? "gemini" : undefined }, request, response);
    }
    if (kind === "tool" || `${PREFIX}.tool_call_args` in span.attributes) return readTool(span);
    return kind && genAiModel(span, kind);
  },
  contentSetting: () =>
    "set OTEL_INSTRUMENTATION_GENAI_CAPTURE_MESSAGE_CONTENT=SPAN_ONLY, and do not turn ADK_CAPTURE_MESSAGE_CONTENT_IN_SPANS off",
};

/** With content switched off, each value is `{}`. */
function contentOf({ attributes }: StoredSpan, key: string): unknown {
  const value = attributes[`${PREFIX}.${key}`];
  return value === "{}" ? undefined : structured(value);
}

function readTool(span: StoredSpan): ToolReport | undefined {
  const standard = genAiTool(span);
  const result = standard.result ?? contentOf(span, "tool_response");
  const given = result === undefined ? undefined : structured(span.attributes[`${PREFIX}.tool_call_args`]);
  return { ...standard, arguments: standard.arguments ?? given, result };
}
