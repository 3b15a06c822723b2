/**
 * Replay's own copy of whatever it changes: a shadow tree in the run's scratch folder, which mirrors the real one. The
 * agent's calls run there for real, so descriptors, streams and errors behave as they do anywhere.
 */
import { constants } from "node:fs";
import path from "node:path";
import { orNothing } from "../../base/or-nothing.js";
import { MAX_FILE_BYTES } from "../../session/file-content.js";
import { type EntryType, STAT_FIELDS } from "../../session/file-notes.js";
import { isWithin } from "../../session/roots.js";
import type { Change } from "./access.js";
import * as disk from "./disk.js";
import { type Entry, entryAt, type FileView, type Names, namesAt, statField } from "./disk.js";
import type { Places } from "./places.js";
import { SharedSet } from "./shared-set.js";

/** What to put at a path. A file with no `bytes` keeps what it has, cut or padded to `size`. */
export interface Contents {
  type: EntryType;
  bytes?: Uint8Array;
  size?: number;
  mode?: number;
  target?: string;
}

export class Overlay implements FileView {
  /** The paths at and below which the disk no longer shows through. */
  private readonly covered: SharedSet;
  /** Recorded listings, which stand in for the disk's. */
  readonly listings = new Map<string, Names>();
  /** The times and ids to report in place of a copy's own, for as long as the copy has this version. */
  readonly stats = new Map<string, Pick<Entry, "stat" | "version">>();

  constructor(private readonly places: Places) {
    disk.mkdirSync(places.tree, { recursive: true });
    this.covered = new SharedSet(`${places.tree}.covered`);
  }

  place(file: string): string {
    const shadow = this.places.shadow(file);
    // A folder that is not covered is in the shadow tree only to hold its entries, and merges with the disk's.
    return this.isCovered(file) || entryAt(shadow).type === "folder" ? shadow : file;
  }

  entry(file: string): Entry {
    const entry = entryAt(this.place(file));
    const target = entry.target && this.places.unshadow(entry.target);
    return { ...entry, stat: this.statOf(file, entry) ?? entry.stat, target };
  }

  /** Nothing when the path now holds another file than the one with this inode, or has no recorded `stat`. */
  shownStat(file: string, inode: number | bigint): bigint[] | undefined {
    const entry = entryAt(this.place(file));
    return Number(statField(entry.stat, "ino")) === Number(inode) ? this.statOf(file, entry) : undefined;
  }

  names(folder: string): Names {
    const own = namesAt(this.places.shadow(folder));
    if (this.places.isInWorkspace(folder)) return own;
    const below = this.listings.get(folder) ?? (this.isCovered(folder) ? [] : namesAt(folder));
    const covered = this.covered.current;
    const kept = [...below].filter(([name]) => !covered.has(path.join(folder, name)));
    return new Map([...kept, ...own].sort(([a], [b]) => Buffer.compare(Buffer.from(a), Buffer.from(b))));
  }

  isCovered(file: string): boolean {
    if (this.places.isInWorkspace(file)) return true;
    const covered = this.covered.current;
    for (let at = file, below = ""; at !== below; below = at, at = path.dirname(at)) if (covered.has(at)) return true;
    return false;
  }

  /** Whether the run has taken this very path away. */
  isRemoved(file: string): boolean {
    return this.covered.current.has(file) && entryAt(this.places.shadow(file)).type === "absent";
  }

  showStat(file: string, stat: bigint[]): void {
    this.stats.set(file, { stat, version: entryAt(this.place(file)).version });
  }

  /** Brings as much into the shadow tree as the real call needs to have its effect there, or to fail as it should. */
  copyUp(file: string, change: Change): void {
    if (this.places.isInWorkspace(file) || !this.copyParents(file)) return;
    const entry = this.entry(file);
    this.copyEntry(file, entry, change === "edit" || change === "move");
    if (entry.type !== "folder" || change === "edit") return;
    // One entry is enough for the system to see that the folder is not empty.
    for (const [name, type] of [...this.names(file)].slice(0, change === "move" ? undefined : 1)) {
      const child = path.join(file, name);
      if (this.entry(child).type === "absent") this.put(child, { type });
      this.copyUp(child, change === "move" ? "move" : "edit");
    }
  }

  /** Hides the disk's folder, and what was recorded of it, once it has been removed or replaced. */
  forgetFolder(folder: string): void {
    this.covered.add(folder);
    this.stats.delete(folder);
    for (const listed of this.listings.keys()) if (isWithin(folder, listed)) this.listings.delete(listed);
  }

  put(file: string, { type, bytes, size = 0, mode = 0o644, target = "." }: Contents): void {
    const parent = path.dirname(file);
    if (parent === file) return;
    const before = this.entry(file).type;
    if (type === "absent" && before === "absent") return void this.listings.get(parent)?.delete(path.basename(file));
    if (this.entry(parent).type !== "folder") this.put(parent, { type: "folder" });
    this.copyParents(file);
    const shadow = this.places.shadow(file);
    if (type !== before || type === "link") {
      disk.rmSync(shadow, { recursive: true, force: true });
      this.forgetFolder(file);
    } else if (!bytes) this.copyEntry(file, this.entry(file), size <= MAX_FILE_BYTES);

    if (type === "folder") return void disk.mkdirSync(shadow, { recursive: true });
    this.covered.add(file);
    if (type === "link") disk.symlinkSync(this.places.linkTarget(file, target), shadow);
    else if (type !== "absent") {
      // In place, so that a descriptor which is open on it sees the change. We must be able to write it again.
      orNothing(() => disk.chmodSync(shadow, 0o600));
      disk.writeFileSync(shadow, bytes ?? "", { flag: bytes ? "w" : "a" });
      if (!bytes) disk.truncateSync(shadow, size);
      disk.chmodSync(shadow, (mode & 0o777) | 0o600);
    }
  }

  /** A file keeps its own size, since placeholders may have changed that, and the agent may read just so many bytes. */
  private statOf(file: string, { type, version, size }: Entry): bigint[] | undefined {
    const shown = this.stats.get(file);
    if (!shown?.stat.length || (type !== "folder" && shown.version !== version)) return undefined;
    return type === "file" ? shown.stat.with(STAT_FIELDS.indexOf("size"), BigInt(size)) : shown.stat;
  }

  /** False when one of them is not a folder. */
  private copyParents(file: string): boolean {
    const parent = path.dirname(file);
    if (parent === file || entryAt(this.places.shadow(parent)).type === "folder") return true;
    if (!this.copyParents(parent)) return false;
    const entry = this.entry(parent);
    this.copyEntry(parent, entry, true);
    return entry.type === "folder";
  }

  /** A device, a pipe or a socket becomes an empty file, so that nothing reaches what is behind it. */
  private copyEntry(file: string, { type, size, stat, target = "." }: Entry, needsContent: boolean): void {
    const shadow = this.places.shadow(file);
    if (type === "folder") {
      if (disk.mkdirSync(shadow, { recursive: true })) this.showStat(file, stat);
      return;
    }
    if (type !== "absent" && !this.isCovered(file)) {
      // Made aside, since another process may be making the same copy, or using it already.
      const copy = `${this.places.tree}.${Math.random()}`;
      const isCopied = type === "file" && (needsContent || size <= MAX_FILE_BYTES);
      if (type === "link") disk.symlinkSync(this.places.linkTarget(file, target), copy);
      else if (!isCopied || orNothing(() => disk.copyFileSync(file, copy, constants.COPYFILE_FICLONE) ?? 1) !== 1)
        disk.writeFileSync(copy, "");
      if (!disk.existsSync(shadow)) disk.renameSync(copy, shadow);
      this.stats.set(file, { stat, version: entryAt(shadow).version });
    }
    this.covered.add(file);
  }
}
