import type { Store } from "../../../exporters/stores/store.js";
import { readCatalog } from "../../catalog/catalog.js";
import { forksOf } from "../../catalog/forks.js";
import type { Spend } from "../../inspect/totals.js";
import type { Session } from "../../session/session.js";

export interface Lineage {
  /** The parent first. `step` is where the next in line left it. The list ends at one that the store does not hold. */
  ancestors: { id: string; step: number; inStore: boolean }[];
  /** The forks made from this session, oldest first. */
  forks: { id: string; step: number | null; spent: Spend }[];
}

export async function lineageOf(session: Session, store: Store): Promise<Lineage> {
  const forks = await forksOf(session, store);
  return {
    ancestors: session.facts.parent ? await ancestorsOf(session, store) : [],
    forks: forks.map(({ id, parent, totals }) => ({ id, step: parent?.step ?? null, spent: totals.spent })),
  };
}

async function ancestorsOf(session: Session, store: Store): Promise<Lineage["ancestors"]> {
  const unseen = new Map((await readCatalog(store)).entries.map((entry) => [entry.id, entry]));
  const ancestors: Lineage["ancestors"] = [];
  let child: Session | undefined = session;
  while (child?.facts.parent) {
    const { id, step }: { id: string; step: number } = child.facts.parent;
    // Renaming can leave sessions that are each other's parent.
    unseen.delete(child.id);
    const found: Session | undefined = await unseen.get(id)?.open();
    // One that is newer has only taken the parent's name.
    child = found && found.createdAt <= child.createdAt ? found : undefined;
    ancestors.push({ id, step, inStore: child !== undefined });
  }
  return ancestors;
}
