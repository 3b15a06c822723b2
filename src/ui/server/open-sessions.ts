import { createHash } from "node:crypto";
import type { Store } from "../../../exporters/stores/store.js";
import { RewindError } from "../../base/errors.js";
import { readCatalog } from "../../catalog/catalog.js";
import { stepTexts } from "../../inspect/step-texts.js";
import { APIS } from "../../providers/registry.js";
import { readSession, type Session } from "../../session/session.js";

const KEPT_SESSIONS = 4;

export interface OpenSession {
  session: Session;
  /** Changes whenever what is stored does. */
  version: string;
  texts(): Promise<string[]>;
}

/** The sessions that the page is looking at, so that each step it asks for does not read one again. Ids only, no paths. */
export class OpenSessions {
  private readonly kept = new Map<string, OpenSession>();

  constructor(private readonly store: Store) {}

  /** As it was last read. */
  async known(id: string): Promise<OpenSession> {
    return this.kept.get(id) ?? this.current(id);
  }

  /** As it is stored now. It is parsed again only if it has changed. */
  async current(id: string): Promise<OpenSession> {
    const files = await this.store.read(id);
    const stamps = files ? files.segments.map(({ bytes }) => bytes) : await this.inboxStamps();
    const version = stamps.reduce((hash, stamp) => hash.update(stamp), createHash("sha256")).digest("hex");
    const kept = this.kept.get(id);
    if (kept?.version === version) return this.keep(id, kept);

    const session = files ? readSession(files, APIS) : await this.received(id);
    let texts: Promise<string[]> | undefined;
    return this.keep(id, { session, version, texts: () => (texts ??= stepTexts(session)) });
  }

  private async inboxStamps(): Promise<Buffer[]> {
    return [Buffer.from(JSON.stringify(await this.store.inbox.segments()))];
  }

  private async received(id: string): Promise<Session> {
    const entry = (await readCatalog(this.store)).entries.find((one) => one.id === id);
    if (entry) return entry.open();
    this.kept.delete(id);
    throw new RewindError("SESSION_NOT_FOUND", `There is no session "${id}" in ${this.store.location}.`);
  }

  private keep(id: string, open: OpenSession): OpenSession {
    this.kept.delete(id);
    this.kept.set(id, open);
    for (const oldest of [...this.kept.keys()].slice(0, -KEPT_SESSIONS)) this.kept.delete(oldest);
    return open;
  }
}
