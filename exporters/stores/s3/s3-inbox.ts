import { AsyncLocalStorage } from "node:async_hooks";
import fs from "node:fs";
import path from "node:path";
import { mapConcurrently } from "../../../src/base/concurrency.js";
import { SEGMENT_SUFFIX } from "../../format/lines.js";
import { renderSegment, type SegmentWriter } from "../../format/segment-writer.js";
import type { StoredSpan } from "../../span.js";
import { INBOX_FOLDER, INBOX_SEGMENT } from "../directory-inbox.js";
import { asOwnRequest } from "../own-requests.js";
import { createSegment, isSegmentName } from "../session-folder.js";
import { type Inbox, type InboxSegment, type InboxWriter, nameByContent } from "../store.js";
import { addSegment } from "../upload.js";
import type { Bucket } from "./bucket.js";
import { createSpool, removeSpool } from "./spool-folder.js";

const FOLDER = `${INBOX_FOLDER}/`;
/** Deltas do not reach from one segment to the next, so a shorter wait would cost space as well as requests. */
const UPLOAD_AFTER_MS = 5000;

/** S3 cannot append, so each batch is a segment of its own, under a name that no other writer can choose. */
export class S3Inbox implements Inbox {
  constructor(private readonly bucket: Bucket) {}

  async segments(): Promise<InboxSegment[]> {
    const objects = await this.bucket.list(FOLDER);
    const all = objects.map(({ key, size }) => ({ name: key.slice(FOLDER.length), size }));
    return all.filter(({ name }) => isSegmentName(name));
  }

  async isEmpty(): Promise<boolean> {
    return !(await this.bucket.holdsAny(FOLDER));
  }

  async read(name: string): Promise<Buffer | undefined> {
    return isSegmentName(name) ? this.bucket.get(FOLDER + name) : undefined;
  }

  async add(bytes: Buffer, createdMs: number): Promise<void> {
    await this.bucket.add(FOLDER + nameByContent(bytes, createdMs), bytes);
  }

  writer(onError?: (error: unknown) => void): InboxWriter {
    return new SpoolingWriter(this, this.bucket, onError);
  }

  async remove({ name }: InboxSegment): Promise<void> {
    if (isSegmentName(name)) await this.bucket.remove(FOLDER + name);
  }

  indexFolder(): undefined {}

  readIndex(name: string): Promise<Buffer | undefined> {
    return this.bucket.get(FOLDER + name);
  }

  writeIndex(name: string, bytes: Buffer | undefined): Promise<void> {
    return bytes ? this.bucket.put(FOLDER + name, bytes) : this.bucket.remove(FOLDER + name);
  }
}

/** `write` puts spans on the local disk at once, and they are uploaded in the background until that succeeds. */
class SpoolingWriter implements InboxWriter {
  /** Set while some span is not uploaded. */
  private folder: string | undefined;
  private open: SegmentWriter | undefined;
  private readonly waiting = new Set<string>();
  private made = 0;
  private timer: NodeJS.Timeout | undefined;
  private uploading: Promise<unknown> = Promise.resolve();
  /** If an upload were traced inside the trace that triggered it, its span would trigger another, for ever. */
  private readonly outsideTraces = AsyncLocalStorage.snapshot();

  constructor(
    private readonly inbox: Inbox,
    private readonly bucket: Bucket,
    private readonly onError: (error: unknown) => void = () => {},
  ) {}

  write(span: StoredSpan): void {
    this.schedule();
    // After a failure the chain in memory is ahead of the file, so the next write starts a new segment.
    const segment = this.open ?? this.start();
    this.open = undefined;
    segment.write(span);
    this.open = segment;
  }

  commit(spans: readonly StoredSpan[]): Promise<void> {
    if (spans.length === 0) return this.bucket.put(`${FOLDER}.writable`, "");
    return this.inbox.add(renderSegment(spans, INBOX_SEGMENT), Date.now());
  }

  spool(): string | undefined {
    return this.folder;
  }

  flush(): Promise<void> {
    const done = this.outsideTraces(() => this.uploading.then(() => this.upload()));
    this.uploading = done.catch(() => this.schedule());
    return done;
  }

  private start(): SegmentWriter {
    // The system may have cleaned the temporary folder while S3 was down.
    if (!this.folder || !fs.existsSync(this.folder)) this.folder = createSpool(INBOX_FOLDER);
    const name = `${this.made++}${SEGMENT_SUFFIX}`;
    const segment = createSegment(this.folder, name, INBOX_SEGMENT);
    this.waiting.add(path.join(this.folder, name));
    return segment;
  }

  private schedule(): void {
    const flush = () => {
      this.timer = undefined;
      this.flush().catch(this.onError);
    };
    this.timer ??= asOwnRequest(() => setTimeout(flush, UPLOAD_AFTER_MS).unref());
  }

  private async upload(): Promise<void> {
    this.open = undefined;
    await mapConcurrently([...this.waiting], async (file) => {
      const bytes = await fs.promises.readFile(file).catch((error) => {
        if (!fs.existsSync(file)) this.waiting.delete(file);
        throw error;
      });
      await addSegment(this.inbox, bytes);
      this.waiting.delete(file);
      fs.rmSync(file, { force: true });
    });
    if (this.waiting.size > 0 || !this.folder) return;
    removeSpool(this.folder);
    this.folder = undefined;
  }
}
