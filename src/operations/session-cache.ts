import { createHash } from "node:crypto";
import type { Store } from "../../exporters/stores/store.js";
import { RewindError } from "../base/errors.js";
import { readCatalog } from "../catalog/catalog.js";
import type { RowText } from "../inspect/find-text.js";
import { rowTexts } from "../inspect/session-view.js";
import { APIS } from "../providers/registry.js";
import { readSession, type Session } from "../session/session.js";

const KEPT_SESSIONS = 4;

interface CachedSession {
  session: Session;
  /** Changes whenever what is stored does. */
  version: string;
  texts(): Promise<RowText[]>;
}

/** The most recently used sessions, so that a server does not parse one for each request. It takes ids, never paths. */
export class SessionCache {
  private readonly kept = new Map<string, CachedSession>();

  constructor(private readonly store: Store) {}

  /** Does not look for changes. */
  async lastRead(id: string): Promise<CachedSession> {
    return this.kept.get(id) ?? this.current(id);
  }

  /** As it is stored now. It is parsed again only if it has changed. */
  async current(id: string): Promise<CachedSession> {
    const files = await this.store.read(id);
    const stamps = files?.segments.map(({ bytes }) => bytes) ?? [JSON.stringify(await this.store.inbox.segments())];
    const hash = createHash("sha256");
    for (const stamp of stamps) hash.update(stamp);
    const version = hash.digest("hex");
    let entry = this.kept.get(id);
    this.kept.delete(id);
    if (entry?.version !== version) {
      const session = files ? readSession(files, APIS) : await this.received(id);
      let texts: Promise<RowText[]> | undefined;
      entry = { session, version, texts: () => (texts ??= rowTexts(session)) };
    }
    this.kept.set(id, entry);
    for (const oldest of [...this.kept.keys()].slice(0, -KEPT_SESSIONS)) this.kept.delete(oldest);
    return entry;
  }

  private async received(id: string): Promise<Session> {
    const entry = (await readCatalog(this.store)).entries.find((one) => one.id === id);
    if (entry) return entry.open();
    throw new RewindError("SESSION_NOT_FOUND", `There is no session "${id}" in ${this.store.location}.`);
  }
}

/** The context's cache, or else one for this operation alone. */
export function cacheOf({ cache, store }: { cache?: SessionCache; store: Store }): SessionCache {
  return cache ?? new SessionCache(store);
}
