/**
 * Notes the state in which the agent finds each path, and not its calls: those do not repeat exactly. What the agent
 * itself writes is not noted, since it writes that again on replay.
 */

import path from "node:path";
import { fileSize } from "../../base/quantities.js";
import { MAX_FILE_BYTES, MAX_TOTAL_BYTES, storedContent } from "../../session/file-content.js";
import type { FileFailure, FileNote, FileState, ListedType } from "../../session/file-notes.js";
import type { RunCore } from "../call-scope.js";
import type { Change, Need } from "./access.js";
import { bytesAt, type Entry, type FileView } from "./disk.js";
import { isInstalled } from "./places.js";
import type { SharedSet } from "./shared-set.js";
import type { StoredFiles } from "./stored-files.js";

/** What is known of one path. */
interface Seen {
  stored: string;
  /** Its `Entry.version` at the last look, and how many versions that makes. */
  version?: string;
  number: number;
  type?: Entry["type"];
  size: number;
  looks: number;
  position: number;
  own: boolean;
  changed: boolean;
  /** What has been noted of this version. */
  noted: { stat?: string; names?: string; content?: boolean };
  /** An earlier version that the agent edited without reading it. Its content is noted only if the agent does read. */
  unread?: { number: number; size: number };
  /** How many of the agent's writes to it are under way. */
  writing: number;
}

export interface RecorderHost {
  view: FileView;
  /** The versions of files that the run's processes wrote whole. */
  ownVersions: SharedSet;
  stored: StoredFiles;
  /** Whether the run may have made the path what it is. */
  isChanged(file: string, entry: Entry): boolean;
}

export class FileRecorder {
  /** See `FileState.when`. */
  position = 0;
  private readonly seen = new Map<string, Seen>();
  private storedBytes = 0;

  constructor(
    private readonly run: RunCore,
    private readonly host: RecorderHost,
  ) {}

  look(file: string, entry: Entry, need: Need): void {
    const { position } = this;
    const seen = this.seenAt(file);
    const when: FileState["when"] = [position, seen.position, ++seen.looks];
    seen.position = position;

    // A file of the kernel's has no size or time by which to tell that it changed.
    const isVolatile = need === "content" && entry.size === 0 && /^\/(proc|sys)\//.test(file);
    const isNew = seen.writing === 0 && (entry.version !== seen.version || isVolatile);
    if (isNew) this.changedOutside(file, seen, entry);

    const stat = need === "stat" || (isNew && entry.type === "file") ? entry.stat.join(" ") : "";
    const names = need === "names" && entry.type === "folder" ? this.listing(file) : undefined;
    const found = { stat: stat || undefined, names: names && JSON.stringify(names) };
    const isNews = (part: keyof typeof found) => found[part] !== undefined && found[part] !== seen.noted[part];
    if (isNew || isNews("stat") || isNews("names")) {
      const { type } = entry;
      const target = entry.target && this.run.redactor.text(entry.target);
      const state = { type, version: seen.number, when, own: seen.own || undefined, target };
      this.note({ path: seen.stored, ...state, stat: found.stat, names: isNews("names") ? names : undefined });
      seen.noted = { ...seen.noted, stat: found.stat ?? seen.noted.stat, names: found.names ?? seen.noted.names };
    }
    if (need === "content" && entry.type === "file") this.noteContent(file, seen, entry);
  }

  /** Whether replay will have the file's content, with nothing more noted. */
  isKnown(file: string): boolean {
    const seen = this.seen.get(file);
    return seen !== undefined && (seen.type !== "file" || seen.noted.content === true || (seen.own && !seen.unread));
  }

  /** Call the result when the write has ended. `isKnown` is false for one that moves in content which replay lacks. */
  beginWrite(file: string, change: Change, isKnown: boolean): (succeeded: boolean) => void {
    if (isInstalled(this.host.stored.path(file))) return () => {};
    // Nothing looks at a path below a missing folder.
    const isBelowMissing = !this.seen.has(file);
    const seen = this.seenAt(file);
    if (isBelowMissing) Object.assign(seen, { type: "absent", version: "absent" });
    seen.writing++;
    return (succeeded) => {
      seen.writing--;
      const { type, version, size } = this.host.view.entry(file);
      // Some systems keep times so coarsely that a write can leave the version as it was.
      if (version === seen.version && (!succeeded || change !== "replace" || type !== "file" || seen.own)) return;
      if (version !== seen.version) this.noteChanged(seen);
      if (!isKnown) return this.forget(file);
      if (change !== "edit") seen.unread = undefined;
      else if (!seen.own && !this.isKnown(file) && seen.size > 0)
        seen.unread = { number: seen.number, size: seen.size };
      Object.assign(seen, { version, type, size, own: true, number: seen.number + 1, noted: {} });
      if (type === "file" && !seen.unread) this.host.ownVersions.add(`${version} ${file}`);
    };
  }

  /** For a write that replay will not make. */
  forget(file: string): void {
    const seen = this.seen.get(file);
    if (seen) seen.version = undefined;
  }

  /** Whether the file holds only what the agent's own writes put there. */
  isOwn(file: string): boolean {
    const seen = this.seen.get(file);
    return seen?.own === true && !seen.unread && seen.version === this.host.view.entry(file).version;
  }

  noteFailure(stored: string, failure: FileFailure): void {
    const hide = (_: string, value: unknown) => (typeof value === "string" ? this.run.redactor.text(value) : value);
    this.note({ path: stored, failure: JSON.parse(JSON.stringify(failure, hide)) });
  }

  /** A command may have changed a path that the agent never looked at again. */
  end(): void {
    for (const [file, seen] of this.seen) {
      if (seen.changed) continue;
      const entry = this.host.view.entry(file);
      if (entry.type !== seen.type || (entry.type !== "absent" && this.host.isChanged(file, entry)))
        this.noteChanged(seen);
    }
  }

  note(note: FileNote): void {
    const hidden = "names" in note && note.names?.map(([name, type]) => [this.run.redactor.text(name), type]);
    this.run.recorder?.note("files", { ...note, names: hidden || undefined });
  }

  private seenAt(file: string): Seen {
    const fresh = { number: 0, size: 0, looks: 0, own: false, changed: false, noted: {}, writing: 0 };
    const seen = this.seen.get(file) ?? { ...fresh, stored: this.host.stored.path(file), position: this.position };
    this.seen.set(file, seen);
    return seen;
  }

  private changedOutside(file: string, seen: Seen, entry: Entry): void {
    const { type, version, size } = entry;
    if ((seen.type ?? type) !== type || this.host.isChanged(file, entry)) this.noteChanged(seen);
    const own = type === "file" && seen.changed && this.host.ownVersions.current.has(`${version} ${file}`);
    Object.assign(seen, { version, type, size, own, number: seen.number + 1, noted: {}, unread: undefined });
  }

  private noteChanged(seen: Seen): void {
    if (!seen.changed) this.note({ path: seen.stored, changed: true });
    seen.changed = true;
  }

  private listing(folder: string): [string, ListedType][] {
    const isOwn = (name: string) =>
      this.seen.get(path.join(folder, name))?.writing || this.isOwn(path.join(folder, name));
    return [...this.host.view.names(folder)].map(([name, type]) => [name, isOwn(name) ? "own" : type]);
  }

  private noteContent(file: string, seen: Seen, { size }: Entry): void {
    if (this.isKnown(file)) return;
    const { number: version, size: length } = seen.unread ?? { number: seen.number, size: undefined };
    seen.unread = undefined;
    seen.noted.content = true;
    const limit =
      Math.max(size, length ?? 0) > MAX_FILE_BYTES
        ? "a file"
        : this.storedBytes + size > MAX_TOTAL_BYTES
          ? "a process"
          : undefined;
    if (limit) {
      const bytes = fileSize(limit === "a file" ? MAX_FILE_BYTES : MAX_TOTAL_BYTES);
      const what = limit === "a file" ? seen.stored : "some of the files that the agent read";
      this.run.gap(
        `It lacks the content of ${what}, since the limit for ${limit} is ${bytes}. Replay needs it on the disk.`,
      );
      this.note({ path: seen.stored, version, content: null });
      return;
    }
    const now = bytesAt(this.host.view.place(file));
    // What the agent's edits have cut off or overwritten since is never seen, so anything may stand for it.
    const bytes = now && Buffer.concat([now], length ?? now.length);
    this.storedBytes += bytes?.length ?? 0;
    if (bytes) this.note({ path: seen.stored, version, content: storedContent(file, bytes, this.run.redactor) });
  }
}
