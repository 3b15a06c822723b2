/** The `files` notes: the states in which a process found each path. */
import { asBody, type Body } from "../../exporters/body.js";
import { asNumber, asObject, asString, isObject } from "../base/json.js";
import { readNotes } from "./notes.js";
import type { Track } from "./tracks.js";

const ENTRY_TYPES = ["absent", "file", "folder", "link", "other"] as const;
export type EntryType = (typeof ENTRY_TYPES)[number];

/** A folder's entry. `own` is one that the run's own calls made, and will make again. */
export type ListedType = EntryType | "own";

/** In the order that they are stored, as decimal text. Owners are left out, since agents compare them with their user. */
// biome-ignore format: one list
export const STAT_FIELDS = [
  "mode", "size", "mtimeNs", "ctimeNs", "birthtimeNs", "atimeNs", "ino", "dev", "nlink", "blocks",
] as const;

export interface FileState {
  type: EntryType;
  /** Counts the path's versions in this track. Two states of one version differ only in `stat` or `names`. */
  version: number;
  /**
   * When it was seen: the track's position then and at the look before, and how many looks at the path that made.
   * A position counts the beginnings and ends of the steps outside tools.
   */
  when: [position: number, previous: number, looks: number];
  /** The run's own calls made this version, and will make it again. */
  own?: true;
  stat?: string;
  target?: string;
  names?: [name: string, type: ListedType][];
}

export interface FileFailure {
  call: string;
  /** Which of the calls of that name on the path it was, from 1. */
  count: number;
  error: { message: string; code: string; errno?: number; syscall?: string; path?: string; dest?: string };
}

export type FileNote = { path: string } & (
  | FileState
  /** Null for a file that is over the limit. */
  | { version: number; content: Body | null }
  /** The run changed the path, by a write or a command. */
  | { changed: true }
  /** The hash of what the agent's own writes left in a file of the project. */
  | { wrote: string }
  | { failure: FileFailure }
);

/** All that one track noted of one path. */
export interface FileHistory {
  states: FileState[];
  contents: Map<number, Body | null>;
  failures: FileFailure[];
  changed?: true;
  wrote?: string;
}

/** By stored path. */
export type FileHistories = Map<string, FileHistory>;

const read = new WeakMap<Track, FileHistories>();

export function fileHistories(track: Track): FileHistories {
  const histories: FileHistories = read.get(track) ?? new Map();
  if (read.has(track)) return histories;
  read.set(track, histories);
  for (const note of readNotes(track.spans, "files").filter(isObject)) {
    const path = String(note.path);
    const history: FileHistory = histories.get(path) ?? { states: [], contents: new Map(), failures: [] };
    histories.set(path, history);
    const version = asNumber(note.version) ?? 0;
    const type = ENTRY_TYPES.find((known) => known === note.type);
    if (type) history.states.push(readState(type, version, note));
    if ("content" in note) history.contents.set(version, asBody(note.content) ?? null);
    if (isObject(asObject(note.failure).error)) history.failures.push(note.failure as FileFailure);
    if (note.changed) history.changed = true;
    history.wrote = asString(note.wrote) ?? history.wrote;
  }
  return histories;
}

function readState(type: EntryType, version: number, note: Record<string, unknown>): FileState {
  const [position = 0, previous = 0, looks = 0] = Array.isArray(note.when) ? note.when.map(Number) : [];
  const isEntry = (entry: unknown) => Array.isArray(entry) && /^(?!\.\.?$)[^/\0]+$/.test(asString(entry[0]) ?? "");
  return {
    type,
    version,
    when: [position, previous, looks],
    own: note.own === true || undefined,
    stat: asString(note.stat)?.match(/^-?\d+( -?\d+){9}$/)?.[0],
    target: asString(note.target),
    names: Array.isArray(note.names) ? note.names.filter(isEntry) : undefined,
  };
}
