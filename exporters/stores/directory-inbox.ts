import { randomBytes } from "node:crypto";
import fs from "node:fs";
import path from "node:path";
import { systemCodeOf } from "../../src/base/errors.js";
import { SEGMENT_SUFFIX } from "../format/lines.js";
import { SegmentWriter } from "../format/segment-writer.js";
import type { StoredSpan } from "../span.js";
import { type Directory, stagingFile, writeAtomically } from "./directory.js";
import { appendToSegment, segmentNames } from "./session-folder.js";
import { type Inbox, type InboxSegment, type InboxWriter, nameByContent } from "./store.js";

export const INBOX_FOLDER = "received";
export const INBOX_SEGMENT = { session: INBOX_FOLDER, role: "open" } as const;
/** Opening a session reads the whole of each segment that holds part of it, so segments are kept small. */
const MAX_SEGMENT_LENGTH = 4 * 1024 * 1024;
/** Deleting old spans means copying the newer ones in their segment, so a segment covers only a short time. */
const MAX_SEGMENT_AGE_MS = 60 * 60 * 1000;

export class DirectoryInbox implements Inbox {
  private readonly folder: string;

  constructor(private readonly directory: Directory) {
    this.folder = path.join(directory.location, INBOX_FOLDER);
  }

  async segments(): Promise<InboxSegment[]> {
    const listNames = () => this.directory.unlessMissing("read", () => segmentNames(this.folder)) ?? [];
    const names = listNames();
    const segments = names.flatMap((name) => {
      const stats = this.directory.unlessMissing("read", () => fs.statSync(path.join(this.folder, name)));
      return stats ? { name, size: stats.size } : [];
    });
    // If a segment was pruned just now, its newer spans were moved to another, which this listing may lack.
    const isStale = segments.length < names.length && String(listNames()) !== String(names);
    return isStale ? this.segments() : segments;
  }

  async isEmpty(): Promise<boolean> {
    return this.directory.names(INBOX_FOLDER).length === 0;
  }

  read(name: string): Promise<Buffer | undefined> {
    return this.directory.get(path.join(INBOX_FOLDER, path.basename(name)));
  }

  writer(): InboxWriter {
    return new RollingWriter(this.folder, this.directory);
  }

  async add(bytes: Buffer, createdMs: number): Promise<void> {
    const staging = stagingFile(this.folder);
    try {
      this.directory.writeIn(INBOX_FOLDER, () => fs.writeFileSync(staging, bytes, { flag: "wx" }));
      await sync(staging);
      fs.renameSync(staging, path.join(this.folder, nameByContent(bytes, createdMs)));
      await syncFolder(this.folder);
    } catch (error) {
      // A sweep cannot tell it from one that was left behind.
      if (systemCodeOf(error) !== "ENOENT") throw error;
      await this.add(bytes, createdMs);
    } finally {
      if (fs.existsSync(staging)) fs.rmSync(staging);
    }
  }

  /** Renames the segment first. Its writer checks after each write that the old name still exists. */
  async remove({ name, size }: InboxSegment): Promise<void> {
    const taken = path.join(this.folder, newName(Date.now()));
    this.directory.unlessMissing("delete from", () => {
      fs.renameSync(path.join(this.folder, path.basename(name)), taken);
      if (fs.statSync(taken).size === size) fs.rmSync(taken);
    });
  }

  indexFolder(): string | undefined {
    try {
      fs.accessSync(this.folder, fs.constants.W_OK);
      return this.folder;
    } catch {
      return undefined;
    }
  }

  readIndex(name: string): Promise<Buffer | undefined> {
    return this.directory.get(path.join(INBOX_FOLDER, name));
  }

  /** Unlike `Directory.put`, this creates no folder: reading a store that does not exist must not make one. */
  async writeIndex(name: string, bytes: Buffer | undefined): Promise<void> {
    if (bytes) writeAtomically(path.join(this.folder, name), bytes);
    else await this.directory.remove(path.join(INBOX_FOLDER, name));
  }
}

interface OpenSegment {
  file: string;
  writer: SegmentWriter;
  /** Lines that are not in the file yet. */
  lines: string[];
  length: number;
  createdAt: number;
  isFolderSynced: boolean;
}

/** Appends to one segment, and starts another when that is too large or too old. */
class RollingWriter implements InboxWriter {
  private segment: OpenSegment | undefined;

  constructor(
    private readonly folder: string,
    private readonly directory: Directory,
  ) {}

  write(span: StoredSpan): void {
    this.append([span]);
  }

  async commit(spans: readonly StoredSpan[]): Promise<void> {
    const checkWritable = () => fs.accessSync(this.folder, fs.constants.W_OK);
    if (spans.length === 0) return this.directory.writeIn(INBOX_FOLDER, checkWritable);
    const segment = this.append(spans);
    try {
      await sync(segment.file);
      if (!segment.isFolderSynced) await Promise.all([syncFolder(this.folder), syncFolder(path.dirname(this.folder))]);
      segment.isFolderSynced = true;
    } catch (error) {
      // A failed sync may have discarded pages, and lines after a hole could never be read.
      if (this.segment === segment) this.segment = undefined;
      throw error;
    }
  }

  async flush(): Promise<void> {}

  spool(): undefined {}

  /** After a failure the chain in memory is ahead of the file, so the next write starts a new segment. */
  private append(spans: readonly StoredSpan[]): OpenSegment {
    const segment = this.segment && isUsable(this.segment) ? this.segment : this.start();
    this.segment = undefined;
    for (const span of spans) segment.writer.write(span);
    const text = segment.lines.splice(0).join("");
    appendToSegment(segment.file, text);
    // A prune renamed the segment, perhaps before this write. Writing again is safe: readers drop duplicate spans.
    if (!fs.existsSync(segment.file)) return this.append(spans);
    segment.length += text.length;
    this.segment = segment;
    return segment;
  }

  private start(): OpenSegment {
    const createdAt = Date.now();
    const file = path.join(this.folder, newName(createdAt));
    this.directory.writeIn(INBOX_FOLDER, () => fs.writeFileSync(file, "", { flag: "wx" }));
    const lines: string[] = [];
    const writer = new SegmentWriter((line) => lines.push(line), INBOX_SEGMENT);
    return { file, writer, lines, length: 0, createdAt, isFolderSynced: false };
  }
}

function newName(createdMs: number): string {
  return `${createdMs.toString(36)}-${randomBytes(4).toString("hex")}${SEGMENT_SUFFIX}`;
}

function isUsable({ file, length, createdAt }: OpenSegment): boolean {
  return length < MAX_SEGMENT_LENGTH && Date.now() - createdAt < MAX_SEGMENT_AGE_MS && fs.existsSync(file);
}

async function sync(file: string, flags = "r+"): Promise<void> {
  const handle = await fs.promises.open(file, flags);
  await handle.sync().finally(() => handle.close());
}

/** Windows cannot sync a folder, and does not need to. */
async function syncFolder(folder: string): Promise<void> {
  if (process.platform !== "win32") await sync(folder, "r");
}
