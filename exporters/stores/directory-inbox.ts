import { randomBytes } from "node:crypto";
import fs from "node:fs";
import path from "node:path";
import { systemCodeOf } from "../../src/base/errors.js";
import { SEGMENT_SUFFIX } from "../format/lines.js";
import { SegmentWriter } from "../format/segment-writer.js";
import type { StoredSpan } from "../span.js";
import { type Inbox, type InboxSegment, type InboxWriter, nameByContent } from "./inbox.js";
import { appendToSegment, segmentNames } from "./session-folder.js";

export const INBOX_FOLDER = "received";
/** Opening a session reads the segments that hold it whole, so they are kept small. */
const MAX_SEGMENT_LENGTH = 4 * 1024 * 1024;
/** To delete old spans, the young ones in their segment have to be copied. */
const MAX_SEGMENT_AGE_MS = 60 * 60 * 1000;

export class DirectoryInbox implements Inbox {
  private readonly folder: string;
  private readonly indexFile: string;

  /** `prepareStore` creates the store's own folder. */
  constructor(
    store: string,
    private readonly prepareStore: () => void,
  ) {
    this.folder = path.join(store, INBOX_FOLDER);
    this.indexFile = path.join(this.folder, "index.json");
  }

  async segments(): Promise<InboxSegment[]> {
    const names = unlessMissing(() => segmentNames(this.folder)) ?? [];
    const sized = (name: string) => ({ name, size: fs.statSync(path.join(this.folder, name)).size });
    const segments = names.flatMap((name) => unlessMissing(() => sized(name)) ?? []);
    // The young spans of a segment that was just pruned are in another, which this listing may lack.
    const moved =
      segments.length < names.length && String(unlessMissing(() => segmentNames(this.folder)) ?? []) !== String(names);
    return moved ? this.segments() : segments;
  }

  async read(name: string): Promise<Buffer | undefined> {
    return unlessMissing(() => fs.readFileSync(path.join(this.folder, path.basename(name))));
  }

  writer(): InboxWriter {
    return new RollingWriter(this.folder, this.prepareStore);
  }

  async add(bytes: Buffer, createdMs: number): Promise<void> {
    this.prepareStore();
    fs.mkdirSync(this.folder, { recursive: true });
    const staging = path.join(this.folder, `.${newName(createdMs)}`);
    try {
      fs.writeFileSync(staging, bytes, { flag: "wx" });
      await sync(staging);
      fs.renameSync(staging, path.join(this.folder, nameByContent(bytes, createdMs)));
      if (process.platform !== "win32") await sync(this.folder);
    } finally {
      fs.rmSync(staging, { force: true });
    }
  }

  /** The segment is first taken from its writer, who checks after each write that the name is still there. */
  async remove({ name, size }: InboxSegment): Promise<void> {
    const taken = path.join(this.folder, newName(Date.now()));
    unlessMissing(() => {
      fs.renameSync(path.join(this.folder, path.basename(name)), taken);
      if (fs.statSync(taken).size === size) fs.rmSync(taken);
    });
  }

  async readIndex(): Promise<string | undefined> {
    return unlessMissing(() => fs.readFileSync(this.indexFile, "utf8"));
  }

  async writeIndex(text: string): Promise<void> {
    const staging = `${this.indexFile}.${randomBytes(4).toString("hex")}`;
    try {
      fs.writeFileSync(staging, text);
      fs.renameSync(staging, this.indexFile);
    } finally {
      fs.rmSync(staging, { force: true });
    }
  }
}

interface OpenSegment {
  file: string;
  writer: SegmentWriter;
  /** Lines that are not in the file yet. */
  lines: string[];
  length: number;
  createdAt: number;
  /** Whether the folder's entry for the file has been synced. */
  linked: boolean;
}

class RollingWriter implements InboxWriter {
  private segment: OpenSegment | undefined;

  constructor(
    private readonly folder: string,
    private readonly prepareStore: () => void,
  ) {}

  write(span: StoredSpan): void {
    this.append([span]);
  }

  async commit(spans: readonly StoredSpan[]): Promise<void> {
    if (spans.length === 0) return this.prepare();
    const segment = this.append(spans);
    try {
      await sync(segment.file);
      // Windows cannot sync a folder, and does not need to.
      if (!segment.linked && process.platform !== "win32") {
        await Promise.all([sync(this.folder), sync(path.dirname(this.folder))]);
      }
      segment.linked = true;
    } catch (error) {
      // A failed sync may have discarded pages, and lines after a hole could never be read.
      if (this.segment === segment) this.segment = undefined;
      throw error;
    }
  }

  async flush(): Promise<void> {}

  spool(): undefined {}

  private prepare(): void {
    this.prepareStore();
    fs.mkdirSync(this.folder, { recursive: true });
    fs.accessSync(this.folder, fs.constants.W_OK);
  }

  /** After a failure the chain in memory is ahead of the file, so the next write starts a new segment. */
  private append(spans: readonly StoredSpan[]): OpenSegment {
    const segment = this.segment && isUsable(this.segment) ? this.segment : this.start();
    this.segment = undefined;
    for (const span of spans) segment.writer.write(span);
    const text = segment.lines.splice(0).join("");
    appendToSegment(segment.file, text);
    // A prune took the segment, perhaps before this write was in it. A span that is stored twice is read once.
    if (!fs.existsSync(segment.file)) return this.append(spans);
    segment.length += text.length;
    this.segment = segment;
    return segment;
  }

  private start(): OpenSegment {
    this.prepare();
    const createdAt = Date.now();
    const file = path.join(this.folder, newName(createdAt));
    fs.writeFileSync(file, "", { flag: "wx" });
    const lines: string[] = [];
    const writer = new SegmentWriter((line) => lines.push(line), { session: INBOX_FOLDER, role: "open" });
    return { file, writer, lines, length: 0, createdAt, linked: false };
  }
}

function newName(createdMs: number): string {
  return `${createdMs.toString(36)}-${randomBytes(4).toString("hex")}${SEGMENT_SUFFIX}`;
}

function isUsable({ file, length, createdAt }: OpenSegment): boolean {
  return length < MAX_SEGMENT_LENGTH && Date.now() - createdAt < MAX_SEGMENT_AGE_MS && fs.existsSync(file);
}

async function sync(file: string): Promise<void> {
  const handle = await fs.promises.open(file, file.endsWith(SEGMENT_SUFFIX) ? "r+" : "r");
  await handle.sync().finally(() => handle.close());
}

function unlessMissing<T>(read: () => T): T | undefined {
  try {
    return read();
  } catch (error) {
    if (systemCodeOf(error) === "ENOENT") return undefined;
    throw error;
  }
}
