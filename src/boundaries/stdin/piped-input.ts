import { isUtf8 } from "node:buffer";
import { bodyBytes, bodyOf } from "../../../exporters/body.js";
import type { Redactor } from "../../../exporters/redaction/redactor.js";
import type { Input } from "../../session/stdin.js";

/** More lines than this in one read are a document, not a conversation. */
const MAX_LINES = 50;
const BLOCK_BYTES = 4096;

/** Bytes as the value of one step. Binary data is stored in base64, where no secret would be found later. */
export function inputOf(bytes: Buffer, redactor: Redactor): Input {
  if (!isUtf8(bytes)) return Buffer.from(bodyBytes(redactor.body(bodyOf(bytes))));
  const text = bytes.toString();
  if (text.endsWith("\r\n")) return { text: text.slice(0, -2), end: "\r\n" };
  return text.endsWith("\n") ? text.slice(0, -1) : { text };
}

/** One read as steps: a line each if they are few. */
export function inputsOf(bytes: Buffer, redactor: Redactor): Input[] {
  const text = isUtf8(bytes) ? bytes.toString() : "";
  const lines = text.split(/(?<=\n)/, MAX_LINES + 1);
  const whole = () => [inputOf(bytes, redactor)];
  if (lines.length < 2 || lines.length > MAX_LINES) return whole();
  // A secret may span lines, as a private key does.
  if (lines.map((line) => redactor.text(line)).join("") !== redactor.text(text)) return whole();
  return lines.map((line) => inputOf(Buffer.from(line), redactor));
}

/**
 * How much of a read to pass on now. A read of whole blocks ends wherever the buffer did, perhaps inside a secret or a
 * character: so its last line, or else its last word, waits for the rest.
 */
export function safeLength(bytes: Buffer, readLength: number): number {
  if (readLength % BLOCK_BYTES !== 0) return bytes.length;
  const cuts = ["\n", " ", ","].map((separator) => bytes.lastIndexOf(separator) + 1);
  return cuts.find((cut) => cut > 0 && bytes.length - cut < readLength) ?? bytes.length;
}
