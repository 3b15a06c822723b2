import { renderSegment } from "../../format/segment-writer.js";
import type { StoredSpan } from "../../span.js";
import { INBOX_FOLDER, INBOX_INDEX } from "../directory-inbox.js";
import { isSegmentName } from "../session-folder.js";
import { type Inbox, type InboxSegment, type InboxWriter, nameByContent } from "../store.js";
import type { Bucket } from "./bucket.js";
import { SpanSpool } from "./span-spool.js";

const FOLDER = `${INBOX_FOLDER}/`;
const PROBE = `${FOLDER}.writable`;

/** S3 cannot append, so each batch is a segment of its own, under a name that no other writer can choose. */
export class S3Inbox implements Inbox {
  constructor(private readonly bucket: Bucket) {}

  async segments(): Promise<InboxSegment[]> {
    const objects = await this.bucket.list(FOLDER);
    const all = objects.map(({ key, size }) => ({ name: key.slice(FOLDER.length), size }));
    return all.filter(({ name }) => isSegmentName(name));
  }

  async read(name: string): Promise<Buffer | undefined> {
    return isSegmentName(name) ? this.bucket.get(FOLDER + name) : undefined;
  }

  async add(bytes: Buffer, createdMs: number): Promise<void> {
    await this.bucket.add(FOLDER + nameByContent(bytes, createdMs), bytes);
  }

  writer(onError?: (error: unknown) => void): InboxWriter {
    const spool = new SpanSpool(this, onError);
    return {
      write: (span) => spool.write(span),
      commit: (spans) => this.commit(spans),
      flush: () => spool.flush(),
      spool: () => spool.folder,
    };
  }

  async remove({ name }: InboxSegment): Promise<void> {
    if (isSegmentName(name)) await this.bucket.remove(FOLDER + name);
  }

  async readIndex(): Promise<string | undefined> {
    return (await this.bucket.get(INBOX_INDEX))?.toString();
  }

  writeIndex(text: string): Promise<void> {
    return this.bucket.put(INBOX_INDEX, text);
  }

  private commit(spans: readonly StoredSpan[]): Promise<void> {
    if (spans.length === 0) return this.bucket.put(PROBE, "");
    return this.add(renderSegment(spans, { session: INBOX_FOLDER, role: "open" }), Date.now());
  }
}
