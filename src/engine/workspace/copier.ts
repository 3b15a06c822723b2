import fs from "node:fs";
import path from "node:path";
import { RewindError } from "../../base/errors.js";
import { grouped } from "../../base/quantities.js";
import { isWithin, replaceFolders } from "../../session/roots.js";
import { PACKAGES } from "./commit-baseline.js";
import { entriesOf, statsOf } from "./disk.js";
import { LIMITS, megabytes } from "./limits.js";
import { type Mount, realPlace, safeTarget } from "./links.js";

/** How much is copied before it is known to be needed. */
const EAGER = { files: 2000, bytes: 64 * 1024 * 1024 };
/** Package managers write the real folder's path into these small files. */
const LAUNCHER = /[\\/]\.?bin[\\/][^\\/]+$|\.pth$|__editable__[^\\/]*$/;
const MAX_LAUNCHER_BYTES = 64 * 1024;

/** Plain data, since any process of a run may go on with the copy. */
export interface CopyState {
  mounts: Mount[];
  /** Real paths that are not copied: ours, and those that the session has the state of. */
  skipped: string[];
  /** Folders that stand empty until they are needed. */
  waiting: Mount[];
  files: number;
  bytes: number;
}

/** Copies from today's folder what a session does not hold. A hard link would be cheaper, and would let writes through. */
export class Copier {
  private readonly skipped: Set<string>;

  constructor(private readonly state: CopyState) {
    this.skipped = new Set(state.skipped);
  }

  /** Copies what is small, and leaves installed packages and the rest waiting. */
  begin(entries: readonly Mount[]): void {
    const { state } = this;
    const until = { files: state.files + EAGER.files, bytes: state.bytes + EAGER.bytes };
    for (const entry of entries) this.copyEntry(entry);
    const hasRoom = () => state.files < until.files && state.bytes < until.bytes;
    this.fill((to) => hasRoom() && path.basename(to) !== PACKAGES);
  }

  /** Fills each waiting folder that is wanted, and then those inside it. */
  fill(isWanted: (to: string) => boolean): void {
    const left: Mount[] = [];
    // The list grows as folders are filled.
    for (const [from, to] of this.state.waiting) {
      if (!isWanted(to)) left.push([from, to]);
      else if (realPlace(to) === to && statsOf(to)?.isDirectory())
        for (const { name } of entriesOf(from)) this.copyEntry([path.join(from, name), path.join(to, name)]);
    }
    this.state.waiting = left;
  }

  count(files: number, bytes: number): void {
    this.state.files += files;
    this.state.bytes += bytes;
    if (this.state.files <= LIMITS.workspaceFiles && this.state.bytes <= LIMITS.workspaceBytes) return;
    const limit = `${grouped(LIMITS.workspaceFiles)} files or ${megabytes(LIMITS.workspaceBytes)}`;
    throw new RewindError("LIMIT_EXCEEDED", `it would hold more than ${limit}`);
  }

  private copyEntry([from, to]: Mount): void {
    const [stats, present] = [statsOf(from), statsOf(to)];
    if (!stats || this.skipped.has(from) || (present && !(present.isDirectory() && stats.isDirectory()))) return;
    const { mounts, waiting } = this.state;
    this.count(1, stats.isFile() ? stats.size : 0);
    const source = stats.isSymbolicLink() ? realPlace(from) : from;
    // Packages that several projects share are copied too, since an install would write to them.
    const isElsewhere = () => !mounts.some(([real]) => isWithin(real, source) || isWithin(source, real));
    const isShared = stats.isSymbolicLink() && path.basename(from) === PACKAGES && isElsewhere();
    if (isShared) mounts.push([source, to]);
    if (stats.isDirectory() || isShared) {
      if (!present) fs.mkdirSync(to);
      waiting.push([source, to]);
    } else if (stats.isSymbolicLink()) this.copyLink([from, to]);
    else if (stats.isFile()) this.copyFile([from, to], stats);
  }

  private copyLink([from, to]: Mount): void {
    const target = safeTarget([from, to], fs.readlinkSync(from), this.state.mounts, true);
    if (target !== undefined) fs.symlinkSync(target, to);
  }

  private copyFile([from, to]: Mount, stats: fs.Stats): void {
    try {
      fs.copyFileSync(from, to, fs.constants.COPYFILE_FICLONE | fs.constants.COPYFILE_EXCL);
    } catch (error) {
      // What the agent could not read in the real folder, it does not need.
      if (isReadable(from)) throw error;
      return;
    }
    if (stats.size <= MAX_LAUNCHER_BYTES && stats.mode & 0o200 && LAUNCHER.test(from)) {
      const text = fs.readFileSync(to, "latin1");
      const moved = text.includes("\0") ? text : replaceFolders(text, this.state.mounts);
      if (moved !== text) fs.writeFileSync(to, moved, "latin1");
    }
    fs.utimesSync(to, stats.atime, stats.mtime);
  }
}

function isReadable(file: string): boolean {
  try {
    fs.accessSync(file, fs.constants.R_OK);
    return true;
  } catch {
    return false;
  }
}
