import type { Adjustments as Changes } from "../../../operations/page/call-fork-types.js";
import { Notices } from "../parts/layout.js";

/** How a fork's request differs from what the user asked for. */
export function Adjustments(props: { adjustments: Changes; placeholders?: string[]; tense: "was" | "will be" }) {
  const { adjustments, placeholders = [], tense } = props;
  const redacted = `A secret was redacted when recording (${placeholders.join(", ")}), so a placeholder ${tense} sent as text.`;
  const changed = adjustments.map(({ path, change }) => `Besides the edit, ${path} ${tense} changed: ${change}.`);
  return <Notices tone="warn" of={[placeholders.length > 0 ? redacted : null, ...changed]} />;
}
