import { AsyncLocalStorage } from "node:async_hooks";
import fs from "node:fs";
import path from "node:path";
import { mapConcurrently } from "../../../src/base/concurrency.js";
import { SEGMENT_SUFFIX } from "../../format/lines.js";
import type { SegmentWriter } from "../../format/segment-writer.js";
import type { StoredSpan } from "../../span.js";
import { INBOX_FOLDER } from "../directory-inbox.js";
import { asOwnRequest } from "../own-requests.js";
import { createSegment } from "../session-folder.js";
import type { Inbox } from "../store.js";
import { addSegment } from "../upload.js";
import { createSpool, removeSpool } from "./spool-folder.js";

/** Deltas do not reach from one segment to the next, so a shorter wait would cost space as well as requests. */
const UPLOAD_AFTER_MS = 5000;

/** Takes spans synchronously onto the local disk, and uploads them in the background until that succeeds. */
export class SpanSpool {
  /** Set while some span is not uploaded. */
  folder: string | undefined;
  private open: SegmentWriter | undefined;
  private readonly waiting = new Set<string>();
  private made = 0;
  private timer: NodeJS.Timeout | undefined;
  private uploading: Promise<unknown> = Promise.resolve();
  /** If an upload were traced inside the trace that triggered it, its span would trigger another, for ever. */
  private readonly outsideTraces = AsyncLocalStorage.snapshot();

  constructor(
    private readonly inbox: Inbox,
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

  flush(): Promise<void> {
    const done = this.outsideTraces(() => this.uploading.then(() => this.upload()));
    this.uploading = done.catch(() => this.schedule());
    return done;
  }

  private start(): SegmentWriter {
    // The system may have cleaned the temporary folder while S3 was down.
    if (!this.folder || !fs.existsSync(this.folder)) this.folder = createSpool(INBOX_FOLDER);
    const name = `${this.made++}${SEGMENT_SUFFIX}`;
    const segment = createSegment(this.folder, name, { session: INBOX_FOLDER, role: "open" });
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
