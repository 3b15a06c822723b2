import type { StoredSpan } from "../../exporters/span.js";
import type { Convention } from "./convention.js";
import { genAi } from "./readers/gen-ai.js";
import { langfuse } from "./readers/langfuse.js";
import { openInference } from "./readers/open-inference.js";
import { openLlmetry } from "./readers/open-llmetry.js";
import { vercelAi } from "./readers/vercel-ai.js";

/** The standard one comes last, because the others set some of its attributes too. */
const CONVENTIONS: readonly Convention[] = [vercelAi, openInference, openLlmetry, langfuse, genAi];

export function conventionOf(span: StoredSpan): Convention | undefined {
  return CONVENTIONS.find((convention) => convention.claims(span));
}
