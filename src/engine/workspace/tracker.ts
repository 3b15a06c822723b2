import fs from "node:fs";
import path from "node:path";
import { bodyBytes } from "../../../exporters/body.js";
import type { Redactor } from "../../../exporters/redaction/redactor.js";
import type { JsonObject } from "../../base/json.js";
import { grouped } from "../../base/quantities.js";
import { type FileState, isProjectPath } from "../../session/changes.js";
import { CommitBaseline, UNTRACKED } from "./commit-baseline.js";
import { ABSENT, Disk, digestOf, foldersAbove, holds, keyOf, type RawState, redactState, stampOf } from "./disk.js";
import { findRepository, type Repository } from "./git.js";
import { LIMITS, megabytes } from "./limits.js";
import { RepositoryLog, type RepositoryMemory } from "./repository-log.js";
import { SharedFile } from "./shared-file.js";

/** A path whose state is not simply the commit's. `key` is that of its bytes before redaction. */
interface Known {
  stamp: string;
  key: string;
  /** Until a note has said what the path held: that state, with the bytes of a file set aside under its key. */
  held?: Exclude<RawState, { type: "file" }> | { type: "aside"; mode: number };
}

interface Memory extends RepositoryMemory {
  /** Set when git says which files differ from the first commit. */
  compared?: Repository;
  /** Submodules and other repositories inside the project, which git does not look into. */
  nested: string[];
  /** The paths under which every file is known. */
  walked: string[];
  /** Those that held too many files for that. */
  refused: string[];
  known: [string, Known][];
  bytesAside: number;
}

export interface TrackerOptions {
  root: string;
  /** A private folder that all the processes of the run share. */
  folder: string;
  redactor: Redactor;
  /** Paths of the project that are ours, such as the store. */
  ours: readonly string[];
  warn(message: string): void;
}

/** Finds what has changed in a folder since it last looked, in whichever process of the run that was. */
export class Tracker {
  private readonly shared: SharedFile<Memory>;
  private readonly isLeftOut = (name: string) => this.options.ours.some((own) => holds(own, name));
  private readonly isSkipped = (name: string) => this.isLeftOut(name) || UNTRACKED.includes(path.posix.basename(name));
  private readonly hasGit = (name: string) => fs.existsSync(path.join(this.options.root, name, ".git"));
  private memory!: Memory;
  private known!: Map<string, Known>;

  constructor(private readonly options: TrackerOptions) {
    this.shared = new SharedFile(path.join(options.folder, "memory.json"));
  }

  get hasStarted(): boolean {
    return this.shared.exists;
  }

  /** Gives the notes that say how things stand now. Nothing when another process has started already. */
  start(): JsonObject[] | undefined {
    return this.shared.locked(() => {
      if (this.hasStarted) return undefined;
      const { root, ours, redactor } = this.options;
      const repository = findRepository(root);
      this.memory = { repository, nested: [], walked: [], refused: [], known: [], bytesAside: 0, bytesStored: 0 };
      this.known = new Map();
      const state = new RepositoryLog(this.memory, root, redactor).first();
      const baseline = repository && this.baselineOf(repository);
      const submodules = baseline?.create(state?.head, ours) ?? [];
      const dirty = baseline?.differing() ?? [];
      if (dirty.length > LIMITS.watchedFiles) this.tooMany("uncommitted files");
      else this.memory.compared = repository;

      const { compared } = this.memory;
      if (compared) this.memory.nested = [...new Set([...submodules, ...dirty.filter(this.hasGit)])];
      const changes = compared ? this.look(dirty).map(({ before: _, ...note }) => ({ ...note, given: true })) : [];
      this.save();
      const base = compared ? { commit: state?.head, prefix: compared.prefix } : {};
      return [{ base }, ...(state ? [{ repository: state }] : []), ...changes];
    });
  }

  /** Learns the state of a path, and of all under it, where git will not be able to tell it later. */
  remember(name: string, mayFail = false): void {
    if (this.memory && this.unwalked(name).length === 0) return;
    this.update(() => {
      const { walked, refused } = this.memory;
      const disk = new Disk(this.options.root);
      for (const top of this.unwalked(name)) {
        const names = disk.walk(top, this.isSkipped, LIMITS.watchedFiles - this.known.size);
        if (!names && !mayFail) this.tooMany("files outside git");
        if (names || !mayFail) (names ? walked : refused).push(top);
        for (const one of names ? [...foldersAbove(top), ...names] : []) this.setAside(disk, one);
      }
    });
  }

  /** Gives a note for each change since the last look. */
  scan(): JsonObject[] {
    return this.update(() => {
      const { root, redactor } = this.options;
      const { compared, nested, walked, refused } = this.memory;
      const disk = new Disk(root);
      const dirty = compared ? this.baselineOf(compared).differing() : [];
      for (const cloned of dirty.filter((name) => !this.known.has(name) && this.hasGit(name))) {
        nested.push(cloned);
        const isModest = disk.walk(cloned, this.isSkipped, LIMITS.watchedFiles);
        (isModest ? walked : refused).push(cloned);
        if (!isModest) this.tooMany("files outside git");
      }
      const names = [...dirty, ...walked.flatMap((top) => disk.walk(top, this.isSkipped) ?? [])];
      const repository = new RepositoryLog(this.memory, root, redactor).next();
      return [...this.look(names), ...(repository ? [{ repository }] : [])];
    });
  }

  /** Whether a change to this path has been or will be found, as of the last look. */
  follows(name: string): boolean {
    return this.known.has(name);
  }

  private unwalked(name: string): string[] {
    const { compared, nested, walked, refused } = this.memory;
    const inNested = nested.flatMap((one) => (holds(one, name) ? name : holds(name, one) ? one : []));
    const isDone = (top: string) => walked.some((one) => holds(one, top)) || refused.includes(top);
    return (compared ? inNested : [name]).filter(
      (top) => !isDone(top) && !top.split("/").some((part) => UNTRACKED.includes(part)),
    );
  }

  private look(candidates: string[]): JsonObject[] {
    const disk = new Disk(this.options.root);
    const given = [...this.known.keys(), ...candidates].filter((name) => isProjectPath(name) && !this.isLeftOut(name));
    // Git does not say when a folder has gone with its files.
    const gone = candidates.filter((name) => !disk.stats(name)).flatMap(foldersAbove);
    const names = [...new Set([...given, ...gone.filter((folder) => !disk.stats(folder))])].sort();
    const { compared } = this.memory;
    const unknown = names.filter((name) => !this.known.has(name));
    const compare = (originalOf: (name: string) => RawState) => this.compare(disk, names, originalOf);
    return compared ? this.baselineOf(compared).withOriginals(unknown, compare) : compare(() => ABSENT);
  }

  private compare(disk: Disk, names: string[], originalOf: (name: string) => RawState): JsonObject[] {
    return names.flatMap((name) => {
      const [known, stats] = [this.known.get(name), disk.stats(name)];
      const stamp = stampOf(stats);
      if (stamp && stamp === known?.stamp) return [];
      const now = disk.read(name, stats);
      const key = keyOf(now);
      const original = known ? undefined : originalOf(name);
      if (known?.key === key) known.stamp = stamp;
      if (key === (original ? keyOf(original) : known?.key) || isOwnOutput(stats)) return [];
      this.known.set(name, { stamp, key });
      const before = original ?? (known && this.heldState(known));
      const after = this.stored(name, now);
      return { path: this.options.redactor.text(name), before: before && this.stored(name, before), after };
    });
  }

  private stored(name: string, raw: RawState): FileState {
    const state = redactState(path.join(this.options.root, name), raw, this.options.redactor);
    if (state.type !== "file") return state;
    const bytes = bodyBytes(state.content);
    if (this.memory.bytesStored + bytes.length > LIMITS.storedBytes) {
      const why = `the run had stored ${megabytes(LIMITS.storedBytes)} of changes`;
      return { type: "lacking", mode: state.mode, why, digest: digestOf(bytes) };
    }
    this.memory.bytesStored += bytes.length;
    return state;
  }

  private setAside(disk: Disk, name: string): void {
    if (this.known.has(name)) return;
    const stats = disk.stats(name);
    const state = disk.read(name, stats);
    const known: Known = { stamp: stampOf(stats), key: keyOf(state) };
    this.known.set(name, known);
    if (state.type !== "file") known.held = state;
    else if (this.memory.bytesAside + state.bytes.length > LIMITS.watchedBytes) {
      known.held = { type: "lacking", mode: state.mode, why: "the folder is too large", digest: "" };
    } else {
      this.memory.bytesAside += state.bytes.length;
      fs.writeFileSync(path.join(this.options.folder, known.key), state.bytes);
      known.held = { type: "aside", mode: state.mode };
    }
  }

  private heldState({ held, key }: Known): RawState | undefined {
    if (held?.type !== "aside") return held;
    return { type: "file", mode: held.mode, bytes: fs.readFileSync(path.join(this.options.folder, key)) };
  }

  private tooMany(what: string): void {
    const limit = `more than ${grouped(LIMITS.watchedFiles)} ${what}`;
    this.options.warn(`The project has ${limit}, so the session lacks the changes that commands make to them.`);
  }

  private baselineOf(repository: Repository): CommitBaseline {
    return new CommitBaseline(repository, path.join(this.options.folder, "git"));
  }

  private update<T>(work: () => T): T {
    return this.shared.locked(() => {
      this.memory = this.shared.read() as Memory;
      this.known = new Map(this.memory.known);
      const result = work();
      this.save();
      return result;
    });
  }

  private save(): void {
    this.shared.write({ ...this.memory, known: [...this.known] });
  }
}

/** A file that the run's own output is sent to grows with each line, and is not the agent's work. */
function isOwnOutput(stats: fs.Stats | undefined): boolean {
  if (!stats?.isFile()) return false;
  return [1, 2]
    .map((descriptor) => fs.fstatSync(descriptor))
    .some(({ ino, dev }) => ino === stats.ino && dev === stats.dev);
}
