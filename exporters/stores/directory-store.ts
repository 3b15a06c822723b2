import { randomBytes } from "node:crypto";
import fs from "node:fs";
import path from "node:path";
import { RewindError } from "../../src/base/errors.js";
import { type HeaderLine, RUN_SEGMENT, type SessionFiles } from "../format/lines.js";
import { HEADER_BYTES, peekHeader } from "../format/segment-reader.js";
import { DirectoryDocuments } from "./directory-documents.js";
import { readIfPresent, unavailable } from "./directory-errors.js";
import { DirectoryInbox } from "./directory-inbox.js";
import { readSessionFolder, segmentNames, writeSessionFolder } from "./session-folder.js";
import { checkSessionId, isSessionId } from "./session-id.js";
import type { Store } from "./store.js";

export const DEFAULT_STORE = ".rewind";
const [INCOMING, OUTGOING] = [".incoming-", ".outgoing-"];

/** Sessions as folders of one directory. */
export class DirectoryStore implements Store {
  readonly location: string;
  readonly isRemote = false;
  readonly inbox: DirectoryInbox;
  readonly documents: DirectoryDocuments;

  constructor(directory: string) {
    this.location = path.resolve(directory);
    this.inbox = new DirectoryInbox(this.location, () => this.prepare());
    this.documents = new DirectoryDocuments(this.location, () => this.prepare());
  }

  async list(): Promise<string[]> {
    const names = readIfPresent(this.location, () => fs.readdirSync(this.location)) ?? [];
    return names.filter((name) => this.segmentsOf(name).length > 0).sort();
  }

  async stamps(): Promise<Map<string, string>> {
    const stampOf = (id: string, name: string) => {
      const stat = fs.statSync(path.join(this.location, id, name), { throwIfNoEntry: false });
      return `${name} ${stat?.size} ${stat?.ctimeMs}`;
    };
    const ids = readIfPresent(this.location, () => fs.readdirSync(this.location)) ?? [];
    const stamps = ids.map(
      (id) =>
        [
          id,
          this.segmentsOf(id)
            .map((name) => stampOf(id, name))
            .join(),
        ] as const,
    );
    return new Map(stamps.filter(([, stamp]) => stamp !== ""));
  }

  async read(id: string): Promise<SessionFiles | undefined> {
    return this.segmentsOf(id).length > 0
      ? readIfPresent(this.location, () => readSessionFolder(this.locationOf(id)))
      : undefined;
  }

  async header(id: string): Promise<HeaderLine | undefined> {
    const names = this.segmentsOf(id);
    const name = names.includes(RUN_SEGMENT) ? RUN_SEGMENT : names[0];
    if (name === undefined) return undefined;
    const stream = fs.createReadStream(path.join(this.locationOf(id), name), { end: HEADER_BYTES });
    return peekHeader(Buffer.concat(await stream.toArray()));
  }

  async put({ id, segments }: SessionFiles): Promise<void> {
    const folder = this.locationOf(id);
    this.writing(id, () => {
      if (fs.existsSync(folder)) throw this.inUse(id);
      const staging = fs.mkdtempSync(path.join(this.location, INCOMING));
      try {
        fs.chmodSync(staging, fs.statSync(this.location).mode);
        writeSessionFolder(staging, segments);
        fs.renameSync(staging, folder);
      } finally {
        fs.rmSync(staging, { recursive: true, force: true });
      }
    });
  }

  async checkFree(id: string): Promise<void> {
    if (fs.existsSync(this.locationOf(id))) throw this.inUse(id);
  }

  create(id: string): string {
    const folder = this.locationOf(id);
    this.writing(id, () => fs.mkdirSync(folder));
    return folder;
  }

  locationOf(id: string): string {
    return path.join(this.location, checkSessionId(id));
  }

  /** Files that are not segments are the user's own, and stay. So does what a link points to. */
  async remove(id: string): Promise<void> {
    if (this.segmentsOf(id).length === 0) return;
    const folder = this.locationOf(id);
    const hidden = path.join(this.location, `${OUTGOING}${randomBytes(4).toString("hex")}`);
    try {
      if (fs.lstatSync(folder).isSymbolicLink()) return fs.unlinkSync(folder);
      fs.renameSync(folder, hidden);
      for (const name of segmentNames(hidden)) fs.rmSync(path.join(hidden, name));
      if (fs.readdirSync(hidden).length === 0) fs.rmdirSync(hidden);
      else fs.renameSync(hidden, folder);
    } catch (error) {
      throw unavailable(this.location, "delete from", error);
    }
  }

  async sweep(beforeMs: number): Promise<void> {
    const names = readIfPresent(this.location, () => fs.readdirSync(this.location)) ?? [];
    for (const name of names.filter((name) => name.startsWith(INCOMING) || name.startsWith(OUTGOING))) {
      const folder = path.join(this.location, name);
      readIfPresent(this.location, () => {
        const stats = fs.lstatSync(folder);
        if (!stats.isDirectory() || stats.mtimeMs >= beforeMs) return;
        for (const segment of segmentNames(folder)) fs.rmSync(path.join(folder, segment));
        if (fs.readdirSync(folder).length === 0) fs.rmdirSync(folder);
      });
    }
  }

  private segmentsOf(id: string): string[] {
    if (!isSessionId(id)) return [];
    const folder = this.locationOf(id);
    return readIfPresent(this.location, () => (fs.statSync(folder).isDirectory() ? segmentNames(folder) : [])) ?? [];
  }

  private prepare(): void {
    const created = fs.mkdirSync(this.location, { recursive: true });
    // Only the default store hides itself: a folder that the user named may well be meant for git.
    if (created && path.basename(this.location) === DEFAULT_STORE) {
      fs.writeFileSync(path.join(this.location, ".gitignore"), "*\n");
    }
  }

  private writing(id: string, write: () => void): void {
    try {
      this.prepare();
      write();
    } catch (error) {
      if (error instanceof RewindError) throw error;
      throw fs.existsSync(this.locationOf(id)) ? this.inUse(id) : unavailable(this.location, "write to", error);
    }
  }

  private inUse(id: string): RewindError {
    return new RewindError("SESSION_EXISTS", `A session named "${id}" is already in ${this.location}.`, {
      next: "Choose another name with --id, or delete that session's folder.",
    });
  }
}
