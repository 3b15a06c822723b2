import fs from "node:fs";
import path from "node:path";
import { messageOf, RewindError, systemCodeOf } from "../errors.js";
import { type HeaderLine, RUN_SEGMENT, type SessionFiles } from "../format/lines.js";
import { peekHeader } from "../format/segment-reader.js";
import { DirectoryDocuments } from "./directory-documents.js";
import { DirectoryInbox } from "./directory-inbox.js";
import { readSessionFolder, segmentNames, writeSessionFolder } from "./session-folder.js";
import { checkSessionId, isSessionId } from "./session-id.js";
import type { Store } from "./store.js";

export const DEFAULT_STORE = ".rewind";
const HEADER_BYTES = 4096;

/** Sessions as folders of one directory. */
export class DirectoryStore implements Store {
  readonly location: string;
  readonly inbox: DirectoryInbox;
  readonly documents: DirectoryDocuments;

  constructor(directory: string) {
    this.location = path.resolve(directory);
    this.inbox = new DirectoryInbox(this.location, () => this.prepare());
    this.documents = new DirectoryDocuments(this.location, () => this.prepare());
  }

  async list(): Promise<string[]> {
    const names = this.reading(() => fs.readdirSync(this.location)) ?? [];
    return names.filter((name) => this.segmentsOf(name).length > 0).sort();
  }

  async read(id: string): Promise<SessionFiles | undefined> {
    return this.segmentsOf(id).length > 0 ? this.reading(() => readSessionFolder(this.folderOf(id))) : undefined;
  }

  async header(id: string): Promise<HeaderLine | undefined> {
    const names = this.segmentsOf(id);
    const name = names.includes(RUN_SEGMENT) ? RUN_SEGMENT : names[0];
    if (name === undefined) return undefined;
    const stream = fs.createReadStream(path.join(this.folderOf(id), name), { end: HEADER_BYTES });
    return peekHeader(Buffer.concat(await stream.toArray()));
  }

  async put({ id, segments }: SessionFiles): Promise<void> {
    const folder = this.folderOf(id);
    this.writing(id, () => {
      if (fs.existsSync(folder)) throw this.inUse(id);
      const staging = fs.mkdtempSync(path.join(this.location, ".incoming-"));
      try {
        fs.chmodSync(staging, fs.statSync(this.location).mode);
        writeSessionFolder(staging, segments);
        fs.renameSync(staging, folder);
      } finally {
        fs.rmSync(staging, { recursive: true, force: true });
      }
    });
  }

  create(id: string): string {
    const folder = this.folderOf(id);
    this.writing(id, () => fs.mkdirSync(folder));
    return folder;
  }

  private folderOf(id: string): string {
    return path.join(this.location, checkSessionId(id));
  }

  private segmentsOf(id: string): string[] {
    if (!isSessionId(id)) return [];
    const folder = this.folderOf(id);
    return this.reading(() => (fs.statSync(folder).isDirectory() ? segmentNames(folder) : [])) ?? [];
  }

  private reading<T>(read: () => T): T | undefined {
    try {
      return read();
    } catch (error) {
      if (systemCodeOf(error) === "ENOENT") return undefined;
      throw this.unavailable("read", error);
    }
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
      throw fs.existsSync(this.folderOf(id)) ? this.inUse(id) : this.unavailable("write to", error);
    }
  }

  private inUse(id: string): RewindError {
    return new RewindError("SESSION_EXISTS", `A session named "${id}" is already in ${this.location}.`, {
      next: "Choose another name with --id, or delete that session's folder.",
    });
  }

  private unavailable(action: string, cause: unknown): RewindError {
    return new RewindError("STORE_UNAVAILABLE", `Cannot ${action} the store ${this.location}: ${messageOf(cause)}`, {
      next: "Choose another folder with --store or REWIND_STORE.",
      cause,
    });
  }
}
