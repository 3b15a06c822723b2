import type { StoredSpan } from "../../exporters/span.js";

const AGENT_ATTRIBUTE =
  /^(rewind\.kind$|gen_ai\.|llm\.|ai\.(operationId|model\.|toolCall\.)|openinference\.span\.kind$|traceloop\.span\.kind$|langfuse\.observation\.)/;

/** Whether a span is ours, or from any GenAI instrumentation. It reads only keys, so it is cheap enough for every span. */
export function isAgentSpan({ attributes }: Pick<StoredSpan, "attributes">): boolean {
  return Object.keys(attributes).some((key) => AGENT_ATTRIBUTE.test(key));
}
