import type { Damage } from "../../exporters/format/lines.js";
import type { Store } from "../../exporters/stores/store.js";
import { mapConcurrently } from "../base/concurrency.js";
import { RewindError } from "../base/errors.js";
import { APIS } from "../providers/registry.js";
import { readSession, type Session } from "../session/session.js";
import type { ReceivedSession } from "./received/received-sessions.js";
import type { SummaryIndex } from "./summary-index.js";

export interface CatalogEntry {
  id: string;
  /** Set for a session that is joined from the inbox, and has no folder. */
  received?: ReceivedSession;
  open(): Promise<Session>;
}

/** Every session in a store, recorded or received. */
export interface Catalog {
  entries: CatalogEntry[];
  /** In the inbox, where it may hide whole sessions. */
  damage: Damage[];
}

export async function readCatalog(store: Store): Promise<Catalog> {
  const recorded = (await store.list()).map((id) => ({ id, open: () => openStored(id, store) }));
  if ((await store.inbox.segments()).length === 0) return { entries: recorded, damage: [] };
  const { readInbox } = await import("./received/received-sessions.js");
  const { sessions, damage } = await readInbox(store);
  const joined = sessions.map((received) => ({ id: received.id, received, open: received.open }));
  return { entries: [...recorded, ...joined], damage };
}

/** Reads at most headers. A session whose header cannot be read comes last. */
export async function newestFirst({ entries }: Catalog, store: Store, index?: SummaryIndex): Promise<CatalogEntry[]> {
  const timeOf = async (entry: CatalogEntry) => {
    if (entry.received) return entry.received.startMs;
    const header = index?.known(entry)?.summary ?? (await store.header(entry.id).catch(() => undefined));
    return Date.parse(String(header?.createdAt)) || 0;
  };
  const dated = await mapConcurrently(entries, async (entry) => ({ entry, time: await timeOf(entry) }));
  return dated.sort((a, b) => b.time - a.time || b.entry.id.localeCompare(a.entry.id)).map(({ entry }) => entry);
}

export async function openStored(id: string, store: Store): Promise<Session> {
  const files = await store.read(id);
  if (!files) throw new RewindError("SESSION_NOT_FOUND", `Session "${id}" is no longer in ${store.location}.`);
  return readSession(files, APIS);
}
