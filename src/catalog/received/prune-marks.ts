import { newSessionId } from "../../../exporters/stores/session-id.js";
import type { Store } from "../../../exporters/stores/store.js";
import { IntegrityError } from "../../base/errors.js";

const FOLDER = "prunes";

export interface PruneMarks {
  /** The documents that hold the marks. */
  names: string[];
  traceIds: Set<string>;
}

/**
 * A received session lies in many segments, which cannot be deleted at once, and what was left of it would pass for a
 * session. So its traces are first marked, in one write, and readers overlook them from then on.
 */
export async function markTraces(store: Store, traceIds: string[]): Promise<void> {
  await store.documents.write(`${FOLDER}/${newSessionId()}.json`, JSON.stringify(traceIds));
}

/** There are none unless a prune is under way, or was cut off. */
export async function readMarks(store: Store): Promise<PruneMarks> {
  const names = await store.documents.list(FOLDER);
  const traceIds = new Set<string>();
  for (const name of names) {
    const text = await store.documents.read(name);
    try {
      for (const traceId of JSON.parse(text ?? "[]")) traceIds.add(traceId);
    } catch (cause) {
      throw new IntegrityError(
        `${store.location}/${name} is damaged. It lists received traces that are partly deleted.`,
        {
          next: "Delete it, and prune again with the same age.",
          cause,
        },
      );
    }
  }
  return { names, traceIds };
}
