/** Trees as flat lists, in which each node is followed by all that is inside it. */
import { groupBy } from "./groups.js";

export interface TreeNode<Item> {
  item: Item;
  parent?: TreeNode<Item>;
  /** How many nodes are around it. */
  depth: number;
}

/** Siblings keep their order. It does not recurse, and takes each item once, since spans may nest deeply or in a cycle. */
export function depthFirst<Item>(items: readonly Item[], parentOf: (item: Item) => Item | undefined): TreeNode<Item>[] {
  const children = groupBy(items, parentOf);
  const nodes = new Map<Item, TreeNode<Item>>();
  const starts = [...(children.get(undefined) ?? []), ...items];
  const waiting: TreeNode<Item>[] = starts.reverse().map((item) => ({ item, depth: 0 }));
  for (let node = waiting.pop(); node; node = waiting.pop()) {
    if (nodes.has(node.item)) continue;
    nodes.set(node.item, node);
    for (const item of children.get(node.item)?.toReversed() ?? []) {
      waiting.push({ item, parent: node, depth: node.depth + 1 });
    }
  }
  return [...nodes.values()];
}

/** The rows that pass, each as deep as the number of them that are around it. */
export function filterTree<Row extends { depth: number }>(rows: readonly Row[], passes: (row: Row) => boolean): Row[] {
  const around: Row[] = [];
  return rows.flatMap((row) => {
    while ((around.at(-1)?.depth ?? -1) >= row.depth) around.pop();
    return passes(row) ? [{ ...row, depth: around.push(row) - 1 }] : [];
  });
}
