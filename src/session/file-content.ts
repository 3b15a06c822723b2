/** A file's bytes as a session stores them. */
import { type Body, bodyOf } from "../../exporters/body.js";
import { isCredentialFile, learnKeys, mayHoldKeys, withoutValues } from "../../exporters/redaction/credential-files.js";
import type { Redactor } from "../../exporters/redaction/redactor.js";

export { isCredentialFile, mayHoldKeys };

/** The limits on what is stored of one file, and of all the files that one process reads. */
export const MAX_FILE_BYTES = 8 * 1024 * 1024;
export const MAX_TOTAL_BYTES = 128 * 1024 * 1024;
/** A larger file is data, whatever its name. */
export const MAX_CREDENTIAL_BYTES = 256 * 1024;

/** Redacted. A known credential file keeps its shape and no value. Its keys are hidden from then on, wherever they appear. */
export function storedContent(file: string, bytes: Uint8Array, redactor: Redactor): Body {
  if (mayHoldKeys(file) && bytes.length <= MAX_CREDENTIAL_BYTES) {
    const text = new TextDecoder().decode(bytes);
    if (isCredentialFile(file)) return bodyOf(redactor.text(withoutValues(text, redactor)));
    learnKeys(text, redactor);
  }
  return redactor.body(bodyOf(bytes));
}
