import { createHash } from "node:crypto";
import type { Store } from "../../../exporters/stores/store.js";
import { RewindError } from "../../base/errors.js";
import { dropOldestPast } from "../../base/groups.js";
import { readCatalog } from "../../catalog/catalog.js";
import { byOtherName, lookupOf } from "../../catalog/locate.js";
import { APIS } from "../../providers/registry.js";
import { readSession, type Session } from "../../session/session.js";

const KEPT_SESSIONS = 4;
/** Of each segment. It holds a few screens of steps, and is read in about the time of a request. */
const BEGINNING_BYTES = 128 * 1024;

interface CachedSession {
  session: Session;
  /** Changes whenever what is stored does. */
  version: string;
}

/**
 * The most recently used sessions, so that a server does not parse one for each request. It takes whole ids, of sessions
 * or traces, and never paths.
 */
export class SessionCache {
  private readonly kept = new Map<string, CachedSession>();

  private lastBeginning?: Session;

  constructor(private readonly store: Store) {}

  /** Does not look for changes. */
  async lastRead(id: string): Promise<Session> {
    return (this.kept.get(id) ?? (await this.current(id))).session;
  }

  /**
   * The first steps of a long session that has not been read, to be shown while it is. Nothing else that it says holds
   * for the whole session. A fork has none, since it opens at its own step.
   */
  async beginning(id: string): Promise<Session | undefined> {
    const files = this.kept.has(id) || this.store.isRemote ? undefined : await this.store.read(id);
    if (!files?.segments.some(({ bytes }) => bytes.length > 8 * BEGINNING_BYTES)) return undefined;
    const segments = files.segments.map(({ name, bytes }) => ({ name, bytes: bytes.subarray(0, BEGINNING_BYTES) }));
    const session = readSession({ ...files, segments }, APIS);
    this.lastBeginning = session.steps.length > 0 && !session.facts.parent ? session : undefined;
    return this.lastBeginning;
  }

  /** For looking at steps that have been shown, which may be those of a beginning. */
  async lastShown(id: string): Promise<Session> {
    return this.lastBeginning?.id === id ? this.lastBeginning : this.lastRead(id);
  }

  /** As it is stored now. It is parsed again only if it has changed. */
  async current(id: string): Promise<CachedSession> {
    const files = await this.store.read(id);
    const stamps = files?.segments.map(({ bytes }) => bytes) ?? [JSON.stringify(await this.store.inbox.segments())];
    const hash = createHash("sha256");
    for (const stamp of stamps) hash.update(stamp);
    const version = hash.digest("hex");
    if (this.lastBeginning?.id === id) this.lastBeginning = undefined;
    let entry = this.kept.get(id);
    this.kept.delete(id);
    if (entry?.version !== version) {
      entry = { session: files ? readSession(files, APIS) : await this.fromCatalog(id), version };
    }
    dropOldestPast(KEPT_SESSIONS, this.kept.set(id, entry));
    return entry;
  }

  private async fromCatalog(id: string): Promise<Session> {
    const catalog = await readCatalog(this.store, lookupOf(id));
    const own = catalog.entries.filter((one) => one.id === id);
    const [entry, ...others] = own.length > 0 ? own : await byOtherName(id, catalog, this.store);
    if (others.length > 0) throw new RewindError("AMBIGUOUS", `"${id}" belongs to ${others.length + 1} sessions.`);
    if (entry) return entry.open();
    throw new RewindError("SESSION_NOT_FOUND", `There is no session "${id}" in ${this.store.location}.`);
  }
}

/** The context's cache, or else one for this operation alone. */
export function cacheOf({ cache, store }: { cache?: SessionCache; store: Store }): SessionCache {
  return cache ?? new SessionCache(store);
}
