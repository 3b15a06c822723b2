import { randomBytes } from "node:crypto";
import fs from "node:fs";
import path from "node:path";
import { type HeaderLine, RUN_SEGMENT, type SessionFiles } from "../format/lines.js";
import { HEADER_BYTES, peekHeader } from "../format/segment-reader.js";
import { Directory, STAGING_NAME } from "./directory.js";
import { DirectoryInbox, INBOX_FOLDER } from "./directory-inbox.js";
import { Documents } from "./documents.js";
import { readSessionFolder, segmentNames, writeSessionFolder } from "./session-folder.js";
import { checkSessionId, DOCUMENT_FOLDERS, isSessionId } from "./session-id.js";
import { type Store, sessionExists } from "./store.js";

/** Prefixes of the hidden folders in which a session is while it is being added or deleted. */
const [INCOMING, OUTGOING] = [".incoming-", ".outgoing-"];

/** Sessions as folders of one directory. */
export class DirectoryStore implements Store {
  readonly location: string;
  readonly isRemote = false;
  readonly inbox: DirectoryInbox;
  readonly documents: Documents;
  private readonly directory: Directory;

  constructor(location: string) {
    this.location = path.resolve(location);
    this.directory = new Directory(this.location);
    this.inbox = new DirectoryInbox(this.directory);
    this.documents = new Documents(this.directory);
  }

  async list(): Promise<string[]> {
    const ids = this.directory.names().filter((name) => this.segmentsOf(name).length > 0);
    return ids.sort();
  }

  async stamps(): Promise<Map<string, string>> {
    const stamps = new Map<string, string>();
    for (const id of this.directory.names()) {
      const parts = this.segmentsOf(id).map((name) => {
        const stats = fs.statSync(path.join(this.location, id, name), { throwIfNoEntry: false });
        return `${name} ${stats?.size} ${stats?.ctimeMs}`;
      });
      if (parts.length > 0) stamps.set(id, parts.join());
    }
    return stamps;
  }

  async read(id: string): Promise<SessionFiles | undefined> {
    if (this.segmentsOf(id).length === 0) return undefined;
    return this.directory.unlessMissing("read", () => readSessionFolder(this.locationOf(id)));
  }

  async header(id: string): Promise<HeaderLine | undefined> {
    const names = this.segmentsOf(id);
    const name = names.includes(RUN_SEGMENT) ? RUN_SEGMENT : names[0];
    if (name === undefined) return undefined;
    const stream = fs.createReadStream(path.join(this.locationOf(id), name), { end: HEADER_BYTES });
    return peekHeader(Buffer.concat(await stream.toArray()));
  }

  async put({ id, segments }: SessionFiles): Promise<void> {
    this.claim(id, (folder) => {
      if (fs.existsSync(folder)) throw sessionExists(id, this.location);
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
    if (fs.existsSync(this.locationOf(id))) throw sessionExists(id, this.location);
  }

  create(id: string): string {
    return this.claim(id, fs.mkdirSync);
  }

  locationOf(id: string): string {
    return path.join(this.location, checkSessionId(id));
  }

  /** Files that are not segments belong to the user and are kept, as is the target of a symbolic link. */
  async remove(id: string): Promise<void> {
    if (this.segmentsOf(id).length === 0) return;
    const folder = this.locationOf(id);
    const hidden = path.join(this.location, `${OUTGOING}${randomBytes(4).toString("hex")}`);
    this.directory.unlessMissing("delete from", () => {
      if (fs.lstatSync(folder).isSymbolicLink()) return fs.unlinkSync(folder);
      fs.renameSync(folder, hidden);
      if (!removeSegments(hidden)) fs.renameSync(hidden, folder);
    });
  }

  async sweep(beforeMs: number): Promise<void> {
    for (const folder of [INBOX_FOLDER, ...DOCUMENT_FOLDERS]) {
      const left = this.directory.names(folder).filter((name) => STAGING_NAME.test(name));
      for (const name of left) await this.directory.remove(path.join(folder, name));
    }
    for (const name of this.directory.names()) {
      if (!name.startsWith(INCOMING) && !name.startsWith(OUTGOING)) continue;
      const folder = path.join(this.location, name);
      this.directory.unlessMissing("delete from", () => {
        const stats = fs.lstatSync(folder);
        if (stats.isDirectory() && (name.startsWith(OUTGOING) || stats.mtimeMs < beforeMs)) removeSegments(folder);
      });
    }
  }

  private segmentsOf(id: string): string[] {
    if (!isSessionId(id)) return [];
    const folder = this.locationOf(id);
    const read = () => (fs.statSync(folder).isDirectory() ? segmentNames(folder) : []);
    return this.directory.unlessMissing("read", read) ?? [];
  }

  /** Returns the session's folder, once `make` has made it. If that fails and it exists, another writer took the id. */
  private claim(id: string, make: (folder: string) => void): string {
    const folder = this.locationOf(id);
    try {
      this.directory.writeIn("", () => make(folder));
      return folder;
    } catch (error) {
      throw fs.existsSync(folder) ? sessionExists(id, this.location) : error;
    }
  }
}

/** Deletes the folder too if that leaves it empty, and returns whether it did. */
function removeSegments(folder: string): boolean {
  const staged = fs.readdirSync(folder).filter((name) => STAGING_NAME.test(name));
  for (const name of [...segmentNames(folder), ...staged]) fs.rmSync(path.join(folder, name));
  const isEmpty = fs.readdirSync(folder).length === 0;
  if (isEmpty) fs.rmdirSync(folder);
  return isEmpty;
}
