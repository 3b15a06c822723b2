import { randomBytes } from "node:crypto";
import { RewindError } from "../../src/base/errors.js";

const VALID_ID = /^[\p{L}\p{N}_][\p{L}\p{N}._@+=-]{0,99}$/u;
/** What was made from sessions, and holds their prompts and answers too. */
export const RESULT_FOLDERS = ["searches", "blames", "experiments"];
export const DOCUMENT_FOLDERS = [...RESULT_FOLDERS, "prunes", "indexes"];
/** These select a session, or name the store's other folders. */
const RESERVED = new Set(["latest", "latest-fork", "received", ...DOCUMENT_FOLDERS]);
// A store may hold a session of this name from before there were experiments. The two can share a folder.
RESERVED.delete("experiments");

/** An id is a folder name on every platform, and cannot leave the store. */
export function isSessionId(id: string): boolean {
  return VALID_ID.test(id) && !id.endsWith(".") && !RESERVED.has(id.toLowerCase());
}

export function checkSessionId(id: string): string {
  if (isSessionId(id)) return id;
  const why = RESERVED.has(id.toLowerCase()) ? "it is a reserved word" : "it must be a plain name";
  const next = "Use up to 100 letters, digits, dots, dashes and underscores, starting with a letter or digit.";
  throw new RewindError("INVALID_ID", `${JSON.stringify(id)} cannot be a session id: ${why}.`, { next });
}

/** Sorts by time, as in `20260102-150405-9f3a07c2`. Runs that begin in the same second differ only by the random bytes. */
export function newSessionId(now = new Date(), randomLength = 4): string {
  const stamp = now.toISOString().slice(0, 19).replace(/[-:]/g, "").replace("T", "-");
  return `${stamp}-${randomBytes(randomLength).toString("hex")}`;
}
