import { filterTree } from "../base/trees.js";
import type { TimelineGroup } from "./group-detail.js";
import type { RowId } from "./row-id.js";
import type { Timeline, TimelineStep } from "./timeline.js";

/** `depth` counts the rows around it. */
export type TimelineRow = TimelineStep | (TimelineGroup & { depth: number });

/** The rows to print: a tree when there are groups to show, and else the steps in the order they began. */
export function timelineRows(
  { steps, groups, outline }: Pick<Timeline, "steps" | "groups" | "outline">,
  withFolded = false,
): TimelineRow[] {
  const shown = groups.filter(({ folded }) => withFolded || !folded);
  if (shown.length === 0) return steps;
  const byId = new Map<RowId, TimelineStep | TimelineGroup>(steps.map((step) => [step.step, step]));
  for (const group of shown) byId.set(group.id, group);
  const kept = filterTree(outline, ({ id }) => byId.has(id));
  return kept.map(({ id, depth }) => ({ ...byId.get(id), depth }) as TimelineRow);
}
