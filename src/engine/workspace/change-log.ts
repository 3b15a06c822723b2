import path from "node:path";
import type { Redactor } from "../../../exporters/redaction/redactor.js";
import { groupBy } from "../../base/groups.js";
import type { JsonObject } from "../../base/json.js";
import { counted } from "../../base/quantities.js";
import { type FileState, startEvents } from "../../session/changes.js";
import { Disk, foldersAbove, holds, keyOf, parentOf, redactState, stampOf } from "./disk.js";
import { SharedFile } from "./shared-file.js";
import { Tracker, type TrackerOptions } from "./tracker.js";

/** A larger ignored file is told from others by its size, since it may be a log that grows at each step. */
const MAX_IGNORED_BYTES = 256 * 1024;

const MANY_WRITES = 50;

/** What a run has changed so far, in all its processes. */
export interface Ledger {
  /** The notes on how the project stood. They hold uncommitted work, so they wait until something needs them. */
  waiting?: JsonObject[];
  /** Each path, with the key of its state before. That is null when an earlier note has the state. */
  paths: [name: string, key: string | null][];
  /** The repository's last state, if that has changed. */
  repository?: unknown;
}

interface Written {
  /** The `seq` of the tool that wrote it. */
  by: number | undefined;
  /** Empty until it has been looked at. */
  stamp: string;
  state: FileState | undefined;
}

export interface ChangeLogOptions extends TrackerOptions {
  /** For a workspace: what stands in for the notes on how it began. */
  start?: JsonObject[];
  write(notes: JsonObject[]): void;
}

/** Turns what happens in one folder into notes, and looks only when something may have. */
export class ChangeLog {
  private readonly tracker: Tracker;
  private readonly ledger: SharedFile<Ledger>;
  /** A file that is open for writing may change at any time, so each stays here. */
  private readonly written = new Map<string, Written>();

  constructor(private readonly options: ChangeLogOptions) {
    this.tracker = new Tracker(options);
    this.ledger = new SharedFile(path.join(options.folder, "ledger.json"));
  }

  get changed(): Ledger {
    return this.ledger.read() ?? { paths: [] };
  }

  start(): void {
    if (this.ledger.exists) return;
    this.ledger.locked(() => {
      if (this.ledger.exists) return;
      const found = this.tracker.start() ?? [];
      this.ledger.write({ waiting: this.options.start ?? found, paths: [] });
    });
  }

  beforeWrite(name: string, by: number | undefined): void {
    if (this.options.ours.some((own) => holds(own, name))) return;
    const earlier = this.written.get(name);
    if (!earlier) {
      this.start();
      // To remember each of many files by itself would take time by the square of their number.
      if (this.written.size % MANY_WRITES === MANY_WRITES - 1) this.tracker.remember(parentOf(name), true);
      this.tracker.remember(name);
    }
    this.written.set(name, { by, stamp: "", state: earlier ? earlier.state : this.summary(name) });
  }

  /** Anything in the folder may change from here on. */
  beforeProcess(): void {
    this.start();
    this.tracker.remember("");
  }

  /** A fork may run a command where the parent did, so it needs the project as it stood, although nothing has changed. */
  keepBase(): void {
    if (this.changed.waiting) this.ledger.locked(() => this.publish([], true));
  }

  get hasWrites(): boolean {
    const disk = new Disk(this.options.root);
    return [...this.written].some(([name, { stamp }]) => !stamp || stamp !== stampOf(disk.stats(name)));
  }

  /** Notes what has changed. What the agent's own code did not write is put down to `command`. */
  scan(command: number | undefined, marks: JsonObject = {}): void {
    if (!this.ledger.exists) return;
    const disk = new Disk(this.options.root);
    const active = [...this.written].filter(([name, { stamp }]) => {
      return !stamp || (command === undefined && stamp !== stampOf(disk.stats(name)));
    });
    for (const [name, written] of this.written) written.stamp = stampOf(disk.stats(name)) || "fresh";
    const writers = new Map(active.flatMap(([name, { by }]) => [...foldersAbove(name), name].map((one) => [one, by])));
    const ownPaths = new Set(active.map(([name]) => name));
    const byOf = (name: unknown) => {
      if (typeof name !== "string") return command;
      const own = writers.has(name) ? name : foldersAbove(name).find((folder) => ownPaths.has(folder));
      return own === undefined ? command : writers.get(own);
    };
    this.ledger.locked(() => {
      const notes = this.tracker.scan().map((note) => ({ ...note, by: byOf(note.path), ...marks }));
      this.publish(notes, notes.length > 0);
    });
  }

  private publish(found: JsonObject[], isNeeded: boolean): void {
    const { waiting, paths, repository } = this.changed;
    if (waiting && !isNeeded) return;
    const notes = [...found, ...this.ignoredChanges()];
    const firstKeys = startEvents(notes).flatMap(({ note, change }): Ledger["paths"] =>
      change ? [[change.path, note.before ? keyOf(change.before) : null]] : [],
    );
    const all = [...new Map([...paths, ...firstKeys].reverse())].reverse();
    this.ledger.write({ paths: all, repository: notes.findLast((note) => note.repository)?.repository ?? repository });
    this.options.write([...(waiting ?? []).map((note) => ({ ...note, atStart: true })), ...notes]);
    this.warnOfLacking([...(waiting ?? []), ...found]);
  }

  private warnOfLacking(notes: JsonObject[]): void {
    const changes = startEvents(notes).flatMap(({ change }) => change ?? []);
    const lacking = changes.flatMap(({ path, after }) => (after.type === "lacking" ? { path, why: after.why } : []));
    for (const [why, [first, ...others]] of groupBy(lacking, ({ why }) => why)) {
      const more = others.length > 0 ? ` The same goes for ${counted(others.length, "more file")}.` : "";
      this.options.warn(`The session lacks the content of ${first?.path}, since ${why}.${more}`);
    }
  }

  /** Only a hash is kept of these, by which a fork can tell that a command would not find what its parent's did. */
  private ignoredChanges(): JsonObject[] {
    return [...this.written].flatMap(([name, written]) => {
      if (this.tracker.follows(name)) written.state = undefined;
      const before = written.state;
      const after = before && this.summary(name);
      if (!before || !after || keyOf(before) === keyOf(after)) return [];
      written.state = after;
      return { path: this.options.redactor.text(name), before, after, ignored: true, by: written.by };
    });
  }

  private summary(name: string): FileState {
    return summaryOf(new Disk(this.options.root), name, this.options.redactor);
  }
}

/** A state with no content, whose key is that of the stored state if the file is small. */
export function summaryOf(disk: Disk, name: string, redactor: Redactor): FileState {
  const stats = disk.stats(name);
  const lacking = (mode: number, digest: string): FileState => ({
    type: "lacking",
    mode,
    why: "it is ignored",
    digest,
  });
  if (stats?.isFile() && stats.size > MAX_IGNORED_BYTES) return lacking(stats.mode & 0o777, String(stats.size));
  const state = redactState(path.join(disk.root, name), disk.read(name, stats), redactor);
  return state.type === "file" ? lacking(state.mode, keyOf(state).slice(1)) : state;
}
