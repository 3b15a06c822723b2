/** Arranges a session as one tree of steps and groups. */
import { groupBy } from "../base/groups.js";
import { depthFirst, type TreeNode } from "../base/trees.js";
import { isFrameworkWrapper } from "../conventions/span-groups.js";
import { enclosingTools, type Session } from "../session/session.js";
import type { Step } from "../session/step.js";
import { markOwnErrors } from "./group-errors.js";
import { type Group, givesResult, groupsBySpan, isGroup } from "./groups.js";
import { perSession } from "./per-session.js";
import type { RowId } from "./row-id.js";

type RunNode = TreeNode<Step | Group>;

export function rowIdOf(item: Step | Group): RowId {
  return isGroup(item) ? item.id : item.step;
}

/** `groupOf` gives the group directly around a step, and `byId` any step or group. */
export const runTree = perSession((session: Session) => {
  const bySpan = groupsBySpan(session);
  const groupOf = new Map<Step, Group | undefined>();
  const parentOf = (item: Step | Group): Step | Group | undefined => {
    if (isGroup(item)) return item.outer && item.outer.within === item.within ? item.outer : item.within;
    const [tool] = enclosingTools(session, item);
    // Two instrumentations may each put the call in a place of their own, and the deeper one says more.
    const around = (item.spans ?? [item.span]).flatMap((span) => bySpan.get(span) ?? []);
    const [deepest] = around.filter((group) => group.item.within === tool).sort((a, b) => b.depth - a.depth);
    groupOf.set(item, deepest?.item);
    return deepest?.item ?? tool;
  };
  const found = [...new Set(bySpan.values())].map(({ item }) => item);
  const earliestFirst = [...found, ...session.steps].sort((a, b) => a.startMs - b.startMs);
  const nodes = depthFirst(earliestFirst, parentOf);
  const groups = nodes.map(({ item }) => item).filter(isGroup);
  for (const [number, group] of groups.entries()) group.id = `g${number}`;
  markOwnErrors(nodes);
  markFolded(nodes);
  const byId = new Map(nodes.map(({ item }) => [rowIdOf(item), item]));
  return { nodes, groups, groupOf, byId, children: groupBy(nodes, ({ parent }) => parent?.item) };
});

/** From the start of the first step or group to the end of the last. */
export function extentOf(session: Session): { startMs: number; durationMs: number } {
  const items = [...session.steps, ...runTree(session).groups.filter(({ startMs }) => startMs > 0)];
  const startMs = items.reduce((first, item) => Math.min(first, item.startMs), items[0]?.startMs ?? 0);
  const endMs = items.reduce((last, item) => Math.max(last, item.startMs + item.durationMs), startMs);
  return { startMs, durationMs: endMs - startMs };
}

/** Besides retrievers and errors, a timeline shows the outermost groups, and those that set some of the work apart. */
function markFolded(nodes: readonly RunNode[]): void {
  const isWork = (item: Step | Group) => !isGroup(item) || givesResult(item) || item.hasOwnError;
  const counts = new Map<RunNode | undefined, number>();
  const workIn = (node: RunNode | undefined) => counts.get(node) ?? 0;
  for (const node of nodes.toReversed()) {
    counts.set(node.parent, workIn(node.parent) + workIn(node) + Number(isWork(node.item)));
  }

  const nearestShown = new Map<RunNode | undefined, RunNode | undefined>();
  for (const node of nodes) {
    const { item } = node;
    const outer = nearestShown.get(node.parent);
    if (isGroup(item) && !isWork(item)) {
      const [isEmpty, isUnnamed] = [workIn(node) === 0, isFrameworkWrapper(item.name)];
      const isOtherAgent = item.kind === "agent" && item.name !== outer?.item.name;
      const repeatsOuter = outer !== undefined && workIn(outer) === workIn(node) && !isOtherAgent;
      const isOutermost = item.kind !== "span" && !item.isInner;
      item.isFolded = isOutermost ? isEmpty && isUnnamed : isEmpty || isUnnamed || repeatsOuter;
    }
    nearestShown.set(node, isGroup(item) && item.isFolded ? outer : node);
  }
}
