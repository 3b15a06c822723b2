/** A file's bytes as a session stores them. */
import { type Body, bodyOf } from "../../exporters/body.js";
import type { Redactor } from "../../exporters/redaction/redactor.js";

/** A larger file is not stored. */
export const MAX_FILE_BYTES = 8 * 1024 * 1024;

/** Redacted. A known credential file keeps its shape and no value. */
export function storedContent(_file: string, bytes: Uint8Array, redactor: Redactor): Body {
  return redactor.body(bodyOf(bytes));
}
