/** Looks at real files. Call all of this outside runs, since Node's file functions call one another. */
import fs, { type BigIntStats, type Dirent } from "node:fs";
import { orNothing } from "../../base/or-nothing.js";
import { type EntryType, STAT_FIELDS } from "../../session/file-notes.js";

// Taken now, before our patches or an agent's mocks replace them.
const { lstatSync, readdirSync, readFileSync, readlinkSync } = fs;
export const { chmodSync, copyFileSync, existsSync, linkSync, mkdirSync, openSync, readSync } = fs;
export const { renameSync, rmSync, symlinkSync, truncateSync, writeFileSync, writeSync } = fs;

/** What is at a path. */
export interface Entry {
  type: EntryType;
  /** Differs whenever the content may. A folder keeps its version when its entries change. */
  version: string;
  size: number;
  /** In the order of `STAT_FIELDS`. Empty when there is nothing at the path. */
  stat: bigint[];
  target?: string;
}

export type Names = Map<string, EntryType>;

/** The files as the agent is to see them. */
export interface FileView {
  /** The real path at which `file` can be read. */
  place(file: string): string;
  entry(file: string): Entry;
  /** Sorted, as Node lists a folder. */
  names(folder: string): Names;
}

export const DISK: FileView = { place: (file) => file, entry: entryAt, names: namesAt };

const ABSENT: Entry = { type: "absent", version: "absent", size: 0, stat: [] };

/** A path that cannot be reached counts as absent. The agent's own call meets the error. */
export function entryAt(place: string): Entry {
  const stats = orNothing(() => lstatSync(place, { bigint: true, throwIfNoEntry: false }));
  if (!stats) return ABSENT;
  const type = typeOf(stats);
  const { ino, size, mtimeNs, ctimeNs, birthtimeNs } = stats;
  return {
    type,
    version: type === "folder" ? `${ino} ${birthtimeNs}` : `${ino} ${size} ${mtimeNs} ${ctimeNs}`,
    size: Number(size),
    stat: STAT_FIELDS.map((field) => stats[field]),
    target: type === "link" ? orNothing(() => readlinkSync(place)) : undefined,
  };
}

export function namesAt(place: string): Names {
  const entries = orNothing(() => readdirSync(place, { withFileTypes: true })) ?? [];
  return new Map(entries.map((entry) => [entry.name, typeOf(entry)]));
}

export function bytesAt(place: string): Buffer | undefined {
  return orNothing(() => readFileSync(place));
}

export function statField(stat: readonly bigint[], field: (typeof STAT_FIELDS)[number]): bigint {
  return stat[STAT_FIELDS.indexOf(field)] ?? 0n;
}

function typeOf(stats: BigIntStats | Dirent): EntryType {
  if (stats.isFile()) return "file";
  if (stats.isDirectory()) return "folder";
  return stats.isSymbolicLink() ? "link" : "other";
}
