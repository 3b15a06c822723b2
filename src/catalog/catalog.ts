import type { Damage } from "../../exporters/format/lines.js";
import type { Store } from "../../exporters/stores/store.js";
import { mapConcurrently } from "../base/concurrency.js";
import { RewindError } from "../base/errors.js";
import { APIS } from "../providers/registry.js";
import { readSession, type Session } from "../session/session.js";
import type { Lookup, ReceivedSession } from "./received/received-sessions.js";
import type { SummaryIndex } from "./summary-index.js";

export interface CatalogEntry {
  id: string;
  /** Set for a session that is joined from the inbox, and has no folder. */
  received?: ReceivedSession;
  open(): Promise<Session>;
}

/** Sessions of a store, recorded or received. */
export interface Catalog {
  entries: CatalogEntry[];
  /** In the inbox, where it may hide whole sessions. */
  damage: Damage[];
}

/** It has every recorded session. With a lookup, it may leave out the received ones that this does not ask for. */
export async function readCatalog(store: Store, lookup?: Lookup): Promise<Catalog> {
  const [ids, inbox] = await Promise.all([store.list(), inboxOf(store)]);
  const { sessions = [], damage = [] } = (await inbox?.findReceived(store, lookup)) ?? {};
  const joined = sessions.map((received) => ({ id: received.id, received, open: received.open }));
  return { entries: [...recordedEntries(ids, store), ...joined], damage };
}

export function recordedEntries(ids: string[], store: Store): CatalogEntry[] {
  return ids.map((id) => ({ id, open: () => openStored(id, store) }));
}

/** The code that reads received sessions, which is loaded only if the store has some. */
export async function inboxOf(store: Store) {
  return (await store.inbox.isEmpty()) ? undefined : import("./received/received-sessions.js");
}

/** Reads at most headers. A session whose header cannot be read comes last. */
export async function newestFirst(entries: CatalogEntry[], store: Store, index?: SummaryIndex) {
  const timeOf = async (entry: CatalogEntry) => {
    if (entry.received) return entry.received.startMs;
    const header = index?.known(entry.id)?.summary ?? (await store.header(entry.id).catch(() => undefined));
    return Date.parse(String(header?.createdAt)) || 0;
  };
  const dated = await mapConcurrently(entries, async (entry) => ({ entry, time: await timeOf(entry) }));
  return dated.sort((a, b) => b.time - a.time || b.entry.id.localeCompare(a.entry.id));
}

export async function openStored(id: string, store: Store): Promise<Session> {
  const files = await store.read(id);
  if (!files) throw new RewindError("SESSION_NOT_FOUND", `Session "${id}" is no longer in ${store.location}.`);
  return readSession(files, APIS);
}
