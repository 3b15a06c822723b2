import { safeLine } from "../../base/safe-text.js";
import type { Adjustment } from "../../providers/settings.js";

export function renderAdjustments(adjustments: Adjustment[]): string[] {
  const lines = adjustments.map(({ path, change }) => safeLine(`  ${path}: ${change}`));
  return lines.length > 0 ? ["Changed in the request, besides your edit:", ...lines] : [];
}
