import { RewindError } from "../../src/base/errors.js";
import { isSessionId } from "./session-id.js";

/** The store's folders that hold documents. `session-id.ts` keeps sessions from taking these names. */
const FOLDERS = new Set(["searches", "blames", "prunes", "indexes"]);
const EXTENSION = ".json";

/** Small texts beside the sessions, named like `searches/<id>.json`. Unlike a session, one may be rewritten. */
export interface Documents {
  /** The whole names of a folder's documents, sorted, as `read` takes them. Default: whenever they were written. */
  list(folder: string, writtenBeforeMs?: number): Promise<string[]>;
  read(name: string): Promise<string | undefined>;
  /** A reader gets the old text or the new one, never a part. */
  write(name: string, text: string): Promise<void>;
  /** One that is not there is no error. */
  remove(name: string): Promise<void>;
}

export function isDocumentName(name: string): boolean {
  const [folder = "", file = "", ...deeper] = name.split("/");
  const isPlain = file.endsWith(EXTENSION) && isSessionId(file.slice(0, -EXTENSION.length));
  return FOLDERS.has(folder) && isPlain && deeper.length === 0;
}

export function checkDocumentName(name: string): string {
  if (isDocumentName(name)) return name;
  throw new RewindError("INVALID_ID", `${JSON.stringify(name)} cannot name a document of the store.`, {
    next: "Use an id of letters, digits, dots, dashes and underscores.",
  });
}

export function checkDocumentFolder(folder: string): string {
  if (FOLDERS.has(folder)) return folder;
  throw new RewindError("INVALID_ID", `The store keeps no documents in ${JSON.stringify(folder)}.`);
}
