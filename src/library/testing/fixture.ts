import { hash } from "node:crypto";
import fs from "node:fs";
import path from "node:path";
import { RewindError } from "../../../exporters/errors.js";
import type { SessionFiles } from "../../../exporters/format/lines.js";
import { DirectoryStore } from "../../../exporters/stores/directory-store.js";
import { readSessionFolder } from "../../../exporters/stores/session-folder.js";
import { isSessionId } from "../../../exporters/stores/session-id.js";
import { readSession, type Session } from "../../session/session.js";
import { transcriptOf } from "../../session/transcript.js";

/** One test's session, kept in a folder that is committed. */
export class Fixture {
  readonly id: string;
  readonly folder: string;

  constructor(
    name: string,
    private readonly directory: string,
  ) {
    // The hash keeps apart names that differ only in punctuation.
    const slug = name
      .replace(/[^\p{L}\p{N}]+/gu, "-")
      .replace(/^-|-$/g, "")
      .slice(0, 60);
    this.id = isSessionId(name) ? name : `${slug || "test"}-${hash("sha256", name).slice(0, 8)}`;
    this.folder = path.resolve(directory, this.id);
  }

  read(): Session | undefined {
    return fs.existsSync(this.folder) ? readSession(readSessionFolder(this.folder)) : undefined;
  }

  /** Lends `make` a store beside the fixture. What it records there takes the fixture's place only if it calls `keep`. */
  async remake<T>(make: (store: DirectoryStore, keep: () => Session) => Promise<T>): Promise<T> {
    fs.mkdirSync(this.directory, { recursive: true });
    const staging = fs.mkdtempSync(path.resolve(this.directory, ".recording-"));
    try {
      return await make(new DirectoryStore(staging), () => this.replaceWith(staging));
    } finally {
      fs.rmSync(staging, { recursive: true, force: true });
    }
  }

  /** Makes a copy of a stored session the fixture. One made of received spans has no seal to ask for. */
  adopt(files: SessionFiles): Promise<Session> {
    return this.remake(async (store) => {
      await store.put({ ...files, id: this.id });
      return this.replaceWith(store.location, false);
    });
  }

  /** A folder cannot be renamed over another, so the old one steps aside first, and back if that fails. */
  private replaceWith(staging: string, needsSeal = true): Session {
    const fresh = path.join(staging, this.id);
    const session = readSession(readSessionFolder(fresh));
    if (needsSeal && session.integrity.state !== "intact")
      throw new RewindError("STORE_UNAVAILABLE", `The recording of "${this.id}" failed, and was not kept.`);
    fs.writeFileSync(path.join(fresh, "transcript.txt"), transcriptOf(session));
    const old = fs.existsSync(this.folder) ? path.join(staging, ".old") : undefined;
    if (old) fs.renameSync(this.folder, old);
    try {
      fs.renameSync(fresh, this.folder);
    } catch (error) {
      if (old) fs.renameSync(old, this.folder);
      throw error;
    }
    return session;
  }
}
