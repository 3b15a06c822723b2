import { newSessionId } from "../../../exporters/stores/session-id.js";
import type { Store } from "../../../exporters/stores/store.js";
import { IntegrityError } from "../../base/errors.js";

const FOLDER = "prunes";

/** What one prune or deletion removes. */
export interface Erasure {
  /** Recorded sessions. The time tells each from a later session of the same name. */
  recorded: { id: string; createdAt?: string }[];
  /** The ids of the received sessions, whose spans are those of `traceIds`. */
  received: string[];
  traceIds: string[];
  documents: string[];
}

/**
 * A received session lies in many segments, which cannot be deleted at once, and what was left of it would pass for a
 * session. So an erasure is first noted, in one write, and readers ignore its traces from then on.
 */
export async function markErasure(store: Store, erasure: Erasure): Promise<void> {
  await store.documents.write(`${FOLDER}/${newSessionId(new Date(), 6)}.json`, JSON.stringify(erasure));
}

/** The erasures that are running or were cut off, as one, and the documents that list them. */
export async function readMarks(store: Store): Promise<Erasure & { names: string[] }> {
  const names = await store.documents.list(FOLDER);
  const erasures: Partial<Erasure>[] = [];
  for (const name of names) {
    const text = await store.documents.read(name);
    try {
      const stored = JSON.parse(text ?? "[]");
      // Format 1 lists only the traces.
      erasures.push(Array.isArray(stored) ? { traceIds: stored } : { ...stored, traceIds: [...stored.traceIds] });
    } catch (cause) {
      const message = `${store.location}/${name} is damaged. It lists sessions that are partly deleted.`;
      throw new IntegrityError(message, { next: "Delete it, and run the same prune or deletion again.", cause });
    }
  }
  return { names, ...mergeErasures(erasures) };
}

export function mergeErasures(erasures: Partial<Erasure>[]): Erasure {
  return {
    recorded: erasures.flatMap(({ recorded = [] }) => recorded),
    received: erasures.flatMap(({ received = [] }) => received),
    traceIds: erasures.flatMap(({ traceIds = [] }) => traceIds),
    documents: erasures.flatMap(({ documents = [] }) => documents),
  };
}
