import { option } from "../../src/base/advice.js";
import { RewindError } from "../../src/base/errors.js";
import type { HeaderLine, SessionFiles } from "../format/lines.js";
import type { Documents } from "./documents.js";
import type { Inbox } from "./inbox.js";

/** Where sessions are kept. Nothing here rewrites a stored session. */
export interface Store {
  readonly location: string;
  /** Whether a recording is spooled on the local disk, and reaches the store only through `put`. */
  readonly isRemote: boolean;
  readonly inbox: Inbox;
  readonly documents: Documents;
  /** The ids of all sessions. A store that does not exist yet has none. */
  list(): Promise<string[]>;
  /** For each id, a change marker like an ETag, which is found without reading the session. */
  stamps(): Promise<Map<string, string>>;
  read(id: string): Promise<SessionFiles | undefined>;
  /** The header of one of the session's segments, without reading its spans. */
  header(id: string): Promise<HeaderLine | undefined>;
  /** Adds a whole session, all or nothing. An id in use is an error. */
  put(files: SessionFiles): Promise<void>;
  /** Throws for an id in use. */
  checkFree(id: string): Promise<void>;
  /** Gives the local folder in which a recording's segments are written. A local store also claims the id. */
  create(id: string): string;
  /** Where a session of this id is, or would be. */
  locationOf(id: string): string;
  /** Deletes a session. Readers stop seeing it at once, even if the deletion is interrupted. */
  remove(id: string): Promise<void>;
  /** Deletes what was left by a `put` or a `remove` that began before this time and was interrupted. */
  sweep(beforeMs: number): Promise<void>;
}

export function sessionExists(id: string, location: string): RewindError {
  return new RewindError("SESSION_EXISTS", `A session named "${id}" is already in ${location}, or is being written.`, {
    next: `Choose another name with ${option("id")}, or delete that session's folder.`,
  });
}
