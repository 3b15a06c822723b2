import type { Store } from "../../exporters/stores/store.js";
import { type SessionSummary, summarize } from "../inspect/summary.js";
import { APIS } from "../providers/registry.js";
import { readSession, type Session } from "../session/session.js";
import { readSummaryIndex } from "./summary-index.js";

/** The fact's key on disk, where it is JSON inside JSON. Only the key, since writers space their JSON differently. */
const PARENT_FACT = '\\"parent\\"';

/** The forks made from a session, oldest first. One that cannot be read is left for `list` to report. */
export async function forksOf(parent: Session, store: Store): Promise<SessionSummary[]> {
  const forks: SessionSummary[] = [];
  const index = await readSummaryIndex(store).catch(() => undefined);
  for (const id of await store.list().catch(() => [])) {
    const known = index?.known(id)?.summary;
    if (known && known.parent?.id !== parent.id) continue;
    const fork = await readFork(id, parent, store).catch(() => undefined);
    if (fork) forks.push(await summarize(fork));
  }
  return forks.sort((a, b) => a.createdAt.localeCompare(b.createdAt));
}

/** The session and then its ancestors, up to the first that `open` does not give. */
export async function lineageOf(
  session: Session,
  open: (id: string) => Promise<Session | undefined> | undefined,
): Promise<Session[]> {
  const lineage = [session];
  for (let child = session; ; ) {
    const id = child.facts.parent?.id;
    // Renaming can leave sessions that are each other's parent.
    const found = id === undefined || lineage.some((one) => one.id === id) ? undefined : await open(id);
    // A session that is newer than the child is not its parent: it only has the same id.
    if (!found || found.createdAt > child.createdAt) return lineage;
    lineage.push(found);
    child = found;
  }
}

/** The header, and then a search of the bytes, rule out nearly every session before any span is parsed. */
async function readFork(id: string, parent: Session, store: Store): Promise<Session | undefined> {
  const createdMs = Date.parse(String((await store.header(id))?.createdAt));
  // A session older than the parent can only be a fork of an earlier session with the same name.
  if (id === parent.id || createdMs < Date.parse(parent.createdAt)) return undefined;
  const files = await store.read(id);
  if (!files?.segments.some(({ bytes }) => bytes.includes(PARENT_FACT) && bytes.includes(parent.id))) return undefined;
  const session = readSession(files, APIS);
  return session.facts.parent?.id === parent.id ? session : undefined;
}
