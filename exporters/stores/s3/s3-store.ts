import { hash } from "node:crypto";
import { mapConcurrently } from "../../../src/base/concurrency.js";
import { type HeaderLine, RUN_SEGMENT, type SegmentFile, type SessionFiles } from "../../format/lines.js";
import { HEADER_BYTES, peekHeader } from "../../format/segment-reader.js";
import { INBOX_FOLDER } from "../directory-inbox.js";
import { Documents } from "../documents.js";
import { checkSegmentName, isSegmentName } from "../session-folder.js";
import { checkSessionId, isSessionId } from "../session-id.js";
import { type Store, sessionExists } from "../store.js";
import { parseS3Url } from "./address.js";
import { Bucket, type BucketObject, checkSdkInstalled } from "./bucket.js";
import { S3Inbox } from "./s3-inbox.js";
import { createSpool } from "./spool-folder.js";

/** How long an agent's start may be held up by a store that does not answer. */
const ID_CHECK_MS = 3000;
/** Written first, and only if absent. It holds a digest of the one session that may be uploaded under this id. */
const CLAIM = ".claim";
/** Written last and deleted first. S3 cannot write several objects atomically, so readers wait for this marker. */
const WHOLE = ".whole";
const SKIP_INBOX = { skipped: INBOX_FOLDER };

/** What a listing shows of one session's folder. */
type SessionObjects = { segments: (BucketObject & { name: string })[]; claim?: BucketObject; whole?: BucketObject };

/** Sessions in a bucket, laid out as in a directory store. */
export class S3Store implements Store {
  readonly location: string;
  readonly inbox: S3Inbox;
  readonly documents: Documents;
  readonly isRemote = true;
  private readonly bucket: Bucket;

  constructor(url: string) {
    const address = parseS3Url(url);
    checkSdkInstalled();
    this.location = address.url;
    this.bucket = new Bucket(address);
    this.inbox = new S3Inbox(this.bucket);
    this.documents = new Documents(this.bucket);
  }

  async list(): Promise<string[]> {
    return [...(await this.stamps()).keys()].sort();
  }

  async stamps(): Promise<Map<string, string>> {
    const sessions = [...bySession(await this.bucket.list("", SKIP_INBOX))].filter(([, objects]) => isVisible(objects));
    const stampOf = ({ segments }: SessionObjects) => segments.map(({ name, etag }) => `${name} ${etag}`).join();
    return new Map(sessions.map(([id, objects]) => [id, stampOf(objects)]));
  }

  async read(id: string): Promise<SessionFiles | undefined> {
    const listed = await this.segmentsOf(id);
    const found = await mapConcurrently(listed, async ({ name, key }) => ({ name, bytes: await this.bucket.get(key) }));
    const segments = found.filter((segment): segment is SegmentFile => segment.bytes !== undefined);
    // One that has gone since the listing means that the session is being deleted.
    if (listed.length === 0 || segments.length < listed.length) return undefined;
    return { id, location: this.locationOf(id), segments };
  }

  async header(id: string): Promise<HeaderLine | undefined> {
    const segments = await this.segmentsOf(id);
    const first = segments.find(({ name }) => name === RUN_SEGMENT) ?? segments[0];
    const bytes = first?.size ? await this.bucket.get(first.key, HEADER_BYTES) : undefined;
    return bytes && peekHeader(bytes);
  }

  /** An interrupted upload can be repeated: the claim is the same for the same bytes. */
  async put({ id, segments }: SessionFiles): Promise<void> {
    checkSessionId(id);
    for (const { name } of segments) checkSegmentName(name);
    if (isVisible(await this.objectsOf(id))) throw sessionExists(id, this.location);
    const [claim, digest] = [`${id}/${CLAIM}`, digestOf(segments)];
    const isOurs = (await this.bucket.add(claim, digest)) || (await this.bucket.get(claim))?.toString() === digest;
    if (!isOurs) throw sessionExists(id, this.location);
    await mapConcurrently(segments, ({ name, bytes }) => this.bucket.add(`${id}/${name}`, bytes));
    await this.bucket.put(`${id}/${WHOLE}`, "");
  }

  async checkFree(id: string): Promise<void> {
    checkSessionId(id);
    const objects = await this.objectsOf(id, AbortSignal.timeout(ID_CHECK_MS));
    if (objects.claim || isVisible(objects)) throw sessionExists(id, this.location);
  }

  create(id: string): string {
    return createSpool(checkSessionId(id));
  }

  locationOf(id: string): string {
    return `${this.location}/${id}`;
  }

  async remove(id: string): Promise<void> {
    const objects = await this.objectsOf(checkSessionId(id));
    if (objects.segments.length === 0 && !objects.claim) return;
    if (!objects.claim) await this.bucket.add(`${id}/${CLAIM}`, "");
    await this.bucket.remove(`${id}/${WHOLE}`);
    await this.removeHidden(id, objects);
  }

  async sweep(beforeMs: number): Promise<void> {
    for (const [id, objects] of bySession(await this.bucket.list("", SKIP_INBOX))) {
      if (objects.claim && !objects.whole && objects.claim.writtenMs < beforeMs) await this.removeHidden(id, objects);
    }
  }

  private async removeHidden(id: string, { segments }: SessionObjects): Promise<void> {
    await mapConcurrently(segments, ({ key }) => this.bucket.remove(key));
    await this.bucket.remove(`${id}/${CLAIM}`);
  }

  private async objectsOf(id: string, abortSignal?: AbortSignal): Promise<SessionObjects> {
    const objects = isSessionId(id) ? await this.bucket.list(`${id}/`, { abortSignal }) : [];
    return bySession(objects).get(id) ?? { segments: [] };
  }

  private async segmentsOf(id: string): Promise<SessionObjects["segments"]> {
    const objects = await this.objectsOf(id);
    return isVisible(objects) ? objects.segments : [];
  }
}

function bySession(objects: BucketObject[]): Map<string, SessionObjects> {
  const sessions = new Map<string, SessionObjects>();
  for (const object of objects) {
    const [id = "", name = "", ...deeper] = object.key.split("/");
    if (!isSessionId(id) || deeper.length > 0) continue;
    const found = sessions.get(id) ?? { segments: [] };
    sessions.set(id, found);
    if (name === CLAIM) found.claim = object;
    else if (name === WHOLE) found.whole = object;
    else if (isSegmentName(name)) found.segments.push({ ...object, name });
  }
  return sessions;
}

/** A folder with neither marker was copied from a directory store by some other tool. */
function isVisible({ segments, claim, whole }: SessionObjects): boolean {
  return segments.length > 0 && (whole !== undefined || claim === undefined);
}

function digestOf(segments: SegmentFile[]): string {
  const lines = segments.map(({ name, bytes }) => `${name} ${hash("sha256", bytes)}`);
  return hash("sha256", lines.sort().join("\n"));
}
