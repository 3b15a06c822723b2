import type { HeaderLine, SessionFiles } from "../format/lines.js";
import type { Documents } from "./documents.js";
import type { Inbox } from "./inbox.js";

/** Where sessions are kept. Nothing here rewrites a stored session. */
export interface Store {
  readonly location: string;
  readonly inbox: Inbox;
  readonly documents: Documents;
  /** The ids of all sessions. A store that does not exist yet has none. */
  list(): Promise<string[]>;
  read(id: string): Promise<SessionFiles | undefined>;
  /** The header of one of the session's segments, without reading its spans. */
  header(id: string): Promise<HeaderLine | undefined>;
  /** Adds a whole session, all or nothing. An id in use is an error. */
  put(files: SessionFiles): Promise<void>;
  /** Claims an id for a recording, and gives the local folder in which its segments are written. */
  create(id: string): string;
}
