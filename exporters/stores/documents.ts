import { RewindError } from "../../src/base/errors.js";
import { DOCUMENT_FOLDERS, isSessionId } from "./session-id.js";

/** The files of a store, in a folder or a bucket. A key is a path from the store's root. */
export interface Files {
  /** `prefix` is a folder's name and a slash. */
  list(prefix: string): Promise<{ key: string; writtenMs: number }[]>;
  get(key: string): Promise<Buffer | undefined>;
  /** Atomic: a reader gets the old text or the new one. */
  put(key: string, text: string): Promise<void>;
  /** It is no error if the file does not exist. */
  remove(key: string): Promise<void>;
}

/** Small JSON files beside the sessions, named like `searches/<id>.json`. Unlike a session, one may be rewritten. */
export class Documents {
  constructor(private readonly files: Files) {}

  /** The names of a folder's documents, sorted, in the form that `read` takes. */
  async list(folder: string, writtenBeforeMs = Infinity): Promise<string[]> {
    if (!DOCUMENT_FOLDERS.includes(folder)) {
      throw new RewindError("INVALID_ID", `The store keeps no documents in ${JSON.stringify(folder)}.`);
    }
    const files = await this.files.list(`${folder}/`);
    return files.flatMap(({ key, writtenMs }) => (isName(key) && writtenMs < writtenBeforeMs ? key : [])).sort();
  }

  async read(name: string): Promise<string | undefined> {
    return (await this.files.get(checkName(name)))?.toString();
  }

  async write(name: string, text: string): Promise<void> {
    await this.files.put(checkName(name), text);
  }

  async remove(name: string): Promise<void> {
    await this.files.remove(checkName(name));
  }
}

function isName(name: string): boolean {
  const [, folder = "", id = ""] = /^(\w+)\/(.+)\.json$/.exec(name) ?? [];
  return DOCUMENT_FOLDERS.includes(folder) && isSessionId(id);
}

function checkName(name: string): string {
  if (isName(name)) return name;
  const next = "Use an id of letters, digits, dots, dashes and underscores.";
  throw new RewindError("INVALID_ID", `${JSON.stringify(name)} cannot name a document of the store.`, { next });
}
