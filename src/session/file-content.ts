/** A file's bytes as a session stores them. */
import fs from "node:fs";
import path from "node:path";
import { type Body, bodyOf } from "../../exporters/body.js";
import { isCredentialFile, learnKeys, mayHoldKeys, withoutValues } from "../../exporters/redaction/credential-files.js";
import type { Redactor } from "../../exporters/redaction/redactor.js";
import type { RootFolders } from "./roots.js";

export { isCredentialFile, mayHoldKeys };

/** The limits on what is stored of one file, and of all the files that one process reads. */
export const MAX_FILE_BYTES = 8 * 1024 * 1024;
export const MAX_TOTAL_BYTES = 128 * 1024 * 1024;
/** A larger file is data, whatever its name. */
const MAX_CREDENTIAL_BYTES = 256 * 1024;

/** Redacted. A known credential file keeps its shape and no value. Its keys are hidden from then on, wherever they appear. */
export function storedContent(file: string, bytes: Uint8Array, redactor: Redactor): Body {
  if (mayHoldKeys(file) && bytes.length <= MAX_CREDENTIAL_BYTES) {
    const text = new TextDecoder().decode(bytes);
    if (isCredentialFile(file)) return bodyOf(redactor.text(withoutValues(text, redactor)));
    learnKeys(text, redactor);
  }
  return redactor.body(bodyOf(bytes));
}

/**
 * Tells the redactor of keys that the agent may come by past `node:fs`, as through a command: those in the project
 * folder's own credential files or, if `text` is given, in the files that it names. Call it outside runs.
 */
export function learnCredentials({ project, home }: RootFolders, redactor: Redactor, text?: string): void {
  const attempt = <T>(work: () => T): T | undefined => {
    try {
      return work();
    } catch {
      // What we cannot read, the agent cannot either.
      return undefined;
    }
  };
  const words = text?.match(/[\w.~$/@+-]+/g)?.filter(mayHoldKeys);
  const names = words ?? attempt(() => fs.readdirSync(project).filter(isCredentialFile)) ?? [];
  for (const name of new Set(names)) {
    const file = path.resolve(project, name.replace(/^(~|\$HOME)(?=\/)/, home));
    const stats = attempt(() => fs.statSync(file));
    if (stats?.isFile() && stats.size <= MAX_CREDENTIAL_BYTES)
      attempt(() => storedContent(file, fs.readFileSync(file), redactor));
  }
}
