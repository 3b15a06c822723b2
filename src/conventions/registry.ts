import type { StoredSpan } from "../../exporters/span.js";
import { groupBy } from "../base/groups.js";
import type { Convention, Relatives } from "./convention.js";
import { claudeCode } from "./readers/claude-code.js";
import { genAi } from "./readers/gen-ai.js";
import { googleAdk } from "./readers/google-adk.js";
import { langfuse } from "./readers/langfuse.js";
import { langSmith } from "./readers/langsmith.js";
import { liteLlm } from "./readers/litellm.js";
import { mlflow } from "./readers/mlflow.js";
import { openInference } from "./readers/open-inference.js";
import { openLlmetry } from "./readers/open-llmetry.js";
import { vercelAi } from "./readers/vercel-ai.js";

/** The standard one comes last, because the others set some of its attributes too. */
const CONVENTIONS: readonly Convention[] = [
  vercelAi,
  openInference,
  langSmith,
  mlflow,
  liteLlm,
  openLlmetry,
  langfuse,
  googleAdk,
  claudeCode,
  genAi,
];

export function conventionOf(span: StoredSpan): Convention | undefined {
  return CONVENTIONS.find((convention) => convention.claims(span));
}

export function relativesAmong(spans: readonly StoredSpan[]): Relatives {
  const byId = new Map(spans.map((span) => [`${span.traceId}-${span.spanId}`, span]));
  const parent = ({ traceId, parentSpanId }: StoredSpan) => byId.get(`${traceId}-${parentSpanId}`);
  let byParent: Map<StoredSpan | undefined, StoredSpan[]> | undefined;
  const children = (span: StoredSpan) => {
    byParent ??= groupBy(spans, parent);
    return byParent.get(span) ?? [];
  };
  return { parent, children };
}
