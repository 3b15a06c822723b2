import { newSessionId } from "../../../exporters/stores/session-id.js";
import type { Store } from "../../../exporters/stores/store.js";
import { IntegrityError } from "../../base/errors.js";

const FOLDER = "prunes";

/**
 * A received session lies in many segments, which cannot be deleted at once, and what was left of it would pass for a
 * session. So its traces are first marked, in one write, and readers ignore them from then on.
 */
export async function markTraces(store: Store, traceIds: string[]): Promise<void> {
  await store.documents.write(`${FOLDER}/${newSessionId()}.json`, JSON.stringify(traceIds));
}

/** The marked traces, and the documents that list them. There are none unless a prune is running or was cut off. */
export async function readMarks(store: Store): Promise<{ names: string[]; traceIds: Set<string> }> {
  const names = await store.documents.list(FOLDER);
  const traceIds = new Set<string>();
  for (const name of names) {
    const text = await store.documents.read(name);
    try {
      for (const traceId of JSON.parse(text ?? "[]")) traceIds.add(traceId);
    } catch (cause) {
      const message = `${store.location}/${name} is damaged. It lists received traces that are partly deleted.`;
      throw new IntegrityError(message, { next: "Delete it, and prune again with the same age.", cause });
    }
  }
  return { names, traceIds };
}
