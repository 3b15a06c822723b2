import { INBOX_FOLDER } from "../directory-inbox.js";
import { isSegmentName } from "../session-folder.js";
import { isSessionId } from "../session-id.js";
import type { BucketObject } from "./bucket.js";

/** Written first, and only where there is none. It holds a digest of the session that may be uploaded under this id. */
export const CLAIM = ".claim";
/** Written last and deleted first: S3 cannot write several objects at once, but this makes them appear at once. */
export const WHOLE = ".whole";
export const SKIP_INBOX = { skipped: INBOX_FOLDER };

/** What a listing shows of one session's folder. */
export interface SessionObjects {
  segments: (BucketObject & { name: string })[];
  claim?: BucketObject;
  whole?: BucketObject;
}

export function bySession(objects: BucketObject[]): Map<string, SessionObjects> {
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

/** A folder with neither mark was copied from a directory store by some other tool. */
export function isVisible({ segments, claim, whole }: SessionObjects): boolean {
  return segments.length > 0 && (whole !== undefined || claim === undefined);
}
