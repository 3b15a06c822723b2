import { counted } from "../../base/quantities.js";
import type { Session } from "../../session/session.js";

/** What a user must know before the proxy answers anything. `visible` holds the numbers of the steps it can serve. */
export function proxyNotice({ steps }: Session, visible: Set<number>): string {
  const limits =
    "The proxy answers only calls to OPENAI_BASE_URL and ANTHROPIC_BASE_URL. Tools, clocks and files are real, and there is no network guard.";
  const unseen = steps.filter(({ step }) => !visible.has(step));
  if (unseen.length === 0) return limits;
  const kinds = [...new Set(unseen.map(({ kind }) => kind))].join(", ");
  return `${limits}\nIt cannot see ${counted(unseen.length, "recorded step")} (${kinds}): not served, and not counted as unused.`;
}
