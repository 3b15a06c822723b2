import { mapConcurrently } from "../../src/base/concurrency.js";
import { RewindError } from "../../src/base/errors.js";
import type { SessionFiles } from "../format/lines.js";
import { peekHeader } from "../format/segment-reader.js";
import type { Inbox, Store } from "./store.js";

export interface Uploaded {
  sessions: string[];
  /** Sessions that the store held already, byte for byte. */
  present: string[];
  /** Sessions whose id belongs to another session there. */
  conflicts: string[];
  /** How many of the source's segments of received spans the target now has. */
  segments: number;
}

/** Copies all that one store holds into another. Doing it twice adds nothing. */
export async function uploadStore(source: Store, target: Store): Promise<Uploaded> {
  const result: Uploaded = { sessions: [], present: [], conflicts: [], segments: 0 };
  for (const id of await source.list()) {
    const files = await source.read(id);
    // A folder of other JSON Lines files is not a session, and must not reach a shared store.
    if (files?.segments.some(({ bytes }) => peekHeader(bytes))) result[await uploadSession(files, target)].push(id);
  }
  await mapConcurrently(await source.inbox.segments(), async ({ name }) => {
    const bytes = await source.inbox.read(name);
    if (bytes && (await addSegment(target.inbox, bytes))) result.segments++;
  });
  return result;
}

/** False for a file that was cut off before its header, and so holds no span. */
export async function addSegment(inbox: Inbox, bytes: Buffer): Promise<boolean> {
  const header = peekHeader(bytes);
  if (header) await inbox.add(bytes, Date.parse(header.createdAt) || 0);
  return header !== undefined;
}

async function uploadSession(files: SessionFiles, target: Store): Promise<"sessions" | "present" | "conflicts"> {
  try {
    await target.put(files);
    return "sessions";
  } catch (error) {
    if (!(error instanceof RewindError && error.code === "SESSION_EXISTS")) throw error;
    const { segments = [] } = (await target.read(files.id)) ?? {};
    const isThere = files.segments.every(({ name, bytes }) =>
      segments.some((stored) => stored.name === name && stored.bytes.equals(bytes)),
    );
    return isThere ? "present" : "conflicts";
  }
}
